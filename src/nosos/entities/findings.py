"""Symptoms and diseases under plain names, so that they can be counted across notes."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from nosos.entities.entity import Entity
from nosos.entities.spelling import plurals
from nosos.text.characters import folded

_FINDING_TYPES = ("symptom", "disease")


class Finding(NamedTuple):
    """A symptom or a disease. The term of "sharp pain in the left knee" is "knee pain", in lower case."""

    term: str
    type: str
    assertion: str
    start: int
    end: int


class FindingNames:
    def __init__(self, terms: Mapping[str, str]) -> None:
        listed = {folded(term): term.lower() for term in terms}
        self._listed = {form: name for term, name in listed.items() for form in plurals(term)} | listed

    def findings(self, entities: Iterable[Entity]) -> Iterator[Finding]:
        for entity in entities:
            if entity.type in _FINDING_TYPES:
                yield Finding(self._name(entity), entity.type, entity.assertion, entity.start, entity.end)

    def _name(self, entity: Entity) -> str:
        """A listed term keeps its name. Any other is its body parts and its finding."""
        if name := self._listed.get(folded(entity.text)):
            return name
        sites = [part.text for part in entity.parts if part.type == "body_part"]
        heads = [part.text for part in entity.parts if part.type in _FINDING_TYPES] or [entity.text]
        words = [self._listed.get(word, word) for word in map(folded, sites + heads)]
        return (" " if words[-1].isascii() else "").join(words)
