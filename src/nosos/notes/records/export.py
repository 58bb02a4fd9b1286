"""A database exported as one file a table, as MIMIC and OMOP are."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nosos.notes.columns import Wanted
from nosos.notes.file import File, suffix_of
from nosos.notes.tables import Table, open_table
from nosos.runtime.errors import NososError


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

    def tables(self, schema: Schema) -> dict[str, Table]:
        """By file name. A table may come in parts; one that is there both plain and gzipped counts once."""
        found = {}
        paths = {path for path in self.paths() if re.search(schema.name, path.name.lower())}
        for path in sorted(paths):
            unpacked = path.suffix == ".gz" and path.with_suffix("") in paths
            if not unpacked and suffix_of(path) in (".csv", ".tsv", ".parquet"):
                table = open_table(File(path, self.encoding), Wanted(extra=schema.columns))
                if schema.fits(table):
                    found[str(path)] = table
        return found


def select(
    tables: dict[str, Table], names: Sequence[str], left_out: Counter[str] | None = None
) -> Iterator[list[str]]:
    """The named columns of every row. A column that a table lacks is ""."""
    for table in tables.values():
        places = {name.lower(): index for index, name in enumerate(table.header)}
        indices = [places.get(name.lower()) for name in names]
        for row in table.rows(Counter() if left_out is None else left_out):
            yield ["" if index is None else row[index] for index in indices]


def key(value: str) -> str:
    """A number to join on. Saved by pandas, a column with gaps spells 142345 as 142345.0."""
    value = value.strip().removesuffix(".0")
    return "" if value.upper() in ("NULL", "NA", "\\N") else value


def check_columns(tables: dict[str, Table], wanted: Wanted) -> None:
    for name, table in tables.items():
        if wanted.text or wanted.label or wanted.id or wanted.patient:
            raise NososError(f"{name} has fixed columns. Leave out --text, --label, --id and --patient.")
        for column in wanted.extra:
            if not Schema("", (column.lower(),)).fits(table):
                raise NososError(f"{name} has no column {column!r}. It has: {', '.join(table.header)}.")


def file_names(tables: dict[str, Table]) -> str:
    return " + ".join(Path(name).name for name in tables)
