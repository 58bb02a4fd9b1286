"""Whatever a Python caller passes as notes, as sources of records."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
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

    @property
    def choices(self) -> dict[str, Any]: ...

    def __iter__(self) -> Iterator[Records]: ...


class Given:
    """Records passed in Python."""

    def __init__(self, records: Records, diagnoses: str | None = None) -> None:
        self.name = self.description = "notes given in Python"
        self.left_out: Counter[str] = Counter()
        self.remarks: list[str] = []
        choices = {"fields": tuple(records.fields), "diagnoses": diagnoses}
        self.choices: dict[str, Any] = {name: value for name, value in choices.items() if value}
        self._records = records

    def __iter__(self) -> Iterator[Records]:
        for first in range(0, len(self._records), _RECORDS_A_BATCH):
            yield self._records[first : first + _RECORDS_A_BATCH]


def as_sources(
    notes: Any,
    labels: str | Iterable[Any] | None = None,
    options: Mapping[str, Any] | None = None,
    **defaults: Any,
) -> list[Batches]:
    """`notes` is a column of texts, a data frame, `Records`, or one or more files from `open_notes`.

    `labels` has a label or a list of labels for each note, or names a column. `options` are those of
    `open_notes` that the caller gave. `defaults`, such as those that a model remembers, fill the rest.
    """
    given, rest = ReadOptions.of(**options or {}), ReadOptions.of(**defaults)
    files = notes if isinstance(notes, list | tuple) else [notes]
    are_files = len(files) > 0 and all(isinstance(file, Source | Given) for file in files)
    if isinstance(labels, str) and (are_files or library_of(notes)):
        given, labels = replace(given, label=labels), None
    if are_files:
        if labels is not None:
            raise NososError("An opened file brings its own labels. Name their column with label=.")
        return [file.with_options(given, rest) if isinstance(file, Source) else file for file in files]
    if library_of(notes):
        frame = Frame(notes)
        if labels is not None:
            given = replace(given, label=frame.add_labels(_one_each(labels, len(frame))))
        return [Source(FRAME_NAME, frame, given, rest)]
    records = notes if isinstance(notes, Records) else Records(as_texts(notes))
    if set(map(field_name, given.fields)) == set(map(field_name, records.fields)):
        given = replace(given, fields=())
    if unusable := given.given.keys() - {"diagnoses", "extra", "labelled", "markup"}:
        raise NososError(f"{min(unusable)}= needs a data frame or an opened file, not notes by themselves.")
    diagnoses = records.diagnoses if labels is None else _one_each(labels, len(records))
    if diagnoses is not None and given.over(rest).diagnoses == "principal":
        diagnoses = [own[:1] for own in diagnoses]
    fields = {field_name(name): field_values(name, as_cells(own)) for name, own in records.fields.items()}
    return [Given(replace(records, diagnoses=diagnoses, fields=fields), given.diagnoses)]


def _one_each(labels: Iterable[Any], notes: int) -> list[tuple[str, ...]]:
    if len(diagnoses := as_diagnoses(labels)) != notes:
        raise NososError(f"Give one label a note: there are {len(diagnoses)} for {notes}.")
    return diagnoses
