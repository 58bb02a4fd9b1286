"""Each topic as a reader sees it: its words, their coherence and its share of the notes."""

from typing import NamedTuple, Self

import numpy as np

from nosos.arrays import Array
from nosos.methods.topics.corpus import Corpus
from nosos.methods.topics.quality import coherence
from nosos.methods.topics.tally import Tally

FREQUENT_WORDS, DISTINCTIVE_WORDS = 15, 10


class Summary(NamedTuple):
    """A row a topic. Words are places in the vocabulary, padded with -1."""

    frequent: Array
    distinctive: Array
    coherence: Array
    shares: Array

    @classmethod
    def of(
        cls, words: Array, mixtures: Array, corpus: Corpus, tally: Tally, earlier: "Summary | None"
    ) -> Self:
        """Earlier topics keep their words, and the coherence that their own notes gave them."""
        first = len(earlier.shares) if earlier else 0
        scores = (words * _fit_to_show(tally)[:, None]).T[first:]
        frequent = _ranked(scores, FREQUENT_WORDS)
        scores = scores**1.5 / (words.sum(axis=1) + 1e-12)  # likely, and mostly this topic's own
        np.put_along_axis(scores, frequent, 0, axis=1)
        real = corpus.counts[np.flatnonzero(~corpus.replayed)]
        parts = [frequent, _ranked(scores, DISTINCTIVE_WORDS), np.array(coherence(real, frequent))]
        if earlier:
            parts = [np.concatenate(pair) for pair in zip(earlier, parts, strict=False)]
        led = np.bincount(mixtures.argmax(axis=1), corpus.weights, words.shape[1])
        return cls(parts[0], parts[1], parts[2], led / led.sum())


def _fit_to_show(tally: Tally) -> Array:
    """A word that few notes have, such as a patient's name, is not shown."""
    return np.asarray(tally.holders.sum(axis=0) >= min(5, 1 + tally.notes.sum() // 50))


def _ranked(scores: Array, count: int) -> Array:
    scores = np.pad(scores, ((0, 0), (0, count)))
    order = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    return np.where(np.take_along_axis(scores, order, axis=1) > 0, order, -1)
