"""`find_entities`: the entities of notes in any form, read whole or as a model reads them."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple, Protocol

from nosos.entities.entity import Entity
from nosos.entities.reader import Location, Reader
from nosos.entities.table import HEADER, rows
from nosos.notes.batch import Records
from nosos.notes.frames import library_of, make_frame
from nosos.notes.given import as_sources
from nosos.notes.sections import LeftOut, Sections
from nosos.runtime.errors import NososError


class ReadsNotes(Protocol):
    """A model, as far as reading goes."""

    @property
    def reader(self) -> Reader: ...
    @property
    def sections(self) -> Sections: ...


class Found(NamedTuple):
    id: str
    entities: list[Entity]
    left_out: list[LeftOut]


def find_entities(
    notes: Any,
    lexicon: Location = None,
    tagger: Location = None,
    *,
    sections: str | None = None,
    model: ReadsNotes | None = None,
    frame: bool | str = False,
    **options: Any,
) -> Any:
    """The entities of one note, or a list of them for each of many, as in a data frame or an opened file.

    Whole notes are read, unless `sections` is "admission". With a `model`, they are read exactly as it reads
    them. `frame` is True, "pandas" or "polars" for a table with a row for each entity. `options` are those
    of `open_notes`.
    """
    sources = as_sources([notes] if isinstance(notes, str) else notes, labelled=False, **options)
    batches = (batch for source in sources for batch in source)
    found = list(search(batches, *rules_for(lexicon, tagger, sections, model)))
    if frame:
        table = list(rows(((note.id, note.entities) for note in found), blank=None))
        columns = {name: [row[place] for row in table] for place, name in enumerate(HEADER)}
        return make_frame(columns, frame if isinstance(frame, str) else library_of(notes) or "polars")
    return found[0].entities if isinstance(notes, str) else [note.entities for note in found]


def rules_for(
    lexicon: Location, tagger: Location, sections: str | None, model: ReadsNotes | None
) -> tuple[Reader, Sections]:
    if model is None:
        return Reader(lexicon, tagger), Sections(sections or "all")
    if (lexicon, tagger, sections) != (None, None, None):
        raise NososError("A model brings its own lexicon, tagger and sections. Give the model or these.")
    return model.reader, model.sections


def search(batches: Iterable[Records], reader: Reader, sections: Sections) -> Iterator[Found]:
    """A note without an id goes by its number."""
    numbers = count(1)
    for batch in batches:
        texts, left_out = sections.keep(batch.texts)
        for row, entities in enumerate(reader.entities(texts)):
            number = str(next(numbers))
            yield Found(batch.ids[row] or number if batch.ids else number, entities, left_out.get(row, []))
