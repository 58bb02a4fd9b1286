"""A database exported as one file a table, as MIMIC and OMOP are."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from operator import itemgetter
from pathlib import Path

from nosos.notes.cells import ListCell, identifiers
from nosos.notes.file import suffix_of
from nosos.notes.records.patients import Patient
from nosos.notes.tables import Table, read_table
from nosos.notes.tables.table import Cells

Tables = dict[str, Table]  # the parts of one table, by file name
Diagnoses = dict[str, tuple[str, ...]]  # by encounter: the principal one, or "", and then the others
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
    """A database's note table, with the diagnoses, age and sex that its other tables give."""

    has_named_columns = has_fixed_columns = True
    # Columns of the note table:
    encounter_column: str
    patient_column: str
    date_columns: tuple[str, str]  # either may be empty
    status_columns: tuple[str, ...] = ()

    def __init__(self, notes: Tables, diagnoses: Diagnoses | None, patient_tables: Tables) -> None:
        self._notes, self.diagnoses, self.patient_tables = notes, diagnoses or {}, patient_tables
        own = dict.fromkeys(name.lower() for table in notes.values() for name in table.header)
        joined = DIAGNOSIS_COLUMNS * (diagnoses is not None) + ("age", "sex") * bool(patient_tables)
        self._joined_columns = [name for name in joined if name not in own]
        self.header = [*own, *self._joined_columns]

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        names = {column: self.header[column] for column in columns}
        deciding = (self.encounter_column, *self.status_columns)
        own = {*deciding, self.patient_column, *self.date_columns, *names.values()}.difference(
            self._joined_columns
        )
        for batch in named_batches(self._notes, sorted(own), left_out):
            if any(reasons := list(map(self.reason_to_leave_out, *(batch[name] for name in deciding)))):
                left_out.update(filter(None, reasons))
                kept = [not reason for reason in reasons]
                batch = {name: list(compress(cells, kept)) for name, cells in batch.items()}
            yield {
                column: batch[name] if name in own else self._joined(name, batch)
                for column, name in names.items()
            }

    @abstractmethod
    def reason_to_leave_out(self, encounter: str, *statuses: str) -> str:
        """Empty for a note that is read."""

    @abstractmethod
    def read_patients(self) -> dict[str, Patient]: ...

    @cached_property
    def _patients(self) -> dict[str, Patient]:
        return self.read_patients()

    def _joined(self, name: str, batch: NamedCells) -> list[str]:
        if name in DIAGNOSIS_COLUMNS:
            pairs = map(diagnosis_cells, map(self.diagnoses.get, batch[self.encounter_column]))
            return list(map(itemgetter(DIAGNOSIS_COLUMNS.index(name)), pairs))
        patients = [self._patients.get(id, Patient()) for id in batch[self.patient_column]]
        if name == "sex":
            return [patient.sex for patient in patients]
        return list(map(Patient.age_on, patients, map(max, *(batch[name] for name in self.date_columns))))


@lru_cache(1 << 14)
def diagnosis_cells(labels: tuple[str, ...] | None) -> tuple[ListCell, ListCell]:
    """The cells of `DIAGNOSIS_COLUMNS`. They are lists, so a separator in a code's title splits nothing."""
    distinct = list(dict.fromkeys(labels or ()))
    return ListCell.of(distinct[:1]), ListCell.of(distinct[1:])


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
