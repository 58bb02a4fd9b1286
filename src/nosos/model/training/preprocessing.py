"""Notes on their way to a method: cleaned, counted, and rid of what has been learned before."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from nosos.entities.mentions import names_a_term
from nosos.entities.reader import Reader
from nosos.model.training.dataset import ALREADY_LEARNED, Dataset, only
from nosos.model.training.history import digest, fingerprints
from nosos.notes import Records
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array

ONLY_ANSWERS = "nothing but sections that give the answer away"
_SAMPLED_A_BATCH = 100


def fingerprints_of(dataset: Dataset) -> Array:
    return np.concatenate([np.empty(0, np.uint64), *map(fingerprints, dataset)])


@dataclass(repr=False)
class Intake:
    """Yields a lot's batches once, and keeps account of them."""

    dataset: Dataset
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

    def __iter__(self) -> Iterator[Records]:
        to_skip, digest_of = Counter(self.skipped.tolist()), cache(digest)
        for batch in self.dataset:
            notes = fingerprints(batch)
            if to_skip:
                new = [not _take(to_skip, note) for note in notes.tolist()]
                batch, notes = only(batch, new, self.left_out, ALREADY_LEARNED), notes[np.array(new, bool)]
            texts, headings = self.sections.apply(batch.texts)
            self.sections_left_out += headings
            if headings:
                remain = [not text.isspace() for text in texts]
                batch = only(replace(batch, texts=texts), remain, self.left_out, ONLY_ANSWERS)
                notes = notes[remain]
            if batch.texts:
                self.counts.update(batch.principal)
                sample = batch.texts[:: len(batch.texts) // _SAMPLED_A_BATCH + 1]
                self.sampled += len(sample)
                self.with_terms += int(names_a_term(self.reader, sample).sum())
                self._rows.append(np.stack([notes, np.fromiter(map(digest_of, batch.principal), np.uint64)]))
                yield batch
        self.left_out += self.dataset.left_out
        self.spellings = self.dataset.spellings

    def account(self) -> tuple[str, Array, Array]:
        """The lot as the ledger takes it."""
        notes, diseases = np.concatenate(self._rows, axis=1)
        return Path(self.dataset.source.name).name, notes, diseases


def _take(notes: Counter[int], note: int) -> bool:
    if found := notes[note] > 0:
        notes[note] -= 1
    return found
