"""Tokens of many notes at once: each Chinese character, run of letters, run of digits and mark."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel, kernel_helper
from nosos.text import characters
from nosos.text.characters import CODE_BITS, INVISIBLE, LINE_BREAK, NUMBER, SPACE, WORD

STEM_LENGTHS = (4, 6)


class Tokens(NamedTuple):
    """Note `i` owns the tokens from `bounds[i]` up to `bounds[i + 1]`. Offsets count its own characters.

    The key of a one-character token is its folded code point, so `key == ord(":")` finds both colons.
    A line break is a token with the key of a line feed.
    """

    keys: Array
    kinds: Array
    starts: Array
    ends: Array
    stems: Array  # the keys of a word's first 4 and first 6 letters, or 0 where it is shorter
    capitals: Array  # whether folding changes the first character, as it does a capital letter
    bounds: Array


def tokenize(texts: Sequence[str]) -> Tokens:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return Tokens(*_scan(codes, lengths, *characters.tables(codes)))


@kernel_helper
def chain_keys(first: int, second: int) -> int:
    """One key for two in order. Saved models hold these keys, so the formula is fixed."""
    mixed = np.int64(first) * 0x2545F4914F6CDD1D
    return (mixed ^ (mixed >> 29)) + second  # type: ignore[return-value]


@kernel
def _scan(
    codes: Array, lengths: Array, kind_of: Array, folded: Array
) -> tuple[Array, Array, Array, Array, Array, Array, Array]:
    keys = np.empty(len(codes), np.int64)
    kinds = np.empty(len(codes), np.uint8)
    starts = np.empty(len(codes), np.int32)
    ends = np.empty(len(codes), np.int32)
    stems = np.empty((len(codes), 2), np.int64)
    capitals = np.empty(len(codes), np.bool_)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    token, origin = -1, 0
    for note in range(len(lengths)):
        previous, key, letters = SPACE, 0, 0
        for offset in range(lengths[note]):
            code = codes[origin + offset]
            kind = kind_of[code]
            if kind == SPACE:
                previous = SPACE
                continue
            if kind == INVISIBLE:
                if previous == WORD:
                    ends[token] = offset + 1
                continue
            if kind == LINE_BREAK and previous == LINE_BREAK and codes[origin + offset - 1] + code == 23:
                ends[token] = offset + 1  # a carriage return and a line feed are one break
                previous = SPACE
                continue
            if kind != previous or (kind != WORD and kind != NUMBER):
                token += 1
                kinds[token], starts[token], capitals[token] = kind, offset, folded[code] != code
                stems[token, 0] = stems[token, 1] = key = letters = 0
            form = 10 if kind == LINE_BREAK else folded[code]
            while form:
                key = chain_keys(key, form & ((1 << CODE_BITS) - 1))
                form >>= CODE_BITS
                letters += 1
                if kind == WORD and letters == STEM_LENGTHS[0]:
                    stems[token, 0] = key
                elif kind == WORD and letters == STEM_LENGTHS[1]:
                    stems[token, 1] = key
            keys[token], ends[token], previous = key, offset + 1, kind
        origin += lengths[note]
        bounds[note + 1] = token + 1
    count = token + 1
    return keys[:count], kinds[:count], starts[:count], ends[:count], stems[:count], capitals[:count], bounds
