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
from nosos.methods.topics.corpus.word_weights import importance, originality, weighted_counts
from nosos.methods.topics.models.trained import NeuralTopics
from nosos.runtime.arrays import Array

BACKGROUND_SHARE = 0.6  # of each note's words, which no topic has to explain
_EM_ROUNDS = 24
_OPENING_ROUND, _OPENING_SHARE = 3, 0.5  # from this round on, a note may use other diseases' topics
_OWN_TOPIC_PRIOR = 0.1  # pulls a note toward its own disease's topics
_FREE_TOPIC_SHARE = 0.05  # of a note, at the start
_WORD_SMOOTHING = 1e-3
_RESTART_ROUNDS, _DUPLICATE_COSINE = (10, 16), 0.7
_IDF_WEIGHT_POWER = 0.6  # how far word weights also scale the network's input
_RIDGE_ROUNDS = 12
_TARGET_LOGIT = 8  # the network's output for a topic that fills a note
_STEM_LETTERS, _PIECE_SCALE = 5, 0.65
_FIRST_CJK = "\u3040"


def anchored_start(
    corpus: Corpus, fixed: NeuralTopics, anchors: Array, random: np.random.Generator
) -> tuple[NeuralTopics, csr_array, Array]:
    """`fixed`'s topics and one more for each of `anchors`, the word pieces, and each disease's mixture."""
    weights, anchors = importance(corpus), np.append(fixed.anchors, anchors)
    explained = weighted_counts(corpus.counts, word_weights := weights * originality(corpus))
    background = BACKGROUND_SHARE * normalised(explained.sum(axis=0) + 1e-6)
    own = corpus.diseases[:, None] == anchors
    words, mixtures = _factorised(explained, background, fixed.words, own, anchors < 0, random)
    usual = normalised(corpus.sum_by_disease(mixtures) + 1e-6, axis=1)
    unanchored = ~own.any(
        axis=1
    )  # with more diseases than topics, some are known only by their usual mixture
    mixtures[unanchored] = usual[corpus.diseases[unanchored]]

    idf = inverse_frequency(corpus.counts) * weights**_IDF_WEIGHT_POWER
    pieces, features = _word_pieces(corpus, idf), tf_idf(corpus.counts, idf)
    # Replayed notes are too smooth to teach again what the earlier network knows, so it is only corrected.
    network = np.pad(fixed.weights, ((0, 0), (0, len(anchors) - len(fixed.anchors)))) * corpus.replayed.any()
    errors = _TARGET_LOGIT * mixtures - features @ network
    errors -= errors.mean(axis=1, keepdims=True)
    network += _ridge(features, pieces, errors - errors.mean(axis=0))
    bias = (_TARGET_LOGIT * mixtures - features @ network).mean(axis=0)
    return (
        NeuralTopics(words, background, word_weights, anchors, idf, network, bias - bias.mean()),
        pieces,
        usual,
    )


def _factorised(
    notes: csr_array, background: Array, fixed: Array, own: Array, free: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """Topics and mixtures by expectation-maximisation. A disease's topic starts from its `own` notes."""
    openness = (own | ~own.any(axis=1, keepdims=True)) + free * _FREE_TOPIC_SHARE / max(free.sum(), 1)
    pull = (_OWN_TOPIC_PRIOR * own / own.sum(axis=1, keepdims=True).clip(1) + 1e-6 * openness).astype(
        np.float32
    )
    mixtures = normalised(openness * random.exponential(size=own.shape), axis=1).astype(np.float32)
    floor, first = _WORD_SMOOTHING * background[:, None], fixed.shape[1]
    words = np.hstack([fixed, normalised(notes.T @ mixtures[:, first:] + floor)])
    for number in range(_EM_ROUNDS):
        likelihoods = (1 - BACKGROUND_SHARE) * products_at(notes, mixtures, words) + background[notes.indices]
        ratios = with_values(notes, notes.data / likelihoods)
        expected = words[:, first:] * (ratios.T @ mixtures[:, first:])
        mixtures = (
            mixtures * (ratios @ words) + pull + (number == _OPENING_ROUND) * _OPENING_SHARE / len(free)
        )
        words[:, first:] = normalised(expected + floor)
        if number in _RESTART_ROUNDS:  # a free topic that duplicates another starts again
            duplicates = first + np.flatnonzero((free & _like_an_earlier(words))[first:])
            mixtures[:, duplicates] = _FREE_TOPIC_SHARE * random.exponential(
                size=(len(mixtures), len(duplicates))
            )
            words[:, duplicates] = normalised(
                ratios.T @ mixtures[:, duplicates] * background[:, None] + floor
            )
        mixtures = normalised(mixtures, axis=1)
    return words, normalised(mixtures * (openness > 0) + pull, axis=1)


def _like_an_earlier(words: Array) -> Array:
    units = words / np.linalg.norm(words, axis=0)
    return np.asarray(np.tril(units.T @ units, -1).max(axis=1) > _DUPLICATE_COSINE)


def _word_pieces(corpus: Corpus, idf: Array) -> csr_array:
    """Maps a word to itself and to its stem or Chinese characters, so that related words share weights."""
    places: dict[str, int] = {}
    pairs = [
        (row, places.setdefault(prefix + piece, len(places)))
        for row, (prefix, _, word) in enumerate(word.rpartition(" ") for word in corpus.words)
        for piece in (word if word >= _FIRST_CJK else [word[:_STEM_LETTERS]])
    ]
    rows, columns = np.transpose(pairs)
    pieces = bags(rows, columns, (len(idf), len(places)))
    piece_idf = inverse_frequency(corpus.counts @ pieces)
    pieces = divided(with_values(pieces, pieces.data * piece_idf[pieces.indices]), idf)
    itself = np.arange(len(idf))
    return hstack([bags(itself, itself, (len(idf), len(idf))), pieces], "csr") * np.float32(_PIECE_SCALE)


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
