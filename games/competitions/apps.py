from django.apps import AppConfig


class CompetitionsConfig(AppConfig):
    """Loads the admin and the signal receivers. The models belong to the app `games`."""

    name = "games.competitions"

    def ready(self) -> None:
        from games.competitions import receivers  # noqa: F401
