"""nosos diagnose: a ranked differential for each note."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nosos
from nosos.cli import options
from nosos.cli.messages import say_left_out, say_sections
from nosos.cli.output import chosen_format, say
from nosos.runtime.errors import NososError
from nosos.runtime.progress import track

if TYPE_CHECKING:
    from nosos.model.diagnosing import Diagnosed


@options.reads_notes
def diagnose(
    model_file: options.ModelFile,
    files: Annotated[list[str] | None, Argument(metavar="[FILE...]", help=options.NOTES_HELP)] = None,
    note: options.Note = None,
    with_fields: Annotated[
        list[str] | None, Option("--with", metavar="COL=VALUE", help="A field, such as age=65. Repeatable.")
    ] = None,
    top: Annotated[int, Option(metavar="K", min=1, help="How many diseases to suggest.")] = 3,
    explain: Annotated[bool, Option("--explain", help="Show the words for and against each.")] = False,
    format: options.Format = None,
    output: options.Output = None,
    per_diagnosis: Annotated[
        bool, Option("--per-diagnosis", help="In a spreadsheet, a row for each suggested diagnosis.")
    ] = False,
    scheduler: options.Scheduler = None,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Suggest diagnoses: one result for each row, in order."""
    from nosos.cli.diagnosis_formats import write_answers
    from nosos.model import snapshot_of
    from nosos.model.diagnosing import diagnose_sources, sources_for

    given, chosen = options.one_note(files, note), chosen_format(format, output)
    if per_diagnosis and chosen not in ("csv", "xlsx"):
        raise NososError("--per-diagnosis lays out a spreadsheet. Add --format csv, or -o FILE.xlsx.")
    fields = _fields(with_fields or [])
    snapshot = snapshot_of(nosos.load(model_file, sections=sections))
    notes = given or [reading.open(file, labelled=False) for file in files or ()]
    sources = sources_for(snapshot, notes, fields)
    parts = _reported(diagnose_sources(snapshot, sources, top, explain, scheduler, fields))
    write_answers(
        output, chosen, parts, snapshot.predictor().layout(top, explain, per_diagnosis), files or ()
    )


def _fields(assignments: list[str]) -> dict[str, str]:
    pairs = [assignment.partition("=") for assignment in assignments]
    if not all(name.strip() and sign for name, sign, _ in pairs):
        raise NososError("--with takes COL=VALUE, as in --with age=65.")
    return {name.strip(): value for name, _, value in pairs}


def _reported(parts: Iterator["Diagnosed"]) -> Iterator["Diagnosed"]:
    sections = 0
    for part in track(parts, "Diagnosing notes", size=lambda part: len(part.records)):
        sections += part.sections_left_out
        say_left_out(part.left_out)
        for remark in part.remarks:
            say(remark)
        yield part
    say_sections(sections)
