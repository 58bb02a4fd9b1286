"""A pandas or Polars data frame as a table."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from nosos.notes.cells import ListCell, as_cells
from nosos.notes.frames import library_of
from nosos.notes.tables.table import Cells, Table

if TYPE_CHECKING:
    import polars as pl

_ROWS_A_BATCH = 20_000


class Frame(Table):
    """Every row is kept, even a blank one, so that results line up with the frame."""

    has_named_columns = True

    def __init__(self, frame: Any) -> None:
        self._is_pandas = library_of(frame) == "pandas"
        if not self._is_pandas:
            frame = frame.lazy().collect()
        elif levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)  # a named index, such as the ids, is a column
        self._frame, self._labels = frame, list[str]()
        self.header = list(map(str, frame.columns))
        self.description = "pandas frame" if self._is_pandas else "Polars frame"

    def __len__(self) -> int:
        return len(self._frame)

    def add_labels(self, diagnoses: list[tuple[str, ...]]) -> str:
        """Make a last column of labels that were passed beside the frame, and give its name."""
        self._labels = list(map(cache(ListCell.of), diagnoses))
        self.header.append("(the labels given)")
        return self.header[-1]

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        for start in range(0, len(self._frame), _ROWS_A_BATCH):
            yield {column: self._cells(column, slice(start, start + _ROWS_A_BATCH)) for column in columns}

    def _cells(self, column: int, rows: slice) -> list[str]:
        if column == len(self._frame.columns):
            return self._labels[rows]
        if self._is_pandas:
            return as_cells(self._frame.iloc[rows, column].tolist())
        return polars_cells(self._frame.to_series(column)[rows])


def polars_cells(column: "pl.Series") -> list[str]:
    import polars as pl

    if column.dtype.is_float():  # pandas stores whole numbers as floats once one is missing
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_integer() or column.dtype in (pl.String, pl.Date, pl.Categorical):
        return column.cast(pl.String).fill_null("").to_list()
    return as_cells(column.to_list())
