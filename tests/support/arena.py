"""Champions, matches and scripted players for the arena's tests."""

import json

from django.contrib.auth import get_user_model

from evolution.models import Genome, Run
from games.arena import matches, registration, scoring
from games.arena.opponents import Opponent
from games.arena.visitors import Visitor
from games.models import Champion, Match
from games.tictactoe import solver
from games.twenty48 import rules as twenty48

GUEST = Visitor(guest="a guest")
PASSWORD = "a-test-password"


def get_bundled_path(game, level):
    return registration.BUNDLED_DIRECTORY / f"{game}-{level}.json"


def load_bundled_document(game, level):
    return json.loads(get_bundled_path(game, level).read_text())


def get_bundled_champion(game, level="novice"):
    return Champion.objects.get(game=game, key=level, superseded=False)


def create_user(name="ada", **fields):
    return get_user_model().objects.create_user(name, password=PASSWORD, **fields)


def start_bundled_match(game, level="novice", side="", user=None):
    opponent = Opponent.from_champion(get_bundled_champion(game, level))
    return matches.start_match(Visitor(user.pk) if user else GUEST, opponent, side)


def reload_match(match):
    return Match.objects.get(pk=match.pk)


def play_action(match, action):
    return matches.play_move(match, match.attempts + 1, action)


def choose_legal_direction(position):
    return twenty48.legal_actions(position["player"]["board"])[0]


def choose_optimal_cell(position):
    return solver.get_optimal_actions(position["board"])[0]


def play_slides(match, count=1):
    for _ in range(count):
        play_action(match, choose_legal_direction(match.position))
    return match


def play_until_closed(match, choose_action):
    while not match.is_closed:
        play_action(match, choose_action(match.position))
    return match


def find_actions_to_outcome(match, outcome):
    """Search a turn-based match for the person's actions that lead to `outcome`, or None."""
    game, (context, _) = match.get_game(), matches.create_live_context(match)

    def search(position):
        if game.is_terminal(position):
            return [] if game.get_outcome(context, position) == outcome else None
        for action in game.legal_actions(position):
            rest = search(matches.get_last_position(game.play_turn(context, position, action)))
            if rest is not None:
                return [action, *rest]
        return None

    return search(match.position)


def play_to_outcome(match, outcome):
    for action in find_actions_to_outcome(match, outcome):
        play_action(match, action)
    return match


def set_board(match, tiles, score=0):
    """Overwrite the person's 2048 board, to skip the moves that would lead there."""
    changes = {"board": [*tiles, *[0] * (16 - len(tiles))], "score": score}
    match.position["player"] = match.position["player"] | changes
    match.save()
    return match


def record_score(user, score, **fields):
    """Create a closed, ranked 2048 match, and put it on the leaderboards."""
    champion = get_bundled_champion("2048")
    defaults = {"game": "2048", "ranked": True, "outcome": "loss"}
    defaults |= {"champion": champion, "network_id": champion.network_id, "position": {}}
    match = Match.objects.create(user=user, score=score, **defaults | fields)
    scoring.record_matches(user.pk, [match])
    return match


def make_game_run(game, status="running", level="novice"):
    """Create a run whose champion is a copy of a bundled network."""
    fields = {"settings": {}, "seed": 1, "version": "0.1.0", "status": status}
    run = Run.objects.create(preset=game, task=game, **fields)
    set_run_champion(run, level, generation=1)
    return run


def set_run_champion(run, level, generation):
    document = load_bundled_document(run.task, level)
    run.champion = Genome.objects.create(
        run=run,
        generation=generation,
        document=document,
        neurons=0,
        links=0,
        is_champion=True,
        assessment=registration.assess_document(document),
    )
    run.save(update_fields=["champion"])
    return run.champion
