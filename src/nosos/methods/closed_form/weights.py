"""A solved model, and the scores that it gives.

The feature-by-disease weight matrix is never built, since it would take gigabytes at a thousand diseases.
It is kept as a sparse part, a part shared by each bucket of the sketch, and a matrix that mixes diseases.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from nosos.arrays import Array, State
from nosos.compiled import kernel_of
from nosos.methods.closed_form.sums import bucket_of
from nosos.text.features import FEATURE_BITS, FORM_MASK, GRID, TOKEN, Vectors


@dataclass(frozen=True)
class Weights:
    features: Array  # sorted; feature `i` owns the entries from `bounds[i]` up to `bounds[i + 1]`
    bounds: Array
    columns: Array  # each entry's disease
    entries: Array  # each entry's ridge weight, and its naive Bayes weight
    loadings: Array  # each feature's loading on its bucket, and its importance
    buckets: Array  # bucket by disease
    mixing: Array  # disease by disease
    absence: Array  # each disease's naive Bayes weight for a feature that it never had
    waves: Array  # wave by disease, for the encoder's channel
    own_scores: Array  # the score of each disease's mean note for that disease
    sharpness: Array  # one number: see `probabilities`

    def scores(self, vectors: Vectors) -> tuple[Array, Array]:
        """Each note's score for each disease, and the share of its words that are known."""
        sparse = self.features, self._directory, self.bounds, self.columns, self.entries, self.loadings
        ridge, bayes, familiarity = _scores(*vectors, *sparse, self.buckets, self.absence)
        return ridge @ self.mixing + bayes, familiarity

    def keeping(self, kept: Array) -> Self:
        """The weights of these features alone."""
        sizes = np.diff(self.bounds)
        rows = np.repeat(kept, sizes)
        return replace(
            self,
            features=self.features[kept],
            bounds=np.cumulative_sum(sizes[kept], include_initial=True),
            columns=self.columns[rows],
            entries=self.entries[rows],
            loadings=self.loadings[kept],
        )

    @cached_property
    def _directory(self) -> Array:
        """Where the features with each value of the highest bits start. Hashes spread evenly."""
        bits = len(self.features).bit_length()
        sizes = np.bincount(self.features >> (FEATURE_BITS - bits), minlength=1 << bits)
        return np.cumulative_sum(sizes, include_initial=True).astype(np.uint32)

    def state(self) -> State:
        return State({}, {field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(**state.tensors)


@kernel_of(lambda features, *rest: len(features) * len(rest[-1]))
def _scores(
    features: Array,
    values: Array,
    note_bounds: Array,
    known: Array,
    directory: Array,
    bounds: Array,
    columns: Array,
    entries: Array,
    loadings: Array,
    buckets: Array,
    absence: Array,
) -> tuple[Array, Array, Array]:
    notes, diseases = len(note_bounds) - 1, len(absence)
    all_ridge, all_bayes = np.zeros((notes, diseases)), np.zeros((notes, diseases))
    familiarity = np.zeros(notes)
    rows = np.full(len(features), -1, np.int32)
    # Looking all features up first lets their cache misses overlap.
    for entry in range(len(features)):
        slot = (np.int64(features[entry]) * (len(directory) - 1)) >> FEATURE_BITS
        for row in range(directory[slot], directory[slot + 1]):
            if known[row] == features[entry]:
                rows[entry] = row
    for note in range(notes):
        ridge, bayes = all_ridge[note], all_bayes[note]
        words = known_words = 0
        mass = 0.0
        for entry in range(note_bounds[note], note_bounds[note + 1]):
            row, is_word = rows[entry], features[entry] & FORM_MASK == TOKEN
            words += is_word
            if row < 0:
                continue
            known_words += is_word
            value = np.float64(values[entry]) / GRID
            own_columns, own = columns[bounds[row] : bounds[row + 1]], entries[bounds[row] : bounds[row + 1]]
            for place in range(len(own_columns)):
                ridge[own_columns[place]] += value * own[place, 0]
                bayes[own_columns[place]] += value * own[place, 1]
            mass += value * loadings[row, 1]
            if loadings[row, 0]:
                loading, shared = value * loadings[row, 0], buckets[bucket_of(features[entry])]
                for column in range(diseases):
                    ridge[column] -= loading * shared[column]
        for column in range(diseases):
            bayes[column] += mass * absence[column]
        familiarity[note] = known_words / max(words, 1)
    return all_ridge, all_bayes, familiarity
