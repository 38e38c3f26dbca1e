"""The URLs under /learn/."""

from django.urls import path

from neuroweb.learn import views

app_name = "learn"
urlpatterns = [
    path("", views.show_contents, name="contents"),
    path("glossary/", views.show_glossary, name="glossary"),
    path("<slug:slug>/", views.show_step, name="step"),
    path("<slug:slug>/figure.json", views.get_figure_data, name="figure"),
    path("<slug:slug>/run/", views.open_example_run, name="run"),
]
