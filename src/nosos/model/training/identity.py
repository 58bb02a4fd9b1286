"""Which notes of a lot were learned before. Two patients can have the same note, so a match is not enough."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nosos.model.training.history import among, is_long
from nosos.runtime.arrays import Array

RUN = 4  # notes in a row
TELLING_SHARE = 0.1


def repeats(notes: Array, earlier: Sequence[Array]) -> Array:
    """The fingerprints to skip. Each lot's are in the order of its rows."""
    learned = np.concatenate([notes[:0], *earlier])
    known = among(notes, learned)
    if known.all() or not known.any():  # a file saved again, a part of one, or a new one
        return notes[known]
    repeated = np.zeros(len(notes), bool)
    for lot in earlier:  # a file that has grown
        if len(lot) and lot[0] in notes and (found := among(notes[~repeated], lot)).sum() == len(lot):
            repeated[~repeated] = found
    # Exports that overlap share runs of rows or, if they are sorted anew, many long notes.
    in_runs, long = _in_runs(notes, learned), known & is_long(notes)
    by_chance = 1 - _single(learned).mean()  # where notes are written from templates, they often match
    if in_runs.any() or long.mean() >= TELLING_SHARE + by_chance:
        repeated |= in_runs | long
    return notes[repeated]


def _in_runs(notes: Array, learned: Array) -> Array:
    """A stock phrase proves nothing, so only notes that stand once in their lot make a run."""
    if min(len(notes), len(learned)) < RUN:
        return np.zeros(len(notes), bool)
    weights = np.arange(1, 2 * RUN, 2, dtype=np.uint64)
    new, old = (sliding_window_view(side, RUN) @ weights for side in (notes, learned))
    starts = np.isin(new, old) & sliding_window_view(_single(notes), RUN).all(axis=1)
    return np.convolve(starts, np.ones(RUN)) > 0


def _single(notes: Array) -> Array:
    _, kinds, counts = np.unique(notes, return_inverse=True, return_counts=True)
    return np.asarray(counts[kinds] == 1)
