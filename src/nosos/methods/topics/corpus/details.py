"""What describes a stage's notes to a reader, and is never learned from: whole terms, and fields."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from nosos.methods.topics.corpus.bags import bags
from nosos.methods.topics.corpus.words import WordReader
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array

_CHARACTERS_A_DISEASE = 300_000  # finding terms takes longer than learning, so it stops here


class Details:
    """Filled as the stage passes through `collecting`. Rows are the stage's notes, in order."""

    def __init__(self, reader: WordReader) -> None:
        self._reader = reader
        self._characters = Counter[str]()
        self._terms: dict[int, set[str]] = {}
        self.clinical_terms: set[str] = set()  # the other terms are only phrases
        self.fields: dict[str, list[str]] = {}
        self._notes = 0

    def collecting(self, stage: Iterable[Records]) -> Iterator[Records]:
        for batch in stage:
            rows = []
            for row, (text, disease) in enumerate(zip(batch.texts, batch.principal, strict=True)):
                if self._characters[disease] < _CHARACTERS_A_DISEASE:
                    self._characters[disease] += len(text)
                    rows.append(row)
            texts = [batch.texts[row] for row in rows]
            for row, terms, phrases in zip(
                rows, self._reader.terms(texts), self._reader.phrases(texts), strict=True
            ):
                self._terms[self._notes + row] = terms | phrases
                self.clinical_terms |= terms
            for name in self.fields | batch.fields:
                self.fields.setdefault(name, [""] * self._notes).extend(
                    batch.fields.get(name, [""] * len(batch))
                )
            self._notes += len(batch)
            yield batch

    def terms(self) -> tuple[Array, list[str], csr_array]:
        """The rows that were searched, the terms found, and which of those rows has which."""
        terms = sorted(set().union(*self._terms.values()))
        places = {term: place for place, term in enumerate(terms)}
        pairs = [(row, places[term]) for row, own in enumerate(self._terms.values()) for term in own]
        rows, columns = np.array(pairs, int).reshape(-1, 2).T
        return np.array(list(self._terms), int), terms, bags(rows, columns, (len(self._terms), len(terms)))
