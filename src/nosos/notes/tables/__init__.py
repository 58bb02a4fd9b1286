"""Tables in every format, as rows of text under a header."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from nosos.notes.file import File
from nosos.notes.options import ReadOptions
from nosos.notes.tables.delimited import Delimited
from nosos.notes.tables.json_table import JsonTable
from nosos.notes.tables.parquet import Parquet
from nosos.notes.tables.table import Table
from nosos.notes.tables.workbook import Workbook

__all__ = ["JSON_SUFFIXES", "Table", "holds_json", "open_table", "read_table"]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|null))')
_PARQUET, _WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], names: Sequence[str] = (), encoding: str | None = None) -> Table:
    """A table that holds no notes, such as a lexicon. Its header is the row with the most `names`."""
    return open_table(File(Path(path), encoding), ReadOptions(extra=tuple(names)))


def open_table(file: File, options: ReadOptions) -> Table:
    """The table in a file, told by what the file holds."""
    if file.head(4) == _PARQUET:
        return Parquet(file)
    if file.head(4) in _WORKBOOKS:
        return Workbook(file, options)
    return JsonTable(file, options) if holds_json(file) else Delimited(file, options)


def holds_json(file: File) -> bool:
    if file.head(4) in (_PARQUET, *_WORKBOOKS):
        return False
    return file.suffix in JSON_SUFFIXES or bool(_JSON_START.match(file.text_head()))
