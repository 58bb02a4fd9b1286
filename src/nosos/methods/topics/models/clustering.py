"""Spectral clustering of notes, and whether two halves of them agree on the clusters."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from nosos.methods.topics.corpus.bags import divided
from nosos.runtime.arrays import Array

_LEAST_SPECIFICITY = 0.1  # on average, of the words that set a cluster apart
_RESTARTS, _ROUNDS, _REFINEMENTS = 6, 10, 2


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


def split_half_kappas(labels: Array, count: int, halves: list[tuple[Array, Clustering]]) -> Array:
    """Cohen's kappa for each label, when each half of the notes is clustered alone.

    It is the weaker of two matches, averaged over both directions: of the label with a cluster of one half,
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
