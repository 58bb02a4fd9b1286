"""What a reader finds in a note. Offsets count its characters, so `note[start:end] == text`."""

from typing import NamedTuple

from nosos.runtime.structs import Struct

ASSERTIONS = ("present", "negated", "uncertain", "historical", "family", "hypothetical")
PRESENT, NEGATED, UNCERTAIN, HISTORICAL, FAMILY, HYPOTHETICAL = range(len(ASSERTIONS))


class Span(NamedTuple):
    """A typed stretch of a note. The lexicon and the tagger both give these."""

    start: int
    end: int
    type: str
    parts: tuple["Span", ...] = ()


class Part(Struct):
    """A sub-entity, such as the body part in a symptom."""

    text: str
    start: int
    end: int
    type: str


class Entity(Struct):
    text: str
    start: int
    end: int
    type: str
    assertion: str
    cue: str | None
    parts: tuple[Part, ...]
