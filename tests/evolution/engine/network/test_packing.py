import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolution.engine.network import LINK, NODE, NetworkBatch, NetworkSignature
from evolution.engine.network.genes import Genes

SIGNATURE = NetworkSignature("task", ("x",), ("y",))


def create_records(dtype, counts, value_field, is_shared, generator):
    """Return (records of random bytes, offsets). Shared genomes differ only in `value_field`."""
    counts = counts[:1] * len(counts) if is_shared else counts
    data = generator.bytes(sum(counts) * dtype.itemsize)
    if is_shared and counts:
        data = data[: counts[0] * dtype.itemsize] * len(counts)
    records = np.frombuffer(bytearray(data), dtype)
    records[value_field] = np.frombuffer(generator.bytes(4 * len(records)), np.float32)
    return records, np.cumsum([0, *counts])


@pytest.mark.parametrize("is_shared", [False, True])
@given(counts=st.lists(st.integers(0, 5), max_size=5), seed=st.integers(0, 99))
def test_pickling_keeps_every_bit(is_shared, counts, seed):
    generator = np.random.default_rng(seed)
    nodes, node_starts = create_records(NODE, counts[::-1], "bias", is_shared, generator)
    links, link_starts = create_records(LINK, counts, "weight", is_shared, generator)
    batch = NetworkBatch(SIGNATURE, Genes(nodes, links, node_starts, link_starts))

    copy = pickle.loads(pickle.dumps(batch))

    assert copy.signature == SIGNATURE
    for actual, expected in zip(copy.genes, batch.genes, strict=True):
        assert (actual.dtype, actual.tobytes()) == (expected.dtype, expected.tobytes())
        assert actual.flags.writeable
        assert actual.flags.c_contiguous
