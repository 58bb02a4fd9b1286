"""The notes that a study trains and tests on."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Option

from nosos.cli.messages import say_each
from nosos.cli.options import Reading
from nosos.cli.output import refuse_to_overwrite
from nosos.notes.omissions import rows_left_out
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from nosos.studies.stages import Grouped

Folder = Annotated[
    Path, Option("--output", "-o", metavar="FOLDER", help="For the results. A study resumes here.")
]


class StudyNotes(NamedTuple):
    train: "Grouped"
    test: "Grouped | None"
    warnings: list[str]  # already printed, and for the report to carry


def read_study(
    file: str,
    test: str | None,
    results: Path,
    spellings: dict[str, str],
    reading: Reading,
    by: str | None = None,
) -> StudyNotes:
    """`results` is the path of the page and the JSON, less their suffix."""
    from nosos.studies.stages import grouped

    warnings: list[str] = []

    def read(path: str, **more: Any) -> "Grouped":
        source = reading.open(path, labelled=True, extra=by, **more)
        notes = grouped(rows := source.read(), spellings)
        incomplete = {"no text, diagnosis or stage": len(rows) - len(notes.groups)}
        warnings.extend([*source.remarks, *rows_left_out({**source.left_out, **incomplete})])
        return notes

    for suffix in (".html", ".json"):
        refuse_to_overwrite(results.with_suffix(suffix), file, test)
    train, tested = read(file), None
    if test is not None:
        tested, about_test = _testable(read(test, commonest=None), train)
        warnings += about_test
    say_each(warnings)
    return StudyNotes(train, tested, warnings)


def _testable(test: "Grouped", train: "Grouped") -> "tuple[Grouped, list[str]]":
    """The test notes of diseases that are trained on, and warnings about them."""
    diseases, texts, patients = set(train.notes.principal), set(train.notes.texts), set(train.patients)
    known = [disease in diseases for disease in test.notes.principal]
    if not any(known):
        raise NososError("No test note has a disease that is trained on. Check --test.")
    warnings = rows_left_out({"a test note of a disease that is not trained on": known.count(False)})
    test = test.rows(known)
    pairs = zip(test.notes.texts, test.patients, strict=True)
    if shared := sum(text in texts or patient in patients for text, patient in pairs):
        warnings.append(
            f"Test notes whose text or patient is trained on too, which flatters the scores: {shared:,}."
        )
    return test, warnings
