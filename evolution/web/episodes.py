"""The view that the episode player polls."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evolution.models import Episode, Run
from evolution.runs.episodes import RETRY_DELAY, request_episode
from evolution.runs.scheduler.status import get_live_workers
from evolution.web.lookups import get_genome_or_404
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit

RECORDING_LIMIT = ClientRateLimit("new episodes", "600 per 5 minutes")
# A request costs BASE_COST, and the episode's size in bytes.
DOWNLOAD_LIMIT = ClientRateLimit("requests for episodes", "1000000000 per 5 minutes")
BASE_COST = 20_000


@require_safe
@never_cache
@handle_rate_limit
def get_episode(request: HttpRequest, pk: int) -> HttpResponse:
    """Return the genome's recording, or else a status and a message. Queue it if it is missing."""
    genome = get_genome_or_404(request, pk)
    if genome.run.visualization != "episode":
        raise Http404(f"The task {genome.run.task!r} has no episodes.")
    DOWNLOAD_LIMIT.consume(request, BASE_COST)
    episode = request_episode(genome, lambda: RECORDING_LIMIT.consume(request))
    if episode is None:
        return JsonResponse(_describe_missing_episode(genome.run))
    if episode.status == Episode.Status.READY:
        DOWNLOAD_LIMIT.consume(request, episode.size)
        # Another process may have evicted it since.
        if text := Episode.objects.filter(pk=pk).values_list("recording", flat=True).first():
            body = f'{{"status":"ready","recording":{text}}}'
            return HttpResponse(body, content_type="application/json")
    if episode.status == Episode.Status.FAILED:
        return JsonResponse({"status": "failed", "message": _describe_failure(episode)})
    return JsonResponse({"status": "pending", "message": _describe_wait(episode)})


def _describe_wait(episode: Episode) -> str:
    worker_ids = set(get_live_workers().values_list("pk", flat=True))
    if not worker_ids:
        return "No worker is alive. Start one with “neuroweb worker”, and the episode will play."
    if episode.worker_id in worker_ids:
        return "Recording the episode. It will play in a moment."
    return "Waiting for the worker, which records the newest request first."


def _describe_failure(episode: Episode) -> str:
    next_step = (
        "The script's output has the traceback. Correct it and run it again."
        if episode.is_from_script
        else "The worker's log has the traceback. "
        f"Reload in {RETRY_DELAY.seconds // 60} minutes to try again."
    )
    return f"The episode could not be recorded. {episode.message} {next_step}"


def _describe_missing_episode(run: Run) -> dict[str, Any]:
    """Describe a genome of a script's run, with links to the champions that it did record."""
    recorded = run.genomes.filter(episode__status=Episode.Status.READY).only("run", "generation")
    links = [
        {"text": f"Generation {genome.generation:,}", "url": genome.get_absolute_url()}
        for genome in recorded.order_by("generation")
    ]
    message = "Only the script that evolves this run can record its episodes."
    detail = (
        "It recorded these:"
        if links
        else "It records a few champions once it has finished the run."
    )
    return {"status": "unavailable", "message": f"{message} {detail}", "links": links}
