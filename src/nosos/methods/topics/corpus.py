"""A stage of notes as counts over a vocabulary. The texts are read once and never held together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from nosos.methods.topics.bags import WordReader, bags, chunks, inverse_frequency, presence
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.text.tokens import chain_keys

_FEW_NOTES = 50  # a stage this small needs even the words that one note has
_COPIED_WORDS, _COPIES = 6, 3  # a run this long, met this often, is a template's


@dataclass(frozen=True)
class Corpus:
    words: list[str]
    copied: Array  # the share of each word's uses that lie in text copied from note to note
    medical: Array  # how medical each word is, from 0 to 1
    disease_names: list[str]
    counts: csr_array  # a row a note
    diseases: Array
    patients: Array  # a number for each row's patient, or -1 if it is not known
    weights: Array  # how many notes each row stands for
    replayed: Array  # true for a row that is no real note
    teacher: Array  # a row a note: no columns without a teacher, and zeros for a replayed note

    def __len__(self) -> int:
        return len(self.diseases)

    def __getitem__(self, rows: Array) -> Self:
        return replace(
            self,
            counts=self.counts[rows],
            diseases=self.diseases[rows],
            patients=self.patients[rows],
            weights=self.weights[rows],
            replayed=self.replayed[rows],
            teacher=self.teacher[rows],
        )

    def with_replayed(self, counts: csr_array, diseases: Array, weights: Array) -> Self:
        return replace(
            self,
            counts=vstack([self.counts, counts], "csr"),
            diseases=np.concatenate([self.diseases, diseases]),
            patients=np.pad(self.patients, (0, len(diseases)), constant_values=-1),
            weights=np.concatenate([self.weights, weights]),
            replayed=np.pad(self.replayed, (0, len(diseases)), constant_values=True),
            teacher=np.pad(self.teacher, ((0, len(diseases)), (0, 0))),
        )

    def sum_by_disease(self, rows: Any) -> Any:
        return bags(self.diseases, np.arange(len(self)), (len(self.disease_names), len(self))) @ rows

    def split(self, share: float, seed: int) -> tuple[Self, Self]:
        """Notes to train on, and about `share` of each disease's to test on.

        A patient's notes go to the same side, as do notes with the same words, and only one is tested.
        """
        keys = np.random.default_rng(seed % 2**64).random(len(self.words))
        wordings = self.counts @ keys
        firsts, groups = self._owners(wordings)
        # The order depends on a note's words, but not on how many it has.
        order = np.lexsort(((wordings[firsts] * 1e6) % 1, self.diseases[firsts]))
        diseases = self.diseases[firsts[order]]
        ranks = np.arange(len(order)) - np.searchsorted(diseases, diseases)
        tested = order[np.floor((ranks + 1) * share) > np.floor(ranks * share)]
        training, testing = np.flatnonzero(~np.isin(groups, tested)), np.sort(firsts[tested])
        return self[training], self[testing[~np.isin(wordings[testing], wordings[training])]]

    def patients_with_each_word(self) -> Array:
        firsts, groups = self._owners(np.arange(len(self)))
        by_patient = bags(groups, np.arange(len(self)), (len(firsts), len(self))) @ self.counts
        return np.asarray(presence(by_patient).sum(axis=0))

    def _owners(self, otherwise: Array) -> tuple[Array, Array]:
        """Each patient's first row, and each row's patient. `otherwise` groups the rows that name none."""
        owners = np.where(self.patients < 0, otherwise, -1 - self.patients)
        return np.unique(owners, return_index=True, return_inverse=True)[1:]


def read_corpus(
    stage: Iterable[Records],
    reader: WordReader,
    words: Sequence[str],
    diseases: Sequence[str],
    more_words: int,
    teacher: Callable[[Sequence[str]], Array],
) -> Corpus:
    """Known words and diseases keep their places, and the stage's own follow."""
    index = {word: place for place, word in enumerate(words)}
    places = {disease: place for place, disease in enumerate(diseases)}
    parts, labels, vectors, copies = [], [], [], np.zeros(0)
    patients, numbers = [], {"": -1}
    for batch in stage:
        named = map(str.strip, batch.patients or [""] * len(batch.texts))
        patients += [numbers.setdefault(patient, len(numbers)) for patient in named]
        labels += [places.setdefault(disease, len(places)) for disease in batch.principal]
        for rows in chunks(batch.texts):
            reading = reader.read(texts := batch.texts[rows])
            for word in reading.spellings:
                index.setdefault(word, len(index))
            columns = reading.columns(index)
            parts.append(bags(reading.notes, columns, (len(texts), len(index))))
            vectors.append(teacher(texts))
            copies = np.pad(copies, (0, len(index) - len(copies)))
            copies += np.bincount(columns[_copied(columns)], minlength=len(index))
    if not index:
        raise NososError("The notes hold no words to learn topics from. Check their column with --text.")
    for part in parts:
        part.resize(part.shape[0], len(index))
    counts, spellings = vstack(parts, "csr"), list(index)
    del parts
    kept = np.concatenate([np.arange(len(words)), _best_words(counts, len(words), more_words)])
    vocabulary = [spellings[place] for place in kept]
    return Corpus(
        vocabulary,
        (copies / np.maximum(counts.sum(axis=0), 1))[kept],
        reader.how_medical(vocabulary),
        list(places),
        counts[:, kept].sorted_indices(),
        np.array(labels),
        np.array(patients),
        np.ones(len(labels)),
        np.zeros(len(labels), bool),
        np.concatenate(vectors),
    )


def _best_words(counts: csr_array, first: int, most: int) -> Array:
    """The columns from `first` on that rank highest by TF-IDF."""
    scores = counts.sum(axis=0) * inverse_frequency(counts)
    order = first + np.argsort(-scores[first:], kind="stable")
    shared = presence(counts).sum(axis=0)[order] > 1
    return (
        order[:most] if counts.shape[0] < _FEW_NOTES or not (first or shared.any()) else order[shared][:most]
    )


def _copied(columns: Array) -> Array:
    """Which words lie in a long run that stands, word for word, in several places."""
    starts = len(columns) - _COPIED_WORDS + 1
    if starts < _COPIES:
        return np.zeros(len(columns), bool)
    keys = np.ones(starts, np.int64)
    for shift in range(_COPIED_WORDS):
        keys = chain_keys(keys, columns[shift : shift + starts])  # type: ignore[arg-type, assignment]
    _, runs, copies = np.unique(keys, return_inverse=True, return_counts=True)
    return np.convolve(copies[runs] >= _COPIES, np.ones(_COPIED_WORDS)) > 0
