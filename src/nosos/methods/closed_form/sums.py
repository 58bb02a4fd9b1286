"""All that the default learner knows of its notes. They are whole numbers, so any order gives the same."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from nosos.arrays import Array, State
from nosos.compiled import kernel, kernel_helper, kernel_of
from nosos.text.features import FORM_MASK, PAIR, Vectors

BUCKETS = 2048
DISEASE_BITS = 13
DISEASE_MASK = (1 << DISEASE_BITS) - 1
_VALUE_BITS = 15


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

    @classmethod
    def of(cls, vectors: Vectors, diseases: Sequence[str]) -> Self:
        names, columns = columns_of(diseases)
        entries = _entries(*vectors, columns)
        entries.sort()
        return cls(names, np.bincount(columns), *_totals(entries), _gram(*vectors))

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        names = sorted({*self.diseases, *other.diseases})
        mine, theirs = places(self.diseases, names), places(other.diseases, names)
        notes = np.zeros(len(names), np.int64)
        notes[mine] += self.notes
        notes[theirs] += sign * other.notes
        keys, totals = _merged(self._keys_in(mine), self.totals, other._keys_in(theirs), other.totals, sign)
        gram = self.gram + other.gram if sign > 0 else self.gram - other.gram
        return Sums(names, notes, keys, totals, gram)._keeping(notes > 0)

    def without(self, disease: str) -> "Sums":
        """Only the disease's mean can leave the gram. The spread of its notes about that mean stays."""
        column = self.diseases.index(disease)
        own = self.keys & DISEASE_MASK == column
        features = self.keys[own] >> DISEASE_BITS
        sketch = np.bincount(bucket_of(features), sign_of(features) * self.totals[own, 1], BUCKETS)
        rest = self._keeping(np.arange(len(self.notes)) != column)
        return Sums(
            rest.diseases,
            rest.notes,
            rest.keys,
            rest.totals,
            less_mean(self.gram, sketch, self.notes[column]),
        )

    def _keys_in(self, columns: Array) -> Array:
        shifts = columns - np.arange(len(columns))
        return self.keys + shifts[self.keys & DISEASE_MASK] if shifts.any() else self.keys

    def _keeping(self, kept: Array) -> "Sums":
        if kept.all():
            return self
        rows = kept[self.keys & DISEASE_MASK]
        names = [name for name, keep in zip(self.diseases, kept, strict=True) if keep]
        return Sums(
            names, self.notes[kept], self._keys_in(np.cumsum(kept) - 1)[rows], self.totals[rows], self.gram
        )

    def state(self) -> State:
        tensors = {"notes": self.notes, "keys": self.keys, "totals": self.totals, "gram": self.gram}
        return State({"diseases": self.diseases}, tensors)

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


def columns_of(diseases: Sequence[str]) -> tuple[list[str], Array]:
    names = sorted(set(diseases))
    return names, places(diseases, names)


def places(diseases: Sequence[str], names: Sequence[str]) -> Array:
    place = {name: column for column, name in enumerate(names)}
    return np.fromiter(map(place.__getitem__, diseases), np.int64, len(diseases))


def upper(size: int) -> Array:
    return ~np.tri(size, k=-1, dtype=bool)


def unpacked(triangle: Array, size: int) -> Array:
    """The upper triangle as a square, with zeros below."""
    square = np.zeros((size, size))
    square[upper(size)] = triangle
    return square


def less_mean(gram: Array, total: Array, notes: int) -> Array:
    share: Array = np.rint(np.outer(total, total / notes)[upper(len(total))]).astype(np.int64)
    return gram - share


@kernel
def _entries(features: Array, values: Array, bounds: Array, columns: Array) -> Array:
    """Feature, disease and value in one number, since plain numbers sort fastest."""
    entries = np.empty(len(features), np.int64)
    for note in range(len(columns)):
        for entry in range(bounds[note], bounds[note + 1]):
            key = np.int64(features[entry]) << DISEASE_BITS | columns[note]
            entries[entry] = key << _VALUE_BITS | values[entry]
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
    gram = np.zeros(BUCKETS * (BUCKETS + 1) // 2, np.int64)
    sketch = np.zeros(BUCKETS, np.int32)
    for note in range(len(bounds) - 1):
        for entry in range(bounds[note], bounds[note + 1]):
            sketch[bucket_of(features[entry])] += sign_of(features[entry]) * values[entry]
        buckets = np.nonzero(sketch)[0].astype(np.uint32)
        filled = sketch[buckets].astype(np.int64)
        for first in range(len(buckets)):
            bucket, value = np.int64(buckets[first]), filled[first]
            row = gram[bucket * (2 * BUCKETS - bucket - 1) // 2 :]
            later, later_values = buckets[first:], filled[first:]
            for second in range(len(later)):
                row[later[second]] += value * later_values[second]
            sketch[bucket] = 0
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
