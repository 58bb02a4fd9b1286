"""A disease's subtypes, by spectral clustering of its notes on the words that are special to it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from nosos.methods.topics.corpus.bags import divided, inverse_frequency, presence, tf_idf
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.pieces import word_pieces
from nosos.methods.topics.corpus.word_weights import originality
from nosos.methods.topics.knowledge import RECURS
from nosos.runtime.arrays import Array

_FEWEST_SUPPORTING = 15  # notes of each subtype, unless the number of topics is given
_FEWEST_NOTES = 5  # of a subtype on average, even if it is
_MOST_UNEVEN = 4  # no disease gets more than this many times an even share of the topics
_PRIOR_NOTES, _FILLER_WEIGHT = 2, 0.3
_RESTARTS, _ROUNDS, _REFINEMENTS = 6, 10, 2


_LEAST_SPECIFICITY = 0.1


class Clustering:
    """Normalised spectral clustering on the cosines of `features`, into at most `most` clusters.

    `specificity` is 1 for a column that only these notes have, and 0 for one as common in any others.
    """

    def __init__(self, features: csr_array, specificity: Array, most: int) -> None:
        self.features, self.specificity, self.most = features, specificity, max(1, min(most, *features.shape))

    @cached_property
    def _spectrum(self) -> tuple[Array, Array]:
        scaled = divided(self.features, np.sqrt(self.features @ self.features.sum(axis=0) + 1e-9))
        vectors, values, _ = randomized_svd(scaled, self.most, n_iter=4, random_state=0)
        # A note's likeness to itself would make any small disease look divided.
        return vectors, values**2 - (scaled * scaled).sum(axis=1) @ vectors**2

    def gains(self) -> Array:
        """How clear a second cluster is, a third, and so on: the eigenvalues after the first."""
        return np.minimum.accumulate(self._spectrum[1][1:]) if self.most > 1 else np.empty(0)

    def specific_differences(self, labels: Array) -> Array:
        """For each two clusters, whether the first stands out by this disease's own words."""
        members = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        means = (self.features.T @ members / members.sum(axis=0).clip(1)).T
        excesses = (np.maximum(mean - means, 0) ** 2 for mean in means)
        return np.array([excess @ (self.specificity - _LEAST_SPECIFICITY) > 0 for excess in excesses])

    def labels(self, count: int) -> Array:
        """Each note's cluster. The largest is 0."""
        if min(count, self.most) < 2:
            return np.zeros(self.features.shape[0], int)
        labels = _spherical_k_means(normalize(self._spectrum[0][:, :count]), count)
        lengths = (self.features * self.features).sum(axis=1)[:, None]
        for _ in range(_REFINEMENTS):  # in the space of words, with each note left out of its own centroid
            members = np.eye(count, dtype=np.float32)[labels]
            sums = self.features.T @ members
            cosines = (self.features @ sums - members * lengths) / (np.linalg.norm(sums, axis=0) + 1e-9)
            if len(np.unique(refined := cosines.argmax(axis=1))) == count:
                labels = refined
        return np.asarray(
            np.argsort(np.argsort(-np.bincount(labels, minlength=count), kind="stable"))[labels]
        )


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
                and _recurrence(labels, count, halves).min() >= RECURS
            ):
                return labels
        return whole.labels(1)

    def recurrence(self, disease: int, labels: Array, count: int) -> Array:
        """Of each subtype, on other halves than those that `supported` chose by."""
        whole = self._clustering(disease, count)
        return _recurrence(
            labels, count, self._halves(whole, self._corpus.real_rows(disease), self._seed + 1)
        )

    def _halves(self, whole: Clustering, rows: Array, seed: int) -> list[tuple[Array, Clustering]]:
        sides = self._corpus[rows].halves(seed)
        return [(side, Clustering(whole.features[side], whole.specificity, whole.most)) for side in sides]


def _recurrence(labels: Array, count: int, halves: list[tuple[Array, Clustering]]) -> Array:
    """Cohen's kappa for each subtype, when each half of the notes is clustered alone.

    It is the weaker of two matches, averaged over both directions: of the subtype with a cluster of one half,
    and of that cluster, carried over by its centroid, with a cluster of the other.
    """
    members, matches = np.eye(count, dtype=np.float32), np.zeros(count)
    if min(half.most for _, half in halves) < 2:
        return matches
    found = [members[half.labels(count)] for _, half in halves]
    for side, (rows, half) in enumerate(halves):
        centroids = normalize(half.features.T @ found[side], axis=0)
        carried = members[(halves[1 - side][1].features @ centroids).argmax(axis=1)]
        across = _kappas(carried, found[1 - side]).max(axis=1)
        matches += np.minimum(_kappas(members[labels[rows]], found[side]), across).max(axis=1) / 2
    return matches


def _kappas(first: Array, second: Array) -> Array:
    """Between each column of one table of 0 and 1, and each of another."""
    ours, theirs = first.mean(axis=0)[:, None], second.mean(axis=0)
    beyond_chance = first.T @ second / len(first) - ours * theirs
    return np.asarray(2 * beyond_chance / (ours + theirs - 2 * ours * theirs + 1e-9))


def _spherical_k_means(points: Array, count: int) -> Array:
    """The best of a few runs from k-means++ starts. Points are at unit length."""
    random, runs = np.random.default_rng(0), []
    for _ in range(_RESTARTS):
        centres = points[[random.integers(len(points))]]
        for _ in range(count - 1):
            distances = (1 - (points @ centres.T).max(axis=1).astype(float)) ** 2 + 1e-9
            centres = np.vstack([centres, points[random.choice(len(points), p=distances / distances.sum())]])
        for _ in range(_ROUNDS):
            centres = np.eye(count)[(points @ centres.T).argmax(axis=1)].T @ points
            centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-9
        runs.append(points @ centres.T)
    return np.asarray(max(runs, key=lambda cosines: cosines.max(axis=1).sum()).argmax(axis=1))
