"""The notes that a model has not learned, with what it makes of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Self

import numpy as np

from nosos.model.training.dataset import ALREADY_LEARNED, Dataset
from nosos.model.training.preprocessing import ONLY_ANSWERS
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.omissions import rows_left_out, sections_left_out
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

_LONGEST_ALIKE = 60  # characters. Different patients' notes can match by chance if they are no longer


@dataclass(frozen=True, repr=False)
class NewNotes:
    records: Records
    places: Array  # each record's among all that were given
    read: list[str]  # what the model read of each
    firsts: Array  # for each record, the first of its patient's or with its text
    novelty: Array
    suggested: Array  # the column of each one's first suggestion
    suggested_counts: Array  # each disease's probabilities, summed over the tested records
    learned_shares: Array
    spellings: dict[str, str]
    warnings: list[str]

    @classmethod
    def of(cls, model: Snapshot, datasets: Sequence[Dataset]) -> Self:
        predictor = model.predictor()
        given = Records.concatenate(chain.from_iterable(datasets))
        learned = model.has_learned(given) if len(given) else np.zeros(0, bool)
        blank = np.array([not text.strip() for text in model.sections.apply(given.texts)[0]], bool) & ~learned
        left_out = sum((dataset.left_out for dataset in datasets), Counter[str]())
        left_out += Counter({ALREADY_LEARNED: int(learned.sum()), ONLY_ANSWERS: int(blank.sum())})
        warnings = rows_left_out(left_out)
        if not len(places := np.flatnonzero(~learned & ~blank)):
            raise NososError(" ".join(["There is no new note to watch.", *warnings]))
        records = given.take(places.tolist())
        firsts, read, parts, sections = _firsts(records), list[str](), [], 0
        totals = np.zeros(len(model.learner.diseases))
        for part in predictor.assess([records]):
            rows = np.arange(len(read), len(read) + len(part.records))
            totals += (firsts[rows] == rows) @ part.probabilities
            parts.append((part.novelty, part.probabilities.argmax(axis=1)))
            read += part.read.texts
            sections += part.sections_left_out
        novelty, suggested = map(np.concatenate, zip(*parts, strict=True))
        counts = model.history.counts()
        shares = np.array([counts[disease] for disease in model.learner.diseases]) / counts.total()
        spellings = {key: own for dataset in datasets for key, own in dataset.spellings.items()}
        warnings += [*sections_left_out(sections), *(each for own in datasets for each in own.source.remarks)]
        spellings |= model.labels.spellings
        return cls(records, places, read, firsts, novelty, suggested, totals, shares, spellings, warnings)

    @cached_property
    def tested(self) -> Array:
        """A patient's later notes and copies of a text are no further evidence, so tests leave them out."""
        return np.flatnonzero(self.firsts == np.arange(len(self.firsts)))

    def with_repeats(self, rows: Array) -> Array:
        """These tested rows, and then the copies of their texts."""
        texts = {self.read[row] for row in rows.tolist()}
        later = np.setdiff1d(np.flatnonzero(np.isin(self.firsts, rows)), rows)
        return np.append(rows, later[[self.read[row] in texts for row in later.tolist()]].astype(int))

    def recorded_counts(self, diseases: Sequence[str]) -> Array | None:
        """The tested records of each disease, if nearly all of them have a diagnosis."""
        diagnoses = [own for own in self.records.take(self.tested.tolist()).diagnoses or () if own]
        if len(diagnoses) < 0.9 * len(self.tested):
            return None
        counts = Counter(chain.from_iterable(diagnoses))
        return np.array([counts[disease] * len(self.tested) / len(diagnoses) for disease in diseases])


def _firsts(records: Records) -> Array:
    first: dict[object, int] = {}
    pairs = enumerate(zip(records.patients or [""] * len(records), records.texts, strict=True))
    keys = (
        (patient,) if patient else text if len(text) > _LONGEST_ALIKE else row
        for row, (patient, text) in pairs
    )
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
