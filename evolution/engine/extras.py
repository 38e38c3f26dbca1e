"""Imports of optional dependencies."""

from importlib import import_module
from pathlib import Path
from typing import Any

from evolution.engine.errors import InputError

# It exists in a clone, and not in an installed wheel.
PROJECT_FILE = Path(__file__).parents[2] / "pyproject.toml"


def import_extra(module_name: str, extra: str) -> Any:
    """Import a module, or raise `InputError` with the command that installs its extra."""
    try:
        return import_module(module_name)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {error.name}, from Neuroweb's {extra!r} extra. "
            + _format_install_instruction(extra)
        ) from None


def _format_install_instruction(extra: str) -> str:
    from importlib.metadata import requires

    if PROJECT_FILE.exists():
        command = f'uv sync --inexact --extra {extra} (or: pip install ".[{extra}]")'
        return f"In the clone, run: {command}"
    entries = (entry.partition(";") for entry in requires("neuroweb") or ())
    requirements = [f'"{name.strip()}"' for name, _, marker in entries if extra in marker]
    return f"Run: pip install {' '.join(requirements)}"
