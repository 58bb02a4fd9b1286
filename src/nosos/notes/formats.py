"""Tell what a file or folder holds, and open it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from nosos.notes.batch import Records
from nosos.notes.column_names import LABEL, plain
from nosos.notes.columns import Wanted
from nosos.notes.file import File, suffix_of
from nosos.notes.records import mimic, omop
from nosos.notes.records.export import Export, Schema
from nosos.notes.records.fhir import Fhir, holds_fhir
from nosos.notes.source import Format, Source
from nosos.notes.tables import JSON_SUFFIXES, Table, TableNotes, holds_json, open_table
from nosos.notes.tables.delimited import Delimited
from nosos.notes.text_files import TEXT_SUFFIXES, TextFile, TextFolder, files_under
from nosos.runtime.errors import NososError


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
        return Source(str(place), _folder_format(place.absolute(), wanted, encoding), wanted.extra, commonest)
    file = File(place, encoding)
    return Source(file.name, _file_format(file, wanted, encoding), wanted.extra, commonest)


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
) -> Records:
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
    paths = files_under(folder)
    json_files = (File(path, encoding) for path in paths if suffix_of(path) in JSON_SUFFIXES)
    if fhir_files := list(filter(holds_fhir, json_files)):
        return Fhir(str(folder), fhir_files, wanted)
    export = Export(lambda: paths, encoding)
    return _database(export.tables, export, wanted) or TextFolder(folder, paths, wanted, encoding)


def _file_format(file: File, wanted: Wanted, encoding: str | None) -> Format:
    if holds_json(file) and holds_fhir(file):
        return Fhir(file.name, [file], wanted)
    table = open_table(file, wanted)
    # Excel saves "Unicode Text" tables as .txt, so only its header tells a table from a note.
    is_note = isinstance(table, Delimited) and file.suffix in TEXT_SUFFIXES and not wanted.text
    if is_note and not _plainly_a_table(table, wanted):
        return TextFile(file, wanted)
    # A table with labels of its own, or with columns that the user chose, is no raw export.
    own_labels = any(plain(name) in group for name in table.header for group in LABEL)
    if not (own_labels or wanted.text or wanted.label or wanted.id or wanted.patient):
        beside = Export(lambda: list(file.path.parent.glob("*")) if file.path.is_file() else [], encoding)
        found = _database(lambda schema: {file.name: table} if schema.fits(table) else {}, beside, wanted)
        if found:
            return found
    return TableNotes(file.name, table, wanted)


def _plainly_a_table(table: Table, wanted: Wanted) -> bool:
    """A line of prose such as `History, examination` is no header: a note's lines are ragged."""
    rows = [row for row in table.top if row]
    even = 2 * sum(len(row) >= len(table.header) for row in rows) > len(rows)
    return wanted.recognised(table.header) > 1 and even


def _database(find: Callable[[Schema], dict[str, Table]], export: Export, wanted: Wanted) -> Format | None:
    releases = [(release, notes) for release in mimic.RELEASES if (notes := find(release.notes))]
    omop_notes = find(omop.NOTES)
    if len(releases) + bool(omop_notes) > 1:
        names = [name for tables in (*(notes for _, notes in releases), omop_notes) for name in tables]
        raise NososError(f"{' and '.join(names)} belong to different databases. Name the folder of one.")
    if releases:
        return mimic.Mimic(*releases[0], export, wanted)
    return omop.Omop(omop_notes, export, wanted) if omop_notes else None
