"""Records in batches, whatever they were read from."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, Self

from nosos.notes.batch import Records
from nosos.notes.fields import field_name
from nosos.notes.labels import disease_key
from nosos.notes.options import ReadOptions
from nosos.notes.record_reader import RecordReader
from nosos.notes.report import Report
from nosos.notes.tables.frame import Frame
from nosos.notes.tables.table import Table
from nosos.runtime.progress import track

_REMEMBERED = ("fields", "diagnoses", "separator")


class Source:
    """Yields batches of `Records`, as often as it is iterated.

    After a pass, `left_out` counts the rows that were not read, by reason, and `remarks` holds whatever else
    the user should know. `choices` are those of `fields`, `diagnoses` and `separator` that the caller gave.
    """

    def __init__(
        self, name: str, table: Table, options: ReadOptions, defaults: ReadOptions | None = None
    ) -> None:
        self.name = name
        self.left_out: Counter[str] = Counter()
        self.remarks: list[str] = []
        self._table, self._given = table, options
        self._configure(defaults or ReadOptions())

    @property
    def choices(self) -> dict[str, Any]:
        choices = {name: value for name, value in self._given.given.items() if name in _REMEMBERED}
        return choices | (
            {"fields": tuple(map(field_name, self._given.fields))} if self._given.fields else {}
        )

    def with_options(self, options: ReadOptions, defaults: ReadOptions) -> Self:
        """The source with more options, and with `defaults` for those that are still open.

        It shares `left_out` and `remarks` with this one, so the caller sees what became of the rows.
        """
        source = copy(self)
        source._given = options.over(self._given)
        source._configure(defaults)
        return source

    def __iter__(self) -> Iterator[Records]:
        report = Report()
        batches = self._reader.batches(report)
        yield from self._of_commonest(batches, report.left_out) if self._options.commonest else batches
        self.left_out.clear()
        self.left_out.update(report.left_out)
        self.remarks[:] = [
            *(
                f"{self.name} has no column {name!r}, so that field is missing."
                for name in self._absent_fields
            ),
            *(
                f"{remark} ({rows:,} row{'s' * (rows > 1)} of {self.name})."
                for remark, rows in report.remarks.items()
            ),
        ]

    def read(self) -> Records:
        """Every record at once."""
        return Records.concatenate(list(self) or [self._reader.empty()])

    def _configure(self, defaults: ReadOptions) -> None:
        if isinstance(self._table, Frame):  # a string in Python is split only on request
            defaults = replace(defaults, separator=None)
        named = set(map(field_name, self._given.fields))
        optional = tuple(name for name in defaults.fields if field_name(name) not in named)
        self._options = replace(self._given.over(defaults), fields=self._given.fields + optional)
        self._reader = RecordReader(self.name, self._table, self._options, optional)
        self._absent_fields = [name for name, column in self._reader.columns.fields.items() if column is None]
        self._kept_labels: set[str] | None = None
        self.description = self._table.description
        if not self._table.has_fixed_columns:
            self.description += f"; {self._reader.columns.describe()}"

    def _of_commonest(self, batches: Iterator[Records], left_out: Counter[str]) -> Iterator[Records]:
        if self._kept_labels is None:
            self._kept_labels = self._commonest_labels()
        rare = f"not among the {self._options.commonest} commonest diseases"
        for batch in batches:
            given = batch.diagnoses or []
            kept = [tuple(filter(self._kept_labels.__contains__, labels)) for labels in given]
            left_out.update(
                rare if old else "no diagnosis" for old, new in zip(given, kept, strict=True) if not new
            )
            if any(kept):
                yield replace(batch, diagnoses=kept).where(list(map(bool, kept)))

    def _commonest_labels(self) -> set[str]:
        spellings: Counter[str] = Counter()
        for batch in track(self._reader.batches(Report()), "Counting diseases", size=len):
            rows = zip(batch.texts, batch.diagnoses or [], strict=True)
            spellings.update(label for text, labels in rows if text.strip() for label in labels)
        diseases: Counter[str] = Counter()
        for label, count in spellings.items():
            diseases[disease_key(label)] += count
        # Ties go by name, so the choice does not depend on the order of the rows.
        kept = set(sorted(diseases, key=lambda key: (-diseases[key], key))[: self._options.commonest])
        return {label for label in spellings if disease_key(label) in kept}
