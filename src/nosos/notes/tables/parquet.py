"""Parquet files, a slice at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nosos.notes.file import File
from nosos.notes.tables.json_table import cell

if TYPE_CHECKING:
    import polars as pl


class Parquet:
    def __init__(self, file: File) -> None:
        self._file = file
        self.description = file.describe("Parquet")
        self.top: list[list[str]] = []
        with self._scan() as frame:
            self.header = frame.collect_schema().names()

    def rows(self, left_out: Counter[str]) -> Iterator[tuple[str, ...]]:
        with self._scan() as frame:
            for part in frame.collect_batches(chunk_size=2_000):
                for row in zip(*map(_cells, part), strict=True):
                    if len(row) == 1 or any(map(str.strip, row)):
                        yield row

    @contextmanager
    def _scan(self) -> "Iterator[pl.LazyFrame]":
        import polars as pl

        try:
            yield pl.scan_parquet(self._file.path_or_bytes(), glob=False)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise self._file.unreadable(error) from None


def _cells(column: "pl.Series") -> list[str]:
    import polars as pl

    if column.dtype.is_float():  # pandas stores whole numbers as floats once one is missing
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.String:
        return column.fill_null("").to_list()
    if column.dtype == pl.Binary:
        return [(value or b"").decode(errors="replace") for value in column]
    return [cell(value) for value in column.to_list()]
