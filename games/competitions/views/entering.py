"""An entrant's pages: the invitation, the form for an entry, and the buttons of an entry."""

import secrets

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from evolution.admin.start import build_submission_key
from evolution.engine.errors import InputError
from games.competitions import entries
from games.competitions.forms import EntryForm
from games.competitions.views.lookups import get_entrant_or_403
from games.models import Competition
from games.models.competition import MAX_ENTRY_COUNT


class EntryActionForm(forms.Form):
    """The number of the entry to stop or to choose. Neither returns to the default choice."""

    stop = forms.IntegerField(required=False, min_value=1, max_value=MAX_ENTRY_COUNT)
    choose = forms.IntegerField(required=False, min_value=1, max_value=MAX_ENTRY_COUNT)


def join_competition(request: HttpRequest, token: str) -> HttpResponse:
    """Show the invitation, and join on POST. Opening the link alone changes nothing."""
    competition = get_object_or_404(Competition, join_token=token)
    if entries.find_entrant(competition, request.user):
        return redirect(competition)
    if request.method == "POST" and request.user.is_authenticated:
        try:
            entries.join_competition(competition, request.user)
            return redirect(competition)
        except InputError as error:
            messages.error(request, str(error))
    return render(request, "competitions/join.html", {"competition": competition})


@login_required
def start_entry(request: HttpRequest, pk: int) -> HttpResponse:
    """Show the settings, as in the entrant's last entry. On POST, start one and show its run."""
    entrant = get_entrant_or_403(request, pk)
    competition, data = entrant.competition, request.POST if request.method == "POST" else None
    last_entry = entrant.entries.filter(run__isnull=False).order_by("number").last()
    initial = last_entry.run.settings if last_entry and last_entry.run else {}
    try:
        if data is None:
            entries.check_can_enter(competition, entrant)
        form = EntryForm(competition, entries.load_preset(competition), data, initial)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(competition)
    if form.is_valid():
        key = build_submission_key(request, form.cleaned_data) or secrets.token_hex()
        try:
            return redirect(entries.start_entry(entrant, form.cleaned_data, key).run or competition)
        except InputError as error:
            form.add_error(None, str(error))
    context = {
        "competition": competition,
        "form": form,
        "number": min(entrant.entries.count() + 1, competition.max_entries),
        "submission_token": secrets.token_urlsafe(),
    }
    return render(request, "competitions/enter.html", context)


@login_required
@require_POST
def change_entry(request: HttpRequest, pk: int) -> HttpResponse:
    """Stop an entry, or choose the final one."""
    entrant, form = get_entrant_or_403(request, pk), EntryActionForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError("You have no such entry.")
        if number := form.cleaned_data["stop"]:
            entries.stop_entry(entrant, number)
        else:
            entries.choose_final_entry(entrant, form.cleaned_data["choose"])
    except InputError as error:
        messages.error(request, str(error))
    return redirect(entrant.competition)
