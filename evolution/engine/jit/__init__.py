"""Just-in-time compilation of kernels. No other package imports Numba."""

from evolution.engine.jit.decorator import get_entry_point, inlined, kernel

__all__ = ["get_entry_point", "inlined", "kernel"]
