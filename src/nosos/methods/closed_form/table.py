"""The sums as sparse feature-by-disease tables, in the form that the solver works on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nosos.methods.closed_form.batch_sums import ALL_NOTES
from nosos.methods.closed_form.sketch import BUCKETS, bucket_of
from nosos.methods.closed_form.sums import Sums
from nosos.runtime.arrays import Array
from nosos.text.features import GRID

_HIGHEST_CUTOFF = 1 << 16


@dataclass(frozen=True)
class Table:
    notes: Array  # of each disease
    features: Array  # sorted; the next two have an item for each
    frequency: Array  # the notes that have the feature
    squares: Array
    rows: Array  # sorted; this and the rest have an item for each cell
    columns: Array
    counts: Array
    sums: Array

    @classmethod
    def joined(cls, blocks: list["Table"]) -> "Table":
        starts = np.cumsum([0, *(len(block.features) for block in blocks)])
        rows = np.concatenate([block.rows + start for block, start in zip(blocks, starts, strict=False)])
        names = ("features", "frequency", "squares", "columns", "counts", "sums")
        parts = {name: np.concatenate([getattr(block, name) for block in blocks]) for name in names}
        return cls(blocks[0].notes, rows=rows, **parts)

    def of_diseases(self, chosen: Array) -> "Table":
        """Only these columns, which are in order, and every feature still."""
        if len(chosen) == len(self.notes):
            return self
        places = np.full(len(self.notes), -1)
        places[chosen] = np.arange(len(chosen))
        columns = places[self.columns]
        kept = np.flatnonzero(columns >= 0)
        cells = (self.rows[kept], columns[kept], self.counts[kept], self.sums[kept])
        return Table(self.notes[chosen], self.features, self.frequency, self.squares, *cells)

    @cached_property
    def bounds(self) -> Array:
        return bounds_of(self.rows, len(self.features))

    @cached_property
    def means(self) -> Array:
        means: Array = self.sums / self.notes[self.columns]
        return means

    def by_feature(self, values: Array) -> Array:
        return np.bincount(self.rows, values, len(self.features)).astype(float, copy=False)

    def by_disease(self, values: Array) -> Array:
        return np.bincount(self.columns, values, len(self.notes)).astype(float, copy=False)

    def sketched_means(self, loadings: Array) -> Array:
        """Bucket by disease."""
        cells = np.bincount(self._buckets, self.means * loadings[self.rows], BUCKETS * len(self.notes))
        return cells.reshape(BUCKETS, -1).astype(float, copy=False)

    @cached_property
    def _buckets(self) -> Array:
        cells: Array = bucket_of(self.features)[self.rows] * len(self.notes) + self.columns
        return cells


def bounds_of(owners: Array, count: int) -> Array:
    """For items in order of owner, where each owner's start, and where the last one's end."""
    return np.append(0, np.cumsum(np.bincount(owners, minlength=count)))


def blocks_of(sums: Sums, least_frequency: int = 1) -> Iterator[Table]:
    """The table in blocks of features, since the whole may not fit in memory."""
    for cells in sums.features.blocks():
        totals = cells.columns == ALL_NOTES
        if least_frequency > 1:
            kept = (cells.counts[totals] >= least_frequency)[np.cumsum(totals) - 1]
            cells, totals = cells.where(kept), totals[kept]
        firsts, others = np.flatnonzero(totals), np.flatnonzero(~totals)
        features, own = cells.where(firsts), cells.where(others)
        yield Table(
            sums.notes.astype(float),
            features.rows,
            features.counts,
            features.sums / GRID**2,
            others - np.arange(1, len(others) + 1),  # each row before a cell has one total
            own.columns - 1,
            own.counts,
            own.sums / GRID,
        )


def least_frequency(sums: Sums, diseases: Array, small_cells: int, most_cells: int) -> int:
    """The fewest notes that a feature must be in, to be in the table of these diseases."""
    if len(sums.features.data) <= 3 * small_cells:
        return 1
    chosen, cells = (
        np.isin(np.arange(len(sums.notes) + 1), [ALL_NOTES, *diseases + 1]),
        np.zeros(_HIGHEST_CUTOFF),
    )
    for block in sums.features.blocks():
        firsts = np.flatnonzero(block.columns == ALL_NOTES)
        sizes = np.add.reduceat(chosen[block.columns], firsts, dtype=np.int32)
        cells += np.bincount(np.minimum(block.counts[firsts], _HIGHEST_CUTOFF - 1), sizes, len(cells))
    return max(
        int(np.count_nonzero(np.cumsum(cells[::-1]) > most_cells)), 2 if cells.sum() > small_cells else 1
    )
