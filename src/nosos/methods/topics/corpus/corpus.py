"""A stage of notes as counts over a vocabulary."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from nosos.methods.topics.corpus.bags import bags, presence, sum_by
from nosos.methods.topics.corpus.fillers import are_fillers
from nosos.runtime.arrays import Array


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

    @property
    def fillers(self) -> Array:
        return are_fillers(self.words, self.medical)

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

    def real(self) -> Self:
        return self[np.flatnonzero(~self.replayed)] if self.replayed.any() else self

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
        return sum_by(self.diseases, len(self.disease_names), rows)

    def real_rows(self, disease: int) -> Array:
        return np.flatnonzero((self.diseases == disease) & ~self.replayed)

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

    def halves(self, seed: int) -> tuple[Array, Array]:
        """Two random sets of rows, with one note of each patient, and one of notes with the same words."""
        random = np.random.default_rng(seed % 2**64)
        wordings = self.counts @ random.random(len(self.words))
        rows = self._owners(wordings)[0]
        rows = random.permutation(rows[np.unique(wordings[rows], return_index=True)[1]])
        return rows[::2], rows[1::2]

    def patients_with(self, counts: csr_array) -> Array:
        """How many patients have each column of `counts`, which has a row for each of these notes."""
        firsts, groups = self._owners(np.arange(len(self)))
        by_patient = bags(groups, np.arange(len(self)), (len(firsts), len(self))) @ counts
        return np.asarray(presence(by_patient).sum(axis=0))

    def _owners(self, otherwise: Array) -> tuple[Array, Array]:
        """Each patient's first row, and each row's patient. `otherwise` groups the rows that name none."""
        owners = np.where(self.patients < 0, otherwise, -1 - self.patients)
        return np.unique(owners, return_index=True, return_inverse=True)[1:]
