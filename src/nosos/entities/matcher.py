"""Find a lexicon's terms in notes, and drop those that are there only by accident."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nosos.entities.grammar import COMPOUND, LETTERS, MARKS, OTHER_TYPE, VITAL_SIGN
from nosos.entities.lexicon import HELPING_TYPES, Lexicon
from nosos.entities.spelling import is_abbreviation, plurals, word_around
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN
from nosos.text.phrases import Matches, Phrases
from nosos.text.tokens import Tokens
from nosos.text.words import find_terms

Keys = tuple[int, ...]
_UNCOUNTED_TYPES = HELPING_TYPES - {"time_unit"} | {"feature", "place"}
_WORD_REACH = 3
_MAX_PIECES = 6
_LOWER_CASE = 0x20


class Piece(NamedTuple):
    """A term, or a mark, on the tokens from `first` up to `stop`."""

    first: int
    stop: int
    letter: str
    type: str


class Matcher:
    def __init__(self, lexicon: Lexicon) -> None:
        listed = lexicon.entries()
        counted = (entry for entry in listed if entry.type not in _UNCOUNTED_TYPES)
        entries = [entry._replace(term=form) for entry in counted for form in plurals(entry.term)] + listed
        terms = [entry.term for entry in entries]
        guarded = np.array([entry.guarded for entry in entries])

        self.types = [entry.type for entry in entries]
        self._abbreviated = guarded & [term.isupper() for term in terms]
        self.letters = np.array([ord(LETTERS.get(type_, OTHER_TYPE)) for type_ in self.types], np.uint8)
        vital_signs = set(lexicon.vital_signs)
        self.letters[[entry.type == "test" and entry.term in vital_signs for entry in entries]] = ord(
            VITAL_SIGN
        )
        self.letters[guarded & ~self._abbreviated] |= _LOWER_CASE
        self._phrases = Phrases(terms)
        self._keys = _keys_of(self._phrases.tokens)
        self._longest_wins = lexicon.longest_wins
        self._plain = {self._keys[term]: term for term in np.flatnonzero(~self._abbreviated).tolist()}
        self._pieces: dict[int, list[Piece]] = {}

    def find(self, texts: Sequence[str], tokens: Tokens) -> Matches:
        found = find_terms(self._phrases, tokens, self._longest_wins)
        notes = np.searchsorted(tokens.bounds, found.firsts, "right") - 1
        terms = found.phrases
        for match in np.flatnonzero(self._abbreviated[terms]).tolist():
            start, end = tokens.starts[found.firsts[match]], tokens.ends[found.stops[match] - 1]
            if not is_abbreviation(texts[notes[match]], start, end):
                terms[match] = self._plain.get(self._keys[terms[match]], -1)  # hr is no HR, but an hour
        kept = (terms >= 0) & ~_inside_other_words(tokens, found, notes)
        return Matches(*(column[kept] for column in found))

    def pieces(self, term: int) -> list[Piece]:
        """The smallest terms that make up a term, such as 隐 and 痛 in 隐痛, or else the term itself."""
        if term not in self._pieces:
            keys = self._keys[term]
            whole = Piece(0, len(keys), chr(self.letters[term]), self.types[term])
            splits = (split for split in self._splits(keys, 0, _MAX_PIECES) if _makes(whole, split))
            self._pieces[term] = max(splits, key=len, default=[whole])
        return self._pieces[term]

    def _splits(self, keys: Keys, first: int, most: int) -> list[list[Piece]]:
        if first == len(keys):
            return [[]]
        splits = []
        for stop in range(len(keys), first, -1) if most else ():
            if (term := self._plain.get(keys[first:stop])) is not None:
                piece = Piece(first, stop, chr(self.letters[term]), self.types[term])
            elif keys[first:stop] == (ord("-"),):
                piece = Piece(first, stop, MARKS["-"], "site_link")
            else:
                continue
            splits += [[piece, *rest] for rest in self._splits(keys, stop, most - 1)]
        return splits


def outside(firsts: Array, stops: Array, length: int) -> Array:
    """Which of `length` positions lie in none of these ranges, which do not overlap."""
    edges = np.zeros(length + 1, np.int8)
    edges[firsts] += 1
    edges[stops] -= 1
    free: Array = np.cumsum(edges[:length]) == 0
    return free


def _makes(whole: Piece, split: list[Piece]) -> bool:
    letters = "".join(piece.letter for piece in split)
    if "BB" in letters.upper():  # 股骨头 is no head
        return False
    if whole.type == "body_part":
        return letters.upper().replace("-", "") in ("PB", "PPB")
    return COMPOUND.fullmatch(letters) is not None


def _keys_of(tokens: Tokens) -> list[Keys]:
    keys = tokens.keys.tolist()
    return [tuple(keys[first:stop]) for first, stop in pairwise(tokens.bounds.tolist())]


def _inside_other_words(tokens: Tokens, found: Matches, notes: Array) -> Array:
    """Which matches are one Chinese character of a word, such as 手机, that is not all made of terms."""
    han = tokens.kinds == HAN
    inside: Array = (found.stops - found.firsts == 1) & han[found.firsts]
    if not inside.any():
        return inside
    unmatched = outside(found.firsts, found.stops, len(han)).tobytes()
    folded = np.where(han, tokens.keys, ord(" ")).astype("<u4").tobytes().decode("utf-32-le")
    tested, notes = found.firsts[inside], notes[inside]
    lows = np.maximum(tested - _WORD_REACH, tokens.bounds[notes])
    highs = np.minimum(tested + _WORD_REACH + 1, tokens.bounds[notes + 1])
    verdicts = []
    for token, low, high in zip(tested.tolist(), lows.tolist(), highs.tolist(), strict=True):
        start, end = word_around(folded[low:high], token - low)
        verdicts.append(any(unmatched[low + start : low + end]))
    inside[inside] = verdicts
    return inside
