"""A count sketch of the features. Its Gram matrix stands in for their covariance, which would not fit."""

from typing import Any

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_helper, kernel_of
from nosos.text.features import FORM_MASK, PAIR

BUCKETS = 2048
_ROWS_AT_ONCE = 64


@kernel_helper
def bucket_of(features: Any) -> Any:
    return (features >> 4) & (BUCKETS - 1)


@kernel_helper
def sign_of(features: Any) -> Any:
    """A feature's sign in the sketch. Pairs stay out: they would quadruple its cost and add no accuracy."""
    return (1 - ((features >> 2) & 2)) * ((features & FORM_MASK) != PAIR)


def square_of(triangle: Array, size: int) -> Array:
    """A Gram matrix in column order, as LAPACK wants it, with only its lower triangle filled."""
    square, start = np.zeros((size, size)), 0
    for row in range(size):
        square[row, row:] = triangle[start : start + size - row]
        start += size - row
    return square.T


def triangle_of(square: Array) -> Array:
    triangle: Array = np.rint(square[~np.tri(len(square), k=-1, dtype=bool)]).astype(np.int64)
    return triangle


@kernel_of(lambda features, values, bounds: int((np.diff(bounds) ** 2).sum()) // 16)
def gram_of(features: Array, values: Array, bounds: Array) -> Array:
    """The sum of each note's sketch times itself: the upper triangle, row by row."""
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
