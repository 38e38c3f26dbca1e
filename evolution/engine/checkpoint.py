"""Serializes state as named arrays in an .npz archive with checksums. Nothing is pickled."""

import io
import typing
import zipfile
from collections.abc import Callable, Iterator, Mapping
from types import NoneType, UnionType
from typing import Any, TypeVar

import numpy as np

from evolution.engine.errors import CorruptCheckpointError

StateT = TypeVar("StateT")
VERSION = 1

# For each state class, the archive key of each field.
_stored_keys: dict[type, dict[str, str]] = {}


def stored_as(**keys: str) -> Callable[[type[StateT]], type[StateT]]:
    """Declare the archive key of every field of a state class.

    The keys are the file format: a field can be renamed, but its key must stay.
    """

    def register(state_type: type[StateT]) -> type[StateT]:
        fields = list(typing.get_type_hints(state_type))
        if sorted(keys) != sorted(fields):
            raise TypeError(f"stored_as needs a key for each of {fields}, got {list(keys)}.")
        _stored_keys[state_type] = keys
        return state_type

    return register


def serialize(**states: object) -> bytes:
    """Return an archive that holds each state under its keyword."""
    arrays = dict(pair for key, state in states.items() for pair in _flatten(key, state))
    archive = io.BytesIO()
    np.savez(archive, allow_pickle=False, version=VERSION, **arrays)
    return archive.getvalue()


def deserialize(data: bytes, key: str, state_type: type[StateT]) -> StateT:
    """Return the state that the archive holds under `key`, or raise `CorruptCheckpointError`."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
            if archive.zip is None or archive.zip.testzip():
                raise ValueError("checksum mismatch")
            if archive["version"] != VERSION:
                raise ValueError(f"format version {archive['version']}, expected {VERSION}")
            return typing.cast(StateT, _unflatten(key, state_type, archive))
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, OSError, RuntimeError) as error:
        raise CorruptCheckpointError(f"The checkpoint cannot be read: {error}.") from None


def _flatten(prefix: str, value: object) -> Iterator[tuple[str, Any]]:
    if keys := _stored_keys.get(type(value)):
        # Marks an optional record as present.
        yield prefix, np.empty(0)
        for field, key in keys.items():
            yield from _flatten(f"{prefix}.{key}", getattr(value, field))
    elif isinstance(value, np.ndarray | np.generic | int | float):
        yield prefix, value
    elif value is not None:
        raise TypeError(f"{prefix} is a {type(value).__name__}, which lacks @stored_as.")


def _unflatten(prefix: str, value_type: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value_type, UnionType) or typing.get_origin(value_type) is typing.Union:
        (inner_type,) = set(typing.get_args(value_type)) - {NoneType}
        return _unflatten(prefix, inner_type, arrays) if prefix in arrays else None
    if keys := _stored_keys.get(value_type):
        hints = typing.get_type_hints(value_type)
        return value_type(
            **{
                field: _unflatten(f"{prefix}.{key}", hints[field], arrays)
                for field, key in keys.items()
            }
        )
    return value_type(arrays[prefix]) if value_type in (int, float, bool) else arrays[prefix]
