"""Arguments and flags that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from nosos.notes import Records, Source, open_notes
from nosos.runtime.errors import NososError

_READING = "Reading notes"
NOTES_HELP = "A table, a folder, a FHIR, MIMIC or OMOP export, or - for standard input."

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="The model file.")]
NotesFile = Annotated[str, Argument(metavar="FILE", help=NOTES_HELP)]
NotesFiles = Annotated[list[str], Argument(metavar="FILE...", help=NOTES_HELP)]
OptionalNotesFile = Annotated[str | None, Argument(metavar="[FILE]", help=NOTES_HELP)]
Note = Annotated[str | None, Option("--note", metavar="TEXT", help="One note, in place of FILE.")]

TextColumns = Annotated[
    list[str] | None,
    Option("--text", metavar="COL", help="The note's column. Repeat to join.", rich_help_panel=_READING),
]
LabelColumn = Annotated[
    str | None, Option("--label", metavar="COL", help="The diagnosis column.", rich_help_panel=_READING)
]
IdColumn = Annotated[
    str | None, Option("--id", metavar="COL", help="The id column.", rich_help_panel=_READING)
]
PatientColumn = Annotated[
    str | None, Option("--patient", metavar="COL", help="The patient's column.", rich_help_panel=_READING)
]
DateColumn = Annotated[
    str | None, Option("--date", metavar="COL", help="The date column.", rich_help_panel=_READING)
]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    Option(
        "--date-order", help="How to read 01/02/03. Found if the dates show it.", rich_help_panel=_READING
    ),
]
SiteColumn = Annotated[
    str | None, Option("--site", metavar="COL", help="The hospital's column.", rich_help_panel=_READING)
]
Conditions = Annotated[
    list[str] | None,
    Option(
        "--where",
        metavar="CONDITION",
        help="Keep the rows that meet it, as in site=east or 'date>=2021-01-01'. Repeatable.",
        rich_help_panel=_READING,
    ),
]
FieldColumns = Annotated[
    list[str] | None,
    Option(
        "--field",
        metavar="COL",
        help="A column to learn from beside the text, such as age. Repeatable. A model remembers them.",
        rich_help_panel=_READING,
    ),
]
DiagnosesChoice = Annotated[
    Literal["principal", "all"] | None,
    Option(
        "--diagnoses",
        help="all also reads numbered columns and an export's other diagnoses; principal keeps the first.",
        rich_help_panel=_READING,
    ),
]
Separator = Annotated[
    str | None,
    Option(
        "--separator",
        metavar="S|none",
        help="What parts the diagnoses in a cell. By default: | ; a line break, or a numbered list.",
        rich_help_panel=_READING,
    ),
]
Encoding = Annotated[
    str | None,
    Option("--encoding", metavar="NAME", help="Such as gbk. Found if not given.", rich_help_panel=_READING),
]
Commonest = Annotated[
    int | None,
    Option(
        "--commonest", metavar="N", min=1, help="Keep the N commonest diseases.", rich_help_panel=_READING
    ),
]
SectionsChoice = Annotated[
    Literal["admission", "all"] | None,
    Option(
        "--sections",
        help="admission leaves out sections that give the answer away. A model remembers its choice.",
        rich_help_panel=_READING,
    ),
]

Lexicon = Annotated[
    Path | None, Option("--lexicon", metavar="FILE", help="More terms: OBO, or a table of term and type.")
]
TaggerFolder = Annotated[
    Path | None, Option("--tagger", metavar="PATH", help="A trained tagger, in place of the lexicon.")
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting of the method. Repeatable.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Share the files out on this Dask cluster.")
]

Format = Annotated[
    Literal["table", "jsonl", "csv"] | None,
    Option("--format", help="By default: what -o's name says, else a table on a terminal, else jsonl."),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the results here.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Report = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Also write a page to share.")]


@dataclass(frozen=True)
class Reading:
    """The flags of every command that reads notes."""

    text: TextColumns = None
    label: LabelColumn = None
    id: IdColumn = None
    patient: PatientColumn = None
    date: DateColumn = None
    date_order: DateOrder = None
    site: SiteColumn = None
    where: Conditions = None
    fields: FieldColumns = None
    diagnoses: DiagnosesChoice = None
    separator: Separator = None
    encoding: Encoding = None
    commonest: Commonest = None

    def open(self, file: str, **more: Any) -> Source:
        """The file, opened as the flags say. `more` are further arguments of `open_notes`."""
        return open_notes(file, **{name: value for name, value in vars(self).items() if value} | more)


def reads_notes(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `Reading`, which reach it as its last parameter, `reading`."""
    flags = signature(Reading).parameters

    @wraps(command)
    def with_flags(*arguments: Any, **named: Any) -> None:
        reading = Reading(**{name: named.pop(name) for name in flags if name in named})
        command(*arguments, **named, reading=reading)

    own = [parameter for name, parameter in signature(command).parameters.items() if name != "reading"]
    parameters = [*own, *flags.values()]
    with_flags.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def assigned(assignments: list[str] | None, **flags: object) -> dict[str, Any]:
    """The settings given with --set, and those given by flags of their own."""
    pairs = [assignment.partition("=") for assignment in assignments or ()]
    if not all(sign for _, sign, _ in pairs):
        raise NososError("--set takes NAME=VALUE, as in --set epochs=4.")
    given = {name: value for name, value in flags.items() if value is not None}
    return {name.replace("-", "_"): value for name, _, value in pairs} | given


def one_note(file: str | list[str] | None, note: str | None) -> Records | None:
    """The note given with --note, or None if the notes are in FILE."""
    if (not file) == (note is None):
        raise NososError("Give either a FILE or --note TEXT.")
    return None if note is None else Records([note], ids=["1"], numbered=True)
