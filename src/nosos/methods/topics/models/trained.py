"""Trained topic models, as plain arrays: from a bag of words to a mixture of topics, and back to words."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from nosos.methods.topics.corpus.bags import damped, normalised, products_at, tf_idf, with_values
from nosos.runtime.arrays import Array

_FOLDING_ROUNDS = 30


class Topics(Protocol):
    """A dataclass of arrays, each of which is saved."""

    @property
    def words(self) -> Array:
        """θ of the paper, with a row a word and a column a topic."""

    def mixtures(self, counts: csr_array) -> Array:
        """h of the paper, a row a note."""

    def mixtures_without_each_word(self, note: csr_array) -> Array: ...

    def word_probabilities(self, mixtures: Array) -> Array: ...


def siblings(anchors: Array) -> Array:
    """Whether each two topics are the same, or subtypes of one disease."""
    return np.asarray(((anchors[:, None] == anchors) & (anchors >= 0)) | np.eye(len(anchors), dtype=bool))


def proportions(topics: Topics, counts: csr_array) -> Array:
    """Mixtures that sum to 1, which NVDM's vectors do only after a softmax."""
    mixtures = topics.mixtures(counts)
    return np.asarray(softmax(mixtures, axis=1)) if isinstance(topics, DocumentVectors) else mixtures


@dataclass(frozen=True)
class NeuralTopics:
    words: Array
    background: Array  # the part of every note that no topic explains; it sums to less than 1
    word_weights: Array  # how much each word counted in training
    anchors: Array  # the disease that each topic is a subtype of, or -1
    idf: Array
    weights: Array  # of the inference network, which is linear in TF-IDF
    bias: Array

    @classmethod
    def none(cls, words: int) -> Self:
        no_topics, by_word = np.zeros((words, 0), np.float32), np.zeros(words, np.float32)
        return cls(no_topics, by_word, by_word, np.zeros(0, int), by_word, no_topics, np.zeros(0, np.float32))

    def mixtures(self, counts: csr_array) -> Array:
        return self._from_location(tf_idf(counts, self.idf) @ self.weights + self.bias)

    def subtypes(self, counts: csr_array, diseases: Array) -> Array:
        """Each note's largest topic among those of its own disease, or -1 if the disease has none."""
        own = diseases[:, None] == self.anchors
        if not own.any():
            return np.full(len(diseases), -1)
        return np.where(own.any(axis=1), np.where(own, self.mixtures(counts), -1).argmax(axis=1), -1)

    def mixtures_without_each_word(self, note: csr_array) -> Array:
        values = damped(note, self.idf).data.astype(float)
        parts = values[:, None] * self.weights[note.indices]
        lengths = np.sqrt(np.maximum(values @ values - values**2, 1e-6))
        return self._from_location((parts.sum(axis=0) - parts) / lengths[:, None] + self.bias)

    def word_probabilities(self, mixtures: Array) -> Array:
        weighted = (1 - self.background.sum()) * mixtures @ self.words.T + self.background
        return normalised(weighted / self.word_weights, axis=1)

    def _from_location(self, location: Array) -> Array:
        return np.asarray(softmax(location.astype(float), axis=1))


class DocumentVectors(NeuralTopics):
    """NVDM. Its vector is no mixture, and the logarithm of `words` is its decoder."""

    def word_probabilities(self, mixtures: Array) -> Array:
        return np.asarray(softmax(mixtures @ np.log(self.words.T) + np.log(self.background), axis=1))

    def _from_location(self, location: Array) -> Array:
        return location.astype(float)


@dataclass(frozen=True)
class DirichletTopics:
    """LDA's topics. Mixtures are found without sampling, so a note always gets the same one."""

    words: Array
    prior: Array

    def mixtures(self, counts: csr_array) -> Array:
        mixtures = np.full((counts.shape[0], len(self.prior)), 1 / len(self.prior), np.float32)
        for _ in range(_FOLDING_ROUNDS):
            ratios = with_values(counts, counts.data / products_at(counts, mixtures, self.words))
            mixtures = normalised(mixtures * (ratios @ self.words) + self.prior, axis=1)
        return mixtures.astype(float)

    def mixtures_without_each_word(self, note: csr_array) -> Array:
        shares = note.data[:, None] * normalised(self.words[note.indices] * self.mixtures(note), axis=1)
        return normalised(shares.sum(axis=0) - shares + self.prior, axis=1)

    def word_probabilities(self, mixtures: Array) -> Array:
        return np.asarray(mixtures @ self.words.T)
