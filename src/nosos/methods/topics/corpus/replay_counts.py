"""Word counts for groups of similar notes. Later stages replay bags of words that are sampled from them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from nosos.methods.topics.corpus.bags import bags, inverse_frequency, presence, tf_idf, with_values
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.runtime.arrays import Array

SMALLEST_GROUP = 10  # unless the disease has fewer notes in the stage
_MOST_GROUPS = 16  # of one disease in one stage
_MOST_REPLAYED, _FEWEST_REPLAYED = 20_000, 5
_LENGTH_SPREAD = 0.4


@dataclass(frozen=True)
class ReplayCounts:
    """A row a group."""

    diseases: Array
    notes: Array
    document_frequency: csr_array  # how many of its notes have each word
    term_frequency: csr_array  # how often its notes use each word

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        features = tf_idf(corpus.counts, inverse_frequency(corpus.counts))
        diseases: list[int] = []
        groups = np.zeros(len(corpus), int)
        for disease in np.unique(corpus.diseases):
            for rows in _similar_notes(features, np.flatnonzero(corpus.diseases == disease), _MOST_GROUPS):
                groups[rows] = len(diseases)
                diseases.append(disease)
        summing = bags(groups, np.arange(len(groups)), (len(diseases), len(groups)))
        document_frequency, term_frequency = (
            (summing @ counts).sorted_indices() for counts in (presence(corpus.counts), corpus.counts)
        )
        return cls(np.array(diseases), np.bincount(groups), document_frequency, term_frequency)

    def after(self, earlier: "ReplayCounts") -> "ReplayCounts":
        """Both stages' counts in one. A group that is too small joins an earlier one of its disease."""
        diseases, notes = np.append(earlier.diseases, self.diseases), np.append(earlier.notes, self.notes)
        _, firsts, kinds = np.unique(diseases, return_index=True, return_inverse=True)
        rows = np.arange(len(notes))
        kept, places = np.unique(np.where(notes < SMALLEST_GROUP, firsts[kinds], rows), return_inverse=True)
        summing = bags(places, rows, (len(kept), len(rows)))

        def summed(first: csr_array, second: csr_array) -> csr_array:
            widened = csr_array((first.data, first.indices, first.indptr), (first.shape[0], second.shape[1]))
            return (summing @ vstack([widened, second], "csr")).sorted_indices()

        document_frequency, term_frequency = (
            summed(earlier.document_frequency, self.document_frequency),
            summed(earlier.term_frequency, self.term_frequency),
        )
        return ReplayCounts(
            diseases[kept], np.bincount(places, notes).astype(int), document_frequency, term_frequency
        )

    def replay(self, words: int, random: np.random.Generator) -> tuple[csr_array, Array, Array]:
        """Sampled bags of words, their diseases, and how many notes each stands for."""
        sizes = np.maximum(self.notes * min(1, _MOST_REPLAYED / self.notes.sum()), _FEWEST_REPLAYED).astype(
            int
        )
        parts = [self._sampled_bags(group, size, words, random) for group, size in enumerate(sizes)]
        return vstack(parts, "csr"), np.repeat(self.diseases, sizes), np.repeat(self.notes / sizes, sizes)

    def _sampled_bags(self, group: int, size: int, words: int, random: np.random.Generator) -> csr_array:
        """Bags of varied length, in which each word has about its document frequency in the group."""
        part = slice(*self.document_frequency.indptr[group : group + 2])
        document_frequency, term_frequency = (
            self.document_frequency.data[part],
            self.term_frequency.data[part],
        )
        rates = -np.log1p(-document_frequency / (self.notes[group] + 0.25))
        drawn = np.repeat(self.document_frequency.indices[part], random.poisson(rates * size))
        lengths = random.lognormal(0, _LENGTH_SPREAD, size)
        held = bags(random.choice(size, len(drawn), p=lengths / lengths.sum()), drawn, (size, words))
        places = np.searchsorted(self.document_frequency.indices[part], held.indices)
        return with_values(held, random.geometric((document_frequency / term_frequency)[places]))


def _similar_notes(features: csr_array, rows: Array, most: int) -> list[Array]:
    """At most `most` groups of these rows, by splitting them along their first principal component."""
    if most < 2 or len(rows) < 2 * SMALLEST_GROUP:
        return [rows]
    own, sides = features[rows], np.cos(np.arange(len(rows), dtype=np.float32))
    for _ in range(8):  # power iteration
        sides = own @ (own.T @ sides)
        sides = (sides - sides.mean()) / (sides.std() + 1e-9)
    cut = np.clip((sides < 0).sum(), SMALLEST_GROUP, len(rows) - SMALLEST_GROUP)
    halves = np.split(rows[np.argsort(sides, kind="stable")], [cut])
    return [group for half in halves for group in _similar_notes(features, half, most // 2)]
