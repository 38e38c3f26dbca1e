"""The 16-bit codes of the n-tuples along a board's sides, computed for four sides at once."""

from evolution.engine.jit import kernel
from games.twenty48.bitboard import Bits, get_line, transpose_board

# The outer line, the inner line, the edge block, the centre block and the two corner blocks.
# Each word holds four codes: those of the top, bottom, left and right side.
SideCodes = tuple[Bits, Bits, Bits, Bits, Bits, Bits]
SIDE_TUPLE_COUNT = 6

LOW_BYTES = Bits(0x00FF00FF00FF00FF)


@kernel
def encode_sides(board: Bits) -> SideCodes:
    """Return the codes of the n-tuples along each side of `board`."""
    columns = transpose_board(board)
    outer = _pack_lines(board, columns, 0)
    inner = _pack_lines(board, columns, 1)
    opposite = _pack_lines(board, columns, 2)
    return (
        outer,
        inner,
        _encode_blocks(outer, inner, 1),
        _encode_blocks(inner, opposite, 1),
        _encode_blocks(outer, inner, 0),
        _encode_blocks(outer, inner, 2),
    )


@kernel
def _pack_lines(rows: Bits, columns: Bits, distance: int) -> Bits:
    """Return the lines that lie `distance` cells from each side."""
    return (
        get_line(rows, distance)
        | get_line(rows, 3 - distance) << Bits(16)
        | get_line(columns, distance) << Bits(32)
        | get_line(columns, 3 - distance) << Bits(48)
    )


@kernel
def _encode_blocks(first_lines: Bits, second_lines: Bits, column: int) -> Bits:
    """Return the codes of the 2×2 blocks that start at `column` of pairs of adjacent lines."""
    shift = Bits(4 * column)
    return first_lines >> shift & LOW_BYTES | (second_lines >> shift & LOW_BYTES) << Bits(8)
