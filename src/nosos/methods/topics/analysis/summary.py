"""Each topic as a reader sees it: its words, their coherence and its share of the notes."""

from typing import NamedTuple, Self

import numpy as np

from nosos.methods.topics.analysis.quality import coherence
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.runtime.arrays import Array

FREQUENT_WORDS, DISTINCTIVE_WORDS = 15, 10


class Summary(NamedTuple):
    """A row a topic. Words are places in the vocabulary, padded with -1."""

    frequent: Array
    distinctive: Array
    coherence: Array
    shares: Array

    @classmethod
    def of(cls, words: Array, mixtures: Array, corpus: Corpus, earlier: "Summary | None") -> Self:
        """Earlier topics keep their words, and the coherence that their own notes gave them."""
        first = len(earlier.shares) if earlier else 0
        real = corpus[np.flatnonzero(~corpus.replayed)]
        scores = (words * _is_common_enough(real)[:, None]).T[first:]
        frequent = _ranked(scores, FREQUENT_WORDS)
        scores = scores**1.5 / (words.sum(axis=1) + 1e-12)  # likely, and mostly this topic's own
        np.put_along_axis(scores, frequent, 0, axis=1)
        parts = [frequent, _ranked(scores, DISTINCTIVE_WORDS), np.array(coherence(real.counts, frequent))]
        if earlier:
            parts = [np.concatenate(pair) for pair in zip(earlier, parts, strict=False)]
        main_topic_notes = np.bincount(mixtures.argmax(axis=1), corpus.weights, words.shape[1])
        return cls(parts[0], parts[1], parts[2], main_topic_notes / main_topic_notes.sum())


def _is_common_enough(corpus: Corpus) -> Array:
    """A word that few patients have, such as a name, is not shown."""
    return np.asarray(corpus.patients_with_each_word() >= np.clip(1 + len(corpus) // 50, 2, 5))


def _ranked(scores: Array, count: int) -> Array:
    scores = np.pad(scores, ((0, 0), (0, count)))
    order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(scores, order, axis=1) > 0, order, -1)
