"""Adding, replacing, renaming and evaluating champions. No metric is ever read from a file."""

import json
import logging
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import Truncator

from evolution.engine.errors import InputError
from evolution.engine.network import Network, from_document, load_network, to_document
from evolution.engine.task import EvaluationConfig
from evolution.models import Run
from evolution.runs.lineage import compute_lineage
from evolution.runs.registry import get_task
from games.arena.opponents import RUN_NAME_SEPARATOR, append_run_name
from games.models import Champion, Match, NetworkCopy
from games.models.champion import MAX_CHAMPION_NAME_LENGTH, compute_network_fingerprint
from games.registry import find_game_for_task, get_game_for_task, get_games

logger = logging.getLogger(__name__)

BUNDLED_DIRECTORY = Path(__file__).parent.parent / "champions"


def register_bundled_champions(directory: Path = BUNDLED_DIRECTORY) -> None:
    """Register every game's bundled levels and reference players, without running a kernel."""
    for game in get_games():
        for level in game.bundled_levels:
            path = directory / f"{game.name}-{level}.json"
            try:
                document = to_game_document(load_network(path))
            except InputError as error:
                logger.warning("Skipping a bundled champion: %s", error)
                continue
            identity = {"game": game.name, "source": Champion.Source.BUNDLED, "key": level}
            defaults = {"name": level.title(), "featured": True}
            origin = json.loads(path.read_bytes()).get("origin") or {}
            provenance = {"generation_count": origin.get("generations")}
            _store_provenance(_register_version(identity, document, defaults), provenance)
        for name in game.reference_players:
            fields = {"name": name, "source": Champion.Source.REFERENCE}
            Champion.objects.get_or_create(game=game.name, key=name, defaults=fields)


@transaction.atomic
def register_run_champion(run: Run) -> None:
    """Register the champion of a game's run. It supersedes the one from an earlier ending.

    A group's runs are private while they evolve, and have a board of their own.
    """
    run = Run.objects.select_related("champion").get(pk=run.pk)
    game = find_game_for_task(run.task)
    if game and run.champion and not run.group_id:
        identity = {"game": game.name, "source": Champion.Source.RUN, "run": run}
        champion = _register_version(identity, run.champion.document, {"name": _get_name(run)})
        _store_provenance(champion, {"owner_id": run.owner_id, **compute_lineage(run)})
        # The run has assessed it on the test set, as `evaluate_pending_champions` would.
        if run.champion.assessment and champion.depth == 1:
            _store_assessment(champion, run.champion.assessment)


@transaction.atomic
def register_upload(
    name: str, document: dict[str, Any], featured: bool, owner_id: int | None = None
) -> Champion:
    """Register the result of `to_game_document`. Repeating an upload returns the first one."""
    network = NetworkCopy.store_document(document)
    # The row lock serializes the two requests of a double click.
    network = NetworkCopy.objects.select_for_update().get(pk=network.pk)
    fields = {"name": name, "source": Champion.Source.UPLOAD, "network": network}
    game_name = get_game_for_task(document["task"]).name
    return Champion.objects.filter(**fields).first() or Champion.objects.create(
        game=game_name,
        featured=featured,
        owner_id=owner_id,
        descends_from_file=True,
        fingerprint=compute_network_fingerprint(document),
        **fields,
    )


@transaction.atomic
def rename_run_champions(run: Run) -> None:
    """Apply a run's current name to its champions, and to the opponents of its matches."""
    Champion.objects.filter(run=run).update(name=_get_name(run))
    matches = Match.objects.filter(run=run)
    for old_name in set(matches.values_list("network_name", flat=True)):
        prefix, separator, _ = old_name.partition(RUN_NAME_SEPARATOR)
        is_genome_name = separator and prefix.startswith("Generation ")
        new_name = append_run_name(prefix, run) if is_genome_name else _get_name(run)
        matches.filter(network_name=old_name).update(network_name=new_name)


def delete_run_champions(run: Run) -> None:
    """Delete a run's champions. Their matches keep the network, the replay and the score."""
    Champion.objects.filter(run=run).delete()


def to_game_document(network: Network) -> dict[str, Any]:
    """Serialize a network, or raise `InputError` unless it fits a game's task."""
    get_game_for_task(network.signature.task)
    get_task(network.signature.task).check(network)
    return to_document(network)


def evaluate_pending_champions(**filters: Any) -> None:
    """Assess the unevaluated champions that match `filters`. One failure does not stop the rest."""
    games = {game.name: game for game in get_games()}
    pending = Champion.objects.filter(strength=None, game__in=list(games), **filters)
    for champion in pending.select_related("network"):
        game, network = games[champion.game], champion.network
        is_anchor_only = (
            champion.key == game.anchor_name and champion.key not in game.reference_players
        )
        if is_anchor_only or (network and not game.accepts_network(network.document)):
            continue
        try:
            if network:
                assessment = assess_document(network.document, champion.depth)
            else:
                assessment = game.reference_players[champion.key]().to_record()
        except Exception:
            logger.exception("Evaluating champion %d (%s) failed.", champion.pk, champion)
        else:
            _store_assessment(champion, assessment)


def assess_document(document: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """Assess a network on its task's test set, and return `Assessment.to_record`."""
    task = get_task(document["task"])
    config = EvaluationConfig(task.test_size, depth=min(depth, task.max_depth))
    return task.assess(from_document(document), config).to_record()


@transaction.atomic
def _register_version(
    identity: dict[str, Any], document: dict[str, Any], defaults: dict[str, Any]
) -> Champion:
    """Make the row with `document`'s network the current one among those that match `identity`.

    It inherits `name`, `featured` and `hidden` from the row that it supersedes, and the first
    row takes `defaults`.
    """
    versions: QuerySet[Champion] = Champion.objects.filter(**identity)
    current = versions.select_for_update().filter(superseded=False).first()
    if current and _has_network(current, document):
        return current
    if current:
        defaults = {"name": current.name, "featured": current.featured, "hidden": current.hidden}
        versions.filter(pk=current.pk).update(superseded=True)
    if earlier := next((each for each in versions if _has_network(each, document)), None):
        versions.filter(pk=earlier.pk).update(superseded=False, **defaults)
        return earlier
    # Another process may be registering the same network.
    network = NetworkCopy.store_document(document)
    defaults = {
        **defaults,
        "network": network,
        "fingerprint": compute_network_fingerprint(document),
    }
    return Champion.objects.get_or_create(**identity, superseded=False, defaults=defaults)[0]


def _has_network(champion: Champion, document: dict[str, Any]) -> bool:
    return champion.network is not None and champion.network.has_same_network(document)


def _store_provenance(champion: Champion, fields: dict[str, Any]) -> None:
    if any(getattr(champion, name) != value for name, value in fields.items()):
        Champion.objects.filter(pk=champion.pk).update(**fields)


def _store_assessment(champion: Champion, assessment: dict[str, Any]) -> None:
    network = from_document(champion.network.document) if champion.network else None
    Champion.objects.filter(pk=champion.pk).update(
        assessment=assessment,
        strength=assessment["strength"],
        tiebreak=next(iter(assessment["tiebreak"]), 0),
        neurons=network.hidden_count if network else None,
        links=network.link_count if network else None,
    )


def _get_name(run: Run) -> str:
    return Truncator(str(run)).chars(MAX_CHAMPION_NAME_LENGTH)
