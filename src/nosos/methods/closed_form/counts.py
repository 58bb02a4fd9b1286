"""The counts of notes that the sums hold, for those who describe a model."""

import numpy as np

from nosos.methods.closed_form.batch_sums import ALL_NOTES
from nosos.methods.closed_form.sparse_sums import SparseSums
from nosos.methods.protocol import Counts
from nosos.runtime.arrays import Array


def counts_of(table: SparseSums, rows: Array, diseases: int) -> Counts:
    """These rows of one of the sums' tables, in any order."""
    from scipy.sparse import csr_array

    distinct, order = np.unique(rows, return_inverse=True)
    cells = table.of_rows(distinct)
    places, totals = np.searchsorted(distinct, cells.rows), cells.columns == ALL_NOTES
    notes = np.zeros(len(distinct), np.int64)
    notes[places[totals]] = cells.counts[totals]
    own = (cells.counts[~totals], (places[~totals], cells.columns[~totals] - 1))
    return Counts(notes[order], csr_array(own, (len(distinct), diseases))[order])
