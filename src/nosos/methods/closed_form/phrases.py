"""An inverted index from features to the diseases that they point to. It serves however rare a disease is."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.packing import Tensors, rounded
from nosos.methods.closed_form.table import Table, bounds_of
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_of
from nosos.text.features import GRID, Vectors

LEAST_STRENGTH = 0.01
MOST_ENTRIES = 4_000_000
# What `Phrases.signals` gives for a note and a disease: the highest `strength` of any feature; the sum of
# their squares; the highest once it is cut where another disease has more; and the cosine to the centroid.
STRONGEST, SUPPORT, EXCLUSIVE, COSINE = range(4)


@dataclass(frozen=True)
class Phrases(Tensors):
    SAVED_AS = schema.PHRASES

    bounds: Array  # the weights' feature `i` owns the entries from `bounds[i]` up to `bounds[i + 1]`
    idf: Array  # of each feature
    columns: Array  # each entry's disease
    entries: Array  # its strength, that times its share of the feature's highest, and its centroid's weight

    @classmethod
    def of(cls, blocks: Iterable[Table], note_count: int) -> Self:
        idf, parts, least, first = [], [], LEAST_STRENGTH, 0
        squares: Array = np.zeros(1)
        for block in blocks:
            idf.append(np.log((note_count + 1) / (block.frequency + 0.5)))
            weights = block.sums * idf[-1][block.rows]
            squares = squares + block.by_disease(weights**2)
            strengths = strength(block).astype(np.float32)
            kept = np.flatnonzero(strengths > least)
            parts.append([block.rows[kept] + first, block.columns[kept], strengths[kept], weights[kept]])
            first += len(block.features)
            if sum(len(part[0]) for part in parts) > 2 * MOST_ENTRIES:
                parts = [_strongest(parts)]
                least = float(parts[0][2].min(initial=1))
        rows, columns, strengths, weights = _strongest(parts)
        highest = np.zeros(first, np.float32)
        np.maximum.at(highest, rows, strengths)
        centroids = weights / np.sqrt(squares + 1e-12)[columns]
        entries = rounded(np.stack([strengths, strengths**2 / highest[rows], centroids], axis=1), 5)
        return cls(
            bounds_of(rows, first), rounded(np.concatenate(idf), 8), columns.astype(np.uint16), entries
        )

    def signals(self, vectors: Vectors, rows: Array, diseases: int) -> Array:
        """Note by disease by signal. `rows` are those of the vectors' features."""
        parts = (self.bounds, self.idf, self.columns, self.entries)
        return _signals(rows, vectors.values, vectors.bounds, *parts, diseases)

    def strengths(self, rows: Array, diseases: Array) -> Array:
        """Feature by disease: the part that `EXCLUSIVE` is the highest of."""
        starts = self.bounds[rows]
        sizes = (self.bounds[rows + 1] - starts) * (rows >= 0)
        owners = np.repeat(np.arange(len(rows)), sizes)
        entries = np.arange(len(owners)) + (starts - np.cumsum(sizes) + sizes)[owners]
        items, places = np.nonzero(self.columns[entries, None] == diseases)
        found = np.zeros((len(rows), len(diseases)))
        found[owners[items], places] = self.entries[entries[items], 1]
        return found

    def keeping(self, kept: Array) -> Self:
        sizes = np.diff(self.bounds)
        entries = np.repeat(kept, sizes)
        bounds = np.append(0, np.cumsum(sizes[kept]))
        return replace(
            self,
            bounds=bounds,
            idf=self.idf[kept],
            columns=self.columns[entries],
            entries=self.entries[entries],
        )


def strength(table: Table) -> Array:
    """Each cell's smoothed precision times the root of its recall, if its feature alone decided."""
    precision = table.counts / (table.frequency[table.rows] + 1.5)
    found: Array = precision * np.sqrt(table.counts / (table.notes[table.columns] + 0.5))
    return found


def _strongest(parts: list[list[Array]]) -> list[Array]:
    whole = [np.concatenate(columns) for columns in zip(*parts, strict=True)]
    if len(whole[2]) <= MOST_ENTRIES:
        return whole
    kept = whole[2] > np.partition(whole[2], -MOST_ENTRIES)[-MOST_ENTRIES]
    return [column[kept] for column in whole]


@kernel_of(lambda rows, *rest: len(rows) * min(rest[-1], 30))
def _signals(
    rows: Array,
    values: Array,
    note_bounds: Array,
    bounds: Array,
    idf: Array,
    columns: Array,
    entries: Array,
    diseases: int,
) -> Array:
    signals = np.zeros((len(note_bounds) - 1, diseases, 4), np.float32)
    for note in range(len(signals)):
        own, squares = signals[note], 1e-12
        for entry in range(note_bounds[note], note_bounds[note + 1]):
            if rows[entry] >= 0:
                squares += (np.float64(values[entry]) / GRID * idf[rows[entry]]) ** 2
        for entry in range(note_bounds[note], note_bounds[note + 1]):
            row = rows[entry]
            if row < 0:
                continue
            value = np.float32(np.float64(values[entry]) / GRID * idf[row] / np.sqrt(squares))
            for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                column = columns[at]
                own[column, STRONGEST] = max(own[column, STRONGEST], entries[at, 0])
                own[column, SUPPORT] += entries[at, 0] * entries[at, 0]
                own[column, EXCLUSIVE] = max(own[column, EXCLUSIVE], entries[at, 1])
                own[column, COSINE] += value * entries[at, 2]
    return signals
