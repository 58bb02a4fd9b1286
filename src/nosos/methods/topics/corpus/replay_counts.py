"""Word counts for groups of like notes: all that a topic model keeps of them, and replays them from."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from nosos.methods.topics.corpus.bags import bags, inverse_frequency, presence, tf_idf, with_values
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.runtime.arrays import Array, State

SMALLEST_GROUP = 10  # unless the disease has fewer notes in the stage
_MOST_GROUPS = 16  # of one disease in one stage
_MOST_REPLAYED, _FEWEST_REPLAYED = 20_000, 5
_LENGTH_SPREAD = 0.4


@dataclass(frozen=True)
class Tally:
    """A row a group."""

    diseases: Array
    notes: Array
    holders: csr_array  # how many of its notes have each word
    uses: csr_array  # and how often they use it

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        features = tf_idf(corpus.counts, inverse_frequency(corpus.counts))
        diseases: list[int] = []
        groups = np.zeros(len(corpus), int)
        for disease in np.unique(corpus.diseases):
            for rows in _like_notes(features, np.flatnonzero(corpus.diseases == disease), _MOST_GROUPS):
                groups[rows] = len(diseases)
                diseases.append(disease)
        summing = bags(groups, np.arange(len(groups)), (len(diseases), len(groups)))
        holders, uses = (
            (summing @ counts).sorted_indices() for counts in (presence(corpus.counts), corpus.counts)
        )
        return cls(np.array(diseases), np.bincount(groups), holders, uses)

    def after(self, earlier: "Tally") -> "Tally":
        """Both tallies in one. A group that is too small joins an earlier one of its disease."""
        diseases, notes = np.append(earlier.diseases, self.diseases), np.append(earlier.notes, self.notes)
        _, firsts, kinds = np.unique(diseases, return_index=True, return_inverse=True)
        rows = np.arange(len(notes))
        kept, places = np.unique(np.where(notes < SMALLEST_GROUP, firsts[kinds], rows), return_inverse=True)
        summing = bags(places, rows, (len(kept), len(rows)))

        def summed(first: csr_array, second: csr_array) -> csr_array:
            widened = csr_array((first.data, first.indices, first.indptr), (first.shape[0], second.shape[1]))
            return (summing @ vstack([widened, second], "csr")).sorted_indices()

        holders, uses = summed(earlier.holders, self.holders), summed(earlier.uses, self.uses)
        return Tally(diseases[kept], np.bincount(places, notes).astype(int), holders, uses)

    def replay(self, words: int, random: np.random.Generator) -> tuple[csr_array, Array, Array]:
        """Made-up bags of words, their diseases, and how many notes each stands for."""
        sizes = np.maximum(self.notes * min(1, _MOST_REPLAYED / self.notes.sum()), _FEWEST_REPLAYED).astype(
            int
        )
        parts = [self._dealt(group, size, words, random) for group, size in enumerate(sizes)]
        return vstack(parts, "csr"), np.repeat(self.diseases, sizes), np.repeat(self.notes / sizes, sizes)

    def _dealt(self, group: int, size: int, words: int, random: np.random.Generator) -> csr_array:
        """Each word goes to about the share of bags that held it, and long bags take more."""
        part = slice(*self.holders.indptr[group : group + 2])
        holders, uses = self.holders.data[part], self.uses.data[part]
        rates = -np.log1p(-holders / (self.notes[group] + 0.25))
        dealt = np.repeat(self.holders.indices[part], random.poisson(rates * size))
        lengths = random.lognormal(0, _LENGTH_SPREAD, size)
        held = bags(random.choice(size, len(dealt), p=lengths / lengths.sum()), dealt, (size, words))
        places = np.searchsorted(self.holders.indices[part], held.indices)
        return with_values(held, random.geometric((holders / uses)[places]))

    def state(self) -> State:
        counts = {"holders": self.holders.data, "uses": self.uses.data}
        pattern = {"words": self.holders.indices, "bounds": self.holders.indptr}
        return State({}, {"diseases": self.diseases, "notes": self.notes, **counts, **pattern})

    @classmethod
    def restore(cls, state: State, words: int) -> Self:
        saved = state.tensors
        holders = csr_array((saved["holders"], saved["words"], saved["bounds"]), (len(saved["notes"]), words))
        return cls(saved["diseases"], saved["notes"], holders, with_values(holders, saved["uses"]))


def _like_notes(features: csr_array, rows: Array, most: int) -> list[Array]:
    """The rows in at most so many groups, by halving them where they differ most."""
    if most < 2 or len(rows) < 2 * SMALLEST_GROUP:
        return [rows]
    own, sides = features[rows], np.cos(np.arange(len(rows), dtype=np.float32))
    for _ in range(8):  # toward the first principal component
        sides = own @ (own.T @ sides)
        sides = (sides - sides.mean()) / (sides.std() + 1e-9)
    cut = np.clip((sides < 0).sum(), SMALLEST_GROUP, len(rows) - SMALLEST_GROUP)
    halves = np.split(rows[np.argsort(sides, kind="stable")], [cut])
    return [group for half in halves for group in _like_notes(features, half, most // 2)]
