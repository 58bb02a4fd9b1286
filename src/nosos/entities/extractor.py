"""Join a lexicon's terms into entities and their sub-entities."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nosos.entities.entity import Span
from nosos.entities.grammar import DIGITS, LETTERS, MARKS, OTHER_TOKEN, entity_pattern
from nosos.entities.lexicon import HELPING_TYPES, Lexicon
from nosos.entities.matcher import Matcher, outside
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN, NUMBER
from nosos.text.tokens import Tokens

_DATE = re.compile(r"\d{4} ?年|\d+ ?月 ?(?:\d+ ?[日号號]|份)|\d+([/-])\d+\1\d+")
_NUMBERS = DIGITS + LETTERS["number_word"]
_YEAR = re.compile(r"(?:19|20)\d\d")


class _Items(NamedTuple):
    """Notes as the grammar sees them. An item is a term, or a token outside any term."""

    letters: str
    terms: list[int]  # -1 for a token
    firsts: list[int]  # each item's first token, and then the number of tokens
    starts: list[int]  # by token
    ends: list[int]


class Extractor:
    def __init__(self, lexicon: Lexicon) -> None:
        self._matcher, self._dashes_part = Matcher(lexicon), lexicon.dashes_part

    def spans(self, texts: Sequence[str], tokens: Tokens) -> list[list[Span]]:
        """Each note's entities, in order. They do not overlap."""
        items = self._items(texts, tokens)
        bounds = pairwise(bisect_left(items.firsts, bound) for bound in tokens.bounds.tolist())
        chinese = np.diff(np.searchsorted(np.flatnonzero(tokens.kinds == HAN), tokens.bounds)) > 0
        return [
            list(self._in_note(text, items, *own, entity_pattern(has_chinese)))
            for text, own, has_chinese in zip(texts, bounds, chinese.tolist(), strict=True)
        ]

    def _items(self, texts: Sequence[str], tokens: Tokens) -> _Items:
        found = self._matcher.find(texts, tokens)
        letters, terms = _letters(tokens, self._dashes_part), np.full(len(tokens.keys), -1)
        letters[found.firsts], terms[found.firsts] = self._matcher.letters[found.phrases], found.phrases
        firsts = np.flatnonzero(outside(found.firsts + 1, found.stops, len(letters) + 1))
        return _Items(
            letters[firsts[:-1]].tobytes().decode(),
            *(column.tolist() for column in (terms[firsts[:-1]], firsts, tokens.starts, tokens.ends)),
        )

    def _in_note(
        self, text: str, items: _Items, low: int, high: int, pattern: re.Pattern[str]
    ) -> Iterator[Span]:
        letters, terms, firsts, starts, ends = items
        for entity in pattern.finditer(letters[low:high]):
            first, stop = low + entity.start(), low + entity.end()
            start, end, type_ = starts[firsts[first]], ends[firsts[stop] - 1], str(entity.lastgroup)
            if type_ == "vital_sign":
                value = next(item for item in range(first + 1, stop) if letters[item] in _NUMBERS)
                name = Span(start, ends[firsts[first + 1] - 1], "test")
                yield Span(start, end, "test", (name, Span(starts[firsts[value]], end, "measurement")))
            elif type_ == "other":
                yield Span(start, end, self._matcher.types[terms[first]])
            elif type_ not in ("duration", "measurement"):
                parts = [
                    Span(starts[at + piece.first], ends[at + piece.stop - 1], piece.type)
                    for at, term in zip(firsts[first:stop], terms[first:stop], strict=True)
                    if term >= 0
                    for piece in self._matcher.pieces(term)
                    if piece.type not in HELPING_TYPES
                ]
                yield Span(start, end, type_.removeprefix("named_"), _sub_entities(parts))
            elif not (_DATE.match(text, start) or _YEAR.fullmatch(text, start, end)):
                yield Span(start, end, type_)


def _letters(tokens: Tokens, dashes_part: bool) -> Array:
    """The grammar's letter for each token, as if no term were found."""
    letters = np.where(tokens.kinds == NUMBER, ord(DIGITS), ord(OTHER_TOKEN)).astype(np.uint8)
    touches_next = np.append(tokens.ends[:-1] == tokens.starts[1:], False)[: len(letters)]
    for mark, letter in MARKS.items():
        # With a space after it, a stop, a comma or a dash parts two things rather than joining them.
        letters[(tokens.keys == ord(mark)) & (touches_next | (mark not in ".,-"))] = ord(letter)
    if dashes_part:
        letters[1:][(tokens.keys[1:] == ord("-")) & ~touches_next[:-1]] = ord(OTHER_TOKEN)
    return letters


def _sub_entities(parts: list[Span]) -> tuple[Span, ...]:
    if len(parts) < 2:
        return ()
    # A symptom that qualifies the next, as 胀 does in 胀痛, is its feature word.
    qualifiers = [
        part._replace(type="feature") if part.type == following.type == "symptom" else part
        for part, following in pairwise(parts)
    ]
    return (*qualifiers, parts[-1])
