"""What is known of each disease and code before any note is read."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.packing import Tensors
from nosos.runtime.arrays import Array

_DEEPEST = 7
_KINDS = 2 * (_DEEPEST + 1)
PRIOR_SIGNALS = (
    "notes",
    "share",
    "in_ridge",
    "own_score",
    "unlearned",
    "usage",
    "novel",
    "cardinality",
    "length",
)


@dataclass(frozen=True)
class Priors(Tensors):
    SAVED_AS = schema.PRIORS

    learned: Array  # signal by disease
    kinds: Array  # each column's, which is its depth in the code table and whether it has children
    unlearned: Array  # signal by kind
    families: Array  # each column's parent and its category, numbered among those with notes, or -1
    family_notes: Array  # and last, 0
    ridge: Array  # the diseases that have a ridge score

    @classmethod
    def of(
        cls,
        notes: Array,
        note_count: int,
        features: int,
        ridge: Array,
        own_scores: Array,
        rows: Array,
        parents: Array,
    ) -> Self:
        """`rows` are those of the diseases, or of their ancestors, in a table with these `parents`.

        `features` is the sum of each learned note's number of them.
        """
        listed = rows >= 0
        depths, tops = _ancestry(parents)
        kinds = 2 * np.minimum(depths, _DEEPEST) + np.isin(np.arange(len(parents)), parents)
        expected = np.bincount(kinds, minlength=_KINDS) * listed.sum() / max(len(kinds), 1)
        learned = {name: np.zeros(len(notes)) for name in PRIOR_SIGNALS}
        unlearned = {name: np.zeros(_KINDS) for name in PRIOR_SIGNALS}
        learned["notes"], learned["share"] = np.log1p(notes), np.log(notes / note_count)
        learned["in_ridge"][ridge], learned["own_score"][ridge] = 1, own_scores
        unlearned["unlearned"][:] = 1
        # Some coders use only leaves, and some stop at a depth.
        unlearned["usage"] = np.log(
            (np.bincount(kinds[rows[listed]], minlength=_KINDS) + 0.5) / (expected + 0.5)
        )
        unlearned["novel"][:] = np.log(((notes == 1).sum() + 0.5) / (notes.sum() + 1))  # Good-Turing
        learned["cardinality"][:] = unlearned["cardinality"][:] = np.log(notes.sum() / note_count)
        learned["length"][:] = unlearned["length"][:] = np.log1p(features / note_count)
        groups = np.stack([2 * np.where(parents >= 0, parents, tops), 2 * tops + 1])
        with_notes, numbers = np.unique(groups[:, rows[listed]]), np.full(2 * len(parents), -1)
        numbers[with_notes] = np.arange(len(with_notes))
        families = np.full((2, len(notes)), -1)
        families[:, listed] = numbers[groups[:, rows[listed]]]
        family_notes = np.bincount(families[:, listed].ravel(), np.tile(notes[listed], 2))
        return cls(
            np.array(list(learned.values()), np.float32),
            np.append(np.zeros(len(notes)), kinds).astype(np.uint8),
            np.array(list(unlearned.values()), np.float32),
            np.concatenate([families, numbers[groups]], axis=1, dtype=np.int32),
            np.append(family_notes, 0).astype(np.float32),
            ridge,
        )


def _ancestry(parents: Array) -> tuple[Array, Array]:
    """Each row's depth, and its highest ancestor."""
    depths, tops = np.zeros(len(parents), int), np.arange(len(parents))
    while (lower := parents[tops] >= 0).any():
        depths, tops = depths + lower, np.where(lower, parents[tops], tops)
    return depths, tops
