"""Wieland's equations for a cart with two hinged poles, in SI units and radians."""

import math

from evolution.engine.jit import kernel

# The cart's position and velocity, the long pole's angle and its rate, then the short pole's.
State = tuple[float, float, float, float, float, float]

GRAVITY = 9.8
CART_MASS = 1.0
LONG_MASS, LONG_HALF_LENGTH = 0.1, 0.5
SHORT_MASS, SHORT_HALF_LENGTH = 0.01, 0.05
HINGE_FRICTION = 2e-6

TRACK_END = 2.4
FAILURE_ANGLE = math.radians(36)
TIME_STEP = 0.01
SUBSTEP_COUNT = 2


@kernel
def is_balanced(state: State) -> bool:
    return (
        abs(state[0]) <= TRACK_END
        and abs(state[2]) <= FAILURE_ANGLE
        and abs(state[4]) <= FAILURE_ANGLE
    )


@kernel
def step_physics(state: State, force: float) -> State:
    """Return the state after one control step under `force`, by fourth-order Runge-Kutta."""
    for _ in range(SUBSTEP_COUNT):
        first = _compute_derivatives(state, force)
        second = _compute_derivatives(_integrate(state, first, TIME_STEP / 2), force)
        third = _compute_derivatives(_integrate(state, second, TIME_STEP / 2), force)
        fourth = _compute_derivatives(_integrate(state, third, TIME_STEP), force)
        state = _integrate(_integrate(state, first, TIME_STEP / 6), second, TIME_STEP / 3)
        state = _integrate(_integrate(state, third, TIME_STEP / 3), fourth, TIME_STEP / 6)
    return state


@kernel
def _integrate(state: State, derivatives: State, seconds: float) -> State:
    return (
        state[0] + seconds * derivatives[0],
        state[1] + seconds * derivatives[1],
        state[2] + seconds * derivatives[2],
        state[3] + seconds * derivatives[3],
        state[4] + seconds * derivatives[4],
        state[5] + seconds * derivatives[5],
    )


@kernel
def _compute_derivatives(state: State, force: float) -> State:
    long = _compute_pole_terms(state[2], state[3], LONG_MASS, LONG_HALF_LENGTH)
    short = _compute_pole_terms(state[4], state[5], SHORT_MASS, SHORT_HALF_LENGTH)
    cart = (force + long[0] + short[0]) / (CART_MASS + long[1] + short[1])
    return state[1], cart, state[3], long[2] - long[3] * cart, state[5], short[2] - short[3] * cart


@kernel
def _compute_pole_terms(
    angle: float, rate: float, mass: float, half_length: float
) -> tuple[float, float, float, float]:
    """The force and the mass that a pole adds to the cart's, its angular acceleration on a cart
    at rest, and how much each unit of the cart's acceleration takes off that."""
    sine, cosine = _compute_sin_cos(angle)
    torque_term = GRAVITY * sine - rate * (HINGE_FRICTION / (mass * half_length))
    return (
        mass * (half_length * rate * rate * sine - 0.75 * cosine * torque_term),
        mass * (1 - 0.75 * cosine * cosine),
        0.75 / half_length * torque_term,
        0.75 / half_length * cosine,
    )


@kernel
def _compute_sin_cos(x: float) -> tuple[float, float]:
    """Use Taylor series: faster than the library, and within 1e-8 up to FAILURE_ANGLE."""
    s = x * x
    sine = x * (1 - s * (1 / 6 - s * (1 / 120 - s * (1 / 5040 - s * (1 / 362880)))))
    return sine, 1 - s * (1 / 2 - s * (1 / 24 - s * (1 / 720 - s * (1 / 40320))))
