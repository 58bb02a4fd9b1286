"""How much each word counts in the anchored objective. This is what keeps boilerplate out of its topics."""

import numpy as np
from scipy.sparse import csr_array

from nosos.methods.topics.corpus.bags import damped, divided, normalised, presence
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.runtime.arrays import Array

_LEAST, _MOST = 0.3, 3.0
_PRIOR_NOTES = 5


def importance(corpus: Corpus) -> Array:
    """More for a word that tells diseases apart, and twice as much for a medical one."""
    document_frequency = corpus.sum_by_disease(presence(corpus.counts))
    information = _divergence(document_frequency, normalised(np.bincount(corpus.diseases) + 1e-9))
    information /= np.average(information, weights=document_frequency.sum(axis=0) + 1e-9) + 0.01
    return np.asarray((_LEAST + np.minimum(information, _MOST)) * (1 + corpus.medical), np.float32)


def originality(corpus: Corpus) -> Array:
    """1 for a word that is always written afresh, and little for one met only in a form or a disclaimer."""
    return np.asarray((1 - 0.85 * corpus.copied) ** 2, np.float32)


def weighted_counts(counts: csr_array, word_weights: Array) -> csr_array:
    """What the topics are fitted to: log counts times word weights, with each note summing to 1."""
    values = damped(counts, word_weights)
    return divided(values, values.sum(axis=1))


def _divergence(document_frequency: csr_array, prior: Array) -> Array:
    """KL divergence of P(disease | word) from P(disease), smoothed, less its expected value by chance."""
    cells, notes = document_frequency.tocoo(), document_frequency.sum(axis=0)
    smoothed = notes + _PRIOR_NOTES
    absent = _PRIOR_NOTES / smoothed  # the ratio to the prior, for a disease that never has the word
    ratios = cells.data / prior[cells.row] / smoothed[cells.col] + absent[cells.col]
    base = absent * np.log(absent)
    gains = prior[cells.row] * (ratios * np.log(ratios) - base[cells.col])
    chance = (len(prior) - 1) / 2 * notes / smoothed**2
    return np.asarray(np.maximum(base + np.bincount(cells.col, gains, len(notes)) - chance, 0))
