"""What every format is read as: named columns of text, a batch at a time."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

BATCH_CHARACTERS = 2_000_000
ROWS_A_STEP = 16  # read at once, before their size is known
_ROW_COST = 16  # counted for each row, so that a batch of empty notes is bounded too
# What SQL clients, DOS and Markdown write under a table.
_FOOTER = re.compile(r"\(\d+ rows?( affected)?\)|\x1a|```")

Cells = dict[int, list[str]]  # a batch of columns, by their place in the header


class Table(ABC):
    """It keeps no file open between passes, so it can be sent to a worker."""

    description: str
    header: list[str]
    top: Sequence[Sequence[str]] = ()  # the first rows under the header, where the header was a guess
    has_named_columns = False  # the header is surely one, and no patient's note
    may_hold_lists = True  # a cell may be a ListCell
    has_fixed_columns = False  # the format says which column is which, and the description tells it

    @abstractmethod
    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]: ...

    def rows(self, left_out: Counter[str] | None = None) -> Iterator[Sequence[str]]:
        """Each row is at least as wide as the header."""
        for cells in self.batches(range(len(self.header)), Counter() if left_out is None else left_out):
            yield from zip(*cells.values(), strict=True)

    def locate(self, place: int) -> str:
        """How a user finds the row at this place, counted from 0 among the rows read."""
        return f"record {place + 1:,}"


def in_batches(rows: Iterable[Sequence[str]], columns: Iterable[int]) -> Iterator[Cells]:
    """These columns of the rows."""
    rows = iter(rows)
    return join_chunks(iter(lambda: transposed(islice(rows, ROWS_A_STEP)), []), columns)


def transposed(rows: Iterable[Sequence[str]]) -> list[tuple[str, ...]]:
    """The columns that every row has."""
    return list(zip(*rows, strict=False))


def join_chunks(chunks: Iterable[list[tuple[str, ...]]], columns: Iterable[int]) -> Iterator[Cells]:
    """Batches from a few transposed rows at a time, which spares a step of Python for each row."""
    batch: Cells = {column: [] for column in columns}
    size = 0
    for chunk in filter(None, chunks):
        for column, cells in batch.items():
            cells += chunk[column]
            size += sum(map(len, chunk[column]))
        size += _ROW_COST * len(chunk[0])
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = {column: [] for column in batch}, 0
    if size:
        yield batch


def without_filler(
    rows: Iterable[list[str]], header: list[str], left_out: Counter[str]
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
