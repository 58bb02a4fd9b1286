"""What a reader finds in a note. Offsets count its characters, so `note[start:end] == text`."""

from dataclasses import dataclass
from typing import NamedTuple

ASSERTIONS = ("present", "negated", "uncertain", "historical", "family", "hypothetical")
PRESENT, NEGATED, UNCERTAIN, HISTORICAL, FAMILY, HYPOTHETICAL = range(len(ASSERTIONS))


class Span(NamedTuple):
    """A typed stretch of a note. The lexicon and the tagger both give these."""

    start: int
    end: int
    type: str
    parts: tuple["Span", ...] = ()


@dataclass(frozen=True, slots=True)
class Part:
    """A sub-entity, such as the body part in a symptom."""

    text: str
    start: int
    end: int
    type: str


@dataclass(frozen=True, slots=True)
class Entity:
    text: str
    start: int
    end: int
    type: str
    assertion: str
    cue: str | None
    parts: tuple[Part, ...]
