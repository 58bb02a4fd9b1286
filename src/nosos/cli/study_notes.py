"""The notes that a study trains and tests on."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nosos.cli.messages import say_left_out
from nosos.cli.options import Reading
from nosos.cli.output import refuse_to_overwrite, say
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from nosos.studies.stages import Grouped

Folder = Annotated[
    Path, Option("--output", "-o", metavar="FOLDER", help="For the results. A study resumes here.")
]


def read_study(
    file: str,
    test: str | None,
    results: Path,
    spellings: dict[str, str],
    reading: Reading,
    by: str | None = None,
) -> "tuple[Grouped, Grouped | None]":
    """`results` is the path of the page and the JSON, less their suffix."""
    from nosos.studies.stages import grouped

    def read(path: str, **more: Any) -> "Grouped":
        source = reading.open(path, labelled=True, extra=by, **more)
        notes = grouped(rows := source.read(), spellings)
        say_left_out({**source.left_out, "no text, diagnosis or stage": len(rows) - len(notes.groups)})
        return notes

    for suffix in (".html", ".json"):
        refuse_to_overwrite(results.with_suffix(suffix), file, test)
    train = read(file)
    if test is None:
        return train, None
    tested, diseases = read(test, commonest=None), set(train.notes.principal)
    known = [disease in diseases for disease in tested.notes.principal]
    say_left_out({"a test note of a disease that is not trained on": known.count(False)})
    tested, texts, patients = tested.rows(known), set(train.notes.texts), set(train.patients)
    pairs = zip(tested.notes.texts, tested.patients, strict=True)
    if not tested.groups:
        raise NososError("No test note has a disease that is trained on. Check --test.")
    if shared := sum(text in texts or patient in patients for text, patient in pairs):
        say(f"Test notes whose text or patient is in FILE too, which flatters the scores: {shared:,}.")
    return train, tested
