"""Numba's disk cache, without the compiler's start-up cost on a hit."""

from functools import cache
from typing import Any

from llvmlite.binding import add_symbol
from numba.core.caching import FunctionCache
from numba.core.runtime import _nrt_python


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without registering Numba's implementations of Python and NumPy.

    That takes a third of a short command's time. Only the compiler needs them, and after a miss
    it registers them itself.
    """

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        _register_runtime_symbols()
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


@cache
def _register_runtime_symbols() -> None:
    """Register the runtime's C functions, which machine code may link against.

    `rtsys.initialize` would also compile its other functions, of which each kernel has a copy.
    """
    for name, address in _nrt_python.c_helpers.items():
        add_symbol(name if name.startswith("_") else f"NRT_{name}", address)
