"""A method's clues, gathered into spans that a clinician can read."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from nosos.entities.entity import ASSERTIONS, FAMILY, HYPOTHETICAL, NEGATED, PRESENT, Entity
from nosos.entities.reader import Reader
from nosos.methods.protocol import Clue
from nosos.model.inference.older_evidence import FAINTEST, MOST_SPANS, OlderPhrasing
from nosos.model.inference.results import Evidence
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array
from nosos.text.characters import HAN, WORD, folded
from nosos.text.tokens import Tokens, tokenize
from nosos.text.words import dictionary_starts, stop_words

__all__ = ["FAINTEST", "Phrasing", "phrasing_of"]

_ABSENT = (NEGATED, FAMILY, HYPOTHETICAL)
_LETTER = r"[^\W\d_\u2e80-\U0002ffff]"
# What reads as one word though it has several tokens: an age, a number with what it counts, "x-ray", "B12".
_COMPOUND = re.compile(
    rf"""\d+[ -]?(?:y[/.]?o\.?[ ]?[mf]?|(?:year|yr|month|mo|week|wk|day)s?[ -]old)\b
      | \d+(?:[.,/]\d+)*[ ]?{_LETTER}+ | \d+(?:\.\d+)?[岁歲]
      | {_LETTER}+(?:['’-]{_LETTER}+|-?\d+)+""",
    re.VERBOSE | re.IGNORECASE,
)


class _Unit(NamedTuple):
    """An entity or a word that may be shown. `type` is an entity's."""

    start: int
    end: int
    assertion: str | None
    type: str | None


def phrasing_of(
    note: str, entities: Sequence[Entity], reader: Reader, sections: Sections
) -> "Phrasing | OlderPhrasing":
    """`note` is the text that the method read, with spaces for what was left out."""
    if not reader.narrative_words:
        return OlderPhrasing(note, entities)
    return Phrasing(note, entities, reader, sections.heading_spans(note))


class Phrasing:
    """The entities and whole words of a note, less its headings, cues and stop words."""

    def __init__(
        self, note: str, entities: Sequence[Entity], reader: Reader, headings: Iterable[tuple[int, int]]
    ) -> None:
        self._note = note
        hidden = np.zeros(len(note), bool)
        for start, end in headings:
            hidden[start:end] = True
        named = [
            _Unit(entity.start, entity.end, _shown(entity.assertion), entity.type) for entity in entities
        ]
        units = [*named, *_words(note, entities, reader)]
        self._units = sorted(unit for unit in units if not hidden[unit.start : unit.end].all())
        self._owners = np.full(len(note), -1)
        for number, unit in enumerate(self._units):
            self._owners[unit.start : unit.end] = number

    def evidence(self, clues: Sequence[Clue]) -> list[Evidence]:
        """The strongest spans first. Each weighs the sum of the clues in it and in its repeats."""
        by_unit: dict[int, list[Clue]] = {}
        for clue in clues:
            if (owner := int(self._owners[clue.start : clue.end].max(initial=-1))) >= 0:
                by_unit.setdefault(owner, []).append(clue)
        spans: list[Evidence] = []
        for number, own in sorted(by_unit.items()):
            start, end, assertion, _ = self._units[number]
            topic = max(own, key=lambda clue: abs(clue.weight)).topic
            span = Evidence(
                self._note[start:end], start, end, sum(clue.weight for clue in own), assertion, topic
            )
            if number - 1 in by_unit and self._is_one_phrase(
                spans[-1], span, *self._units[number - 1 : number + 1]
            ):
                first = spans.pop()
                span = replace(_sum([first, span]), start=first.start, end=end)
            spans.append(replace(span, text=self._note[span.start : end]))

        repeats: dict[tuple[str, str | None], list[Evidence]] = {}
        for span in spans:
            repeats.setdefault((folded(span.text), span.assertion), []).append(span)
        spans = sorted(map(_sum, repeats.values()), key=lambda span: -abs(span.weight))[:MOST_SPANS]
        shown = [span for span in spans if abs(span.weight) > FAINTEST * abs(spans[0].weight)]
        return [replace(span, weight=float(f"{span.weight:.5g}")) for span in shown]

    def _is_one_phrase(self, first: Evidence, second: Evidence, before: _Unit, after: _Unit) -> bool:
        """A test and its value, or a body part and the word before it: "WBC 14", "hit head"."""
        between = self._note[first.end : second.start]
        if (before.type, after.type) == ("test", "measurement"):
            return not between.strip(" :：=")
        alike = first.weight * second.weight > 0 and first.assertion == second.assertion
        return (
            (before.type, after.type) == (None, "body_part")
            and between == " "
            and first.text.isalpha()
            and alike
        )


def _words(note: str, entities: Sequence[Entity], reader: Reader) -> Iterable[_Unit]:
    """The words outside entities. Only findings are called past or uncertain, but any word may be denied."""
    tokens = tokenize([note])
    scopes = reader.scopes(tokens)
    starts, is_cue = _word_starts(note, tokens), np.zeros(len(tokens.keys), bool)
    for cue in np.unique(scopes.cues[scopes.assertions != PRESENT]).tolist():
        first, stop = scopes.firsts[cue], scopes.stops[cue]
        is_cue[first:stop] = starts[first] = starts[stop] = True
    named = np.zeros(len(tokens.keys), bool)
    for entity in entities:
        first, stop = tokens.ends.searchsorted(entity.start, "right"), tokens.starts.searchsorted(entity.end)
        named[first:stop] = starts[first] = starts[stop] = True
    unshown = stop_words() | reader.narrative_words
    lettered = np.isin(tokens.kinds, (WORD, HAN)) & ~is_cue & ~named
    for first, stop in pairwise(np.flatnonzero(starts).tolist()):
        if lettered[first:stop].any():
            start, end = int(tokens.starts[first]), int(tokens.ends[stop - 1])
            if end - start > 1 and folded(note[start:end]) not in unshown:
                assertion = scopes.assertions[stop - 1]
                yield _Unit(start, end, ASSERTIONS[assertion] if assertion in _ABSENT else None, None)


def _word_starts(note: str, tokens: Tokens) -> Array:
    starts = dictionary_starts(tokens, guess_new_words=True)
    for compound in _COMPOUND.finditer(note):
        if compound[0].rpartition(" ")[2].lower() not in stop_words():
            first, stop = tokens.starts.searchsorted(compound.span())
            starts[first + 1 : stop] = False
    return starts


def _sum(spans: list[Evidence]) -> Evidence:
    """The strongest of these spans, with the weight of them all."""
    return replace(max(spans, key=lambda span: abs(span.weight)), weight=sum(span.weight for span in spans))


def _shown(assertion: str) -> str | None:
    return None if assertion == ASSERTIONS[PRESENT] else assertion
