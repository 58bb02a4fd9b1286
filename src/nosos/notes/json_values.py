"""The values of a JSON array or of JSON Lines, one at a time. Numbers stay as they are spelled."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from nosos.notes.file import READ_ERRORS, File
from nosos.notes.markup import MAX_MARKUP_BYTES
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS

_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda _: None, strict=False)
_SPACE = re.compile(r"[\s\ufeff]*")
_CHUNK = 1 << 18


def json_values(file: File) -> Iterator[Any]:
    """Each element of a top-level array, or else each top-level value."""
    with file.text() as stream:
        cursor, count = _Cursor(file, stream), 0
        try:
            while cursor.peek():
                for value in cursor.elements() if cursor.peek() == "[" else [cursor.value()]:
                    yield value
                    count += 1
        except (json.JSONDecodeError, RecursionError):
            # A record on one line is named by its start, and a long one by where the parser stopped.
            line = cursor.failed_line if cursor.failed_line > cursor.line() + 1 else cursor.line()
            raise NososError(
                f"{file.name}, row {count + 1:,} (line {line:,}): not valid JSON, or cut off. "
                "Mend it, or export the file again."
            ) from None
        except READ_ERRORS as error:
            raise file.unreadable(error, count) from None


class _Cursor:
    """A place in a stream of which only the value being read is held."""

    def __init__(self, file: File, stream: TextIO) -> None:
        self._file = file
        self._stream, self._held, self._at, self._lines_dropped = stream, "", 0, 0
        self.failed_line = 0

    def line(self) -> int:
        return self._lines_dropped + self._held.count("\n", 0, self._at) + 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._held, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._held) or not self._read_more():
                return self._held[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._held, self._at)
            except json.JSONDecodeError as error:
                failed_line = self._lines_dropped + error.lineno
                # Only an error at the end of what is held can be mended by reading on.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._held) - 16
                if cut and len(self._held) - error.pos > MAX_MARKUP_BYTES:
                    raise NososError(
                        f"{self._file.name}, line {failed_line:,}: a quote is not closed, or a note is "
                        f"over the limit of {MAX_NOTE_CHARACTERS:,} characters. Mend it, or split the note."
                    ) from None
                if not (cut and self._read_more()):
                    self.failed_line = failed_line
                    raise
            else:
                return value

    def elements(self) -> Iterator[Any]:
        self._at += 1
        while self.peek() != "]":
            value = self.value()
            if (after := self.peek()) not in (",", "]"):
                raise json.JSONDecodeError("Expecting a comma", "", 0)
            self._at += after == ","
            yield value
        self._at += 1

    def _read_more(self) -> bool:
        self._file.check_held(len(self._held) - self._at)
        more = self._stream.read(max(_CHUNK, len(self._held) - self._at))
        self._lines_dropped += self._held.count("\n", 0, self._at)
        self._held, self._at = self._held[self._at :] + more, 0
        return bool(more)
