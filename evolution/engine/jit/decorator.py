"""`@kernel`: compile a function on its first use, and keep the machine code on disk."""

import functools
import hashlib
import inspect
import os
import pickle
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# No `parallel`, which can abort under threads, and no `fastmath`, which would let a network's
# move depend on where it is computed. Counting references to arrays costs more than most kernels
# do, so it is off (`_nrt`), and a kernel cannot allocate: its caller passes in the buffers.
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

_numba_config_lock = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile the function. Importing it does not load Numba, so that commands start quickly."""
    return cast(Function, Kernel(function))


def inlined(function: Function) -> Function:
    """Compile a kernel that is inlined into its callers. Only such a kernel may return a slice."""
    return cast(Function, Kernel(function, inline="always"))


def get_entry_point(function: Function, *example_arguments: Any) -> Function:
    """Return a kernel's machine code for exactly these argument types, which it does not check."""
    compiled = cast(Kernel, function).compiled
    return cast(Function, compiled.compile(tuple(map(compiled.typeof_pyval, example_arguments))))


def get_cache_directory() -> Path:
    """Return the directory that holds compiled kernels."""
    return Path(os.environ.get("NEUROWEB_CACHE_DIR") or platformdirs.user_cache_dir("neuroweb"))


class Kernel:
    """A function that Numba compiles on its first call."""

    def __init__(self, function: Callable[..., Any], inline: str = "never") -> None:
        # Numba looks for these two names on whatever a kernel calls.
        self.py_func = function
        self.targetoptions = {**OPTIONS, "inline": inline}
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    def __reduce__(self) -> str:
        """Pickle by name, like a plain function."""
        return self.py_func.__name__

    @property
    def _numba_type_(self) -> Any:
        """The type that Numba uses when another kernel calls this one."""
        return self.compiled._numba_type_

    @functools.cached_property
    def compiled(self) -> Any:
        import numba

        from evolution.engine.jit import lowering  # noqa: F401
        from evolution.engine.jit.cache import KernelCache

        dispatcher = numba.njit(**self.targetoptions)(self.py_func)
        with _numba_config_lock:
            previous_directory = numba.config.CACHE_DIR
            numba.config.CACHE_DIR = str(get_cache_directory() / "kernels" / self.fingerprint)
            try:
                dispatcher._cache = KernelCache(self.py_func)
            finally:
                numba.config.CACHE_DIR = previous_directory
        return dispatcher

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of the source, and of the kernels and constants that Numba's cache ignores."""
        digest = hashlib.sha256(
            _read_compiler_source() + _read_source(inspect.getfile(self.py_func))
        )
        for name in self.py_func.__code__.co_names:
            dependency = self.py_func.__globals__.get(name)
            if dependency is self:
                continue
            if isinstance(dependency, Kernel):
                digest.update(dependency.fingerprint.encode())
            elif not (inspect.ismodule(dependency) or inspect.isfunction(dependency)):
                digest.update(pickle.dumps(dependency))
        return digest.hexdigest()[:16]


@functools.cache
def _read_source(path: str) -> bytes:
    return Path(path).read_bytes()


@functools.cache
def _read_compiler_source() -> bytes:
    return b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
