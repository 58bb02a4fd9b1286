"""Parquet files, a slice at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nosos.notes.file import File
from nosos.notes.tables.frame import polars_cells
from nosos.notes.tables.table import Cells, Table

if TYPE_CHECKING:
    import polars as pl


class Parquet(Table):
    has_named_columns = True

    def __init__(self, file: File) -> None:
        self._file = file
        self.description = file.describe("Parquet")
        with self._scan() as frame:
            self.header = frame.collect_schema().names()

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        with self._scan() as frame:
            for part in frame.collect_batches(chunk_size=2_000):
                filled = _without_blank_rows(part) if part.width > 1 else part
                yield {column: polars_cells(filled.to_series(column)) for column in columns}

    @contextmanager
    def _scan(self) -> "Iterator[pl.LazyFrame]":
        import polars as pl

        try:
            yield pl.scan_parquet(self._file.path_or_bytes(), glob=False)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise self._file.unreadable(error) from None


def _without_blank_rows(frame: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl
    from polars import selectors

    nulled = frame.with_columns(
        selectors.string().str.strip_chars().replace("", None), selectors.float().fill_nan(None)
    )
    return frame.filter(nulled.select(pl.any_horizontal(pl.all().is_not_null())).to_series())
