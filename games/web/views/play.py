"""Choosing an opponent, and starting a match."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evolution.engine.errors import InputError
from evolution.models import Genome, Run
from games.arena import leaderboards, limits, matches
from games.arena.opponents import Opponent
from games.arena.visitors import Visitor, create_guest
from games.base import Game, Outcome
from games.models import Champion, Match
from games.models.match import IS_COUNTED
from games.registry import get_games

RECENT_MATCH_COUNT = 5
NOT_FOUND = {"invalid_choice": "That opponent no longer exists."}


class StartMatchForm(forms.Form):
    """Names the opponent by one of three fields. The first that has a value is used."""

    champion = forms.ModelChoiceField(
        Champion.objects.select_related("network").defer("network__document"),
        required=False,
        error_messages=NOT_FOUND,
    )
    # Only of a public run, since anyone can replay a match and start its rematch.
    genome = forms.ModelChoiceField(
        Genome.objects.filter(Exists(Run.objects.public().filter(pk=OuterRef("run")))),
        required=False,
        error_messages=NOT_FOUND,
    )
    rematch = forms.ModelChoiceField(
        Match.objects, to_field_name="key", required=False, error_messages=NOT_FOUND
    )
    side = forms.CharField(required=False)

    def get_opponent(self) -> Opponent:
        """Return the opponent, or raise `InputError` with the form's first error."""
        for errors in self.errors.values():
            raise InputError(errors[0])
        if champion := self.cleaned_data["champion"]:
            return Opponent.from_champion(champion)
        if genome := self.cleaned_data["genome"]:
            return Opponent.from_genome(genome)
        if match := self.cleaned_data["rematch"]:
            return Opponent.for_rematch(match)
        raise InputError("Choose an opponent first.")


def show_play_page(request: HttpRequest) -> HttpResponse:
    """Render every game's featured champions, and the visitor's open and recent matches."""
    visitor = Visitor.from_session(request.user, request.session)
    played = visitor.get_matches().filter(attempts__gt=0).select_related("champion")
    wins = visitor.get_matches().filter(IS_COUNTED, outcome=Outcome.WIN)
    beaten_ids = set(wins.values_list("champion", flat=True).distinct())
    context = {
        "cards": [_build_game_card(game, beaten_ids) for game in get_games()],
        "open_matches": played.filter(outcome="").order_by("-moved_at"),
        "recent_matches": played.exclude(outcome="").order_by("-moved_at")[:RECENT_MATCH_COUNT],
    }
    return render(request, "games/play.html", context)


@require_POST
def start_match(request: HttpRequest) -> HttpResponse:
    """Start a match and redirect to it, or redirect to the Play page with the error."""
    form, address = StartMatchForm(request.POST), request.META["REMOTE_ADDR"]
    try:
        opponent = form.get_opponent()
        limits.check_playout_budget(address, opponent.game.name)
        visitor = Visitor.from_session(request.user, request.session)
        if visitor == Visitor():
            limits.charge_new_guest(address)
            visitor = create_guest(request.session)
        return redirect(matches.start_match(visitor, opponent, form.cleaned_data["side"]))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("games:play")


def _build_game_card(game: Game, beaten_ids: set[int]) -> dict[str, Any]:
    """Suggest the weakest offered champion that the visitor has not beaten in a ranked match."""
    champions = leaderboards.get_offered_champions(game)
    unbeaten = [champion for champion in champions if champion.pk not in beaten_ids]
    suggested = next(iter(unbeaten or reversed(champions)), None)
    return {"game": game, "champions": champions, "beaten_ids": beaten_ids, "suggested": suggested}
