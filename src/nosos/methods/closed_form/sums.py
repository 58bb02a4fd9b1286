"""All that the default learner knows of its notes. They are whole numbers, so any order gives the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from typing import Any, Self

import numpy as np

from nosos.runtime.arrays import Array, State
from nosos.runtime.compiled import kernel, kernel_helper, kernel_of
from nosos.text.features import FEATURE_BITS, FORM_MASK, PAIR, Vectors

BUCKETS = 2048
DISEASE_BITS = 13
DISEASE_MASK = (1 << DISEASE_BITS) - 1
_VALUE_BITS = 15
_ROWS_AT_ONCE = 32


@kernel_helper
def bucket_of(features: Any) -> Any:
    return (features >> 4) & (BUCKETS - 1)


@kernel_helper
def sign_of(features: Any) -> Any:
    """A feature's sign in the sketch. Pairs stay out: they would quadruple its cost and add no accuracy."""
    return (1 - ((features >> 2) & 2)) * ((features & FORM_MASK) != PAIR)


@dataclass(frozen=True)
class Sums:
    diseases: list[str]  # sorted
    notes: Array  # of each disease
    keys: Array  # sorted: a feature, followed by a disease's column in the lowest bits
    totals: Array  # for each key: the notes that have it, and the sums of its value and of its square
    gram: Array  # the sum of each note's sketch times itself: the upper triangle, row by row
    waves: Array  # disease by wave of the encoder's channel, which has none without an encoder
    wave_gram: Array

    @classmethod
    def of(cls, vectors: Vectors, diseases: Sequence[str], waves: Array) -> Self:
        names = sorted(set(diseases))
        columns = places(diseases, names)
        entries = _sorted_entries(*vectors, columns, np.argsort(columns))
        wave_totals = np.zeros((len(names), waves.shape[1]), np.int64)
        np.add.at(wave_totals, columns, waves.astype(np.int64))
        return cls(
            names,
            np.bincount(columns),
            *_totals(entries),
            _gram(*vectors),
            wave_totals,
            _packed(waves.T @ waves),
        )

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        names, combine = sorted({*self.diseases, *other.diseases}), np.add if sign > 0 else np.subtract
        mine, theirs = places(self.diseases, names), places(other.diseases, names)

        def by_disease(own: Array, others: Array) -> Array:
            rows = np.zeros((len(names), *own.shape[1:]), np.int64)
            rows[mine] = own
            rows[theirs] += sign * others
            return rows

        notes = by_disease(self.notes, other.notes)
        return Sums(
            names,
            notes,
            *_merged(self._keys_in(mine), self.totals, other._keys_in(theirs), other.totals, sign),
            combine(self.gram, other.gram),
            by_disease(self.waves, other.waves),
            combine(self.wave_gram, other.wave_gram),
        )._keeping(notes > 0)

    def without(self, disease: str) -> "Sums":
        """Only the disease's mean can leave the grams. The spread of its notes about that mean stays."""
        column = self.diseases.index(disease)
        own, notes, waves = self.keys & DISEASE_MASK == column, self.notes[column], self.waves[column]
        features = self.keys[own] >> DISEASE_BITS
        sketch = np.bincount(bucket_of(features), sign_of(features) * self.totals[own, 1], BUCKETS)
        return replace(
            self._keeping(np.arange(len(self.notes)) != column),
            gram=self.gram - _packed(np.outer(sketch, sketch / notes)),
            wave_gram=self.wave_gram - _packed(np.outer(waves, waves / notes)),
        )

    def _keys_in(self, columns: Array) -> Array:
        shifts = columns - np.arange(len(columns))
        return self.keys + shifts[self.keys & DISEASE_MASK] if shifts.any() else self.keys

    def _keeping(self, kept: Array) -> "Sums":
        if kept.all():
            return self
        rows = kept[self.keys & DISEASE_MASK]
        return replace(
            self,
            diseases=list(compress(self.diseases, kept)),
            notes=self.notes[kept],
            keys=self._keys_in(np.cumsum(kept) - 1)[rows],
            totals=self.totals[rows],
            waves=self.waves[kept],
        )

    def state(self) -> State:
        tensors = dict(vars(self))
        return State({"diseases": tensors.pop("diseases")}, tensors)

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.facts["diseases"], **state.tensors)


def added(parts: Iterable[Sums]) -> Sums | None:
    """Adds parts of like size first, so that the work stays in proportion to the input."""
    stack: list[Sums] = []
    for part in parts:
        while stack and len(stack[-1].keys) <= 2 * len(part.keys):
            part = stack.pop().plus(part)
        stack.append(part)
    return reduce(Sums.plus, reversed(stack)) if stack else None


def places(diseases: Sequence[str], names: Sequence[str]) -> Array:
    place = {name: column for column, name in enumerate(names)}
    return np.fromiter(map(place.__getitem__, diseases), np.int64, len(diseases))


