"""The root URL configuration."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from neuroweb.home import show_home_page

admin.autodiscover()

urlpatterns = [
    path("", show_home_page, name="home"),
    path("", include("evolution.web.urls")),
    path("", include("games.web.urls")),
    path("competitions/", include("games.competitions.urls")),
    path("api/", include("neuroweb.json_api.urls")),
    path("learn/", include("neuroweb.learn.urls")),
    path("account/", include("neuroweb.accounts.urls")),
    # Shadows the admin's own form, which has no rate limit and accepts typed passwords over HTTP.
    path(
        "admin/password_change/",
        admin.site.admin_view(RedirectView.as_view(pattern_name="account")),
        name="admin_password_change",
    ),
    path("admin/", admin.site.urls),
]
