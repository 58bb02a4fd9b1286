"""Pair the rows of a file with the records that a model holds, one to one."""

import numpy as np

from nosos.model.training.identity.fingerprints import Fingerprints, combined
from nosos.runtime.arrays import Array

UNPAIRED = -1


class Pairing:
    def __init__(self, new: Fingerprints, held: Fingerprints) -> None:
        self.new, self.held = new, held
        self.partners = np.full(len(new), UNPAIRED)  # for each new row, its row among the held
        self._taken = np.zeros(len(held), bool)

    def free(self, rows: Array, candidates: Array) -> tuple[Array, Array]:
        """Those of these new rows, and of these held ones, that have no partner yet."""
        return rows[self.partners[rows] == UNPAIRED], candidates[~self._taken[candidates]]

    def pair(self, rows: Array, candidates: Array, *columns: str) -> None:
        """Pair free rows whose texts and these columns are equal. Among equals, earlier ones go first."""
        rows, candidates = self.free(rows, candidates)
        if len(rows) and len(candidates):
            keys, held_keys = (
                _told_apart(side.keys(*columns)) for side in (self.new[rows], self.held[candidates])
            )
            _, mine, theirs = np.intersect1d(keys, held_keys, assume_unique=True, return_indices=True)
            self.partners[rows[mine]], self._taken[candidates[theirs]] = candidates[theirs], True

    def pair_closest(self, rows: Array, candidates: Array, *columns: str) -> None:
        """Like `pair`, but rows with the same diagnoses and fields are paired first."""
        for content in (("labels", "fields"), ("labels",), ()):
            self.pair(rows, candidates, *columns, *content)


def ranks(keys: Array) -> Array:
    """How many equal keys stand before each."""
    order = np.argsort(keys, kind="stable")
    found = np.empty(len(keys), np.int64)
    found[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return found


def _told_apart(keys: Array) -> Array:
    return combined(keys, ranks(keys).astype(np.uint64))
