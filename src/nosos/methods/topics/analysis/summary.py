"""Each topic as a reader sees it: its words, their coherence and its share of the notes."""

from typing import NamedTuple, Self

import numpy as np

from nosos.methods.topics.analysis import quality
from nosos.methods.topics.analysis.top_words import characteristic_words, distinctive_words, likeliest_words
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.models.trained import Topics, proportions
from nosos.runtime.arrays import Array


class Summary(NamedTuple):
    """A row a topic. Words are places in the vocabulary, padded with -1."""

    frequent: Array
    distinctive: Array
    coherence: Array  # on the notes that the words were chosen from
    shares: Array

    @classmethod
    def of(
        cls, topics: Topics, training: Corpus, coherence: float, shares: Array, earlier: Self | None
    ) -> Self:
        """Earlier topics keep their words, and the coherence that their own notes gave them."""
        new, real = slice(len(earlier.shares) if earlier else 0, None), training.real()
        if coherence:
            frequent = characteristic_words(proportions(topics, real.counts)[:, new], real, coherence)
        else:
            frequent = likeliest_words(topics.words[:, new], real)
        shown = np.vstack([earlier.frequent, frequent]) if earlier else frequent
        parts = [
            frequent,
            distinctive_words(topics.words, real, shown)[new],
            np.array(quality.coherence(real.counts, frequent)),
        ]
        if earlier:
            parts = [np.concatenate(pair) for pair in zip(earlier, parts, strict=False)]
        return cls(parts[0], parts[1], parts[2], shares)
