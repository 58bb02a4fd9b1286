"""Find listed phrases in tokens. Terms and cues are both matched here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper
from nosos.text.tokens import Tokens, chain_keys, tokenize

_EMPTY, _PREFIX = -2, -1
_LOW_BITS = 0xFFFF
# The columns of the hash table. A node of the trie holds a phrase's number or else `_PREFIX`.
_KEY, _PHRASE, _HAS_CHILDREN = range(3)


class Matches(NamedTuple):
    """Match `i` is phrase number `phrases[i]`, on the tokens from `firsts[i]` up to `stops[i]`."""

    phrases: Array
    firsts: Array
    stops: Array


class Phrases:
    """A trie of phrases, flattened into a hash table. Of phrases that fold alike, the last is reported."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self.tokens = _tokenize_phrases(phrases)
        self._table = _hash_table(_trie_nodes(self.tokens))
        firsts = self.tokens.bounds[:-1][np.diff(self.tokens.bounds) > 0]
        self._opens = np.zeros(_LOW_BITS + 1, bool)  # by the low bits of a token's key
        self._opens[self.tokens.keys[firsts] & _LOW_BITS] = True

    def find(self, tokens: Tokens) -> Matches:
        """From the left, the longest phrase at each token. A match hides those that start inside it."""
        return Matches(*_find(tokens.keys, tokens.bounds, self._table, self._opens))

    def cover(self, tokens: Tokens, word_starts: Array) -> Matches:
        """Matches that do not overlap, chosen so that a longer phrase wins wherever it starts.

        A phrase of two tokens does not count if it only straddles two words, as 上感 does in 早上感觉.
        """
        return Matches(*_cover(tokens.keys, tokens.bounds, self._table, word_starts))


def _tokenize_phrases(phrases: Sequence[str]) -> Tokens:
    """Phrases share most of their words, so each word is read once. Offsets are within a word."""
    numbers: dict[str, int] = {}
    words = np.array(
        [numbers.setdefault(word, len(numbers)) for phrase in phrases for word in phrase.split(" ")], np.int64
    )
    tokens = tokenize(list(numbers))
    lengths = np.diff(tokens.bounds)[words]
    bounds = np.append(0, lengths.cumsum())
    places = np.arange(bounds[-1]) + np.repeat(tokens.bounds[words] - bounds[:-1], lengths)
    first_words = np.cumsum([0, *(phrase.count(" ") + 1 for phrase in phrases)])
    return Tokens._make([*(column[places] for column in tokens[:-1]), bounds[first_words]])


def _trie_nodes(tokens: Tokens) -> Array:
    """A row for each distinct beginning of a phrase, whose key chains the keys of its tokens."""
    lengths = np.diff(tokens.bounds)
    keys, rows = np.ones(len(lengths), np.int64), np.flatnonzero(lengths)
    chained, depth = np.empty(len(tokens.keys), np.int64), 0
    while len(rows):
        places = tokens.bounds[rows] + depth
        chained[places] = keys[rows] = chain_keys(keys[rows], tokens.keys[places])  # type: ignore[arg-type]
        depth += 1
        rows = rows[lengths[rows] > depth]
    distinct, nodes = np.unique(chained, return_inverse=True)
    table = np.column_stack([distinct, np.full(len(distinct), _PREFIX), np.zeros(len(distinct), np.int64)])
    phrases = np.flatnonzero(lengths)
    lasts = tokens.bounds[phrases + 1] - 1
    np.maximum.at(table[:, _PHRASE], nodes[lasts], phrases)
    table[np.delete(nodes, lasts), _HAS_CHILDREN] = 1
    return table


def _hash_table(nodes: Array) -> Array:
    """Linear probing. In each round, one of the nodes that want a free slot gets it, and the rest move on."""
    table = np.full((8 << len(nodes).bit_length(), 3), _EMPTY, np.int64)
    slots = np.asarray(_first_slot(nodes[:, _KEY], len(table)))  # type: ignore[arg-type]
    while len(nodes):
        free = np.flatnonzero(table[slots, _PHRASE] == _EMPTY)
        placed = free[np.unique(slots[free], return_index=True)[1]]
        table[slots[placed]] = nodes[placed]
        nodes, slots = np.delete(nodes, placed, axis=0), (np.delete(slots, placed) + 1) % len(table)
    return table


@kernel_helper
def _first_slot(key: int, size: int) -> int:
    return (chain_keys(key, 0) >> 20) & (size - 1)


@kernel_helper
def _slot(key: int, table: Array) -> int:
    slot = _first_slot(key, len(table))
    while table[slot, _KEY] != key and table[slot, _PHRASE] != _EMPTY:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _find(tokens: Array, bounds: Array, table: Array, opens: Array) -> tuple[Array, Array, Array]:
    # A pass without branches lists the tokens that may open a phrase, which saves mispredicting at the rest.
    firsts, count = np.empty(len(tokens), np.int64), 0
    for token in range(len(tokens)):
        firsts[count] = token
        count += int(opens[tokens[token] & _LOW_BITS])
    phrases, stops = np.empty(count, np.int64), np.empty(count, np.int64)
    found, note, done = 0, 0, 0
    for candidate in range(count):
        first, key, stop = firsts[candidate], 1, 0
        if first < done:
            continue
        while bounds[note + 1] <= first:
            note += 1
        for token in range(first, bounds[note + 1]):
            key = chain_keys(key, tokens[token])
            slot = _slot(key, table)
            if table[slot, _PHRASE] >= 0:
                phrases[found], stop = table[slot, _PHRASE], token + 1
            if table[slot, _HAS_CHILDREN] <= 0:
                break
        if stop:
            firsts[found], stops[found], done = first, stop, stop
            found += 1
    return phrases[:found], firsts[:found], stops[:found]


@kernel
def _cover(tokens: Array, bounds: Array, table: Array, word_starts: Array) -> tuple[Array, Array, Array]:
    """Dynamic programming from the right. A phrase scores the square of its length less one."""
    scores = np.zeros(len(tokens) + 1, np.int64)
    phrases = np.full(len(tokens), -1, np.int64)
    stops = np.arange(1, len(tokens) + 1)
    for note in range(len(bounds) - 1):
        for first in range(bounds[note + 1] - 1, bounds[note] - 1, -1):
            key, scores[first] = 1, scores[first + 1]
            for token in range(first, bounds[note + 1]):
                key = chain_keys(key, tokens[token])
                slot, score = _slot(key, table), scores[token + 1] + (token - first) ** 2
                straddles = token == first + 1 and word_starts[token]
                straddles = straddles and not word_starts[first] and not word_starts[token + 1]
                if table[slot, _PHRASE] >= 0 and score >= scores[first] and not straddles:
                    scores[first], phrases[first], stops[first] = score, table[slot, _PHRASE], token + 1
                if table[slot, _HAS_CHILDREN] <= 0:
                    break
    firsts, found, first = np.empty(len(tokens), np.int64), 0, 0
    while first < len(tokens):
        firsts[found] = first
        found += phrases[first] >= 0
        first = stops[first]
    return phrases[firsts[:found]], firsts[:found], stops[firsts[:found]]
