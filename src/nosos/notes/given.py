"""Whatever a Python caller passes as notes, as sources of records."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from nosos.notes.batch import Records
from nosos.notes.source import Source
from nosos.notes.values import as_labels, as_texts
from nosos.runtime.errors import NososError

_RECORDS_A_BATCH = 20_000


class Batches(Protocol):
    """A file, or the records of one call. It can be read more than once."""

    name: str
    left_out: Counter[str]

    def __iter__(self) -> Iterator[Records]: ...


class Given:
    """Records passed in Python."""

    def __init__(self, records: Records) -> None:
        self.name = "notes given in Python"
        self.left_out: Counter[str] = Counter()
        self._records = records

    def __iter__(self) -> Iterator[Records]:
        for first in range(0, len(self._records), _RECORDS_A_BATCH):
            yield self._records[first : first + _RECORDS_A_BATCH]


def as_sources(notes: Any, labels: Iterable[Any] | None = None, **defaults: Any) -> list[Batches]:
    """`notes` is a column of texts, a batch of records, or one or more files from `open_notes`.

    `defaults` are the reading options that a model remembers, for any that the caller has left open.
    """
    if isinstance(notes, Records):
        return [Given(notes)]
    files = notes if isinstance(notes, list | tuple) else [notes]
    if files and all(isinstance(file, Source) for file in files):
        return list(files)
    texts, given = as_texts(notes), None if labels is None else as_labels(labels)
    if given is not None and len(given) != len(texts):
        raise NososError(f"Give one label a note: there are {len(given)} for {len(texts)}.")
    return [Given(Records.of(texts, given))]
