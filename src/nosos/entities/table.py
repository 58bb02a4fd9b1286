"""Entities as rows of a table."""

from collections.abc import Iterable, Iterator, Sequence

from nosos.entities.entity import Entity

HEADER = ("id", "text", "start", "end", "type", "assertion", "cue", "parts")


def rows(notes: Iterable[tuple[str, Sequence[Entity]]], blank: object = "") -> Iterator[list[object]]:
    """A row for each entity of each id, and a row with only the id for a note that has none."""
    for id, entities in notes:
        for entity in entities:
            parts = "; ".join(f"{part.text} ({part.type})" for part in entity.parts)
            yield [id, *(entity.to_dict() | {"cue": entity.cue or blank, "parts": parts or blank}).values()]
        if not entities:
            yield [id, *[blank] * (len(HEADER) - 1)]
