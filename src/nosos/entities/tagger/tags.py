"""Spans as one tag a word. A tag is two BIO marks: one for the entity, one for a part inside it."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from nosos.entities.entity import Span
from nosos.runtime.arrays import Array

OUTSIDE = "O"


class Tags:
    """The tags for these entity types, each with the types of its parts. Spans here count words."""

    def __init__(self, types: dict[str, list[str]]) -> None:
        self.types = types
        # Saved weights depend on this order.
        self.pairs = [(OUTSIDE, OUTSIDE)]
        for entity, parts in types.items():
            begin, inside = f"B-{entity}", f"I-{entity}"
            self.pairs += product((begin, inside), (OUTSIDE, *(f"B-{part}" for part in parts)))
            self.pairs += [(inside, f"I-{part}") for part in parts]
        self._numbers = {pair: number for number, pair in enumerate(self.pairs)}

    @classmethod
    def of(cls, entities: Iterable[Span]) -> "Tags":
        types: dict[str, set[str]] = {}
        for entity in entities:
            types.setdefault(entity.type, set()).update(part.type for part in entity.parts)
        return cls({name: sorted(types[name]) for name in sorted(types)})

    def follows(self) -> Array:
        """Which tag may come after which: on both levels, I only continues a span of its own type."""
        return np.array(
            [[all(map(_may_follow, before, after)) for after in self.pairs] for before in self.pairs]
        )

    def marks(self) -> Array:
        """A row for each mark of each level, true for the tags that hold it."""
        levels = np.array(self.pairs).T
        return np.concatenate([np.unique(level)[:, None] == level for level in levels])

    def encode(self, entities: Sequence[Span], start: int, end: int) -> list[int]:
        """Tags for the words from `start` to `end`. A span that began earlier begins again."""
        parts = [part for entity in entities for part in entity.parts]
        pairs = zip(_bio(entities, start, end), _bio(parts, start, end), strict=True)
        return [self._numbers[pair] for pair in pairs]

    def decode(self, path: Sequence[int]) -> list[Span]:
        outer, inner = ([self.pairs[tag][level] for tag in path] for level in (0, 1))
        return [
            entity._replace(parts=tuple(spans_of(inner[entity.start : entity.end], entity.start)))
            for entity in spans_of(outer)
        ]


def spans_of(marks: Sequence[str], first: int = 0) -> list[Span]:
    """The spans that BIO marks stand for. An I that continues nothing begins a span, as in IOB1."""
    spans: list[Span] = []
    for position, mark in enumerate(marks, first):
        if mark[0] == "I" and spans and (spans[-1].end, spans[-1].type) == (position, mark[2:]):
            spans[-1] = spans[-1]._replace(end=position + 1)
        elif mark != OUTSIDE:
            spans.append(Span(position, position + 1, mark[2:]))
    return spans


def nest(spans: Iterable[Span]) -> list[Span]:
    """Spans inside another become its parts. Those that cross another or lie deeper are left out."""
    entities: list[Span] = []
    for span in sorted(dict.fromkeys(spans), key=lambda span: (span.start, -span.end)):
        if not entities or span.start >= entities[-1].end:
            entities.append(span)
        elif span.end <= (last := entities[-1]).end and all(part.end <= span.start for part in last.parts):
            entities[-1] = last._replace(parts=(*last.parts, span))
    return entities


def flatten(entities: Iterable[Span]) -> list[Span]:
    """Each entity, then its parts."""
    return [span for entity in entities for span in (entity._replace(parts=()), *flatten(entity.parts))]


def _may_follow(before: str, after: str) -> bool:
    return after[0] != "I" or before[2:] == after[2:]


def _bio(spans: Iterable[Span], start: int, end: int) -> list[str]:
    marks = [OUTSIDE] * (end - start)
    for span in spans:
        first = max(span.start, start)
        for word in range(first, min(span.end, end)):
            marks[word - start] = f"{'B' if word == first else 'I'}-{span.type}"
    return marks
