"""The Gymnasium environments that this site can run."""

import threading
from time import monotonic

from evolution.engine.errors import InputError
from evolution.engine.extras import import_extra
from evolution.engine.preset import Preset
from evolution.tasks.gym.preset import load_environment_preset

RETRY_INTERVAL_SECONDS = 60

# By preset name, so that concurrent requests share one child process.
_locks: dict[str, threading.Lock] = {}
# By preset name: when to inspect the environment again, and the last error message.
_failures: dict[str, tuple[float, str]] = {}


def list_environment_ids() -> list[str]:
    """Return the registered IDs, or raise `InputError` with the command that installs Gymnasium."""
    return sorted(import_extra("gymnasium", "gym").registry, key=str.casefold)


def get_environment_preset(name: str) -> Preset:
    """Return the preset "gym:ENV_ID", or raise `InputError`. Both outcomes are cached."""
    import_extra("gymnasium", "gym")
    with _locks.setdefault(name, threading.Lock()):
        retry_time, message = _failures.get(name, (0, ""))
        if message and monotonic() < retry_time:
            raise InputError(message)
        try:
            return load_environment_preset(name)
        except Exception as error:
            # The environment's own code can raise anything.
            prefix = "" if isinstance(error, InputError) else f"Cannot load {name[:100]}: "
            message = f"{prefix}{error}"
            _failures[name] = monotonic() + RETRY_INTERVAL_SECONDS, message
            raise InputError(message) from error
