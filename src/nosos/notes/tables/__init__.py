"""Tables in every format, as rows of text under a header."""

import re

from nosos.notes.columns import Wanted
from nosos.notes.file import File
from nosos.notes.tables.delimited import Delimited
from nosos.notes.tables.json_table import JsonTable
from nosos.notes.tables.notes import Table, TableNotes
from nosos.notes.tables.parquet import Parquet
from nosos.notes.tables.workbook import Workbook

__all__ = ["JSON_SUFFIXES", "Table", "TableNotes", "holds_json", "open_table"]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*([\[{"\]]|null))')
_PARQUET, _WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(file: File, wanted: Wanted) -> Table:
    """The table in a file, told by what the file holds."""
    if file.head(4) == _PARQUET:
        return Parquet(file)
    if file.head(4) in _WORKBOOKS:
        return Workbook(file, wanted)
    return JsonTable(file, wanted) if holds_json(file) else Delimited(file, wanted)


def holds_json(file: File) -> bool:
    if file.head(4) in (_PARQUET, *_WORKBOOKS):
        return False
    return file.suffix in JSON_SUFFIXES or bool(_JSON_START.match(file.text_head()))
