"""Write rows as an Excel workbook in which text stays text."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from math import isfinite
from numbers import Real
from pathlib import Path
from typing import Any

from nosos.runtime.errors import NososError
from nosos.runtime.files import replacing

_ROWS_A_SHEET = 1_048_575  # Excel's limits, less the header
_COLUMNS_A_SHEET = 16_384
_LONGEST_CELL = 32_767  # in UTF-16 units


def write_workbook(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Whole or not at all. None is an empty cell, and rows past a full sheet go on to the next."""
    import xlsxwriter

    if len(header) > _COLUMNS_A_SHEET:
        raise NososError(f"That would pass Excel's limit of {_COLUMNS_A_SHEET:,} columns. Ask for fewer.")
    rows = iter(rows)
    first_rows = list(islice(rows, 100))
    rows = chain(first_rows, rows)
    with replacing(path) as draft:
        # The library's temporary files hold the cells, so they must not land in a shared folder.
        options = {"constant_memory": True, "tmpdir": str(draft.parent), "use_zip64": True}
        with xlsxwriter.Workbook(draft, options) as book:
            sheet, number = _new_sheet(book, header, first_rows), 0
            for row in rows:
                if number == _ROWS_A_SHEET:
                    sheet, number = _new_sheet(book, header, first_rows), 0
                number += 1
                for column, value in enumerate(row):
                    _write_cell(sheet, number, column, value)
            sheet.autofilter(0, 0, number, len(header) - 1)


def _new_sheet(book: Any, header: Sequence[str], sample: Sequence[Sequence[object]]) -> Any:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for column, (name, *values) in enumerate(zip(header, *sample, strict=True)):
        longest = max(len(str(value).encode("gb18030", "replace")) for value in (f"{name}  ", *values))
        sheet.set_column(column, column, min(longest + 2, 50))  # a Chinese character takes two places
        _write_cell(sheet, 0, column, name)
    return sheet


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, Real):
        if isfinite(value):
            sheet.write_number(row, column, value)
    elif value is not None and (text := _fitted(str(value))):
        if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own XML
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * _LONGEST_CELL:
        return units.decode("utf-16-le")
    return units[: 2 * _LONGEST_CELL - 2].decode("utf-16-le", "ignore") + "…"
