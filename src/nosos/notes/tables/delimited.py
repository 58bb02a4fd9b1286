"""CSV and its kin, strictly: a broken row is refused, never guessed at."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from nosos.notes.columns import TOP_ROWS, Wanted, header_position, tidy_header
from nosos.notes.file import READ_ERRORS, File
from nosos.notes.tables.notes import without_filler
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS

_KINDS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_NO_DELIMITER = "\x1f"


class Delimited:
    def __init__(self, file: File, wanted: Wanted) -> None:
        # The limit is the whole process's, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), 4 * MAX_NOTE_CHARACTERS))
        self._file, self._quoted = file, True
        head = file.text_head()
        self._delimiter = max(_KINDS, key=lambda delimiter: _merit(_top(head, delimiter), wanted))
        top = _top(head, self._delimiter)
        self._position = header_position(top, wanted)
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

    def take_quotes_literally_between_tabs(self) -> None:
        self._quoted = self._delimiter != "\t" or '"' in self._file.text_head()[:1]

    def rows(self, left_out: Counter[str]) -> Iterator[list[str]]:
        return without_filler(self._checked_rows(), self.header, left_out)

    def _checked_rows(self) -> Iterator[list[str]]:
        width, number = len(self.header), self._position + 1
        with self._file.text() as stream:
            try:
                for _ in islice(_lenient_rows(stream, self._delimiter, self._spaced), number):
                    pass
                for row in csv.reader(
                    stream,
                    delimiter=self._delimiter,
                    skipinitialspace=self._spaced,
                    quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
                    strict=True,
                ):
                    number += 1
                    if len(row) > width and any(map(str.strip, row[width:])):
                        raise NososError(
                            f"{self._file.name}, row {number:,}: {len(row)} fields under a header of {width}."
                            f" Put double quotes around any value that holds {self._delimiter!r}."
                        )
                    yield row
            except csv.Error as error:
                cause = "a quote is not closed, or text follows a closing quote"
                if "field limit" in str(error):
                    cause = f"a quote is not closed, or a note is over {MAX_NOTE_CHARACTERS:,} characters"
                raise NososError(
                    f"{self._file.name}, row {number + 1:,}: {cause}. "
                    'Mend the row; inside a quoted value, a quote is written "".'
                ) from None
            except READ_ERRORS as error:
                raise self._file.unreadable(error, number) from None


def _lenient_rows(lines: Iterable[str], delimiter: str, spaced: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=spaced)


def _top(head: str, delimiter: str, spaced: bool = False) -> list[list[str]]:
    return list(islice(_lenient_rows(io.StringIO(head, newline=""), delimiter, spaced), TOP_ROWS))


def _merit(top: list[list[str]], wanted: Wanted) -> tuple[int, int]:
    """The right delimiter brings out the most known names, and then the most rows as wide as the header."""
    if not top:
        return 0, 0
    position = header_position(top, wanted)
    header = top[position]
    alike = sum(len(row) == len(header) > 1 for row in top[position:])
    return wanted.recognised(header), alike
