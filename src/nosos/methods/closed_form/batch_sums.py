"""The sparse tables of `Sums`, for one batch.

`notes` and `indexes` have an item for each diagnosis of each note, in order of disease.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from nosos.methods.closed_form.field_values import key_of
from nosos.methods.closed_form.sparse_sums import COLUMN_BITS, COLUMN_MASK, Cells, SparseSums
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_of
from nosos.runtime.limits import check_field_value_count
from nosos.text.features import FEATURE_BITS, Vectors

# The first column of each table is for all notes, so a disease's column is one more than its index.
ALL_NOTES = 0
_VALUE_BITS = 16  # a value, and a bit that is set for one of each note's diseases
Name = TypeVar("Name", bound=Hashable)


def places(items: Sequence[Name], among: Sequence[Name]) -> Array:
    place = {name: index for index, name in enumerate(among)}
    return np.fromiter(map(place.__getitem__, items), np.int64, len(items))


def feature_sums(vectors: Vectors, notes: Array, indexes: Array) -> SparseSums:
    leading = np.zeros(len(notes), np.int64)
    leading[np.unique(notes, return_index=True)[1]] = 1
    return SparseSums.of([Cells(*_cells(_sorted_entries(*vectors, notes, indexes + 1, leading)))])


def disease_pairs(notes: Array, indexes: Array) -> SparseSums:
    order = np.argsort(notes, kind="stable")
    notes, indexes = notes[order], indexes[order]
    firsts, seconds = [indexes[:0]], [indexes[:0]]
    for gap in range(1, np.bincount(notes).max()):
        shared = notes[gap:] == notes[:-gap]
        firsts.append(indexes[gap:][shared])
        seconds.append(indexes[:-gap][shared])
    return SparseSums.counting(np.concatenate(firsts + seconds), np.concatenate(seconds + firsts) + 1)


def field_counts(
    fields: Mapping[str, Sequence[str]], notes: Array, indexes: Array
) -> tuple[list[tuple[str, str]], dict[str, str], SparseSums]:
    keys = {value: key_of(value) for column in fields.values() for value in set(column)}
    values = sorted(
        {(name, keys[value]) for name, column in fields.items() for value in set(column) if value}
    )
    check_field_value_count(values)
    row_of, rows, columns = {value: row for row, value in enumerate(values)}, [notes[:0]], [notes[:0]]
    for name, column in fields.items():
        distinct = list(set(column))
        own = np.array([row_of.get((name, keys[value]), -1) for value in distinct])[places(column, distinct)]
        rows += [own, own[notes]]
        columns += [np.full(len(own), ALL_NOTES), indexes + 1]
    names = dict(sorted((key, value) for value, key in keys.items() if key.startswith("#")))
    return values, names, SparseSums.counting(np.concatenate(rows), np.concatenate(columns))


@kernel_of(lambda features, values, bounds, notes, *_: 4 * int(np.diff(bounds)[notes].sum()))
def _sorted_entries(
    features: Array, values: Array, bounds: Array, notes: Array, columns: Array, leading: Array
) -> Array:
    """Feature, column and value in one number. Notes come by column, so a radix sort of features does."""
    size = (bounds[notes + 1] - bounds[notes]).sum()
    entries, spare = np.empty(size, np.int64), np.empty(size, np.int64)
    size = 0
    for item, note in enumerate(notes):
        for entry in range(bounds[note], bounds[note + 1]):
            key = np.int64(features[entry]) << COLUMN_BITS | columns[item]
            entries[size] = key << _VALUE_BITS | np.int64(values[entry]) << 1 | leading[item]
            size += 1
    for shift in range(COLUMN_BITS + _VALUE_BITS, COLUMN_BITS + _VALUE_BITS + FEATURE_BITS, 11):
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
def _cells(entries: Array) -> tuple[Array, Array, Array]:
    size, previous = 0, -1
    for entry in entries:
        key = entry >> _VALUE_BITS
        size += int(key != previous) + int(key >> COLUMN_BITS != previous >> COLUMN_BITS)
        previous = key
    keys, counts, sums = np.empty(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    cell = total = previous = -1
    for entry in entries:
        key, value, leading = entry >> _VALUE_BITS, (entry & ((1 << _VALUE_BITS) - 1)) >> 1, entry & 1
        if key >> COLUMN_BITS != previous >> COLUMN_BITS:
            cell = total = cell + 1
            keys[total] = key & ~COLUMN_MASK
        cell += key != previous
        keys[cell] = previous = key
        counts[cell] += 1
        sums[cell] += value
        counts[total] += leading
        sums[total] += leading * value * value
    return keys, counts, sums
