"""From the cells of any table to records."""

from collections.abc import Collection, Iterator

from nosos.notes.batch import Records
from nosos.notes.cells import identifier, identifiers, map_distinct
from nosos.notes.column_names import FAMILY_HISTORY, plain
from nosos.notes.columns import Columns
from nosos.notes.conditions import Condition
from nosos.notes.date_column import DateColumn
from nosos.notes.diagnosis_columns import DiagnosisColumns
from nosos.notes.fields import field_values
from nosos.notes.markup import without_markup
from nosos.notes.options import ReadOptions
from nosos.notes.report import BadRow, Report
from nosos.notes.tables.table import Cells, Table
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS


class RecordReader:
    def __init__(self, name: str, table: Table, options: ReadOptions, optional: Collection[str] = ()) -> None:
        """`optional` are fields that the table may lack."""
        self._name, self._table, self._options = name, table, options
        self.columns = columns = Columns(name, table, options, optional)
        conditions = map(Condition.parse, options.where)
        self._conditions = [(condition, columns.named(condition.column, "where")) for condition in conditions]
        self._needed = sorted(columns.used | {column for _, column in self._conditions})
        dated = {
            columns.date,
            *(column for condition, column in self._conditions if condition.is_about_dates),
        }
        self._dates = {
            column: DateColumn(name, table, column, options.date_order)
            for column in dated
            if column is not None
        }
        self._diagnoses = (
            None if columns.label is None else DiagnosisColumns(table, columns.label, columns, options)
        )
        self._site_spellings: dict[str, str] = {}

    def batches(self, report: Report) -> Iterator[Records]:
        start = 0
        for cells in self._table.batches(self._needed, report.left_out):
            try:
                records = self._records(cells, start, report)
                kept = self._meeting_conditions(records, cells, report) if self._conditions else records
            except BadRow as bad:
                raise NososError(
                    f"{self._name}, {self._table.locate(start + bad.row)}: {bad.cause}."
                ) from None
            if kept:
                yield kept
            start += len(records)

    def empty(self) -> Records:
        """No records, with the columns that the table has."""
        return self._records({column: [] for column in self._needed}, 0, Report())

    def _records(self, cells: Cells, start: int, report: Report) -> Records:
        """`start` is the place of the batch's first row in the table."""
        columns, header = self.columns, self._table.header
        texts = self._texts(cells)
        numbers = range(start + 1, start + len(texts) + 1)
        dates = [] if columns.date is None else self._dates_in(columns.date, cells, report)
        sites = [] if columns.site is None else map_distinct(self._site, cells[columns.site])
        return Records(
            texts,
            diagnoses=self._diagnoses.read(cells, report) if self._diagnoses else None,
            ids=[f"{number}" for number in numbers] if columns.id is None else identifiers(cells[columns.id]),
            patients=None if columns.patient is None else identifiers(cells[columns.patient]),
            dates=dates if any(dates) else None,
            sites=sites if any(sites) else None,
            fields={
                name: field_values(header[column], cells[column])
                for name, column in columns.fields.items()
                if column is not None
            },
            extra={
                name: dates if column == columns.date and any(dates) else list(map(str, cells[column]))
                for name, column in columns.extra.items()
            },
            numbered=columns.numbered,
        )

    def _texts(self, cells: Cells) -> list[str]:
        parts = [cells[column] for column in self.columns.text]
        if self._options.markup is not False:
            parts = list(map(without_markup, parts))
        names = [self._table.header[column] for column in self.columns.text]
        texts = parts[0] if len(parts) == 1 else _joined(names, parts)
        if len(longest := max(texts, key=len, default="")) > MAX_NOTE_CHARACTERS:
            cause = f"the note is over the limit of {MAX_NOTE_CHARACTERS:,} characters. Split it"
            raise BadRow(texts.index(longest), cause)
        return list(map(str, texts)) if self._table.may_hold_lists else texts

    def _dates_in(self, column: int, cells: Cells, report: Report) -> list[str]:
        if self._options.date or self._options.date_order:
            return self._dates[column].read_all(cells[column])
        return self._dates[column].read_what_is_clear(cells[column], report)

    def _site(self, text: str) -> str:
        """One spelling for `East` and `EAST`: the first that was read."""
        site = identifier(text)
        return self._site_spellings.setdefault(site.casefold().rstrip("."), site)

    def _meeting_conditions(self, records: Records, cells: Cells, report: Report) -> Records:
        kept = [True] * len(records)
        for condition, column in self._conditions:
            if column in self._dates:
                met = condition.on_dates(self._dates[column].read_all(cells[column]))
            elif column == self.columns.label:
                met = condition.on_diagnoses(records.diagnoses or [])
            else:
                met = condition.on_cells(self._table.header[column], cells[column])
            before, kept = sum(kept), list(map(min, kept, met))
            if dropped := before - sum(kept):
                report.left_out[f"outside the condition on {condition.column!r}"] += dropped
        return records.where(kept)


def _joined(names: list[str], parts: list[list[str]]) -> list[str]:
    framed = []
    for name, cells in zip(names, parts, strict=True):
        before = after = ""
        # A family history keeps its heading and ends in a blank line, or it would pass for the patient's own.
        if {plain(name), plain(name.rpartition(".")[2])} & FAMILY_HISTORY:
            before, after = "Family history: " if name.isascii() else "家族史：", "\n"
        framed.append([before + text + after if text.strip() else "" for text in cells])
    return ["\n".join(filter(None, row)) for row in zip(*framed, strict=True)]
