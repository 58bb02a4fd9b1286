"""JSON and JSON Lines as a table: a record is a row, and a key is a column."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from nosos.notes.cells import as_cells
from nosos.notes.file import File
from nosos.notes.header import count_known
from nosos.notes.json_values import json_values
from nosos.notes.options import ReadOptions
from nosos.notes.tables.table import Cells, Table, in_batches
from nosos.runtime.errors import NososError

_MAX_UNKNOWN_KEYS = 1_000


class JsonTable(Table):
    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file = file
        self.description = file.describe("JSON", file.encoding)
        # Exports leave out empty fields, so a column may first appear in the last record.
        keys = list(dict.fromkeys(chain.from_iterable(self._records())))
        # There may be new keys in every record.
        self.header = [
            key for place, key in enumerate(keys) if place < _MAX_UNKNOWN_KEYS or count_known([key], options)
        ]

    def batches(self, columns: Sequence[int], left_out: Counter[str]) -> Iterator[Cells]:
        keys = [self.header[column] for column in columns]
        rows = (as_cells(map(record.get, keys)) for record in self._records())
        for cells in in_batches(rows, range(len(keys))):
            yield dict(zip(columns, cells.values(), strict=True))

    def _records(self) -> Iterator[dict[str, Any]]:
        values = json_values(self._file)
        first = list(islice(values, 2))
        if len(first) == 1 and isinstance(first[0], dict) and self._file.text_head().lstrip()[0] == "{":
            first = _unwrapped(first[0])
        for number, value in enumerate(chain(first, values), 1):
            if isinstance(value, list):
                raise NososError(
                    f"{self._file.name}, row {number:,}: a list where a record should be. "
                    'Write each note as {"text": ..., "label": ...}.'
                )
            yield _flat(value) if isinstance(value, dict) else {"text": value}


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """`{"patient": {"id": 7}}` has the column `patient.id`."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for key, value in record.items():
        inner = _flat(value) if isinstance(value, dict) else None
        flat |= {key: value} if inner is None else {f"{key}.{name}": item for name, item in inner.items()}
    return flat


def _unwrapped(document: dict[str, Any]) -> list[Any]:
    """The records in a file that is one object: under one key, as columns, by id, or the object itself."""
    members = list(document.values())
    lists = [item for item in members if isinstance(item, list) and item and isinstance(item[0], dict)]
    if len(lists) == 1 and not isinstance(document.get("text"), str):
        return lists[0]
    if all(isinstance(item, list) and len(item) == len(members[0]) for item in members):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if all(isinstance(item, dict) and all(map(str.isdigit, item)) for item in members):  # pandas' default
        return [{key: column.get(row) for key, column in document.items()} for row in members[0]]
    return [document]
