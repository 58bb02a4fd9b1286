"""nosos entities: what each note names, and whether it is present."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out, say_sections
from nosos.cli.output import chosen_format, results_stream, write_json_lines, write_spreadsheet, write_table
from nosos.notes import Records, Source
from nosos.runtime.progress import track

if TYPE_CHECKING:
    from nosos.entities.search import Found


@options.reads_notes
def entities(
    file: options.OptionalNotesFile = None,
    note: options.Note = None,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="Read exactly what this model reads, as it does."),
    ] = None,
    lexicon: options.Lexicon = None,
    tagger: options.TaggerFolder = None,
    format: options.Format = None,
    output: options.Output = None,
    sections: Annotated[
        Literal["admission", "all"] | None,
        Option(
            help="all, the default, or admission: what a model learns from.", rich_help_panel="Reading notes"
        ),
    ] = None,
    *,
    reading: options.Reading,
) -> None:
    """Find symptoms, diseases, drugs and more, and tell whether each is present."""
    from nosos.entities.search import rules_for, search
    from nosos.entities.table import HEADER, rows

    given, chosen = options.one_note(file, note), chosen_format(format, output)
    reader, kept = rules_for(lexicon, tagger, sections, nosos.load(model) if model else None)
    source = [given] if given else reading.open(str(file), labelled=False)
    found = _reported(search(track(source, "Reading notes", size=len), reader, kept), source)
    table = rows((each.id, each.entities) for each in found)
    if chosen in ("csv", "xlsx"):
        write_spreadsheet(output, HEADER, table, file, lexicon, model)
        return
    with results_stream(output, chosen, file, lexicon, model) as stream:
        if chosen == "jsonl":
            write_json_lines(stream, (_line(each, kept.mode != "all") for each in found))
        else:
            write_table(stream, HEADER, table)


def _reported(found: Iterable["Found"], source: Iterable[Records]) -> Iterator["Found"]:
    """Says at the end what was left out."""
    headings = Counter[str]()
    for each in found:
        headings.update(span.heading for span in each.left_out)
        yield each
    if isinstance(source, Source):
        say_left_out(source.left_out)
    say_sections(headings.total(), headings)


def _line(found: "Found", leaves_out: bool) -> dict[str, object]:
    line: dict[str, object] = {"id": found.id, "entities": found.entities}
    return line | {"left_out": [span._asdict() for span in found.left_out]} if leaves_out else line
