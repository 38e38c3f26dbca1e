import os
import subprocess
import sys

import numpy as np
import pytest

from evolution.engine import random
from evolution.engine.jit import kernel
from evolution.engine.jit.primitives import (
    LANES,
    SHORT_VECTOR_SIZE,
    convert_to_float,
    convert_to_int16,
    load_column,
    load_int16,
    maximum,
    splat,
    store_int16,
    sum_elements,
)
from evolution.engine.network import TRANSFERS
from evolution.engine.network import transfer as transfer_module
from tests.evolution.engine.support import make_network

CALLER = """
from callee import answer
from evolution.engine.jit import kernel

@kernel
def ask():
    return answer()

print(ask(), sum(ask.compiled.stats.cache_misses.values()))
"""
CALLEE = """
from constant import ANSWER
from evolution.engine.jit import kernel

@kernel
def answer():
    return ANSWER
"""


def test_kernel_cache_is_reused_until_a_dependency_changes(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE)

    def run_caller(constant):
        (tmp_path / "constant.py").write_text(f"ANSWER = {constant}")
        environment = os.environ | {"NEUROWEB_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.check_output(command, env=environment, text=True).strip()

    assert [run_caller(n) for n in (7, 7, 8)] == ["7 1", "7 0", "8 1"]


def test_cached_kernel_loads_without_the_compilers_registries():
    code = """
import sys
from evolution.engine import random
print(random.draw_normal(random.create_stream(1, "test")), "numba.np.arraymath" in sys.modules)
"""
    expected = random.draw_normal(random.create_stream(1, "test"))
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{expected} False\n"


@pytest.mark.parametrize("name", TRANSFERS)
def test_compiled_lanes_give_the_bits_of_their_numpy_definitions(name, monkeypatch):
    x = np.linspace(-9, 9, LANES, dtype=np.float32)
    compiled = make_network([(0, 0, 3, 1)], transfer=name)(np.c_[x, x, x])[:, 0]
    for helper in ("sigmoid", "exp", "sine"):
        monkeypatch.setattr(transfer_module, helper, getattr(transfer_module, helper).py_func)
    plain = transfer_module.apply_transfer.py_func(TRANSFERS.index(name), x * splat(1))
    assert np.array_equal(compiled, plain)


@kernel
def combine_short_vectors(lane_rows, int16_rows):
    column = convert_to_int16(load_column(lane_rows, 2, 5))
    total = column + load_int16(int16_rows, 1)
    store_int16(int16_rows, 1, maximum(total, load_int16(int16_rows, 0)))
    return sum_elements(convert_to_float(load_int16(int16_rows, 1)) * load_column(lane_rows, 0, 0))


def test_compiled_short_vectors_give_the_bits_of_their_numpy_definitions():
    rng = np.random.default_rng(1)
    lane_rows = rng.integers(-(2**15), 2**15, (12, LANES)).astype(np.float32)
    lane_rows[3, 5] = np.nan
    actual = rng.integers(-(2**15), 2**15, (2, SHORT_VECTOR_SIZE), np.int16)
    expected = actual.copy()
    total = combine_short_vectors(lane_rows, actual)
    assert total == combine_short_vectors.py_func(lane_rows, expected)
    assert np.array_equal(actual, expected)


def test_random_draws_have_the_stated_distributions():
    stream = random.create_stream(1, "test")
    samples = [random.draw_normal(stream) for _ in range(20_000)]
    assert (np.mean(samples), np.std(samples)) == pytest.approx((0, 1), abs=0.02)
    counts = np.bincount([random.draw_integer(stream, 5) for _ in range(20_000)])
    assert counts == pytest.approx([4000] * 5, rel=0.05)


@kernel
def read_element(array, index):
    return array[index]


def test_index_past_the_end_raises_exactly_when_bounds_checks_are_on():
    view = np.arange(4)[:2]

    if os.environ.get("NUMBA_BOUNDSCHECK"):
        with pytest.raises(IndexError):
            read_element(view, 3)
    else:
        assert read_element(view, 3) == 3
