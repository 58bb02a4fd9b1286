"""A sparse table of counts and sums, kept as variable-length integers in about four bytes a cell.

A record with ten diagnoses fills ten cells for each of its features, so there can be hundreds of millions.
Tables are added without being unpacked, and are read a block of rows at a time.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper, kernel_in_place, kernel_of

# A cell's key is its row, followed by its column in the lowest bits.
COLUMN_BITS = 15
COLUMN_MASK = (1 << COLUMN_BITS) - 1
_CELLS_AT_ONCE = 1 << 20
_LONGEST_CELL = 28  # bytes
_CHECKPOINT_BYTES = 256
_END = 1 << 62


class Cells(NamedTuple):
    """Whole rows of a table, in order of key."""

    keys: Array
    counts: Array
    sums: Array

    @classmethod
    def gathered(cls, rows: Array, columns: Array, counts: Array, sums: Array) -> Self:
        """From cells in any order. Those with one key are added, and a row or column of -1 is left out."""
        keys = rows.astype(np.int64) << COLUMN_BITS | columns
        order = np.argsort(keys, kind="stable")[np.count_nonzero(keys < 0) :]
        firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        return cls(keys[order[firsts]], *(np.add.reduceat(part[order], firsts) for part in (counts, sums)))

    @property
    def rows(self) -> Array:
        return self.keys >> COLUMN_BITS

    @property
    def columns(self) -> Array:
        return self.keys & COLUMN_MASK

    def where(self, kept: Array) -> "Cells":
        return Cells(*(part[kept] for part in self))


@dataclass(frozen=True)
class SparseSums:
    """Each cell is its key's distance from the last key, its sum, and its count unless that is one."""

    data: Array = field(default_factory=lambda: np.empty(0, np.uint8))

    @classmethod
    def of(cls, blocks: Iterable[Cells]) -> Self:
        parts, last = [np.empty(0, np.uint8)], 0
        for cells in blocks:
            if len(cells.keys):
                parts.append(_encoded(*cells, last))
                last = int(cells.keys[-1])
        return cls(np.concatenate(parts))

    @classmethod
    def counting(cls, rows: Array, columns: Array) -> Self:
        """How often each pair of a row and a column occurs."""
        return cls.of([Cells.gathered(rows, columns, np.ones_like(rows), np.zeros_like(rows))])

    def __bool__(self) -> bool:
        return len(self.data) > 0

    def blocks(self) -> Iterator[Cells]:
        """At least one block, which may be empty."""
        start = last = 0
        while True:
            keys, counts, sums, start = _decoded(self.data, start, last, _CELLS_AT_ONCE)
            yield Cells(keys, counts, sums)
            if start == len(self.data):
                return
            last = int(keys[-1])

    def cells(self) -> Cells:
        return Cells(*map(np.concatenate, zip(*self.blocks(), strict=True)))

    def of_rows(self, rows: Array) -> Cells:
        """For rows that are sorted and distinct. It unpacks little else, so many small calls are cheap."""
        starts, lasts = self._checkpoints
        nearest = np.maximum(np.searchsorted(lasts, rows.astype(np.int64) << COLUMN_BITS) - 1, 0)
        return Cells(*_found_cells(rows.astype(np.int64), starts[nearest], lasts[nearest], self.data))

    @cached_property
    def _checkpoints(self) -> tuple[Array, Array]:
        return _checkpoints(self.data)

    def changed(self, change: Callable[[Cells], Cells]) -> "SparseSums":
        return SparseSums.of(map(change, self.blocks()))

    def moved(self, rows: Array | None = None, columns: Array | None = None) -> "SparseSums":
        """With each row and column at its new index. Those that meet are added, and -1 drops one."""
        if not self or all(new is None or (new == np.arange(len(new))).all() for new in (rows, columns)):
            return self

        def move(cells: Cells) -> Cells:
            new_rows = cells.rows if rows is None else rows[cells.rows]
            return Cells.gathered(
                new_rows, cells.columns if columns is None else columns[cells.columns], *cells[1:]
            )

        return self.changed(move) if rows is None else SparseSums.of([move(self.cells())])

    def plus(self, columns: Array, other: "SparseSums", other_columns: Array, sign: int) -> "SparseSums":
        """The sum or difference, with each table's columns at these new indexes, which keep their order."""
        # Moving a column can add two bytes to a cell of two. Pages that are never written take no memory.
        merged = np.empty(2 * (len(self.data) + len(other.data)), np.uint8)
        return SparseSums(merged[: _merge(merged, self.data, columns, other.data, other_columns, sign)])


