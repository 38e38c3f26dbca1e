"""Transfer functions. A neuron gives f(steepness × (bias + weighted sum))."""

import math

from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import (
    Lanes,
    absolute,
    exp2,
    floor,
    heaviside,
    maximum,
    minimum,
)

# The first four are Volná's kinds 1 to 4 (her equations 1 to 4). A code is an index in this tuple
# and is stored in checkpoints, so new ones go at the end.
TRANSFERS = (
    *("sigmoid", "step", "gaussian", "saturated"),
    *("linear", "relu", "abs", "softsign", "square", "hat", "tanh", "sine"),
)
SIGMOID, STEP, GAUSSIAN, SATURATED, LINEAR, RELU, ABS, SOFTSIGN, SQUARE, HAT, TANH, SINE = range(12)


@kernel
def apply_transfer(code: int, x: Lanes) -> Lanes:
    """Apply the transfer function that has this index in `TRANSFERS`."""
    if code == SIGMOID:
        return sigmoid(x)
    if code == STEP:
        return heaviside(x)
    if code == GAUSSIAN:
        return exp(0 - x * x)
    if code == SATURATED:
        return minimum(maximum(x, 0), 1)
    if code == RELU:
        return maximum(x, 0)
    if code == ABS:
        return absolute(x)
    if code == SOFTSIGN:
        return x / (1 + absolute(x))
    if code == SQUARE:
        return x * x
    if code == HAT:
        return maximum(1 - absolute(x), 0)
    if code == TANH:
        return 2 * sigmoid(2 * x) - 1
    if code == SINE:
        return sine(x)
    return x


@kernel
def sigmoid(x: Lanes) -> Lanes:
    return 1 / (1 + exp(0 - x))


@kernel
def exp(x: Lanes) -> Lanes:
    """Return e ** x, as a power of two times a Taylor series for the remainder."""
    # Beyond this, products with the result become denormal, which some processors make slow.
    x = minimum(maximum(x, -60), 60)
    integer_part = floor(x * (1 / math.log(2)) + 0.5)
    r = x - integer_part * math.log(2)
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return series * exp2(integer_part)


@kernel
def sine(x: Lanes) -> Lanes:
    """Return sin x, by reducing x to [-π/2, π/2], where a short Taylor series suffices."""
    turns = x * (1 / math.tau) - 0.25
    r = (absolute(turns - floor(turns) - 0.5) - 0.25) * math.tau
    s = r * r
    return r * (1 - s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * (1 / 362880 - s * 2.5e-8)))))
