"""A solved model, and the scores that it gives.

The whole feature-by-disease matrix would take gigabytes at a thousand diseases, so only the commonest
features have their rows written out. The rest are kept as a sparse part, a part shared by each bucket of
the sketch, and a matrix that mixes diseases.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.packing import Tensors, rounded
from nosos.methods.closed_form.sketch import bucket_of
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_of
from nosos.text.features import FORM_MASK, GRID, TOKEN, FeatureIndex, Vectors

Columns: TypeAlias = Array | slice
EVERY = slice(None)


@dataclass(frozen=True)
class Weights(Tensors):
    SAVED_AS = schema.WEIGHTS

    features: Array  # sorted; feature `i` owns the entries from `bounds[i]` up to `bounds[i + 1]`
    bounds: Array
    places: Array  # each feature's row in `written`, or -1
    written: Array
    columns: Array  # each entry's disease
    entries: Array  # each entry's ridge weight, and its naive Bayes weight
    loadings: Array  # each feature's loading on its bucket, and its importance
    buckets: Array  # bucket by disease
    mixing: Array  # disease by disease
    absence: Array  # each disease's naive Bayes weight for a feature that it never had
    encoder: Array  # the encoder's features by disease
    own_scores: Array  # the score of each disease's mean note for that disease

    @cached_property
    def index(self) -> FeatureIndex:
        return FeatureIndex(self.features)

    def scores(self, vectors: Vectors, rows: Array, columns: Columns = EVERY) -> tuple[Array, Array]:
        """Each note's score for these diseases, and the share of its words that are known.

        `rows` are those of the vectors' features in the index.
        """
        parts = (
            self.places,
            self.written,
            self.bounds,
            self.columns,
            self.entries,
            self.loadings,
            self.buckets,
        )
        ridge, direct, familiarity = _scores(*vectors, rows, *parts, self.absence)
        mixing, direct = (np.ascontiguousarray(part[:, columns]) for part in (self.mixing, direct))
        return _mixed(ridge, mixing, direct), familiarity

    def alone(self, features: Array, values: Array, columns: Columns = EVERY) -> Iterator[Array]:
        """Each feature's part of the scores, a block of features at a time."""
        for first in range(0, len(features), 1024):
            block = features[first : first + 1024]
            apart = Vectors(block, values[first : first + 1024], np.arange(len(block) + 1))
            yield self.scores(apart, self.index.rows(block), columns)[0]

    def writing_out(self, chosen: Array) -> Self:
        """The same weights, with the rows of the chosen features written out."""
        features = self.features[chosen]
        rows = np.concatenate([self.written, *self.alone(features, np.full(len(features), GRID, np.int32))])
        places = np.where(chosen, np.cumsum(chosen) - 1, -1).astype(np.int32)
        return replace(self._entries_only_of(~chosen), places=places, written=rows.astype(np.float32))

    def rounded(self, significant_bits: int) -> Self:
        """With the large arrays to so few bits, so that they pack well."""
        names = ("written", "entries", "loadings", "buckets")
        return replace(self, **{name: rounded(getattr(self, name), significant_bits) for name in names})

    def keeping(self, kept: Array) -> Self:
        """The weights of these features alone, which must include all that are written out."""
        rest = self._entries_only_of(kept)
        bounds = rest.bounds[np.append(kept, True)]
        return replace(
            rest,
            features=self.features[kept],
            bounds=bounds,
            places=self.places[kept],
            loadings=self.loadings[kept],
        )

    def _entries_only_of(self, kept: Array) -> Self:
        sizes = np.diff(self.bounds)
        rows, bounds = np.repeat(kept, sizes), np.append(0, np.cumsum(sizes * kept))
        return replace(self, bounds=bounds, columns=self.columns[rows], entries=self.entries[rows])


@kernel_of(lambda features, *rest: len(features) * len(rest[-1]))
def _scores(
    features: Array,
    values: Array,
    note_bounds: Array,
    rows: Array,
    places: Array,
    written: Array,
    bounds: Array,
    columns: Array,
    entries: Array,
    loadings: Array,
    buckets: Array,
    absence: Array,
) -> tuple[Array, Array, Array]:
    """The part of the scores that is still to be mixed, the part that is not, and the familiarity."""
    notes, diseases = len(note_bounds) - 1, len(absence)
    ridge, direct, familiarity = np.zeros((notes, diseases)), np.zeros((notes, diseases)), np.zeros(notes)
    for note in range(notes):
        words = known_words = 0
        mass = 0.0
        for entry in range(note_bounds[note], note_bounds[note + 1]):
            row, is_word = rows[entry], features[entry] & FORM_MASK == TOKEN
            words += is_word
            if row < 0:
                continue
            known_words += is_word
            value, place = np.float64(values[entry]) / GRID, places[row]
            if place >= 0:
                whole, total = written[place], direct[note]
                for column in range(len(whole)):
                    total[column] += value * whole[column]
                continue
            for own in range(bounds[row], bounds[row + 1]):
                ridge[note, columns[own]] += value * entries[own, 0]
                direct[note, columns[own]] += value * entries[own, 1]
            mass += value * loadings[row, 1]
            if loadings[row, 0]:
                loading, bucket = value * loadings[row, 0], bucket_of(features[entry])
                for column in range(diseases):
                    ridge[note, column] -= loading * buckets[bucket, column]
        for column in range(diseases):
            direct[note, column] += mass * absence[column]
        familiarity[note] = known_words / max(words, 1)
    return ridge, direct, familiarity


@kernel_of(lambda ridge, mixing, _: int(np.count_nonzero(ridge)) * mixing.shape[1] // 4)
def _mixed(ridge: Array, mixing: Array, scores: Array) -> Array:
    """Adds `ridge @ mixing`. BLAS would start threads that fight ours, and round by the batch's size."""
    last = len(mixing) - 1
    for first in range(0, len(ridge), 16):
        for a in range(0, len(mixing), 4):  # four rows at a time, to write each total less often
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            row_a, row_b, row_c, row_d = mixing[a], mixing[b], mixing[c], mixing[d]
            for note in range(first, min(first + 16, len(ridge))):
                own, total = ridge[note], scores[note]
                w, x, y, z = own[a], own[b] * (b > a), own[c] * (c > b), own[d] * (d > c)
                if w or x or y or z:
                    for at in range(len(total)):
                        total[at] += (w * row_a[at] + x * row_b[at]) + (y * row_c[at] + z * row_d[at])
    return scores
