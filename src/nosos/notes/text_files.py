"""Text files, one a note. In a folder, each subfolder is a disease."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from nosos.notes.file import File, suffix_of
from nosos.notes.options import ReadOptions
from nosos.notes.tables.table import Cells, Table, in_batches
from nosos.runtime.errors import NososError
from nosos.runtime.limits import MAX_NOTE_CHARACTERS

TEXT_SUFFIXES = (".txt", ".text", ".md")
_PAPERWORK = ("readme", "license", "sha256sums")
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")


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
        self.description = file.describe("text", file.encoding, "one note")

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        return in_batches([(self._file.path.name, _note(self._file))], columns)


class TextFolder(Table):
    has_named_columns = has_fixed_columns = True

    def __init__(self, folder: Path, paths: list[Path], options: ReadOptions) -> None:
        self._folder, self._encoding = folder, options.encoding
        self._paths = [path for path in paths if _is_note(path)]
        self._others = len(paths) - len(self._paths)
        if not self._paths:
            raise NososError(
                f"{folder} holds no .txt notes, no FHIR, and no MIMIC or OMOP note table with the standard "
                "columns. To read a table, name its file."
            )
        has_labels = options.labelled is not False and any(path.parent != folder for path in self._paths)
        if options.labelled and not has_labels:
            raise NososError(
                f"{folder} gives no diagnoses. Put each note in a subfolder named for its disease."
            )
        self.header = ["id", "text", "label"] if has_labels else ["id", "text"]
        self.description = "folder of text files" + ("; label: subfolder" if has_labels else "")

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        if self._others:
            left_out["a file that is not a text note"] += self._others
        return in_batches(map(self._row, self._paths), columns)

    def _row(self, path: Path) -> tuple[str, str, str]:
        # A name that is not UTF-8 reaches Python as lone surrogates, which cannot be printed or saved.
        id = os.fsencode(path.relative_to(self._folder).as_posix()).decode(errors="backslashreplace")
        disease, slash, _ = id.partition("/")
        return id, _note(File(path, self._encoding)), disease if slash else ""


def files_under(folder: Path) -> list[Path]:
    """Every file, in order of name, but for hidden ones and those that an operating system leaves behind."""
    try:
        paths = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        raise NososError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    files = []
    for path in paths:
        if path.name.startswith((".", "~$")) or path.name.lower() in _CLUTTER:
            continue
        if path.is_file():
            files.append(path)
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):  # not a link back up
            files += files_under(path)
    return files


def _is_note(path: Path) -> bool:
    return suffix_of(path) in ("", *TEXT_SUFFIXES) and path.stem.lower() not in _PAPERWORK


def _note(file: File) -> str:
    with file.text() as stream:
        return stream.read(MAX_NOTE_CHARACTERS + 1)
