"""Where the anchored objective starts: a topic for each disease, and a network that already finds it."""

import numpy as np
from scipy.sparse import csr_array, hstack

from nosos.methods.topics.corpus.bags import (
    bags,
    divided,
    inverse_frequency,
    normalised,
    products_at,
    tf_idf,
    with_values,
)
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.word_weights import emphasised, importance, originality
from nosos.methods.topics.models.trained import NeuralTopics
from nosos.runtime.arrays import Array

BACKGROUND_SHARE = 0.6
_ROUNDS, _OPENING_ROUND, _TWIN_ROUNDS = 24, 3, (10, 16)
_RIDGE_ROUNDS, _SHARPNESS = 12, 8
_STEM_LETTERS = 5


def anchored_start(
    corpus: Corpus, fixed: NeuralTopics, anchors: Array, random: np.random.Generator
) -> tuple[NeuralTopics, csr_array, Array]:
    """`fixed`'s topics and one more for each of `anchors`, the word pieces, and each disease's mixture."""
    weights, anchors = importance(corpus), np.append(fixed.anchors, anchors)
    explained = emphasised(corpus.counts, emphasis := weights * originality(corpus))
    background = BACKGROUND_SHARE * normalised(explained.sum(axis=0) + 1e-6)
    own = corpus.diseases[:, None] == anchors
    words, mixtures = _factorised(explained, background, fixed.words, own, anchors < 0, random)
    usual = normalised(corpus.sum_by_disease(mixtures) + 1e-6, axis=1)
    adrift = ~own.any(axis=1)  # with more diseases than topics, some are known only by their usual mixture
    mixtures[adrift] = usual[corpus.diseases[adrift]]

    idf = inverse_frequency(corpus.counts) * weights**0.6
    pieces, features = _word_pieces(corpus, idf), tf_idf(corpus.counts, idf)
    # Replayed notes are too smooth to teach again what the earlier network knows, so it is only corrected.
    network = np.pad(fixed.weights, ((0, 0), (0, len(anchors) - len(fixed.anchors)))) * corpus.replayed.any()
    errors = _SHARPNESS * mixtures - features @ network
    errors -= errors.mean(axis=1, keepdims=True)
    network += _ridge(features, pieces, errors - errors.mean(axis=0))
    bias = (_SHARPNESS * mixtures - features @ network).mean(axis=0)
    return NeuralTopics(words, background, emphasis, anchors, idf, network, bias - bias.mean()), pieces, usual


def _factorised(
    notes: csr_array, background: Array, fixed: Array, own: Array, free: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Topics and mixtures by expectation-maximisation. A disease's topic starts from its `own` notes."""
    openness = (own | ~own.any(axis=1, keepdims=True)) + free * 0.05 / max(free.sum(), 1)
    pull = (0.1 * own / own.sum(axis=1, keepdims=True).clip(1) + 1e-6 * openness).astype(np.float32)
    mixtures = normalised(openness * random.exponential(size=own.shape), axis=1).astype(np.float32)
    floor, first = 1e-3 * background[:, None], fixed.shape[1]
    words = np.hstack([fixed, normalised(notes.T @ mixtures[:, first:] + floor)])
    for number in range(_ROUNDS):
        likelihoods = (1 - BACKGROUND_SHARE) * products_at(notes, mixtures, words) + background[notes.indices]
        ratios = with_values(notes, notes.data / likelihoods)
        uses = words[:, first:] * (ratios.T @ mixtures[:, first:])
        mixtures = mixtures * (ratios @ words) + pull + (number == _OPENING_ROUND) * 0.5 / len(free)
        words[:, first:] = normalised(uses + floor)
        if number in _TWIN_ROUNDS:  # a free topic that has become another's twin starts again
            twins = first + np.flatnonzero((free & _like_an_earlier(words))[first:])
            mixtures[:, twins] = 0.05 * random.exponential(size=(len(mixtures), len(twins)))
            words[:, twins] = normalised(ratios.T @ mixtures[:, twins] * background[:, None] + floor)
        mixtures = normalised(mixtures, axis=1)
    return words, normalised(mixtures * (openness > 0) + pull, axis=1)


def _like_an_earlier(words: Array) -> Array:
    units = words / np.linalg.norm(words, axis=0)
    return np.asarray(np.tril(units.T @ units, -1).max(axis=1) > 0.7)


def _word_pieces(corpus: Corpus, idf: Array) -> csr_array:
    """From a word to itself, and to its stem or its Chinese characters, so that kin learn together."""
    places: dict[str, int] = {}
    pairs = [
        (row, places.setdefault(prefix + piece, len(places)))
        for row, (prefix, _, word) in enumerate(word.rpartition(" ") for word in corpus.words)
        for piece in (word if word >= "\u3040" else [word[:_STEM_LETTERS]])
    ]
    rows, columns = np.transpose(pairs)
    pieces = bags(rows, columns, (len(idf), len(places)))
    piece_idf = inverse_frequency(corpus.counts @ pieces)
    pieces = divided(with_values(pieces, pieces.data * piece_idf[pieces.indices]), idf)
    itself = np.arange(len(idf))
    return hstack([bags(itself, itself, (len(idf), len(idf))), pieces], "csr") * np.float32(0.65)


def _ridge(features: csr_array, pieces: csr_array, targets: Array) -> Array:
    """Each word's weights from a ridge regression on `features @ pieces`, solved by conjugate gradients."""

    def weights(by_note: Array) -> Array:
        return np.asarray(pieces @ (pieces.T @ (features.T @ by_note)))

    solution, residual, direction = np.zeros_like(targets), targets, targets
    size = (residual**2).sum(axis=0) + 1e-20
    for _ in range(_RIDGE_ROUNDS):
        image = features @ weights(direction) + direction
        step = size / ((direction * image).sum(axis=0) + 1e-20)
        solution, residual = solution + step * direction, residual - step * image
        size, previous = (residual**2).sum(axis=0) + 1e-20, size
        direction = residual + size / previous * direction
    return weights(solution)
