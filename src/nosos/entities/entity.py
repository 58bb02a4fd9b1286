"""What a reader finds in a note. Offsets count its characters, so `note[start:end] == text`."""

from dataclasses import dataclass
from typing import Any, NamedTuple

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

    def to_dict(self) -> dict[str, Any]:
        return _span_fields(self)


@dataclass(frozen=True, slots=True)
class Entity:
    text: str
    start: int
    end: int
    type: str
    assertion: str
    cue: str | None
    parts: tuple[Part, ...]

    def to_dict(self) -> dict[str, Any]:
        """As in a JSON line."""
        parts = [part.to_dict() for part in self.parts]
        return {**_span_fields(self), "assertion": self.assertion, "cue": self.cue, "parts": parts}


def _span_fields(span: Entity | Part) -> dict[str, Any]:
    return {"text": span.text, "start": span.start, "end": span.end, "type": span.type}
