"""Find listed phrases in tokens. Terms, cues and headings are all matched here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper
from nosos.text.tokens import Tokens, chain_keys, tokenize

_EMPTY, _PREFIX = -2, -1


class Matches(NamedTuple):
    """Match `i` is phrase number `phrases[i]`, on the tokens from `firsts[i]` up to `stops[i]`."""

    phrases: Array
    firsts: Array
    stops: Array


class Phrases:
    """A trie of phrases, flattened into a hash table. Of phrases that fold alike, the last is reported."""

    def __init__(self, phrases: Sequence[str]) -> None:
        tokens = tokenize(phrases)
        self._keys, self._values = _index(tokens.keys, tokens.bounds, 4 << len(tokens.keys).bit_length())

    def find(self, tokens: Tokens, overlapping: bool = False) -> Matches:
        """The longest phrase at each token, in order. Unless `overlapping`, a match hides those inside it."""
        return Matches(*_find(tokens.keys, tokens.bounds, self._keys, self._values, overlapping))


@kernel_helper
def _slot(key: int, keys: Array, values: Array) -> int:
    slot = (chain_keys(key, 0) >> 20) & (len(keys) - 1)
    while values[slot] != _EMPTY and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot


@kernel
def _index(tokens: Array, bounds: Array, size: int) -> tuple[Array, Array]:
    keys = np.zeros(size, np.int64)
    values = np.full(size, _EMPTY, np.int32)
    for phrase in range(len(bounds) - 1):
        key = 1
        for token in range(bounds[phrase], bounds[phrase + 1]):
            key = chain_keys(key, tokens[token])
            slot = _slot(key, keys, values)
            keys[slot] = key
            values[slot] = phrase if token + 1 == bounds[phrase + 1] else max(values[slot], _PREFIX)
    return keys, values


@kernel
def _find(
    tokens: Array, bounds: Array, keys: Array, values: Array, overlapping: bool
) -> tuple[Array, Array, Array]:
    phrases = np.empty(len(tokens), np.int64)
    firsts = np.empty(len(tokens), np.int64)
    stops = np.empty(len(tokens), np.int64)
    found = 0
    for note in range(len(bounds) - 1):
        first = bounds[note]
        while first < bounds[note + 1]:
            key, stop = 1, 0
            for token in range(first, bounds[note + 1]):
                key = chain_keys(key, tokens[token])
                value = values[_slot(key, keys, values)]
                if value == _EMPTY:
                    break
                if value != _PREFIX:
                    phrases[found], stop = value, token + 1
            if stop:
                firsts[found], stops[found] = first, stop
                found += 1
            first = stop if stop and not overlapping else first + 1
    return phrases[:found], firsts[:found], stops[:found]
