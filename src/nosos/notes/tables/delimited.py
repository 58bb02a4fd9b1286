"""CSV and its kin, strictly: a broken row is refused, never guessed at."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice

from nosos.notes.file import READ_ERRORS, File
from nosos.notes.header import TOP_ROWS, count_known, header_position, tidy_header
from nosos.notes.options import ReadOptions
from nosos.notes.tables.table import (
    ROWS_A_STEP,
    Cells,
    Table,
    in_batches,
    join_chunks,
    transposed,
    without_filler,
)
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS

_KINDS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_NO_DELIMITER = "\x1f"
_CHUNK_BYTES = 1 << 14
_MAX_ROW_BYTES = 16 * MAX_NOTE_CHARACTERS


class Delimited(Table):
    may_hold_lists = False

    def __init__(self, file: File, options: ReadOptions) -> None:
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_NOTE_CHARACTERS))
        self._file, self._is_vocabulary = file, False
        head = io.StringIO(file.text_head(), newline="")
        self._delimiter = max(_KINDS, key=lambda delimiter: _score(_top(head, delimiter), options))
        top = _top(head, self._delimiter)
        self._position = header_position(top, options)
        cells = top[self._position] if top else []
        # Under a header such as `text, label`, the space after each delimiter is not part of the value.
        self._spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
        self.description = file.describe(_KINDS[self._delimiter], file.encoding)
        if self._spaced:
            cells = _top(head, self._delimiter, spaced=True)[self._position]
        if len(cells) == 1:  # in a file of one column, a comma belongs to the note
            self._delimiter = _NO_DELIMITER
        self.header = tidy_header(cells)
        self.top = top[self._position + 1 :]

    def read_as_vocabulary(self) -> None:
        """OMOP's published tables have tabs and no quoting: a quote, or a stray tab, is part of a name."""
        self._is_vocabulary = self._delimiter == "\t" and not self._file.text_head().startswith('"')

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        if sum(map(bool, self.header)) == 1:  # where the meaning of a blank line depends on what follows
            return in_batches(
                without_filler(chain.from_iterable(self._chunks()), self.header, left_out), columns
            )
        return join_chunks((self._transposed(chunk, left_out) for chunk in self._chunks()), columns)

    def locate(self, place: int) -> str:
        numbers = count(self._position + 2)
        rows = (row for row, _ in zip(chain.from_iterable(self._chunks()), numbers, strict=False))
        next(islice(without_filler(rows, self.header, Counter()), place, None))
        return f"row {next(numbers) - 1:,}"

    def _transposed(self, rows: list[list[str]], left_out: Counter[str]) -> list[tuple[str, ...]]:
        """The rows as columns. They are looked at one by one only if some may be filler."""
        columns, last = transposed(rows), len(self.header) - 1
        if len(columns) > last and self.header[last] not in columns[last] and all(map(str.strip, columns[0])):
            return columns
        return transposed(without_filler(rows, self.header, left_out))

    def _chunks(self) -> Iterator[list[list[str]]]:
        """The rows under the header, a few hundred at a time."""
        number = self._position + 1  # of the last row before the chunk
        chunk: list[list[str]] = []
        meter = _Meter(rows_read=lambda: number + len(chunk))
        with self._file.text(on_read=meter.add) as stream:
            rows = csv.reader(
                stream,
                delimiter=self._delimiter,
                skipinitialspace=self._spaced,
                quoting=csv.QUOTE_NONE if self._is_vocabulary else csv.QUOTE_MINIMAL,
                strict=True,
            )
            try:
                for _ in islice(_lenient_rows(stream, self._delimiter, self._spaced), number):
                    pass
                for row in rows:
                    chunk, end, size = [row], meter.total + _CHUNK_BYTES, 0
                    while meter.total < end and size < (size := len(chunk)):
                        chunk += islice(rows, ROWS_A_STEP)
                    self._check_widths(chunk, number)
                    yield chunk
                    number, chunk = number + len(chunk), []
            except csv.Error as error:
                self._check_widths(chunk, number)
                cause = "a quote is not closed, or text follows a closing quote"
                if "field limit" in str(error):
                    cause = f"a quote is not closed, or a note is over {MAX_NOTE_CHARACTERS:,} characters"
                raise NososError(
                    f"{self._file.name}, row {number + len(chunk) + 1:,}: {cause}. "
                    'Mend the row; inside a quoted value, a quote is written "".'
                ) from None
            except READ_ERRORS as error:
                raise self._file.unreadable(error, number + len(chunk)) from None

    def _check_widths(self, rows: list[list[str]], before: int) -> None:
        width = len(self.header)
        if max(map(len, rows), default=0) <= width or self._is_vocabulary:
            return
        for number, row in enumerate(rows, before + 1):
            if any(map(str.strip, row[width:])):
                raise NososError(
                    f"{self._file.name}, row {number:,}: {len(row)} fields under a header of {width}. "
                    f"Put double quotes around any value that holds {self._delimiter!r}."
                ) from None


class _Meter:
    """Counts the bytes read, and stops a row that has no end: the csv module would hold one of any length."""

    def __init__(self, rows_read: Callable[[], int]) -> None:
        self._rows_read = rows_read
        self.total = self._row = self._row_start = 0

    def add(self, size: int) -> None:
        if (row := self._rows_read()) != self._row:
            self._row, self._row_start = row, self.total
        self.total += size
        if self.total - self._row_start > _MAX_ROW_BYTES:
            raise csv.Error("field limit")


def _lenient_rows(lines: Iterable[str], delimiter: str, spaced: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced)


def _top(head: io.StringIO, delimiter: str, spaced: bool = False) -> list[list[str]]:
    head.seek(0)
    return list(islice(_lenient_rows(head, delimiter, spaced), TOP_ROWS))


def _score(top: list[list[str]], options: ReadOptions) -> tuple[int, int]:
    """The right delimiter brings out the most known names, and then the most rows as wide as the header."""
    if not top:
        return 0, 0
    position = header_position(top, options)
    header = top[position]
    alike = sum(len(row) == len(header) > 1 for row in top[position:])
    return count_known(header, options), alike