def unpacked(triangle: Array, size: int) -> Array:
    """A gram as a square in column order, as LAPACK wants it, with only its lower triangle filled."""
    square = np.zeros((size, size))
    square[~np.tri(size, k=-1, dtype=bool)] = triangle
    return square.T


def _packed(square: Array) -> Array:
    triangle: Array = np.rint(square[~np.tri(len(square), k=-1, dtype=bool)]).astype(np.int64)
    return triangle


@kernel_of(lambda features, *_: 4 * len(features))
def _sorted_entries(features: Array, values: Array, bounds: Array, columns: Array, order: Array) -> Array:
    """Feature, disease and value in one number. Notes come by disease, so a radix sort of features does."""
    entries, spare = np.empty(len(features), np.int64), np.empty(len(features), np.int64)
    size = 0
    for note in order:
        for entry in range(bounds[note], bounds[note + 1]):
            key = np.int64(features[entry]) << DISEASE_BITS | columns[note]
            entries[size] = key << _VALUE_BITS | values[entry]
            size += 1
    for shift in range(DISEASE_BITS + _VALUE_BITS, DISEASE_BITS + _VALUE_BITS + FEATURE_BITS, 11):
        starts = np.zeros(2049, np.int64)
        for packed in entries:
            starts[(packed >> shift & 2047) + 1] += 1
        starts = np.cumsum(starts)
        for packed in entries:
            spare[starts[packed >> shift & 2047]] = packed
            starts[packed >> shift & 2047] += 1
        entries, spare = spare, entries
    return entries


@kernel
def _totals(entries: Array) -> tuple[Array, Array]:
    size = 0
    for entry in range(len(entries)):
        size += entry == 0 or entries[entry] >> _VALUE_BITS != entries[entry - 1] >> _VALUE_BITS
    keys, totals = np.empty(size, np.int64), np.zeros((size, 3), np.int64)
    row, previous = -1, -1
    for entry in entries:
        key, value = entry >> _VALUE_BITS, entry & ((1 << _VALUE_BITS) - 1)
        row += key != previous
        keys[row] = previous = key
        totals[row, 0] += 1
        totals[row, 1] += value
        totals[row, 2] += value * value
    return keys, totals


@kernel_of(lambda features, values, bounds: int((np.diff(bounds) ** 2).sum()) // 16)
def _gram(features: Array, values: Array, bounds: Array) -> Array:
    buckets, filled = np.empty(len(features), np.uint32), np.empty(len(features), np.int32)
    cursors, stops = np.empty(len(bounds) - 1, np.int64), np.empty(len(bounds) - 1, np.int64)
    sketch, size = np.zeros(BUCKETS, np.int32), 0
    for note in range(len(cursors)):
        for entry in range(bounds[note], bounds[note + 1]):
            sketch[bucket_of(features[entry])] += sign_of(features[entry]) * values[entry]
        cursors[note] = size
        for bucket in np.nonzero(sketch)[0]:
            buckets[size], filled[size], sketch[bucket] = bucket, sketch[bucket], 0
            size += 1
        stops[note] = size
    gram = np.zeros(BUCKETS * (BUCKETS + 1) // 2, np.int64)
    # All notes pass over a few rows at a time, so that those rows stay in the cache.
    for last in range(_ROWS_AT_ONCE, BUCKETS + 1, _ROWS_AT_ONCE):
        for note in range(len(cursors)):
            first, stop = cursors[note], stops[note]
            while first < stop and buckets[first] < last:
                bucket, value = np.int64(buckets[first]), np.int64(filled[first])
                row = np.uint64(bucket * (2 * BUCKETS - bucket - 1) // 2)
                for second in range(
                    np.uint64(first), np.uint64(stop)
                ):  # unsigned, to skip checks for wrapping
                    gram[row + buckets[second]] += value * filled[second]
                first += 1
            cursors[note] = first
    return gram


@kernel_of(lambda keys, totals, other_keys, *_: len(keys) + len(other_keys))
def _merged(
    keys: Array, totals: Array, other_keys: Array, other_totals: Array, sign: int
) -> tuple[Array, Array]:
    all_keys = np.empty(len(keys) + len(other_keys), np.int64)
    all_totals = np.empty((len(all_keys), 3), np.int64)
    mine = theirs = row = 0
    end = 1 << 62
    while mine < len(keys) or theirs < len(other_keys):
        key = keys[mine] if mine < len(keys) else end
        other_key = other_keys[theirs] if theirs < len(other_keys) else end
        all_keys[row] = min(key, other_key)
        for part in range(3):
            total = totals[mine, part] if key <= other_key else 0
            all_totals[row, part] = total + (sign * other_totals[theirs, part] if other_key <= key else 0)
        mine += key <= other_key
        theirs += other_key <= key
        row += all_totals[row, 0] > 0
    return all_keys[:row], all_totals[:row]
