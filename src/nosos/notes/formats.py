"""Tell what a file or folder holds, and open it."""

import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from nosos.notes.batch import Records
from nosos.notes.column_names import LABEL, plain
from nosos.notes.file import File, suffix_of
from nosos.notes.frames import library_of
from nosos.notes.header import count_known
from nosos.notes.options import ReadArguments, ReadOptions
from nosos.notes.records import mimic, omop
from nosos.notes.records.export import TABLE_SUFFIXES, Export, Schema
from nosos.notes.records.fhir import Fhir
from nosos.notes.records.fhir_files import holds_fhir
from nosos.notes.source import Source
from nosos.notes.tables import JSON_SUFFIXES, Table, holds_json, open_table
from nosos.notes.tables.delimited import Delimited
from nosos.notes.tables.frame import Frame
from nosos.notes.text_files import TEXT_SUFFIXES, TextFile, TextFolder, files_under, is_document
from nosos.notes.unsupported import refuse_unsupported
from nosos.runtime.errors import NososError

FRAME_NAME = "the data frame"


def open_notes(path: str | os.PathLike[str] | Any, **arguments: Unpack[ReadArguments]) -> Source:
    """Open a file, a folder, standard input ("-") or a pandas or Polars frame as batches of `Records`.

    text, label, id, patient, date, site: columns. Usual names need not be given.
    fields: columns to learn from beside the text, such as age and sex.
    extra: columns to carry along as they are written. "*" stands for all that are not otherwise used.
    where: conditions that a row must meet, such as "site=east" and "date>=2021-01-01".
    diagnoses: "all" also reads numbered columns and an export's other diagnoses; "principal" keeps the first.
    separator: what parts the diagnoses in a cell, or "none". A frame's strings are split only if it is given.
    date_order: "dmy", "mdy" or "ymd", for dates that do not show it.
    encoding: the encoding of text files. It is detected if not given.
    markup: False keeps RTF and HTML in a table's cells as they are written.
    labelled: True demands labels, False does not look for them, and None takes them if they are there.
    commonest: keep only the notes of that many diseases.
    """
    options = ReadOptions.of(**arguments)
    if library_of(path):
        return Source(FRAME_NAME, Frame(path), options)
    if not isinstance(path, str | os.PathLike):
        raise NososError(f"Give a path or a data frame, not {type(path).__name__}.")
    if os.fspath(path) == "":
        raise NososError("The path is empty. Name a file or a folder, or - for standard input.")
    place = Path(path)
    if str(place) != "-" and os.path.isdir(place):  # noqa: PTH112 (Path.is_dir raises on a long name)
        return Source(str(place), _folder_table(place.absolute(), options), options)
    file = File(place, options.encoding)
    return Source(file.name, _file_table(file, options), options)


def read_notes(path: str | os.PathLike[str] | Any, **arguments: Unpack[ReadArguments]) -> Records:
    """Every record of `open_notes` at once."""
    return open_notes(path, **arguments).read()


def _folder_table(folder: Path, options: ReadOptions) -> Table:
    suffixes = {name: suffix_of(name) for name in files_under(folder)}

    def having(wanted: Collection[str]) -> list[Path]:
        return [folder / name for name, suffix in suffixes.items() if suffix in wanted]

    json_files = (File(path, options.encoding) for path in having(JSON_SUFFIXES))
    if fhir_files := list(filter(holds_fhir, json_files)):
        return Fhir(str(folder), fhir_files, options)
    export = Export(partial(list, having(TABLE_SUFFIXES)), options.encoding)
    return _database(export.tables, export, options) or TextFolder(folder, suffixes, options)


def _file_table(file: File, options: ReadOptions) -> Table:
    refuse_unsupported(file.name, file.head())
    if is_document(file):
        return TextFile(file, options)
    if holds_json(file) and holds_fhir(file):
        return Fhir(file.name, [file], options)
    table = open_table(file, options)
    # Excel saves "Unicode Text" tables as .txt, so only its header tells a table from a note.
    is_note = isinstance(table, Delimited) and file.suffix in TEXT_SUFFIXES and not options.text
    if is_note and not _plainly_a_table(table, options):
        return TextFile(file, options)
    # A table with labels of its own, or with columns that the user chose, is no raw export.
    own_labels = any(plain(name) in group for name in table.header for group in LABEL)
    if own_labels or options.text or options.label or options.id or options.patient:
        return table
    beside = Export(lambda: list(file.path.parent.glob("*")) if file.path.is_file() else [], options.encoding)
    return (
        _database(lambda schema: {file.name: table} if schema.fits(table) else {}, beside, options) or table
    )


def _plainly_a_table(table: Table, options: ReadOptions) -> bool:
    """A line of prose such as `History, examination` is no header: a note's lines are ragged."""
    rows = [row for row in table.top if row]
    even = 2 * sum(len(row) >= len(table.header) for row in rows) > len(rows)
    return count_known(table.header, options) > 1 and even


def _database(
    find: Callable[[Schema], dict[str, Table]], export: Export, options: ReadOptions
) -> Table | None:
    releases = [(release, notes) for release in mimic.RELEASES if (notes := find(release.notes))]
    omop_notes = find(omop.NOTES)
    if len(releases) + bool(omop_notes) > 1:
        names = [name for tables in (*(notes for _, notes in releases), omop_notes) for name in tables]
        raise NososError(f"{' and '.join(names)} belong to different databases. Name the folder of one.")
    if releases:
        return mimic.Mimic(*releases[0], export, options)
    return omop.Omop(omop_notes, export, options) if omop_notes else None
