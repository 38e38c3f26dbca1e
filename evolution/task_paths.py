"""Reads NEUROWEB_TASKS. The site's settings import this module, so it must stay light."""

import os


def get_task_file_paths() -> list[str]:
    """Return the users' task files that NEUROWEB_TASKS names."""
    return [path for path in os.environ.get("NEUROWEB_TASKS", "").split(os.pathsep) if path]
