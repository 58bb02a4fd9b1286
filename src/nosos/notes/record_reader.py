"""From the cells of any table to records."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain

from nosos.notes.batch import Records
from nosos.notes.cells import identifier, identifiers, map_distinct
from nosos.notes.column_names import FAMILY_HISTORY, plain
from nosos.notes.columns import Columns
from nosos.notes.conditions import Condition
from nosos.notes.date_column import DateColumn
from nosos.notes.diagnoses import NO_SEPARATOR, distinct, split_column, split_diagnoses
from nosos.notes.fields import field_values, is_missing
from nosos.notes.label_checks import MAX_LABEL_CHARACTERS, shifted_row
from nosos.notes.markup import without_markup
from nosos.notes.options import ReadOptions, flag
from nosos.notes.tables.delimited import Delimited
from nosos.notes.tables.frame import Frame
from nosos.notes.tables.table import Cells, Table
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS


@dataclass
class Report:
    """What one pass has to tell the user, with the number of rows that each item concerns."""

    left_out: Counter[str] = field(default_factory=Counter)
    remarks: Counter[str] = field(default_factory=Counter)


class RecordReader:
    def __init__(self, name: str, table: Table, options: ReadOptions, optional: Collection[str] = ()) -> None:
        """`optional` are fields that the table may lack."""
        self._name, self._table, self._options = name, table, options
        self._sites: dict[str, str] = {}
        self.columns = columns = Columns(name, table, options, optional)
        conditions = map(Condition.parse, options.where)
        self._conditions = [(condition, columns.named(condition.column, "where")) for condition in conditions]
        dated = [column for condition, column in self._conditions if condition.is_about_dates]
        self._dates = {
            column: DateColumn(table, column, options.date_order)
            for column in (columns.date, *dated)
            if column is not None
        }
        # Only in a delimited file can a cell slip into the next column.
        self._may_shift = (
            isinstance(table, Delimited) and columns.label is not None and columns.label > columns.text[0]
        )
        roles = (columns.label, columns.id, columns.patient, columns.date, columns.site, columns.after_label)
        others = (
            *columns.fields.values(),
            *columns.extra.values(),
            *(column for _, column in self._conditions),
        )
        self._needed = sorted(
            {
                column
                for column in (*columns.text, *columns.further_labels, *roles, *others)
                if column is not None
            }
        )

    def batches(self, report: Report) -> Iterator[Records]:
        start = 0
        for cells in self._table.batches(self._needed, report.left_out):
            records = self._records(cells, start, report)
            if kept := self._meeting_conditions(records, cells, start, report):
                yield kept
            start += len(records)

    def empty(self) -> Records:
        """No records, with the columns that the table has."""
        return self._records({column: [] for column in self._needed}, 0, Report())

    def _records(self, cells: Cells, start: int, report: Report) -> Records:
        """`start` is the place of the batch's first row in the table."""
        columns, header = self.columns, self._table.header
        texts = self._texts(cells, start)
        numbers = range(start + 1, start + len(texts) + 1)
        dates = None if columns.date is None else self._dates_of(columns.date, cells, start, report)
        sites = [] if columns.site is None else map_distinct(self._site, cells[columns.site])
        return Records(
            texts,
            diagnoses=None if columns.label is None else self._diagnoses(columns.label, cells, start, report),
            ids=[f"{number}" for number in numbers] if columns.id is None else identifiers(cells[columns.id]),
            patients=None if columns.patient is None else identifiers(cells[columns.patient]),
            dates=dates if dates and any(dates) else None,
            sites=sites if any(sites) else None,
            fields={
                name: [""] * len(texts) if column is None else field_values(header[column], cells[column])
                for name, column in columns.fields.items()
            },
            extra={
                name: dates if dates and column == columns.date else list(map(str, cells[column]))
                for name, column in columns.extra.items()
            },
            numbered=columns.numbered,
        )

    def _site(self, text: str) -> str:
        """One spelling for `East` and `EAST`: the first that was read."""
        site = identifier(text)
        return self._sites.setdefault(site.casefold().rstrip("."), site)

    def _texts(self, cells: Cells, start: int) -> list[str]:
        parts = [cells[column] for column in self.columns.text]
        if self._options.markup is not False:
            parts = list(map(without_markup, parts))
        texts = (
            parts[0]
            if len(parts) == 1
            else _joined([self._table.header[column] for column in self.columns.text], parts)
        )
        if max(map(len, texts), default=0) > MAX_NOTE_CHARACTERS:
            row = next(row for row, text in enumerate(texts, start) if len(text) > MAX_NOTE_CHARACTERS)
            raise self._refusal(
                row, f"the note is over the limit of {MAX_NOTE_CHARACTERS:,} characters. Split it"
            )
        return list(map(str, texts)) if self._table.may_hold_lists else texts

    def _diagnoses(self, column: int, cells: Cells, start: int, report: Report) -> list[tuple[str, ...]]:
        if self._may_shift:
            following = None if self.columns.after_label is None else cells[self.columns.after_label]
            if (row := shifted_row(cells[column], following)) is not None:
                raise self._refusal(
                    start + row,
                    "the diagnosis reads like the end of the note. Put double quotes around a note "
                    "that holds a comma or a line break",
                )
        diagnoses = self._split(cells[column], start, report)
        if self._options.diagnoses == "principal":
            return [labels[:1] for labels in diagnoses]
        further = [cells[column] for column in self.columns.further_labels]
        filled = {text for column in further for text in set(column) if not is_missing(text)}
        if filled and self._options.diagnoses == "all":
            further = [[text if text in filled else "" for text in column] for column in further]
            rows = zip(diagnoses, *(self._split(column, start, report) for column in further), strict=True)
            return [distinct(chain.from_iterable(row)) for row in rows]
        if filled:
            unread = len(diagnoses) - sum(map(filled.isdisjoint, zip(*further, strict=True)))
            report.remarks[f"Further diagnoses are read only with {flag('diagnoses', 'all')}"] += unread
        return diagnoses

    def _split(self, cells: list[str], start: int, report: Report) -> list[tuple[str, ...]]:
        separator = self._options.separator
        if separator is None and isinstance(self._table, Frame):
            separator = NO_SEPARATOR
            if joined := {text for text in set(cells) if type(text) is str and split_diagnoses(text)[1:]}:
                remark = "A label that looks like several was kept whole. Pass lists, or give separator="
                report.remarks[remark] += sum(text in joined for text in cells)
        diagnoses = split_column(cells, separator, self._table.may_hold_lists)
        long = (split_diagnoses(text, separator) for text in cells if len(text) > MAX_LABEL_CHARACTERS)
        if max(map(len, chain.from_iterable(long)), default=0) <= MAX_LABEL_CHARACTERS:
            return diagnoses
        lengths = (max(map(len, labels), default=0) for labels in diagnoses)
        raise self._refusal(
            next(row for row, length in enumerate(lengths, start) if length > MAX_LABEL_CHARACTERS),
            f"a diagnosis of over {MAX_LABEL_CHARACTERS} characters reads like a note. "
            f"Check the row, {flag('label')} and {flag('separator')}",
        )

    def _dates_of(self, column: int, cells: Cells, start: int, report: Report) -> list[str] | None:
        """A column that nobody named stops no command: what cannot be read of it is left unused."""
        if self._options.date:
            return self._every_date(column, cells, start)
        name, rows = self._dates[column].name, len(cells[column])
        try:
            dates = self._dates[column].read(cells[column])
        except NososError as error:
            report.remarks[f"The column {name!r} is not used: {error}"] += rows
            return None
        if unreadable := dates.count(None):
            if 2 * unreadable > rows - dates.count(""):
                report.remarks[
                    f"The column {name!r} is not used: it does not hold dates such as 2024-03-15"
                ] += rows
                return None
            report.remarks[f"A date in {name!r} cannot be read, and counts as missing"] += unreadable
        return [date or "" for date in dates]

    def _every_date(self, column: int, cells: Cells, start: int) -> list[str]:
        name = self._dates[column].name
        try:
            dates = self._dates[column].read(cells[column])
        except NososError as error:
            raise NososError(f"{self._name}, column {name!r}: {error}.") from None
        if None in dates:
            order = f" in the order {self._options.date_order}" if self._options.date_order else ""
            raise self._refusal(
                start + dates.index(None), f"{name!r} is no date{order}. Write it as 2024-03-15"
            )
        return [date or "" for date in dates]

    def _meeting_conditions(self, records: Records, cells: Cells, start: int, report: Report) -> Records:
        if not self._conditions:
            return records
        kept = [True] * len(records)
        for condition, column in self._conditions:
            if column in self._dates:
                met = condition.on_dates(self._every_date(column, cells, start))
            elif column == self.columns.label:
                met = condition.on_diagnoses(records.diagnoses or [])
            else:
                met = condition.on_cells(self._table.header[column], cells[column])
            before, kept = sum(kept), list(map(min, kept, met))
            report.left_out += Counter({f"outside the condition on {condition.column!r}": before - sum(kept)})
        return records if all(kept) else records.where(kept)

    def _refusal(self, place: int, cause: str) -> NososError:
        return NososError(f"{self._name}, {self._table.locate(place)}: {cause}.")


def _joined(names: list[str], parts: list[list[str]]) -> list[str]:
    framed = []
    for name, cells in zip(names, parts, strict=True):
        before = after = ""
        # A family history keeps its heading and ends in a blank line, or it would pass for the patient's own.
        if {plain(name), plain(name.rpartition(".")[2])} & FAMILY_HISTORY:
            before, after = "Family history: " if name.isascii() else "家族史：", "\n"
        framed.append([before + text + after if text.strip() else "" for text in cells])
    return ["\n".join(filter(None, row)) for row in zip(*framed, strict=True)]
