"""Exact-span scores: a span is right only with the same start, end and type."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from nosos.entities.entity import Span
from nosos.entities.tagger.tags import flatten


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float
    spans: int  # how many were annotated


def span_scores(
    annotated: Sequence[Sequence[Span]], found: Sequence[Sequence[Span]]
) -> tuple[Score, dict[str, Score]]:
    """The score over all spans, parts included, and the score of each type."""
    true, given = (
        {(note, span) for note, spans in enumerate(notes) for span in flatten(spans)}
        for notes in (annotated, found)
    )
    counts = [Counter(span.type for _, span in spans) for spans in (true & given, true, given)]
    names = sorted(counts[1] | counts[2])
    by_type = {name: _score(*(count[name] for count in counts)) for name in names}
    return _score(*(count.total() for count in counts)), by_type


def _score(right: int, true: int, given: int) -> Score:
    return Score(right / max(given, 1), right / max(true, 1), 2 * right / max(true + given, 1), true)
