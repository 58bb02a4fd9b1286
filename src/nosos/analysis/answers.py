"""A model's answers beside the recorded diagnoses. Diseases are numbers, and a note may have several."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nosos.analysis.metrics import NO_ANSWER
from nosos.runtime.arrays import Array

_DISEASE_BITS = 32


class Diagnoses(NamedTuple):
    """Parallel arrays, with an entry for each diagnosis of each note, in the order of the notes."""

    notes: Array
    diseases: Array

    @property
    def keys(self) -> Array:
        return _keys(self.notes, self.diseases)

    def merged(self, into: Array) -> "Diagnoses":
        return Diagnoses(*np.divmod(np.unique(_keys(self.notes, into[self.diseases])), 1 << _DISEASE_BITS))


@dataclass(frozen=True)
class Answers:
    true: Diagnoses
    selected: Diagnoses  # for a model of one diagnosis a note, its first suggestion
    ranked: Array  # a row for each note, the likeliest first, and then `NO_ANSWER`

    @classmethod
    def concatenate(cls, parts: Sequence["Answers"]) -> Self:
        firsts = np.cumsum([0, *map(len, parts)])

        def joined(sides: Sequence[Diagnoses]) -> Diagnoses:
            notes = [side.notes + first for side, first in zip(sides, firsts, strict=False)]
            return Diagnoses(np.concatenate(notes), np.concatenate([side.diseases for side in sides]))

        true, selected = joined([part.true for part in parts]), joined([part.selected for part in parts])
        return cls(true, selected, np.concatenate([part.ranked for part in parts]))

    def __len__(self) -> int:
        return len(self.ranked)

    def merged(self, into: Array) -> "Answers":
        """With each disease replaced by its entry in `into`, as a code is by its category."""
        ranked = np.append(into, NO_ANSWER)[self.ranked]
        order = np.argsort(ranked, axis=1, kind="stable")
        repeated = np.diff(np.take_along_axis(ranked, order, axis=1), axis=1) == 0
        ranked[np.nonzero(repeated)[0], order[:, 1:][repeated]] = NO_ANSWER
        ranked = np.take_along_axis(ranked, np.argsort(ranked == NO_ANSWER, axis=1, kind="stable"), axis=1)
        return Answers(self.true.merged(into), self.selected.merged(into), ranked)

    @cached_property
    def ranks(self) -> Array:
        """Where each true diagnosis stands in its note's ranking: from 1, or infinity."""
        ranks = np.full(len(self.true.notes), np.inf)
        for rank, suggested in enumerate(self.ranked.T, 1):
            ranks[suggested[self.true.notes] == self.true.diseases] = rank
        return ranks

    @cached_property
    def found(self) -> Array:
        """Whether each true diagnosis is among the selected."""
        return np.isin(self.true.keys, self.selected.keys)

    @property
    def first(self) -> Array:
        return self.ranked[:, 0]

    def right_within(self, top: int) -> Array:
        """Whether any of each note's first suggestions is one of its diagnoses."""
        return np.asarray(self.by_note(self.ranks <= top) > 0)

    @cached_property
    def average_precision(self) -> Array:
        """For each note, the mean over its diagnoses of the precision at each one's rank."""
        notes = self.true.notes
        found_so_far = np.arange(len(notes)) - np.searchsorted(notes, notes) + 1
        precision = found_so_far / self.ranks[np.lexsort((self.ranks, notes))]
        return np.asarray(self.by_note(precision) / self.by_note())

    def by_note(self, values: Array | None = None) -> Array:
        """Each note's sum of a value that its true diagnoses have, or else their number."""
        return np.bincount(self.true.notes, values, len(self))


def _keys(notes: Array, diseases: Array) -> Array:
    return np.asarray((notes.astype(np.int64) << _DISEASE_BITS) + diseases)
