"""The home page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evolution.web.summary import get_featured_run


@require_safe
def show_home_page(request: HttpRequest) -> HttpResponse:
    """Render the home page with its featured run."""
    return render(request, "home/page.html", {"summary": get_featured_run(request.user)})
