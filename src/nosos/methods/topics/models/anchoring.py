"""Where the anchored objective starts: a topic for each subtype of a disease, and a network that finds it."""

from collections.abc import Mapping
from typing import NamedTuple, Self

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
from nosos.methods.topics.corpus.pieces import word_pieces
from nosos.methods.topics.corpus.word_weights import importance, originality, weighted_counts
from nosos.methods.topics.models.trained import NeuralTopics, siblings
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
_SIBLING_SHARE = 0.5  # of that output, for the other subtypes of the note's disease
_PIECE_SCALE = 0.65


class Anchors(NamedTuple):
    """The topics to add, and the notes that each starts from."""

    diseases: Array  # each new topic's disease, or -1 for a free topic
    topic_of_note: Array  # a place among the new topics, or -1

    @classmethod
    def of(cls, corpus: Corpus, subtypes: Mapping[int, Array], at_least: int = 0) -> Self:
        """`subtypes` has, for each disease that gets topics, the subtype of each of its real notes.

        Where they come to fewer topics than `at_least`, the rest are free.
        """
        diseases: list[int] = []
        topic_of_note = np.full(len(corpus), -1)
        for disease, labels in subtypes.items():
            used, labels = np.unique(labels, return_inverse=True)
            topic_of_note[corpus.real_rows(disease)] = len(diseases) + labels
            diseases += [disease] * max(len(used), 1)
        return cls(np.array(diseases + [-1] * (at_least - len(diseases)), int), topic_of_note)


class Start(NamedTuple):
    topics: NeuralTopics
    pieces: csr_array  # from words to what the network's input is made of
    usual_mixtures: Array  # a row a disease
    classes: Array  # equal for notes of one disease and subtype


def anchored_start(corpus: Corpus, fixed: NeuralTopics, new: Anchors, random: np.random.Generator) -> Start:
    """`fixed`'s topics and the new ones, with a network that is fitted to them by ridge regression."""
    anchors = np.append(fixed.anchors, new.diseases)
    earlier = fixed.subtypes(corpus.counts, corpus.diseases)
    own = np.hstack(
        [
            earlier[:, None] == np.arange(len(fixed.anchors)),
            new.topic_of_note[:, None] == np.arange(len(new.diseases)),
        ]
    )
    unanchored = ~own.any(axis=1)  # with more diseases than topics, some have only their usual mixture
    classes = np.where(unanchored, len(anchors) + corpus.diseases, own.argmax(axis=1))
    weights = importance(corpus)
    explained = weighted_counts(corpus.counts, word_weights := weights * originality(corpus))
    background = BACKGROUND_SHARE * normalised(explained.sum(axis=0) + 1e-6)
    words, mixtures = _factorised(explained, background, fixed.words, own, anchors < 0, random)
    usual = normalised(corpus.sum_by_disease(mixtures) + 1e-6, axis=1)
    mixtures[unanchored] = usual[corpus.diseases[unanchored]]
    targets = _TARGET_LOGIT * (
        (1 - _SIBLING_SHARE) * mixtures + _SIBLING_SHARE * mixtures @ siblings(anchors)
    )

    idf = inverse_frequency(corpus.counts) * weights**_IDF_WEIGHT_POWER
    pieces, features = _word_pieces(corpus, idf), tf_idf(corpus.counts, idf)
    # Replayed notes are too smooth to teach again what the earlier network knows, so it is only corrected.
    network = np.pad(fixed.weights, ((0, 0), (0, len(new.diseases)))) * corpus.replayed.any()
    errors = targets - features @ network
    errors -= errors.mean(axis=1, keepdims=True)
    network += _ridge(features, pieces, errors - errors.mean(axis=0))
    bias = (targets - features @ network).mean(axis=0)
    topics = NeuralTopics(words, background, word_weights, anchors, idf, network, bias - bias.mean())
    return Start(topics, pieces, usual, classes)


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
    pieces = word_pieces(corpus.words)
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
