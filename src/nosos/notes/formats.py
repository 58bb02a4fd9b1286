"""Tell what a file or folder holds, and open it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from nosos.errors import NososError
from nosos.notes.columns import Wanted
from nosos.notes.delimited import Delimited
from nosos.notes.file import File
from nosos.notes.json_table import JsonTable
from nosos.notes.parquet import Parquet
from nosos.notes.source import Format, Notes, Source
from nosos.notes.table import Table, TableNotes
from nosos.notes.text_files import TEXT_SUFFIXES, TextFile, TextFolder, files_under
from nosos.notes.workbook import Workbook

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|null))')


def open_notes(
    path: str | os.PathLike[str],
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    extra: str | Sequence[str] = (),
    encoding: str | None = None,
    labelled: bool | None = None,
    commonest: int | None = None,
) -> Source:
    """Open a file, a folder or standard input ("-") as batches of notes.

    `text`, `label`, `id`, `patient` and `extra` name columns; usual names need not be given.
    `labelled=True` demands labels, `False` does not look for them, and `None` takes them if they are there.
    `commonest` keeps only the notes of that many diseases.
    """
    if commonest is not None and commonest < 1:
        raise NososError("--commonest must be 1 or more.")
    wanted = Wanted(_names(text), label, id, patient, _names(extra), True if commonest else labelled)
    place = Path(path)
    if os.fspath(path) == "":
        raise NososError("The path is empty. Name a file or a folder, or - for standard input.")
    if str(place) != "-" and os.path.isdir(place):  # noqa: PTH112 (Path.is_dir raises on a long name)
        return Source(str(place), _folder_format(place, wanted, encoding), wanted.extra, commonest)
    file = File(place, encoding)
    return Source(file.name, _file_format(file, wanted), wanted.extra, commonest)


def read_notes(
    path: str | os.PathLike[str],
    *,
    text: str | Sequence[str] = (),
    label: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    extra: str | Sequence[str] = (),
    encoding: str | None = None,
    labelled: bool | None = None,
    commonest: int | None = None,
) -> Notes:
    """Every note of `open_notes` at once."""
    return open_notes(
        path,
        text=text,
        label=label,
        id=id,
        patient=patient,
        extra=extra,
        encoding=encoding,
        labelled=labelled,
        commonest=commonest,
    ).read()


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(dict.fromkeys(given or ()))


def _folder_format(folder: Path, wanted: Wanted, encoding: str | None) -> Format:
    return TextFolder(folder, files_under(folder), wanted, encoding)


def _file_format(file: File, wanted: Wanted) -> Format:
    table = open_table(file, wanted)
    # Excel saves "Unicode Text" tables as .txt, so only its header tells a table from a note.
    is_note = isinstance(table, Delimited) and file.suffix in TEXT_SUFFIXES and not wanted.text
    if is_note and not wanted.labelled and wanted.recognised(table.header) < 2:
        return TextFile(file, wanted)
    return TableNotes(file.name, table, wanted)


def open_table(file: File, wanted: Wanted) -> Table:
    """The table in a file, told by its first bytes and not by its suffix."""
    start = file.head(4)
    if start == b"PAR1":
        return Parquet(file)
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return Workbook(file, wanted)
    if file.suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(file.text_head()):
        return JsonTable(file)
    return Delimited(file, wanted)
