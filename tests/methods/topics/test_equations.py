import math
from itertools import permutations

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.distributions import Normal, kl_divergence

from nosos.methods.topics.analysis import quality
from nosos.methods.topics.corpus.bags import normalised
from nosos.methods.topics.models import losses
from nosos.methods.topics.models.sparse import product, product_at
from nosos.methods.topics.models.trained import DirichletTopics, NeuralTopics

RANDOM = np.random.default_rng(0)
MIXTURES, TEACHER = torch.tensor(RANDOM.dirichlet([1] * 3, 5)), torch.tensor(RANDOM.normal(size=(5, 4)))
PAIRS = list(permutations(range(5), 2))
COUNTS = csr_array(RANDOM.poisson(0.8, (5, 7)).astype(np.float32))


def cosine(rows, first, second):
    return float(torch.cosine_similarity(rows[first], rows[second], dim=0))


def test_divergence_is_that_of_two_gaussians():
    expected = kl_divergence(Normal(TEACHER[:, :3], (MIXTURES / 2).exp()), Normal(0, 1)).sum()
    assert losses.divergence(TEACHER[:, :3], MIXTURES) == pytest.approx(float(expected))


def test_the_auxiliary_losses_are_the_papers_sums():
    labels = [0, 1, 0, 2, 1]
    contrastive = sum((-1 if labels[i] == labels[j] else 1) * cosine(MIXTURES, i, j) for i, j in PAIRS)
    assert losses.contrastive(MIXTURES, torch.tensor(labels)) == pytest.approx(contrastive)
    distillation = sum((cosine(TEACHER, i, j) - cosine(MIXTURES, i, j)) ** 2 for i, j in PAIRS)
    assert losses.distillation(MIXTURES, TEACHER) == pytest.approx(distillation)
    assert losses.diversity(MIXTURES) == pytest.approx(sum(cosine(MIXTURES, i, j) for i, j in PAIRS))


def test_the_sparse_likelihood_has_the_dense_ones_value_and_gradients():
    weights, words = (torch.tensor(RANDOM.random((7, 3), np.float32), requires_grad=True) for _ in range(2))
    dense = torch.tensor(COUNTS.toarray())
    expected = (dense * ((dense @ weights).softmax(1) @ words.T).log()).sum()
    probabilities = product_at(COUNTS, product(COUNTS, weights).softmax(1), words)
    found = losses.log_likelihood(torch.tensor(COUNTS.data), probabilities)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value, [weights, words]) for value in (found, expected)))


def test_npmi_counts_by_note():
    notes = csr_array(
        np.array([[3, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0], [0, 0, 0, 1]], np.float32)
    )
    always, never, seldom = quality.coherence(notes, np.array([[0, 1, -1], [0, 2, -1], [0, 3, -1]]))
    assert (always, never) == pytest.approx((1, -1))
    assert seldom == pytest.approx(math.log(0.2 / (0.4 * 0.6)) / -math.log(0.2))


def test_diversity_is_the_share_of_distinct_words():
    assert quality.diversity([["cough", "wheeze"], ["cough", "rash"]]) == 0.75


def test_topics_that_know_nothing_are_as_perplexed_as_the_vocabulary_is_large():
    topics = DirichletTopics(np.full((7, 2), 1 / 7, np.float32), np.ones(2, np.float32))
    assert quality.perplexity(topics, COUNTS) == pytest.approx(7, rel=1e-4)


def test_leaving_a_word_out_is_exact():
    words, ones, note = (
        normalised(RANDOM.random((7, 3))),
        np.ones(7),
        COUNTS[[int(COUNTS.sum(axis=1).argmax())]],
    )
    topics = NeuralTopics(words, 0 * ones, ones, np.arange(3), 1 + RANDOM.random(7), 9 * words, np.arange(3))
    shortened = csr_array(note.toarray() * (np.arange(7) != note.indices[:, None]))
    np.testing.assert_allclose(topics.mixtures_without_each_word(note), topics.mixtures(shortened), rtol=1e-4)
