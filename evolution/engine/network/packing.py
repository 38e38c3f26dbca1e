"""A compact, lossless form of genes, for sending them to another process.

A link's record takes 30 bytes, of which 26 are topology. That compresses well, and the networks of
an evolution strategy all share it. Of a weight, only the byte with the exponent compresses.
"""

import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evolution.engine.arrays import IntArray, RecordArray
from evolution.engine.network.genes import LINK, NODE, Genes

COMPRESSION_LEVEL = 1


class PackedRecords(NamedTuple):
    """The nodes or the links of several genomes."""

    # The compressed records with a zero for each value. They repeat `repeat_count` times.
    topology: bytes
    repeat_count: int
    # The three low bytes of each record's weight or bias, and the compressed high bytes.
    low_bytes: bytes
    high_bytes: bytes
    starts: list[int]


def pack_genes(genes: Genes) -> tuple[PackedRecords, PackedRecords]:
    """Return the packed (nodes, links)."""
    return (
        _pack_records(genes.nodes, genes.node_starts, "bias"),
        _pack_records(genes.links, genes.link_starts, "weight"),
    )


def unpack_genes(nodes: PackedRecords, links: PackedRecords) -> Genes:
    """Return the genes that `pack_genes` was given, bit for bit."""
    return Genes(
        _unpack_records(nodes, NODE, "bias"),
        _unpack_records(links, LINK, "weight"),
        np.array(nodes.starts, np.int64),
        np.array(links.starts, np.int64),
    )


def _pack_records(records: RecordArray, starts: IntArray, value_field: str) -> PackedRecords:
    buffer = bytearray(records.tobytes())
    np.frombuffer(buffer, records.dtype)[value_field] = 0
    genome_count = len(starts) - 1
    first = bytes(buffer[: len(buffer) // genome_count]) if genome_count else b""
    if first and not len(records) % genome_count and buffer == first * genome_count:
        topology, repeat_count = _compress_shared(first, records.itemsize), genome_count
    else:
        topology, repeat_count = _compress_records(buffer, records.itemsize), 1
    planes = _get_value_planes(records, value_field)
    # A search for repeated strings would find none.
    huffman = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    high_bytes = huffman.compress(planes[3].tobytes()) + huffman.flush()
    return PackedRecords(topology, repeat_count, planes[:3].tobytes(), high_bytes, starts.tolist())


def _unpack_records(packed: PackedRecords, dtype: np.dtype[Any], value_field: str) -> RecordArray:
    planes = np.frombuffer(zlib.decompress(packed.topology), np.uint8).reshape(dtype.itemsize, -1)
    records = np.frombuffer(bytearray(planes.T.tobytes()) * packed.repeat_count, dtype)
    values = np.frombuffer(packed.low_bytes + zlib.decompress(packed.high_bytes), np.uint8)
    _get_value_planes(records, value_field)[:] = values.reshape(4, -1)
    return records


def _get_value_planes(records: RecordArray, value_field: str) -> NDArray[np.uint8]:
    """Return a view of a float32 field's bytes, with shape (4, records)."""
    return records[value_field][:, None].view(np.uint8).T


def _compress_records(data: bytes | bytearray, record_size: int) -> bytes:
    """Compress by byte plane: every record's first byte, then every second, and so on."""
    planes = np.frombuffer(data, np.uint8).reshape(-1, record_size).T
    return zlib.compress(planes.tobytes(), COMPRESSION_LEVEL)


# Equal topologies give the same object, which pickle writes only once in a message.
_compress_shared = lru_cache(maxsize=8)(_compress_records)
