"""nosos diagnose: a ranked differential for each note."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nosos
from nosos.cli import options
from nosos.cli.diagnosis_formats import Answer, write_answers
from nosos.cli.messages import say_left_out, say_sections
from nosos.cli.output import chosen_format, results_stream
from nosos.notes import Notes, Source
from nosos.runtime.progress import track

if TYPE_CHECKING:
    from nosos.model import Model


def diagnose(
    model_file: options.ModelFile,
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help=options.NOTES_HELP)] = None,
    note: options.Note = None,
    top: Annotated[int, Option(metavar="K", min=1, help="How many diseases to suggest.")] = 3,
    explain: Annotated[bool, Option("--explain", help="Show the words for and against each.")] = False,
    format: options.Format = None,
    output: options.Output = None,
    scheduler: options.Scheduler = None,
    text: options.TextColumns = None,
    label: options.LabelColumn = None,
    id: options.IdColumn = None,
    encoding: options.Encoding = None,
    sections: options.SectionsChoice = None,
) -> None:
    """Suggest diagnoses: one result for each row, in order."""
    given = options.one_note(files, note)
    model = nosos.load(model_file)
    model.confirm(sections=sections)
    sources = options.sources(files or (), text, label, id, encoding, labelled=False)
    chosen = chosen_format(format, output)
    with results_stream(output, chosen, *(files or ())) as stream:
        answers = _answers(model, given or sources, top, explain, scheduler)
        write_answers(
            stream, chosen, answers, min(top, len(model.diseases)), explain, bool(model.calibration)
        )


def _answers(
    model: "Model", notes: Notes | list[Source], top: int, explain: bool, scheduler: str | None
) -> Iterator[Answer]:
    from nosos.model.diagnosing import diagnose_files, diagnose_notes

    if isinstance(notes, Notes):
        parts = diagnose_notes(model, [notes], top, explain)
    else:
        parts = diagnose_files(model, notes, top, explain, scheduler)
    sections = 0
    for part in track(parts, "Diagnosing notes", size=lambda part: len(part.ids)):
        sections += part.sections_left_out
        say_left_out(part.left_out)
        yield from zip(part.ids, part.texts, part.results, strict=True)
    say_sections(sections)
