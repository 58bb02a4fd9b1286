"""Text, RTF, HTML and Word files, one a note. In a folder, each subfolder is a disease."""

import io
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

from nosos.notes.encodings import decoded
from nosos.notes.file import GZIP_START, File
from nosos.notes.markup import MAX_MARKUP_BYTES, word_text
from nosos.notes.options import ReadOptions
from nosos.notes.tables.table import Cells, Table, in_batches
from nosos.notes.unsupported import refuse_unsupported
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS

TEXT_SUFFIXES = (".txt", ".text", ".md")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_NOTE_SUFFIXES = {"", *TEXT_SUFFIXES, *_HTML_SUFFIXES, ".rtf", ".docx"}
_PAPERWORK = re.compile(r"(?:readme|license|sha256sums)(?:\.[^.]*)?", re.IGNORECASE)
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")
_MARKUP_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:\{\\rtf|(?:<\?xml[^>]*>\s*)?<(?:!doctype )?html)", re.IGNORECASE
)
_ZIP_START = b"PK\x03\x04"
_SMALL_BYTES = 1 << 16


class TextFile(Table):
    has_named_columns = has_fixed_columns = True

    def __init__(self, file: File, options: ReadOptions) -> None:
        if options.labelled:
            raise NososError(
                f"{file.name} is one note with no diagnosis. Give a table with a header such as text,label, "
                "or a folder with a subfolder for each disease."
            )
        self._file = file
        self.header = ["id", "text"]
        kind = ("Word",) if file.head(4) == _ZIP_START else ("text", file.encoding)
        self.description = file.describe(*kind, "one note")

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        return in_batches([(self._file.path.name, _note(self._file))], columns)


class TextFolder(Table):
    has_named_columns = has_fixed_columns = True

    def __init__(self, folder: Path, suffixes: dict[str, str], options: ReadOptions) -> None:
        """`suffixes` has that of every file in the folder, by its name from `files_under`."""
        self._folder, self._encoding = folder, options.encoding
        self._names = [name for name, suffix in suffixes.items() if suffix in _NOTE_SUFFIXES]
        self._names = [name for name in self._names if not _PAPERWORK.fullmatch(name.rpartition("/")[2])]
        self._others = len(suffixes) - len(self._names)
        if not self._names:
            for name in list(suffixes)[:20]:
                refuse_unsupported(str(folder / name), File(folder / name).head())
            raise NososError(
                f"{folder} holds no text, RTF, HTML or Word notes, no FHIR, and no MIMIC or OMOP note table "
                "with the standard columns. To read a table, name its file."
            )
        has_labels = options.labelled is not False and any("/" in name for name in self._names)
        if options.labelled and not has_labels:
            raise NososError(
                f"{folder} gives no diagnoses. Put each note in a subfolder named for its disease."
            )
        self.header = ["id", "text", "label"] if has_labels else ["id", "text"]
        self.description = "folder of text files" + ("; label: subfolder" if has_labels else "")

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        if self._others:
            left_out["a file that is not a text note"] += self._others
        return in_batches(self._rows(), columns)

    def locate(self, place: int) -> str:
        return _printable(self._names[place])

    def _rows(self) -> Iterator[tuple[str, str, str]]:
        folder = str(self._folder)
        for name in self._names:
            id = name if name.isascii() else _printable(name)
            disease, slash, _ = id.partition("/")
            yield id, self._note(f"{folder}/{name}"), disease if slash else ""

    def _note(self, path: str) -> str:
        """A `File` costs more than a short note does, so only long, packed and faulty ones get one."""
        try:
            with io.FileIO(path) as stream:
                content = stream.read(_SMALL_BYTES)
                is_short = not stream.read(1)
            if is_short and not content.startswith((GZIP_START, _ZIP_START)):
                refuse_unsupported(path, content)
                return decoded(content, self._encoding)
        except (OSError, UnicodeError, LookupError):
            pass
        return _note(File(Path(path), self._encoding))


def is_document(file: File) -> bool:
    """Whether the file is one note in RTF, HTML or Word."""
    head = file.head(1_000)
    if head.startswith(_ZIP_START):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(file.whole())) as archive:
            return "word/document.xml" in archive.namelist()
        return file.suffix == ".docx"
    if _MARKUP_START.match(head) and file.suffix in (".xls", ".xlsx"):
        raise NososError(
            f"{file.name} is a web page named as a workbook. Open it in Excel, and save it as .xlsx."
        )
    return file.suffix in _HTML_SUFFIXES or bool(_MARKUP_START.match(head))


def files_under(folder: Path, prefix: str = "") -> list[str]:
    """Every file's path within the folder, in order, but for hidden ones and those that a system leaves."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=attrgetter("name"))
    except OSError as error:
        raise NososError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    names = []
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in _CLUTTER:
            continue
        if entry.is_symlink() and _leads_nowhere(Path(entry.path), folder):
            continue
        if entry.is_file():
            names.append(prefix + entry.name)
        elif entry.is_dir():
            names += files_under(Path(entry.path), f"{prefix}{entry.name}/")
    return names


def _leads_nowhere(link: Path, folder: Path) -> bool:
    """A broken link, or one back up to a folder that is being read."""
    return not link.exists() or folder.resolve().is_relative_to(link.resolve())


def _printable(name: str) -> str:
    """A name that is not UTF-8 reaches Python as lone surrogates, which cannot be printed or saved."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _note(file: File) -> str:
    content = file.head(MAX_MARKUP_BYTES + 1)
    if len(content) > MAX_MARKUP_BYTES:
        raise NososError(
            f"{file.name} is over the limit of {MAX_NOTE_CHARACTERS:,} characters a note. Split it."
        )
    refuse_unsupported(file.name, content)
    if not content.startswith(_ZIP_START):
        with file.text() as stream:
            return stream.read()
    try:
        return word_text(content)
    except ValueError:
        raise NososError(
            f"{file.name} is damaged, too large or no Word file. Save it again as .docx."
        ) from None
