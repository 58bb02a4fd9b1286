"""A disease's subtypes, by spectral clustering of its notes on the words that are special to it."""

from collections.abc import Sequence

import numpy as np

from nosos.methods.topics.corpus.bags import inverse_frequency, presence, tf_idf
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.pieces import word_pieces
from nosos.methods.topics.corpus.word_weights import originality
from nosos.methods.topics.knowledge import RECURS
from nosos.methods.topics.models.clustering import Clustering, split_half_kappas
from nosos.runtime.arrays import Array

_FEWEST_SUPPORTING = 15  # notes in each subtype, when the notes decide how many there are
_FEWEST_NOTES = 5  # in the average subtype, when the user does
_MOST_UNEVEN = 4  # no disease gets more than this many times an even share of the topics
_PRIOR_NOTES = 2  # smooths the share of a rare word's notes that have the disease
_FILLER_WEIGHT = 0.3


class Subtypes:
    """The ways to divide each disease's real notes."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        self._corpus, self._seed = corpus, seed
        pieces = word_pieces(corpus.words, with_words=True)
        self._counts = corpus.counts @ pieces
        self._frequency = corpus.sum_by_disease(presence(self._counts))
        self._total = self._frequency.sum(axis=0)
        uses = corpus.counts.sum(axis=0) + 1e-6
        by_word = originality(corpus) * (1 + corpus.medical) * np.where(corpus.fillers, _FILLER_WEIGHT, 1)
        self._weights = inverse_frequency(self._counts) * ((uses * by_word) @ pieces) / (uses @ pieces)

    def _clustering(self, disease: int, most: int) -> Clustering:
        """On TF-IDF, where a word counts by the root of the share of its notes that have this disease."""
        rows, own = self._corpus.real_rows(disease), self._frequency[[disease]].toarray()[0]
        prior = max(len(rows), 1) / len(self._corpus)
        share = (own + _PRIOR_NOTES * prior) / (self._total + _PRIOR_NOTES)
        specificity = 1 - np.log(share) / np.log(prior) if prior < 1 else np.ones_like(share)
        weights = self._weights * np.sqrt(share)
        shared = np.flatnonzero(own > 1)
        features = tf_idf(self._counts[rows][:, shared], weights[shared])
        return Clustering(features, specificity[shared], min(most, len(rows) // _FEWEST_NOTES))

    def allotted(self, diseases: Sequence[int], topics: int) -> list[Array]:
        """Each disease's labels, given `topics` in all: one each, and the rest to the clearest splits.

        A cluster that only a habit or a shared theme sets apart gets no topic, so some may be left over.
        """
        spare = topics - len(diseases)
        most = 1 + min(spare, _MOST_UNEVEN * -(-topics // len(diseases)))
        clusterings = [self._clustering(disease, most) for disease in diseases]
        # Eigenvalues fall slowly, so without the discount one varied disease would take every topic.
        gains = [own / np.sqrt(1 + np.arange(len(own))) for own in map(Clustering.gains, clusterings)]
        owners = np.repeat(np.arange(len(diseases)), list(map(len, gains)))
        extra = np.bincount(
            owners[np.argsort(-np.concatenate(gains), kind="stable")[:spare]], minlength=len(diseases)
        )
        splits = (
            one.specific_differences(one.labels(1 + more))
            for one, more in zip(clusterings, extra, strict=True)
        )
        return [one.labels(split.any(axis=1).sum()) for one, split in zip(clusterings, splits, strict=True)]

    def supported(self, disease: int, most: int) -> Array:
        """The labels of the most subtypes that are all large, differ by the disease's words, and recur."""
        rows = self._corpus.real_rows(disease)
        whole = self._clustering(disease, min(most, len(rows) // _FEWEST_SUPPORTING))
        halves = self._halves(whole, rows, self._seed)
        for count in range(whole.most, 1, -1):
            labels = whole.labels(count)
            if (
                np.bincount(labels, minlength=count).min() >= _FEWEST_SUPPORTING
                and whole.specific_differences(labels).sum() == count * (count - 1)
                and split_half_kappas(labels, count, halves).min() >= RECURS
            ):
                return labels
        return whole.labels(1)

    def recurrence(self, disease: int, labels: Array, count: int) -> Array:
        """Of each subtype, on other halves than those that `supported` chose by."""
        whole = self._clustering(disease, count)
        return split_half_kappas(
            labels, count, self._halves(whole, self._corpus.real_rows(disease), self._seed + 1)
        )

    def _halves(self, whole: Clustering, rows: Array, seed: int) -> list[tuple[Array, Clustering]]:
        sides = self._corpus[rows].halves(seed)
        return [(side, Clustering(whole.features[side], whole.specificity, whole.most)) for side in sides]
