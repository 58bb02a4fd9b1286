"""How good topics are: coherence, diversity and perplexity."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from nosos.methods.topics.corpus.bags import presence, with_values
from nosos.methods.topics.corpus.npmi import pairwise_npmi
from nosos.methods.topics.models.trained import Topics
from nosos.runtime.arrays import Array

TOP_WORDS = 10


def coherence(counts: csr_array, ranked_words: Array) -> list[float]:
    """Eq. 13 for each topic: the mean over pairs of its top words. -1 pads a short row."""
    present = presence(counts).tocsc()
    tables = (pairwise_npmi(present, words[words >= 0][:TOP_WORDS]) for words in ranked_words)
    return [
        float(pairs[np.triu_indices_from(pairs, 1)].mean()) if len(pairs) > 1 else 0.0 for pairs in tables
    ]


def diversity(ranked_words: Sequence[Sequence[str]]) -> float:
    """The share of the topics' top words that are distinct."""
    words = [word for topic in ranked_words for word in topic[:TOP_WORDS]]
    return len(set(words)) / max(len(words), 1)


def perplexity(topics: Topics, counts: csr_array) -> float:
    """Of half of each note's words, given the other half. Scoring words that it saw would reward size."""
    hidden = np.random.default_rng(0).random(counts.nnz) < 0.5
    given, scored = (with_values(counts, counts.data * side).copy() for side in (~hidden, hidden))
    given.eliminate_zeros()
    mixtures, surprise = topics.mixtures(given), 0.0
    for first in range(0, len(mixtures), 256):
        part = scored[first : first + 256].tocoo()
        probabilities = topics.word_probabilities(mixtures[first : first + 256])[part.row, part.col]
        surprise -= part.data @ np.log(probabilities + 1e-12)
    return float(np.exp(surprise / max(scored.sum(), 1)))
