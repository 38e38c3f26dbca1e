"""Neuroweb's Python API, and the Django project of its site.

Each public name is imported on first use, and none needs Django or a data directory.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evolution.engine import InputError, Network, load_network
    from evolution.tasks import make_preset
    from evolution.tasks.gym.policy import load_policy
    from neuroweb.api.evolve import evolve
    from neuroweb.api.result import Result

__all__ = [
    "InputError",
    "Network",
    "Result",
    "evolve",
    "load_network",
    "load_policy",
    "make_preset",
]

_MODULES = {
    "InputError": "evolution.engine",
    "Network": "evolution.engine",
    "Result": "neuroweb.api.result",
    "evolve": "neuroweb.api.evolve",
    "load_network": "evolution.engine",
    "load_policy": "evolution.tasks.gym.policy",
    "make_preset": "evolution.tasks",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
