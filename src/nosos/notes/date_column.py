"""A table's column of dates, in which one order of day and month holds throughout."""

from collections import Counter
from functools import cached_property
from itertools import repeat

from nosos.notes.dates import date_order, needs_order, read_day, without_times
from nosos.notes.report import BadRow, Report
from nosos.notes.tables.table import Table
from nosos.runtime.errors import NososError


class DateColumn:
    def __init__(self, source: str, table: Table, column: int, order: str | None) -> None:
        self._table, self._column, self._given_order = table, column, order
        self._source, self._name = source, table.header[column]

    def read_all(self, cells: list[str]) -> list[str]:
        """For a column that the user asked for, in which every date must be readable."""
        try:
            dates = self._read(cells)
        except NososError as error:
            raise NososError(f"{self._source}, column {self._name!r}: {error}.") from None
        if None in dates:
            order = f" in the order {self._given_order}" if self._given_order else ""
            raise BadRow(dates.index(None), f"{self._name!r} is no date{order}. Write it as 2024-03-15")
        return [date or "" for date in dates]

    def read_what_is_clear(self, cells: list[str], report: Report) -> list[str]:
        """For a column that was found by its name alone, and so must stop no command."""
        try:
            dates = self._read(cells)
            if 2 * (unreadable := dates.count(None)) > len(dates) - dates.count(""):
                raise NososError("it does not hold dates such as 2024-03-15")
        except NososError as error:
            report.remarks[f"The column {self._name!r} is not used: {error}"] += len(cells)
            return [""] * len(cells)
        if unreadable:
            report.remarks[f"A date in {self._name!r} cannot be read, and counts as missing"] += unreadable
        return [date or "" for date in dates]

    def _read(self, cells: list[str]) -> list[str | None]:
        """None for a cell that is no date. Raises if the column leaves the order of day and month open."""
        written = list(set(cells))
        days = without_times(written)
        order = self._given_order
        if order is None and any(map(needs_order, set(days))):
            if isinstance(self._order, NososError):
                raise NososError(*self._order.args)
            order = self._order
        read = dict(zip(written, map(read_day, days, repeat(order)), strict=True))
        return list(map(read.__getitem__, cells))

    @cached_property
    def _order(self) -> str | NososError:
        """It costs a pass over the table, so a failure is kept too."""
        batches = self._table.batches([self._column], Counter())
        days = {day for cells in batches for day in without_times(cells[self._column])}
        try:
            return date_order(days)
        except NososError as error:
            return error
