"""Join a lexicon's terms into entities and their sub-entities."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nosos.arrays import Array
from nosos.entities.entity import Span
from nosos.entities.grammar import DIGITS, MARKS, OTHER_TOKEN, entity_pattern
from nosos.entities.lexicon import HELPING_TYPES, Lexicon
from nosos.entities.matcher import Matcher
from nosos.text.characters import HAN, NUMBER
from nosos.text.tokens import Tokens

_DATE = re.compile(r"\d{4} ?年|\d+ ?月 ?(?:\d+ ?[日号號]|份)|\d+([/-])\d+\1\d+")


class Extractor:
    def __init__(self, lexicon: Lexicon) -> None:
        self._matcher = Matcher(lexicon)

    def spans(self, texts: Sequence[str], tokens: Tokens) -> list[list[Span]]:
        """Each note's entities, in order. They do not overlap."""
        found = self._matcher.find(texts, tokens)
        letters, terms = _letters(tokens), np.full(len(tokens.keys), -1)
        letters[found.firsts], terms[found.firsts] = self._matcher.letters[found.phrases], found.phrases

        # An item is a term, or a token outside any term.
        later = np.zeros(len(letters) + 1, np.int8)
        later[found.firsts + 1] += 1
        later[found.stops] -= 1
        items = np.flatnonzero(np.cumsum(later) == 0)
        written = letters[items[:-1]].tobytes().decode()
        firsts, item_terms = items.tolist(), terms[items[:-1]].tolist()
        starts, ends = tokens.starts.tolist(), tokens.ends.tolist()
        chinese = (np.diff(np.searchsorted(np.flatnonzero(tokens.kinds == HAN), tokens.bounds)) > 0).tolist()

        spans: list[list[Span]] = [[] for _ in texts]
        for note, bounds in enumerate(pairwise(np.searchsorted(items, tokens.bounds).tolist())):
            origin = bounds[0]
            for entity in entity_pattern(chinese[note]).finditer(written[origin : bounds[1]]):
                first, stop = origin + entity.start(), origin + entity.end()
                start, end, type_ = starts[firsts[first]], ends[firsts[stop] - 1], str(entity.lastgroup)
                if type_ in ("duration", "measurement"):
                    if not _DATE.match(texts[note], start):
                        spans[note].append(Span(start, end, type_))
                    continue
                parts = [
                    Span(starts[at + piece.first], ends[at + piece.stop - 1], piece.type)
                    for at, term in zip(firsts[first:stop], item_terms[first:stop], strict=True)
                    if term >= 0
                    for piece in self._matcher.pieces(term)
                    if piece.type not in HELPING_TYPES
                ]
                type_ = self._matcher.types[item_terms[first]] if type_ == "other" else type_
                spans[note].append(Span(start, end, type_, _sub_entities(parts)))
        return spans


def _letters(tokens: Tokens) -> Array:
    """The grammar's letter for each token, as if no term were found."""
    letters = np.where(tokens.kinds == NUMBER, ord(DIGITS), ord(OTHER_TOKEN)).astype(np.uint8)
    touches_next = np.append(tokens.ends[:-1] == tokens.starts[1:], False)[: len(letters)]
    for mark, letter in MARKS.items():
        # With a space after it, a stop, a comma or a dash parts two things rather than joining them.
        letters[(tokens.keys == ord(mark)) & (touches_next | (mark not in ".,-"))] = ord(letter)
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
