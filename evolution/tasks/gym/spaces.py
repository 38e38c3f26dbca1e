"""Gymnasium spaces: their JSON form, and the conversion of network outputs to actions."""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from evolution.engine.arrays import Float32Array
from evolution.engine.errors import InputError
from evolution.engine.extras import import_extra

ActionDecoder = Callable[[Float32Array], Any]


def serialize_space(space: Any, *, with_bounds: bool) -> dict[str, Any]:
    """Return the space as JSON. A Box's bounds matter only for actions, where they are finite."""
    spaces = import_extra("gymnasium.spaces", "gym")
    match space:
        case spaces.Box():
            fields = {"shape": list(space.shape), "dtype": space.dtype.name}
            if with_bounds:
                fields |= {"low": space.low.tolist(), "high": space.high.tolist()}
            return {"type": "Box", **fields}
        case spaces.Discrete():
            return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
        case spaces.MultiDiscrete():
            fields = {"nvec": space.nvec.tolist(), "start": space.start.tolist()}
            return {"type": "MultiDiscrete", **fields}
        case spaces.MultiBinary():
            return {"type": "MultiBinary", "n": list(space.shape)}
        case spaces.Text():
            fields = {"max_length": space.max_length, "charset": "".join(space.character_list)}
            return {"type": "Text", **fields}
        case spaces.Dict():
            children = [serialize_space(each, with_bounds=with_bounds) for each in space.values()]
            return {"type": "Dict", "keys": list(space.keys()), "spaces": children}
        case spaces.Tuple() | spaces.OneOf():
            children = [serialize_space(each, with_bounds=with_bounds) for each in space.spaces]
            return {
                "type": "Tuple" if isinstance(space, spaces.Tuple) else "OneOf",
                "spaces": children,
            }
    raise InputError(f"The space {type(space).__name__} cannot be flattened to a fixed size.")


def deserialize_space(description: dict[str, Any]) -> Any:
    """Return the space that `serialize_space` described."""
    spaces = import_extra("gymnasium.spaces", "gym")
    match description:
        case {"type": "Box", "dtype": dtype, "shape": shape}:
            low, high = (np.full(shape, description.get(end, 0), dtype) for end in ("low", "high"))
            return spaces.Box(low, high, dtype=dtype)
        case {"type": "Dict", "keys": keys, "spaces": children}:
            return spaces.Dict(list(zip(keys, map(deserialize_space, children), strict=True)))
        case {"type": "Tuple" | "OneOf" as name, "spaces": children}:
            return getattr(spaces, name)([deserialize_space(child) for child in children])
        case {"type": "Discrete" | "MultiDiscrete" | "MultiBinary" | "Text" as name, **arguments}:
            return getattr(spaces, name)(**arguments)
    raise InputError(f"The network file has an unknown space: {description!r:.80}.")


def build_action_decoder(space: Any) -> ActionDecoder:
    """Return the function from `flatdim(space)` outputs to an action.

    A discrete choice takes the highest output, a binary one its sign, and a Box maps outputs from
    -1 to 1 onto its bounds.
    """
    spaces = import_extra("gymnasium.spaces", "gym")
    match space:
        case spaces.Discrete():
            start = int(space.start)
            return lambda outputs: start + int(outputs.argmax())
        case spaces.MultiBinary():
            return lambda outputs: (outputs > 0).astype(space.dtype).reshape(space.shape)
        case spaces.Box():
            return _build_box_decoder(space)
        case spaces.MultiDiscrete():
            decode = _build_sequence_decoder([spaces.Discrete(n) for n in space.nvec.flat])
            return lambda outputs: (
                np.array(decode(outputs), space.dtype).reshape(space.shape) + space.start
            )
        case spaces.Tuple():
            return _build_sequence_decoder(space.spaces)
        case spaces.Dict():
            decode = _build_sequence_decoder(list(space.values()))
            return lambda outputs: dict(zip(space.keys(), decode(outputs), strict=True))
    raise InputError(f"Actions must be discrete or bounded continuous, got the space {space}.")


def build_batch_decoder(space: Any) -> ActionDecoder:
    """Return the function from outputs of shape (episodes, outputs) to an array of actions."""
    if isinstance(space, import_extra("gymnasium.spaces", "gym").Discrete):
        return lambda outputs: space.start + outputs.argmax(axis=1)
    decode = build_action_decoder(space)
    return lambda outputs: np.array([decode(row) for row in outputs])


def _build_box_decoder(space: Any) -> ActionDecoder:
    if not space.is_bounded():
        raise InputError(f"Continuous actions need finite bounds, got the space {space}.")
    low, high = space.low.astype(float).ravel(), space.high.astype(float).ravel()
    centre, radius, is_integer = (low + high) / 2, (high - low) / 2, space.dtype.kind != "f"

    def decode(outputs: Float32Array) -> Any:
        # fmin and fmax also turn NaN into a bound.
        action = np.fmin(np.fmax(centre + radius * outputs, low), high)
        return (action.round() if is_integer else action).astype(space.dtype).reshape(space.shape)

    return decode


def _build_sequence_decoder(children: list[Any]) -> ActionDecoder:
    sizes = map(import_extra("gymnasium.spaces", "gym").flatdim, children)
    slices = [slice(*bounds) for bounds in pairwise(accumulate(sizes, initial=0))]
    parts = list(zip(map(build_action_decoder, children), slices, strict=True))
    return lambda outputs: tuple(decode(outputs[part]) for decode, part in parts)
