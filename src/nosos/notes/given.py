"""Whatever a Python caller passes as notes, as sources of records."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Protocol

from nosos.notes.batch import Records
from nosos.notes.cells import as_cells
from nosos.notes.fields import field_name, field_values
from nosos.notes.formats import FRAME_NAME
from nosos.notes.frames import library_of
from nosos.notes.options import ReadOptions
from nosos.notes.source import Source
from nosos.notes.tables.frame import Frame
from nosos.notes.values import as_diagnoses, as_texts
from nosos.runtime.errors import NososError

_RECORDS_A_BATCH = 20_000


class Batches(Protocol):
    """A file, or the records of one call, to be read any number of times. See `Source`."""

    name: str
    description: str
    left_out: Counter[str]
    remarks: list[str]
    choices: dict[str, Any]

    def __iter__(self) -> Iterator[Records]: ...


class Given:
    """Records passed in Python."""

    def __init__(self, records: Records) -> None:
        self.name = self.description = "notes given in Python"
        self.left_out: Counter[str] = Counter()
        self.remarks: list[str] = []
        self.choices: dict[str, Any] = {"fields": tuple(records.fields)} if records.fields else {}
        self._records = records

    def __iter__(self) -> Iterator[Records]:
        for first in range(0, len(self._records), _RECORDS_A_BATCH):
            yield self._records[first : first + _RECORDS_A_BATCH]


def as_sources(notes: Any, labels: str | Iterable[Any] | None = None, **defaults: Any) -> list[Batches]:
    """`notes` is a column of texts, a data frame, `Records`, or one or more files from `open_notes`.

    `labels` has a label or a list of labels for each note, or names a frame's column. `defaults` are
    options of `open_notes`, such as those that a model remembers, for any that the caller has left open.
    """
    options = ReadOptions.of(**defaults)
    files = notes if isinstance(notes, list | tuple) else [notes]
    if len(files) and all(isinstance(file, Source | Given) for file in files):
        if labels is not None:
            raise NososError("An opened file brings its own labels. Name their column with label=.")
        return [file.with_defaults(options) if isinstance(file, Source) else file for file in files]
    if library_of(notes) and (labels is None or isinstance(labels, str)):
        return [Source(FRAME_NAME, Frame(notes), ReadOptions(label=labels), options)]
    remarks = []
    if library_of(notes):
        source = Source(FRAME_NAME, Frame(notes), ReadOptions(labelled=False), options)
        records, remarks = source.read(), source.remarks
    else:
        records = notes if isinstance(notes, Records) else Records(as_texts(notes))
    given = Given(_prepared(records, labels, options))
    given.remarks += remarks
    return [given]


def _prepared(records: Records, labels: Iterable[Any] | None, options: ReadOptions) -> Records:
    diagnoses = records.diagnoses if labels is None else as_diagnoses(labels)
    if diagnoses is not None and len(diagnoses) != len(records):
        raise NososError(f"Give one label a note: there are {len(diagnoses)} for {len(records)}.")
    if diagnoses is not None and options.diagnoses == "principal":
        diagnoses = [own[:1] for own in diagnoses]
    fields = {field_name(name): field_values(name, as_cells(own)) for name, own in records.fields.items()}
    return replace(records, diagnoses=diagnoses, fields=fields)
