"""Hashed features. Nothing here depends on other notes, so sums of them add.

Saved models hold these numbers: any change needs a new format and a way to read the old one.
"""

from typing import NamedTuple

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper
from nosos.text.characters import HAN, NUMBER
from nosos.text.tokens import Tokens, chain_keys

FEATURE_BITS = 31
# The lowest bits of a feature tell its form, and the next one whether it is marked.
# A number has no stems and takes the first one's form, so that words can be counted without it.
TOKEN, PAIR, SHORT_STEM, LONG_STEM = range(4)
FORM_MASK, MARKED = 3, 4
# Values are whole multiples of 1 / GRID, so their sums are exact in any order.
GRID = 1 << 14


class Vectors(NamedTuple):
    """Sparse rows: note `i` owns the entries from `bounds[i]` up to `bounds[i + 1]`."""

    features: Array
    values: Array
    bounds: Array


def occurrences(tokens: Tokens, marks: Array) -> Array:
    """For each token, its feature of each form, or 0. A pair stands at its second token.

    Tokens with different marks share no feature, which keeps a finding apart from its denial.
    """
    return _occurrences(tokens.keys, tokens.kinds, tokens.stems, marks, tokens.bounds)


def vectors(found: Array, bounds: Array) -> Vectors:
    """Each note's `1 + log(count)` of its features, times their `_prominence`, scaled to length `GRID`."""
    return Vectors(*_vectors(found, bounds, 8 << int(np.diff(bounds).max(initial=1)).bit_length()))


class FeatureIndex:
    """Finds features among sorted ones, by a directory of their highest bits, since hashes spread evenly."""

    def __init__(self, known: Array) -> None:
        bits = len(known).bit_length()
        sizes = np.bincount(known >> (FEATURE_BITS - bits), minlength=1 << bits)
        self._directory = np.append(0, np.cumsum(sizes)).astype(np.uint32)
        self._known = np.append(known.astype(np.uint32), np.uint32(1 << FEATURE_BITS))  # ends every search

    def rows(self, features: Array) -> Array:
        """Each feature's place among the known, or -1."""
        return _rows(features.ravel(), self._known, self._directory).reshape(features.shape)


@kernel
def _rows(features: Array, known: Array, directory: Array) -> Array:
    rows = np.empty(len(features), np.int32)
    # Two passes with few branches, so that the processor waits for many reads from memory at once.
    for entry in range(len(features)):
        rows[entry] = directory[(np.int64(features[entry]) * (len(directory) - 1)) >> FEATURE_BITS]
    for entry in range(len(features)):
        row, feature = np.int64(rows[entry]), features[entry]
        row += known[row] < feature
        row += known[row] < feature
        while known[row] < feature:
            row += 1
        rows[entry] = row if known[row] == feature else -1
    return rows


@kernel_helper
def _feature(key: int, mark: int, form: int) -> int:
    bits = (chain_keys(chain_keys(key, 4 * mark + form), 0) >> 24) & ((1 << FEATURE_BITS) - 8)
    return max(bits, 8) + (MARKED if mark else 0) + form


@kernel
def _occurrences(keys: Array, kinds: Array, stems: Array, marks: Array, bounds: Array) -> Array:
    found = np.zeros((len(keys), 4), np.int32)
    for note in range(len(bounds) - 1):
        for token in range(bounds[note], bounds[note + 1]):
            if kinds[token] > HAN:
                continue
            mark = int(marks[token])
            form = SHORT_STEM if kinds[token] == NUMBER else TOKEN
            found[token, form] = _feature(keys[token], mark, form)
            if token > bounds[note] and kinds[token - 1] <= HAN:
                pair = chain_keys(keys[token - 1], keys[token])
                found[token, PAIR] = _feature(pair, max(mark, int(marks[token - 1])), PAIR)
            for stem in range(2):
                if stems[token, stem]:
                    found[token, SHORT_STEM + stem] = _feature(stems[token, stem], mark, SHORT_STEM + stem)
    return found


@kernel_helper
def _prominence(feature: int, place: int, length: int) -> float:
    """Notes open with what matters most, and what is denied says less than what is found."""
    opening = 8 + 0.3 * length
    return (1 + 0.7 * (opening / (opening + place)) ** 2) * (0.5 if feature & MARKED else 1.0)


@kernel
def _vectors(found: Array, token_bounds: Array, table_size: int) -> tuple[Array, Array, Array]:
    features = np.empty(found.size, np.int32)
    values = np.empty(found.size, np.int32)
    bounds = np.zeros(len(token_bounds), np.int64)
    # Maps a feature to its entry. Entries before the note's first are stale, so it is never cleared.
    table = np.full(table_size, -1, np.int32)
    places, weights = np.empty(table_size // 2, np.int32), np.empty(table_size // 2)
    damped = 1 + np.log(np.arange(1, table_size // 4))
    stop = 0
    for note in range(len(token_bounds) - 1):
        first, length = stop, 0
        for token in range(token_bounds[note], token_bounds[note + 1]):
            for form in range(4):
                feature = found[token, form]
                if feature == 0:
                    continue
                slot = (feature >> 3) & (table_size - 1)
                while table[slot] >= first and features[table[slot]] != feature:
                    slot = (slot + 1) & (table_size - 1)
                if table[slot] >= first:
                    values[table[slot]] += 1
                else:
                    table[slot], features[stop], values[stop], places[stop - first] = stop, feature, 0, length
                    stop += 1
            length += found[token, TOKEN] != 0
        squares = 0.0
        for entry in range(stop - first):
            weights[entry] = damped[values[first + entry]] * _prominence(
                features[first + entry], places[entry], length
            )
            squares += weights[entry] ** 2
        scale = GRID / np.sqrt(squares) if squares else 0.0
        for entry in range(stop - first):
            values[first + entry] = int(weights[entry] * scale + 0.5)
        bounds[note + 1] = stop
    return features[:stop], values[:stop], bounds
