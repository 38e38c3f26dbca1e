"""The engine's typed errors."""

from pydantic import ValidationError

MAX_REPORTED_ERRORS = 3


class InputError(ValueError):
    """Bad input. The message names the cause and is shown as it is, without a traceback."""


class RateLimitError(InputError):
    """Too many requests. The same request can succeed later."""


class ResourceLimitError(InputError):
    """A run would need more memory or storage than its limit allows."""


class TaskChangedError(InputError):
    """A task's signature or fitness differs from the one that a run was evolved on."""


class CorruptCheckpointError(Exception):
    """A checkpoint cannot be read."""


class DatabaseUnavailableError(Exception):
    """The database is locked, full or unreachable. The message is shown without a traceback."""


def format_validation_error(error: ValidationError) -> str:
    """Return pydantic's first errors in one line, each with its field."""
    messages = []
    for detail in error.errors()[:MAX_REPORTED_ERRORS]:
        location = ".".join(str(part)[:40] for part in detail["loc"])
        message = detail["msg"].removeprefix("Value error, ")
        messages.append(f"{location}: {message}" if location else message)
    return "; ".join(messages)
