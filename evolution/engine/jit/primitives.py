"""Operations that kernels run as single instructions. The bodies here define what they mean.

`Lanes` are 32 numbers that are computed together, with `+ - * /` and the functions below. Left to
itself the compiler vectorises only long loops, and never `exp`. A `ShortVector` holds 8 floats,
and supports `+ - * /` and `sum_elements`. An `Int16Vector` holds 8 integers, and supports `maximum`
and `+`, which wraps on overflow.
"""

from typing import Any

import numpy as np

from evolution.engine.arrays import Float32Array, Int16Array

LANES = 32
# NumPy's stubs would take arithmetic with a Python number for 64-bit.
Lanes = Any
SHORT_VECTOR_SIZE = 8
ShortVector = Any
Int16Vector = Any


def load(rows: Float32Array, row: int) -> Lanes:
    """Return one row of a C-ordered array of shape (rows, LANES)."""
    return np.array(rows[row])


def store(rows: Float32Array, row: int, lanes: Lanes) -> None:
    rows[row] = lanes


def splat(scalar: float) -> Lanes:
    """Return lanes that all hold the scalar."""
    return np.full(LANES, scalar, np.float32)


def load_int16(rows: Int16Array, row: int) -> Int16Vector:
    """Return one row of a C-ordered array of shape (rows, SHORT_VECTOR_SIZE)."""
    return np.array(rows[row])


def store_int16(rows: Int16Array, row: int, vector: Int16Vector) -> None:
    rows[row] = vector


def convert_to_int16(vector: ShortVector) -> Int16Vector:
    """Convert floats that are integers in the range of int16. NaN becomes 0."""
    return np.nan_to_num(vector).astype(np.int16)


def convert_to_float(vector: Int16Vector) -> ShortVector:
    return vector.astype(np.float32)


def load_column(rows: Float32Array, first_row: int, lane: int) -> ShortVector:
    """Return one lane of `SHORT_VECTOR_SIZE` consecutive rows of shape (rows, LANES)."""
    return np.array(rows[first_row : first_row + SHORT_VECTOR_SIZE, lane])


def sum_elements(vector: ShortVector) -> np.float32:
    """Return the sum of the elements, by adding the upper half to the lower half repeatedly."""
    while len(vector) > 1:
        vector = np.add(*np.split(vector, 2))
    return np.float32(vector[0])


def maximum(lanes: Lanes, low: float | Int16Vector) -> Lanes:
    return np.where(lanes < low, lanes.dtype.type(low), lanes)


def minimum(lanes: Lanes, high: float) -> Lanes:
    return np.where(lanes > high, splat(high), lanes)


def heaviside(lanes: Lanes) -> Lanes:
    """Return 1 where a lane is >= 0, and 0 elsewhere."""
    return (lanes >= 0).astype(np.float32)


def absolute(lanes: Lanes) -> Lanes:
    return np.abs(lanes)


def floor(lanes: Lanes) -> Lanes:
    return np.floor(lanes)


def exp2(exponents: Lanes) -> Lanes:
    """Return 2 ** exponents, for integer exponents from -126 to 127."""
    return np.exp2(exponents)


def popcount(bits: np.uint64) -> np.uint64:
    """Return the number of set bits."""
    return np.uint64(int(bits).bit_count())
