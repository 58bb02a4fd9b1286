"""nosos diagnose: a ranked differential for each note."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nosos
from nosos.cli import options
from nosos.cli.diagnosis_formats import Answer, write_answers
from nosos.cli.messages import say_left_out, say_sections
from nosos.cli.output import chosen_format, results_stream
from nosos.notes import Records, Source
from nosos.notes.given import as_sources
from nosos.runtime.progress import track

if TYPE_CHECKING:
    from nosos.model import Model


@options.reads_notes
def diagnose(
    model_file: options.ModelFile,
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help=options.NOTES_HELP)] = None,
    note: options.Note = None,
    top: Annotated[int, Option(metavar="K", min=1, help="How many diseases to suggest.")] = 3,
    explain: Annotated[bool, Option("--explain", help="Show the words for and against each.")] = False,
    format: options.Format = None,
    output: options.Output = None,
    scheduler: options.Scheduler = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Suggest diagnoses: one result for each row, in order."""
    given = options.one_note(files, note)
    model = nosos.load(model_file, sections=sections)
    sources = [reading.open(file, labelled=False) for file in files or ()]
    chosen = chosen_format(format, output)
    with results_stream(output, chosen, *(files or ())) as stream:
        answers = _answers(model, given or sources, top, explain, scheduler)
        write_answers(
            stream, chosen, answers, min(top, len(model.diseases)), explain, bool(model.calibration)
        )


def _answers(
    model: "Model", notes: Records | list[Source], top: int, explain: bool, scheduler: str | None
) -> Iterator[Answer]:
    from nosos.model import snapshot_of
    from nosos.model.diagnosing import diagnose_sources

    parts = diagnose_sources(snapshot_of(model), as_sources(notes), top, explain, scheduler)
    sections = 0
    for part in track(parts, "Diagnosing notes", size=lambda part: len(part.records)):
        sections += part.sections_left_out
        say_left_out(part.left_out)
        yield from zip(part.records.ids or (), part.records.texts, part.results, strict=True)
    say_sections(sections)
