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
    holders = corpus.sum_by_disease(presence(corpus.counts))
    telling = _divergence(holders, normalised(np.bincount(corpus.diseases) + 1e-9))
    telling /= np.average(telling, weights=holders.sum(axis=0) + 1e-9) + 0.01
    return np.asarray((_LEAST + np.minimum(telling, _MOST)) * (1 + corpus.medical), np.float32)


def originality(corpus: Corpus) -> Array:
    """1 for a word that is always written afresh, and little for one met only in a form or a disclaimer."""
    return np.asarray((1 - 0.85 * corpus.copied) ** 2, np.float32)


def emphasised(counts: csr_array, emphasis: Array) -> csr_array:
    """What the topics must explain. Every note weighs the same."""
    values = damped(counts, emphasis)
    return divided(values, values.sum(axis=1))


def _divergence(holders: csr_array, prior: Array) -> Array:
    """Of each word's diseases from all notes' diseases: shrunk for rare words, and less what chance gives."""
    cells, notes = holders.tocoo(), holders.sum(axis=0)
    smoothed = notes + _PRIOR_NOTES
    unmet = _PRIOR_NOTES / smoothed  # the ratio to the prior, for a disease that never has the word
    ratios = cells.data / prior[cells.row] / smoothed[cells.col] + unmet[cells.col]
    base = unmet * np.log(unmet)
    gains = prior[cells.row] * (ratios * np.log(ratios) - base[cells.col])
    chance = (len(prior) - 1) / 2 * notes / smoothed**2
    return np.asarray(np.maximum(base + np.bincount(cells.col, gains, len(notes)) - chance, 0))
