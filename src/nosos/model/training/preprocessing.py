"""Chosen records on their way to a method, without the sections that give the answer away."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from nosos.model.training.identity.fingerprints import Fingerprints
from nosos.model.training.sample import Sample
from nosos.notes import Records
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array

ONLY_ANSWERS = "nothing but sections that give the answer away"


@dataclass(repr=False, eq=False)
class Selection:
    """Yields the chosen rows of `batches`. The fields from `blank` on are filled by a pass."""

    batches: Iterable[Records]
    chosen: Array  # a truth value for each row
    sections: Sections
    held: Fingerprints | None = None  # for each chosen row, the record to yield as it was learned
    corrected: Array | None = None  # which of the chosen rows the model has learned with other diagnoses
    blank: Array = field(default_factory=lambda: np.empty(0, bool))  # chosen rows with no text left
    headings: Counter[str] = field(default_factory=Counter)
    sample: Sample = field(default_factory=Sample)  # of the rows that are not corrections
    corrections: Sample = field(default_factory=Sample)

    def __iter__(self) -> Iterator[Records]:
        self.blank, self.headings = np.zeros(self.chosen.sum(), bool), Counter()
        self.sample, self.corrections = Sample(), Sample()
        row = done = 0
        for records in self.batches if self.chosen.any() else ():
            chosen = self.chosen[row : (row := row + len(records))]
            records = records if chosen.all() else records.where(chosen.tolist())
            places = np.arange(done, done := done + len(records))
            if self.held is not None:
                records = self.held[places].as_learned(records)
            texts, headings = self.sections.apply(records.texts)
            if headings:
                self.headings += headings
                self.blank[places] = [text.isspace() for text in texts]
                records = replace(records, texts=texts).where((~self.blank[places]).tolist())
            if len(records):
                self._draw(records, places[~self.blank[places]])
                yield records

    def _draw(self, records: Records, places: Array) -> None:
        if self.corrected is not None and (corrected := self.corrected[places]).any():
            self.corrections.add(records.where(corrected.tolist()))
            records = records.where((~corrected).tolist())
        self.sample.add(records)
