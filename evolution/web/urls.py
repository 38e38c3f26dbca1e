"""The URLs of the lab's pages and of the run feed."""

from typing import Any

from django.urls import path

from evolution.web import episodes
from evolution.web.feed import RunConsumer
from evolution.web.views import compare, genomes, predictions, run_list, runs, species

app_name = "evolution"

urlpatterns = [
    path("runs/", run_list.list_runs, name="runs"),
    path("runs/rows/", run_list.list_run_rows, name="run_rows"),
    path("runs/compare/", compare.show_comparison, name="compare"),
    path("runs/<int:pk>/", runs.show_run, name="run"),
    path("runs/<int:pk>/points.json", runs.get_points, name="run_points"),
    path("runs/<int:pk>/generations.csv", runs.download_csv, name="run_csv"),
    path("runs/<int:pk>/ancestor.json", runs.download_ancestor, name="run_ancestor"),
    path(
        "runs/<int:pk>/champion/<int:generation>/", genomes.show_champion_card, name="champion_card"
    ),
    path("runs/<int:pk>/species/", species.list_species, name="species_list"),
    path("runs/<int:pk>/species/<int:number>/", species.show_species, name="species"),
    path("genomes/<int:pk>/", genomes.show_genome, name="genome"),
    path(
        "genomes/<int:pk>/picture.json", genomes.get_visualization_data, name="genome_visualization"
    ),
    path("genomes/<int:pk>/episode.json", episodes.get_episode, name="genome_episode"),
    path("genomes/<int:pk>/predictions/", predictions.predict_rows, name="genome_predictions"),
    path("genomes/<int:pk>/diagram.svg", genomes.download_diagram, name="genome_diagram"),
    path("genomes/<int:pk>/network.json", genomes.download_network, name="genome_file"),
    path(
        "genomes/<int:pk>/network.onnx", genomes.download_export, {"suffix": ".onnx"}, "genome_onnx"
    ),
    path(
        "genomes/<int:pk>/network.py", genomes.download_export, {"suffix": ".py"}, "genome_python"
    ),
]

run_consumer: Any = RunConsumer.as_asgi()

websocket_urlpatterns = [path("ws/runs/<int:pk>/", run_consumer)]
