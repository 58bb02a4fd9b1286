"""Notes from the columns of any table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from nosos.notes.column_names import FAMILY_HISTORY, plain
from nosos.notes.columns import Chooser, Wanted
from nosos.notes.source import Row

# What SQL clients, DOS and Markdown write under a table.
_FOOTER = re.compile(r"\(\d+ rows?( affected)?\)|\x1a|```")


class Table(Protocol):
    """Cells as text. Each row is at least as wide as the header."""

    description: str
    header: list[str]
    top: list[list[str]]  # the first rows under the header, where the header was a guess

    def rows(self, left_out: Counter[str]) -> Iterator[Sequence[str]]: ...


class TableNotes:
    def __init__(self, name: str, table: Table, wanted: Wanted) -> None:
        self._table = table
        self._columns = Chooser(name, table.header, table.top, wanted).columns()
        self.description = f"{table.description}; {self._columns.describe(table.header)}"
        self.has_labels = self._columns.label is not None
        self.numbered = self._columns.id is None
        self.has_patients = self._columns.patient is not None

    def rows(self, left_out: Counter[str]) -> Iterator[Row]:
        columns = self._columns
        id, label, patient, extra = columns.id, columns.label, columns.patient, columns.extra
        first, several = columns.text[0], len(columns.text) > 1
        parts = [(index, *_framing(self._table.header[index])) for index in columns.text]
        for number, cells in enumerate(self._table.rows(left_out), 1):
            yield (
                str(number) if id is None else cells[id],
                _joined(cells, parts) if several else cells[first],
                "" if label is None else cells[label],
                "" if patient is None else cells[patient],
                tuple([cells[index] for index in extra]) if extra else (),
            )


def without_filler(
    rows: Iterator[list[str]], header: list[str], left_out: Counter[str]
) -> Iterator[list[str]]:
    """Drop blank rows and repeats of the header. In a table of one column, a blank row is an empty note."""
    width = len(header)
    if sum(map(bool, header)) == 1:
        blanks = 0
        for row in rows:
            if not row:  # a bare line break, which at the end of a file is no row
                blanks += 1
                continue
            yield from [[""] * width] * blanks
            yield row + [""] * (width - len(row))
            blanks = 0
        return
    last = header[-1]
    for row in rows:
        if len(row) < width:
            if len(row) == 1 and _FOOTER.fullmatch(row[0]):
                continue
            row += [""] * (width - len(row))
        if row[width - 1] == last and row[1:width] == header[1:]:
            left_out["repeated header row"] += 1
        elif row[0].strip() or any(map(str.strip, row)):
            yield row


def _framing(name: str) -> tuple[str, str]:
    """A family history keeps its heading and ends in a blank line, or it would pass for the patient's own."""
    heading = "Family history: " if name.isascii() else "家族史："
    return (heading, "\n") if plain(name) in FAMILY_HISTORY else ("", "")


def _joined(cells: Sequence[str], parts: list[tuple[int, str, str]]) -> str:
    return "\n".join(
        [before + cells[index] + after for index, before, after in parts if cells[index].strip()]
    )
