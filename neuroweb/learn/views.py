"""The introduction's pages, and the endpoints behind each step's figure and example run."""

from http import HTTPStatus

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_safe

from evolution.runs.examples import get_or_queue_example_run
from evolution.web.rate_limits import ClientRateLimit, handle_rate_limit
from neuroweb.learn.glossary import TERMS
from neuroweb.learn.steps import STEPS, STEPS_BY_SLUG, Step
from neuroweb.learn.warmup import wait_for_warmup

# A dragged slider sends about 15 requests a second, and a class may share one address.
FIGURE_LIMIT = ClientRateLimit("requests for figures", "20000 per 5 minutes")


@require_safe
def show_contents(request: HttpRequest) -> HttpResponse:
    """Render the list of steps."""
    return render(request, "learn/contents.html", {"steps": STEPS})


@require_safe
def show_glossary(request: HttpRequest) -> HttpResponse:
    """Render every term, with the step that explains it."""
    entries = [(slug, term, STEPS_BY_SLUG.get(term.step_slug)) for slug, term in TERMS.items()]
    return render(request, "learn/glossary.html", {"entries": entries})


@require_safe
def show_step(request: HttpRequest, slug: str) -> HttpResponse:
    """Render a step's text and controls. The page's script fetches the figure."""
    step = _get_step_or_404(slug)
    index = STEPS.index(step)
    context = {
        "steps": STEPS,
        "step": step,
        "step_number": index + 1,
        "previous_step": STEPS[index - 1] if index else None,
        "next_step": STEPS[index + 1] if index + 1 < len(STEPS) else None,
        "form": step.figure.form_type(),
    }
    return render(request, step.template_name, context)


@require_safe
@handle_rate_limit
def get_figure_data(request: HttpRequest, slug: str) -> HttpResponse:
    """Return the figure for the controls in the query, or status 202 while its kernels compile."""
    figure = _get_step_or_404(slug).figure
    FIGURE_LIMIT.consume(request)
    form = figure.form_type(request.GET)
    if not form.is_valid():
        errors = (f"{name}: {messages[0]}" for name, messages in form.errors.items())
        return JsonResponse({"error": " ".join(errors)}, status=HTTPStatus.BAD_REQUEST)
    if not wait_for_warmup(figure):
        return JsonResponse({}, status=HTTPStatus.ACCEPTED, headers={"Retry-After": "1"})
    return JsonResponse(figure.compute(**form.cleaned_data))


@require_GET
def open_example_run(request: HttpRequest, slug: str) -> HttpResponse:
    """Redirect to the step's example run. A request chooses nothing about that run."""
    return redirect(get_or_queue_example_run(_get_step_or_404(slug).example))


def _get_step_or_404(slug: str) -> Step:
    if slug not in STEPS_BY_SLUG:
        raise Http404(f"There is no step {slug!r}.")
    return STEPS_BY_SLUG[slug]
