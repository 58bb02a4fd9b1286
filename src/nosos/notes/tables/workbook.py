"""Excel and OpenDocument workbooks. Visible sheets that share a header are read as one table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from nosos.notes.file import File
from nosos.notes.header import TOP_ROWS, count_known, header_position, tidy_header
from nosos.notes.options import ReadOptions
from nosos.notes.tables.table import Cells, Table, in_batches, without_filler
from nosos.notes.tables.workbook_size import ZIP_ERRORS, check_workbook_size
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    import polars as pl


class Workbook(Table):
    def __init__(self, file: File, options: ReadOptions) -> None:
        # A workbook is parsed whole, so its cells are kept for the next pass.
        self._sheets: list[pl.DataFrame] = []
        self._others: Counter[str] = Counter()
        headers, bodies = {}, {}
        for name, cells in _visible_sheets(file).items():
            top = [list(row) for row in cells.head(TOP_ROWS).rows()]
            position = header_position(top, options)
            headers[name], bodies[name] = tidy_header(top[position]), cells[position + 1 :]
        best = max(headers, key=lambda name: count_known(headers[name], options))
        self.header = headers[best]
        self.top = [list(row) for row in bodies[best].head(TOP_ROWS).rows()]
        for name, header in headers.items():
            if header == self.header:
                self._sheets.append(bodies[name])
            else:
                self._others[f"on sheet {name!r}, whose columns differ"] = len(bodies[name]) + (not header)
        names = " + ".join(repr(name) for name, header in headers.items() if header == self.header)
        self.description = file.describe("Excel", f"sheet {names}")

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        left_out += self._others
        for sheet in self._sheets:
            yield from in_batches(
                without_filler(map(list, sheet.iter_rows()), self.header, left_out), columns
            )


def _visible_sheets(file: File) -> "dict[str, pl.DataFrame]":
    import fastexcel

    content = file.whole()
    try:
        check_workbook_size(file.name, content)
        # Given bytes, the library goes by what they hold and not by the file's suffix.
        book = fastexcel.read_excel(content)
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names]
        shown = {s.name: s.to_polars().fill_null("") for s in sheets if s.visible == "visible" and s.height}
    except (fastexcel.FastExcelError, *ZIP_ERRORS):
        raise NososError(
            f"{file.name} is not a workbook, or is damaged or locked with a password. "
            "Unzip it if it is an archive, or save it again as .xlsx or CSV."
        ) from None
    if not shown:
        raise NososError(f"{file.name} is empty. Give a file that holds notes.")
    return shown
