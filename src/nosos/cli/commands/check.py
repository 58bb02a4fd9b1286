"""nosos check: what a file holds, and what would spoil learning from it."""

from collections.abc import Iterator
from typing import Any

from nosos.cli import options
from nosos.cli.output import counted, listed, print_json, print_table, printable

FEW_NOTES = 5


@options.reads_notes
def check(
    file: options.NotesFile,
    json: options.Json = False,
    sections: options.SectionsChoice = None,
    *,
    reading: options.Reading,
) -> None:
    """Show what is read from a file: its diseases, duplicates, and diagnoses given away in the text."""
    from nosos.analysis.check import check as check_notes
    from nosos.notes.sections import Sections

    source = reading.open(file)
    found = check_notes(source, Sections(sections or "admission"))
    if json:
        print_json(found)
        return
    diseases, headings = found["diseases"], found["sections_left_out"]
    lines = [
        f"Read: {found['read']}",
        f"Notes: {found['notes']:,}",
        f"Characters a note: typically {found['median_characters']:,}, at most {found['most_characters']:,}",
        *_columns(found),
        *(
            f"Left out of learning: {counted(rows, 'row')} ({reason})"
            for reason, rows in found["left_out"].items()
        ),
        f"Duplicates of an earlier row: {found['duplicates']:,}",
        f"Sections left out, as they could give the answer away: {sum(headings.values()):,}"
        + (f" ({listed([*headings], 4)})" if headings else ""),
    ]
    if diseases:
        few = sum(disease["notes"] < FEW_NOTES for disease in diseases)
        lines += [
            f"Notes with several diagnoses: {found['several_diagnoses']:,}",
            f"Identical notes with different diagnoses: {found['conflicting']:,}",
            f"Notes that still name their own diagnosis: {found['naming_their_diagnosis']:,}",
            f"Diseases: {len(diseases):,}, of which {few:,} with fewer than {FEW_NOTES} notes",
        ]
    else:
        lines.append("No diagnoses were found. To learn from this file, name their column with --label.")
    print(*map(printable, lines), sep="\n")
    if diseases:
        print()
        rows = ((d["label"], d["notes"], d["naming_it"], listed(d["spellings"][1:], 3)) for d in diseases)
        print_table(["disease", "notes", "naming it", "also spelled"], rows)


def _columns(found: dict[str, Any]) -> Iterator[str]:
    """A line for each column that the file has beside its notes and diagnoses."""
    if dates := found["dates"]:
        yield f"Dates: {dates['first']} to {dates['last']}{_missing(dates)}"
    for name in "patients", "sites":
        if found[name]:
            yield f"{name.capitalize()}: {found[name]:,}"
    for name, field in found["fields"].items():
        yield f"Field: {name}{_missing(field)}"


def _missing(column: dict[str, Any]) -> str:
    return f", missing in {counted(column['missing'], 'note')}" if column["missing"] else ""
