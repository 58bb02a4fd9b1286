"""Notes on their way to a method: cleaned, counted, and rid of what has been learned before."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np

from nosos.entities.mentions import names_a_term
from nosos.entities.reader import Reader
from nosos.methods.protocol import Batch
from nosos.model.training.history import digest, fingerprints
from nosos.notes import Notes, Source
from nosos.notes.labels import disease_key
from nosos.notes.sections import Sections
from nosos.notes.values import as_labels, as_texts
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

NO_TEXT, NO_LABEL, REPEATED = "no text", "no diagnosis", "already learned"
ONLY_ANSWERS = "nothing but sections that give the answer away"
_NOTES_A_BATCH = 20_000
_SAMPLED_A_BATCH = 100
_LONGEST_USUAL_LABEL = 250


class Lot(Protocol):
    """A file, or the notes of one call. It can be read more than once."""

    name: str
    left_out: Counter[str]

    def __iter__(self) -> Iterator[Notes]: ...


class Given:
    """Notes passed in Python."""

    def __init__(self, texts: Iterable[Any], labels: Iterable[Any], patients: Iterable[Any] = ()) -> None:
        self.name = "notes given in Python"
        self.left_out: Counter[str] = Counter()
        self._texts, self._labels, self._patients = as_texts(texts), as_labels(labels), as_labels(patients)
        if len(self._texts) != len(self._labels):
            raise NososError(f"Give one label a note: there are {len(self._labels)} for {len(self._texts)}.")

    def __iter__(self) -> Iterator[Notes]:
        for first in range(0, len(self._texts), _NOTES_A_BATCH):
            rows = slice(first, first + _NOTES_A_BATCH)
            texts = self._texts[rows]
            yield Notes([""] * len(texts), texts, self._labels[rows], self._patients[rows])


def as_lots(notes: Iterable[Any], labels: Iterable[Any] | None) -> list[Lot]:
    if labels is not None:
        return [Given(notes, labels)]
    if isinstance(notes, Notes) and notes.labels is not None:
        return [Given(notes.texts, notes.labels, notes.patients or ())]
    lots = list(notes) if isinstance(notes, list | tuple) else [notes]
    if not all(isinstance(lot, Source) for lot in lots):
        raise NososError("Give the notes with their labels, or files from nosos.open_notes.")
    return cast(list[Lot], lots)


def labelled(lot: Lot, left_out: Counter[str], spellings: dict[str, str]) -> Iterator[Batch]:
    """The rows with both a text and a label. The rest are counted, and each disease's first spelling kept."""
    key_of = cache(disease_key)
    for notes in lot:
        if notes.labels is None:
            raise NososError(f"{lot.name} has no diagnoses. Name their column with --label.")
        labels = dict.fromkeys(notes.labels)
        _check_not_notes(lot.name, labels, notes.texts)
        for label in labels:
            spellings.setdefault(key_of(label), label.strip())
        batch = Batch(notes.texts, list(map(key_of, notes.labels)), notes.patients or ())
        batch = only(batch, map(str.strip, batch.texts), left_out, NO_TEXT)
        yield only(batch, batch.diseases, left_out, NO_LABEL)
    left_out.update(lot.left_out)


def _check_not_notes(name: str, labels: Collection[str], texts: list[str]) -> None:
    """Labels are saved and printed as they are, so notes must never pass for them."""
    typical = np.median([*map(len, labels)] or [0])
    swapped = len(labels) > max(4, len(texts) / 2) and typical > np.median([*map(len, texts)])
    if typical > _LONGEST_USUAL_LABEL or (swapped and len(labels) > 2 * len(set(texts))):
        raise NososError(
            f"The diagnoses of {name} look like notes. Check --text and --label, or the order of the two."
        )


def only(batch: Batch, wanted: Iterable[object], left_out: Counter[str], reason: str) -> Batch:
    if all(kept := list(map(bool, wanted))):
        return batch
    left_out[reason] += kept.count(False)
    return batch.where(kept)


def fingerprints_of(lot: Lot) -> Array:
    batches = labelled(lot, Counter(), {})
    return np.concatenate([np.empty(0, np.uint64), *(fingerprints(batch) for batch in batches)])


@dataclass(repr=False)
class Intake:
    """Yields a lot's batches once, and keeps account of them."""

    lot: Lot
    sections: Sections
    reader: Reader
    skipped: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    left_out: Counter[str] = field(default_factory=Counter)
    sections_left_out: Counter[str] = field(default_factory=Counter)
    spellings: dict[str, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    sampled: int = 0
    with_terms: int = 0  # of those sampled
    _rows: list[Array] = field(default_factory=lambda: [np.empty((2, 0), np.uint64)])

    def __iter__(self) -> Iterator[Batch]:
        to_skip, digest_of = Counter(self.skipped.tolist()), cache(digest)
        for batch in labelled(self.lot, self.left_out, self.spellings):
            notes = fingerprints(batch)
            if to_skip:
                new = [not _take(to_skip, note) for note in notes.tolist()]
                batch, notes = only(batch, new, self.left_out, REPEATED), notes[np.array(new, bool)]
            texts, headings = self.sections.apply(batch.texts)
            self.sections_left_out += headings
            if headings:
                remain = [not text.isspace() for text in texts]
                batch = only(batch._replace(texts=texts), remain, self.left_out, ONLY_ANSWERS)
                notes = notes[remain]
            if batch.texts:
                self.counts.update(batch.diseases)
                sample = batch.texts[:: len(batch.texts) // _SAMPLED_A_BATCH + 1]
                self.sampled += len(sample)
                self.with_terms += int(names_a_term(self.reader, sample).sum())
                self._rows.append(np.stack([notes, np.fromiter(map(digest_of, batch.diseases), np.uint64)]))
                yield batch

    def account(self) -> tuple[str, Array, Array]:
        """The lot as the ledger takes it."""
        notes, diseases = np.concatenate(self._rows, axis=1)
        return Path(self.lot.name).name, notes, diseases


def _take(notes: Counter[int], note: int) -> bool:
    if found := notes[note] > 0:
        notes[note] -= 1
    return found
