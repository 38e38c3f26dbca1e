from django.apps import AppConfig


class GamesConfig(AppConfig):
    name = "games"

    def ready(self) -> None:
        from evolution.runs.registry import get_registry
        from evolution.web.visualizations import register_task_chart, register_visualization
        from games.arena import receivers  # noqa: F401
        from games.registry import GAME_VISUALIZATIONS, USER_GAMES

        USER_GAMES.get_preset_registry = get_registry
        for name in GAME_VISUALIZATIONS:
            register_visualization(name, "games/task.html")
        register_task_chart("selfplay", "games/selfplay.html")
