"""The teacher's list of entrants, and the controls of a competition."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from evolution.engine.errors import InputError
from games.competitions import lifecycle
from games.competitions.views.lookups import get_managed_competition_or_403
from games.models import Entrant, Entry

ENTRANTS_PER_PAGE = 50
CONTROLS = {"close": lifecycle.close_competition, "replace_link": lifecycle.replace_join_link}


class ExclusionForm(forms.Form):
    entrant = forms.ModelChoiceField(Entrant.objects)
    is_excluded = forms.BooleanField(required=False)


@login_required
def list_entrants(request: HttpRequest, pk: int) -> HttpResponse:
    """Render every entrant's entries. On POST, exclude or restore an entrant."""
    competition = get_managed_competition_or_403(request, pk)
    if request.method == "POST":
        form = ExclusionForm(request.POST)
        if not form.is_valid() or form.cleaned_data["entrant"].competition_id != pk:
            raise Http404("There is no such entrant.")
        try:
            lifecycle.set_entrant_excluded(**form.cleaned_data)
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.get_full_path())
    entries = Entry.objects.select_related("run").order_by("number")
    entrants = competition.entrants.select_related("user").prefetch_related(
        Prefetch("entries", entries.defer("run__settings", "run__curve", "run__traceback"))
    )
    paginator = Paginator(entrants.order_by("user__normalized_name", "pk"), ENTRANTS_PER_PAGE)
    context = {"competition": competition, "page": paginator.get_page(request.GET.get("page"))}
    return render(request, "competitions/entrants.html", context)


@login_required
@require_POST
def control_competition(request: HttpRequest, pk: int) -> HttpResponse:
    """Apply the one of `CONTROLS` that the field "action" names."""
    competition = get_managed_competition_or_403(request, pk)
    if (control := CONTROLS.get(request.POST.get("action", ""))) is None:
        raise Http404("There is no such action.")
    control(competition)
    return redirect(competition)
