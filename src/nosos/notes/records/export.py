"""A database exported as one file a table, as MIMIC and OMOP are."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

from nosos.notes.cells import identifiers
from nosos.notes.file import suffix_of
from nosos.notes.tables import Table, read_table
from nosos.notes.tables.table import Cells

Tables = dict[str, Table]  # the parts of one table, by file name
NamedCells = dict[str, list[str]]
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
DIAGNOSIS_COLUMNS = ("diagnosis", "other diagnoses")


@dataclass(frozen=True)
class Schema:
    """A table is known by its columns and its file's name: procedures have the columns of diagnoses."""

    name: str  # a pattern
    columns: tuple[str, ...]

    def fits(self, table: Table) -> bool:
        return set(self.columns) <= {name.lower() for name in table.header}


@dataclass(frozen=True)
class Export:
    paths: Callable[[], list[Path]]  # listed only once a note table is found
    encoding: str | None

    def tables(self, schema: Schema) -> Tables:
        """A table may come in parts. One that is there both plain and gzipped counts once."""
        found = {}
        paths = {path for path in self.paths() if re.search(schema.name, path.name.lower())}
        for path in sorted(paths):
            unpacked = path.suffix == ".gz" and path.with_suffix("") in paths
            if not unpacked and suffix_of(path.name) in TABLE_SUFFIXES:
                table = read_table(path, schema.columns, self.encoding)
                if schema.fits(table):
                    found[str(path)] = table
        return found


class JoinedNotes(Table):
    """A database's note table, with further columns that are looked up in its other tables."""

    has_named_columns = has_fixed_columns = True
    own_columns: tuple[str, ...]  # those of the note table that the join needs

    def __init__(self, notes: Tables, joined_columns: Sequence[str]) -> None:
        self._notes = notes
        own = dict.fromkeys(name.lower() for table in notes.values() for name in table.header)
        self._joined_columns = [name for name in joined_columns if name not in own]
        self.header = [*own, *self._joined_columns]

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        names = {column: self.header[column] for column in columns}
        own = {*self.own_columns, *names.values()}.difference(self._joined_columns)
        for batch in named_batches(self._notes, sorted(own), left_out):
            reasons = self.reasons_to_leave_out(batch)
            left_out.update(filter(None, reasons))
            kept = [not reason for reason in reasons]
            batch = {name: list(compress(cells, kept)) for name, cells in batch.items()}
            yield {
                column: batch[name] if name in own else self.joined(name, batch)
                for column, name in names.items()
            }

    @abstractmethod
    def reasons_to_leave_out(self, batch: NamedCells) -> list[str]:
        """For each note, why it is not read, or ""."""

    @abstractmethod
    def joined(self, name: str, batch: NamedCells) -> list[str]:
        """One of the joined columns, for these notes."""


def named_batches(tables: Tables, names: Sequence[str], left_out: Counter[str]) -> Iterator[NamedCells]:
    """A column that a table lacks is "". Keys, whose names end in _id, are spelled as ids are."""
    for table in tables.values():
        places = {name.lower(): index for index, name in enumerate(table.header) if name.lower() in names}
        for cells in table.batches(list(places.values()), left_out):
            blank = [""] * len(next(iter(cells.values())))
            batch = {name: cells[places[name]] if name in places else blank for name in names}
            yield {name: identifiers(own) if name.endswith("_id") else own for name, own in batch.items()}


def select(tables: Tables, *names: str) -> Iterator[tuple[str, ...]]:
    """The named columns of every row."""
    for batch in named_batches(tables, names, Counter()):
        yield from zip(*batch.values(), strict=True)


def file_names(tables: Tables) -> str:
    return " + ".join(Path(name).name for name in tables)
