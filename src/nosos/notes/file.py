"""A file or standard input that can be opened again and again, gzipped or not."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

from nosos.notes.encodings import SAMPLE_BYTES, encoding_of, is_plain_ascii
from nosos.notes.markup import MAX_MARKUP_BYTES
from nosos.notes.options import flag
from nosos.runtime.errors import NososError

HEAD_BYTES = 200_000
READ_ERRORS = (EOFError, OSError, UnicodeError, zlib.error)
GZIP_START = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 18
_SAMPLED_BLOCKS = 128
_MAX_EXPANSION = 50


def suffix_of(name: str) -> str:
    """In small letters, and without .gz."""
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]  # noqa: PTH122 (a Path for each file is slow)


class _Watched(io.BufferedReader):
    def __init__(self, stream: Any, on_read: Callable[[int], None]) -> None:
        super().__init__(stream)
        self._on_read = on_read

    def read1(self, size: int = -1, /) -> bytes:
        block = super().read1(size)
        self._on_read(len(block))
        return block


class File:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path.absolute()  # a worker on a cluster has another working folder
        self.name = "standard input" if str(path) == "-" else str(path)
        self.suffix = suffix_of(path.name)
        self._given_encoding = encoding
        self._piped: bytes | None = None  # a pipe is read once and held in memory, never on disk
        try:
            if str(path) == "-":
                self._piped = sys.stdin.buffer.read()
            elif not path.is_file():
                self._piped = path.read_bytes()
            self._version = self._current_version()
            with self._raw() as raw:
                self.gzipped = raw.read(2) == GZIP_START
                size = raw.seek(0, os.SEEK_END)
        except OSError as error:
            raise self.unreadable(error) from None
        # How much of the file may be held at once. A small gzip can unpack to more than memory holds.
        self.max_held = max(MAX_MARKUP_BYTES, _MAX_EXPANSION * size) if self.gzipped else size

    @cached_property
    def encoding(self) -> str:
        if (found := self._given_encoding or encoding_of(self._sample())) is None:
            raise NososError(f"{self.name} is not text. Save it as CSV or Excel, or give {flag('encoding')}.")
        return found

    def head(self, size: int = HEAD_BYTES) -> bytes:
        with self.binary() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        content = self.head(self.max_held + 1)
        self.check_held(len(content))
        return content

    def check_held(self, size: int) -> None:
        if size > self.max_held:
            raise NososError(
                f"{self.name} unpacks to over the limit of {self.max_held >> 20:,} MB in one piece. "
                "If it is sound, unpack it first."
            )

    def text_head(self) -> str:
        with self.text(errors="replace") as stream:
            return stream.read(HEAD_BYTES)

    def path_or_bytes(self) -> Path | bytes:
        """For libraries that open the file themselves."""
        return self.whole() if self.gzipped or self._piped is not None else self.path

    @contextmanager
    def binary(self) -> Iterator[BinaryIO]:
        try:
            if self._current_version() != self._version:
                raise NososError(f"{self.name} changed while it was being read. Run again when it is whole.")
            with ExitStack() as stack:
                raw = stack.enter_context(self._raw())
                yield cast(BinaryIO, stack.enter_context(gzip.open(raw))) if self.gzipped else raw
        except READ_ERRORS as error:
            raise self.unreadable(error) from None

    @contextmanager
    def text(self, errors: str = "strict", on_read: Callable[[int], None] | None = None) -> Iterator[TextIO]:
        """The text without a byte-order mark, and with its line endings as they are.

        `on_read` is told the size of each block of bytes, and may raise to stop a line that has no end.
        """
        with self.binary() as binary:
            if on_read:
                binary = cast(BinaryIO, _Watched(binary, on_read))
            try:
                stream = io.TextIOWrapper(binary, self.encoding, errors, newline="")
            except LookupError:
                raise NososError(
                    f"Unknown encoding {self.encoding!r}. Usual ones are utf-8, gb18030, big5 and cp1252."
                ) from None
            if stream.read(1) != "\ufeff":
                stream.seek(0)
            yield stream

    def unreadable(self, error: Exception, rows_read: int = 0) -> NososError:
        """The message for one of READ_ERRORS. Raise it `from None`: a decoding error holds the text."""
        place = f" after row {rows_read:,}" if rows_read else ""
        if isinstance(error, UnicodeError):
            return NososError(
                f"{self.name} is not valid {self.encoding}{place}. Give {flag('encoding')}, "
                "such as gb18030 or cp1252, or save it as UTF-8."
            )
        if isinstance(error, OSError) and self._is_prose():
            return NososError(
                "The file does not exist, and its name reads like a note. Check it, or give the note "
                "with --note (in a list in Python)."
            )
        if isinstance(error, OSError) and error.strerror:
            return NososError(f"Cannot read {self.name}: {error.strerror}. Check the path.")
        return NososError(f"{self.name} is cut off or damaged{place}. Copy or export it again.")

    def _is_prose(self) -> bool:
        """A note typed in place of a path must not be quoted."""
        like_path = "/" in self.name or "\\" in self.name or re.search(r"\.\w{2,7}$", self.name, re.ASCII)
        return not like_path and (" " in self.name or not self.name.isascii()) and self._piped is None

    def describe(self, kind: str, *details: str) -> str:
        return ", ".join([f"gzipped {kind}" if self.gzipped else kind, *details])

    def _sample(self) -> bytes:
        """The first block that shows the encoding, and enough of what follows."""
        block = b""
        with self.binary() as stream, suppress(EOFError):  # a cut is reported later, with its row
            for block in islice(iter(lambda: stream.read(_BLOCK_BYTES), b""), _SAMPLED_BLOCKS):
                if not is_plain_ascii(block):
                    return block + stream.read(SAMPLE_BYTES) + stream.readline(SAMPLE_BYTES)
        return block

    def _raw(self) -> BinaryIO:
        return self.path.open("rb") if self._piped is None else io.BytesIO(self._piped)

    def _current_version(self) -> tuple[int, int] | None:
        if self._piped is not None:
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns
