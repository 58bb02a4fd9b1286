"""nosos entities: what each note names, and whether it is present."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from nosos.cli import options
from nosos.cli.messages import say_left_out, say_sections
from nosos.cli.output import (
    chosen_format,
    results_stream,
    write_csv,
    write_json_lines,
    write_table,
)
from nosos.notes import Records, Source
from nosos.runtime.progress import track

if TYPE_CHECKING:
    from nosos.entities.entity import Entity
    from nosos.entities.reader import Reader

Found = Iterable[tuple[str, list["Entity"]]]
_HEADER = ("id", "text", "start", "end", "type", "assertion", "cue", "parts")


@options.reads_notes
def entities(
    file: options.OptionalNotesFile = None,
    note: options.Note = None,
    lexicon: options.Lexicon = None,
    tagger: options.TaggerFolder = None,
    format: options.Format = None,
    output: options.Output = None,
    sections: Annotated[
        Literal["admission", "all"],
        Option(help="admission reads only what a model learns from.", rich_help_panel="Reading notes"),
    ] = "all",
    *,
    reading: options.Reading,
) -> None:
    """Find symptoms, diseases, drugs and more, and tell whether each is present."""
    from nosos.entities.reader import Reader

    given = options.one_note(file, note)
    reader = Reader(lexicon, tagger)
    source = [given] if given else reading.open(str(file), labelled=False)
    found, chosen = _read(reader, source, sections), chosen_format(format, output)
    with results_stream(output, chosen, file, lexicon) as stream:
        if chosen == "jsonl":
            lines = ({"id": id, "entities": own} for id, own in found)
            write_json_lines(stream, lines)
        elif chosen == "csv":
            write_csv(stream, chain([_HEADER], _rows(found)))
        else:
            write_table(stream, _HEADER, _rows(found))


def _read(reader: "Reader", source: Iterable[Records], mode: str) -> Found:
    from nosos.notes.sections import Sections

    sections, left_out = Sections(mode), Counter[str]()
    for batch in track(source, "Reading notes", size=len):
        texts, headings = sections.apply(batch.texts)
        left_out += headings
        yield from zip(batch.ids or (), reader.entities(texts), strict=True)
    if isinstance(source, Source):
        say_left_out(source.left_out)
    say_sections(left_out.total(), left_out)


def _rows(found: Found) -> Iterator[list[object]]:
    """A row for each entity, and a row with only the id for a note that has none."""
    for id, own in found:
        for entity in own:
            parts = "; ".join(f"{part.text} ({part.type})" for part in entity.parts)
            yield [id, *(entity.to_dict() | {"cue": entity.cue or "", "parts": parts}).values()]
        if not own:
            yield [id, *[""] * (len(_HEADER) - 1)]