@kernel_helper
def _read_number(data: Array, at: int) -> tuple[int, int]:
    """Seven bits a byte, the lowest first. A byte's highest bit says that another follows."""
    number = shift = 0
    while data[at] > 127:
        number |= (int(np.int64(data[at])) & 127) << shift
        at, shift = at + 1, shift + 7
    return number | int(np.int64(data[at])) << shift, at + 1


@kernel_helper
def _write_number(data: Array, at: int, number: int) -> int:
    while number > 127:
        data[at] = number & 127 | 128
        at, number = at + 1, number >> 7
    data[at] = number
    return at + 1


@kernel_helper
def _read_cell(data: Array, at: int, last: int) -> tuple[int, int, int, int]:
    """The key, count and sum of the cell at this byte, and where the next starts."""
    if at == len(data):
        return _END, 0, 0, at
    step, at = _read_number(data, at)
    flagged, at = _read_number(data, at)
    count = 1
    if flagged & 1:
        count, at = _read_number(data, at)
    return last + step, count, flagged >> 1, at


@kernel_helper
def _write_cell(data: Array, at: int, step: int, count: int, total: int) -> int:
    at = _write_number(data, _write_number(data, at, step), 2 * total + (count > 1))
    return _write_number(data, at, count) if count > 1 else at


@kernel_of(lambda keys, *_: 4 * len(keys))
def _encoded(keys: Array, counts: Array, sums: Array, last: int) -> Array:
    data, at = np.empty(_LONGEST_CELL * len(keys), np.uint8), 0
    for cell in range(len(keys)):
        at = _write_cell(data, at, keys[cell] - last, counts[cell], sums[cell])
        last = keys[cell]
    return data[:at].copy()


@kernel
def _decoded(data: Array, at: int, last: int, enough: int) -> tuple[Array, Array, Array, int]:
    """So many cells from this byte on, and the rest of the last one's row."""
    room = min(enough + COLUMN_MASK + 1, len(data) // 2)
    keys, counts, sums = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    size = 0
    while at < len(data):
        key, count, total, after = _read_cell(data, at, last)
        if size >= enough and key >> COLUMN_BITS != last >> COLUMN_BITS:
            break
        keys[size], counts[size], sums[size] = key, count, total
        at, last, size = after, key, size + 1
    return keys[:size], counts[:size], sums[:size], at


@kernel
def _checkpoints(data: Array) -> tuple[Array, Array]:
    """Places from which to start reading: a cell's first byte, and the key before it."""
    starts = np.zeros(len(data) // _CHECKPOINT_BYTES + 1, np.int64)
    lasts, size, at, key = np.zeros_like(starts), 1, 0, 0
    while at < len(data):
        key, _, _, at = _read_cell(data, at, key)
        if at >= size * _CHECKPOINT_BYTES:
            starts[size], lasts[size], size = at, key, size + 1
    return starts[:size], lasts[:size]


@kernel_of(lambda rows, *_: len(rows) * _CHECKPOINT_BYTES)
def _found_cells(rows: Array, starts: Array, lasts: Array, data: Array) -> tuple[Array, Array, Array]:
    found = [(0, 0, 0)][:0]
    key, count, total, at = _read_cell(data, 0, 0)
    for place, row in enumerate(rows):
        if starts[place] >= at:
            key, count, total, at = _read_cell(data, starts[place], lasts[place])
        while key >> COLUMN_BITS <= row:
            if key >> COLUMN_BITS == row:
                found.append((key, count, total))
            key, count, total, at = _read_cell(data, at, key)
    cells = np.empty((3, len(found)), np.int64)
    for place, cell in enumerate(found):
        cells[0, place], cells[1, place], cells[2, place] = cell
    return cells[0], cells[1], cells[2]


@kernel_helper
def _moved_key(key: int, columns: Array) -> int:
    return key if key == _END else key - (key & COLUMN_MASK) + int(columns[key & COLUMN_MASK])


@kernel_in_place
def _merge(merged: Array, data: Array, columns: Array, other: Array, other_columns: Array, sign: int) -> int:
    """Fills `merged`, and gives the number of bytes written."""
    at = last = 0
    key, count, total, mine = _read_cell(data, 0, 0)
    other_key, other_count, other_total, theirs = _read_cell(other, 0, 0)
    while key != _END or other_key != _END:
        first, second = _moved_key(key, columns), _moved_key(other_key, other_columns)
        new_count = new_total = 0
        if first <= second:
            new_count, new_total = count, total
            key, count, total, mine = _read_cell(data, mine, key)
        if second <= first:
            new_count, new_total = new_count + sign * other_count, new_total + sign * other_total
            other_key, other_count, other_total, theirs = _read_cell(other, theirs, other_key)
        if new_count > 0:
            at = _write_cell(merged, at, min(first, second) - last, new_count, max(new_total, 0))
            last = min(first, second)
    return at
