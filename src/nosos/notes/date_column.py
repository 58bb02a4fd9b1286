"""A table's column of dates, in which one order of day and month holds throughout."""

from collections import Counter
from functools import cached_property
from itertools import repeat

from nosos.notes.dates import date_order, needs_order, read_day, without_times
from nosos.notes.tables.table import Table
from nosos.runtime.errors import NososError


class DateColumn:
    def __init__(self, table: Table, column: int, order: str | None) -> None:
        self._table, self._column, self._given_order = table, column, order
        self.name = table.header[column]

    def read(self, cells: list[str]) -> list[str | None]:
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
