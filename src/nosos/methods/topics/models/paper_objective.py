"""The objectives that the papers give: ENTM's Eq. 12 with its sums, from a random start, and NVDM's."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from nosos.methods.topics.corpus.bags import inverse_frequency, normalised, tf_idf
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.models import losses
from nosos.methods.topics.models.network import BATCH_NOTES, Network, minimise, parameter
from nosos.methods.topics.models.trained import DocumentVectors, NeuralTopics
from nosos.methods.topics.settings import EntmSettings, NeuralSettings
from nosos.runtime.arrays import Array
from nosos.runtime.networks import seeded

_STEPS, _PASSES, _RATE = 400, 10, 0.1


def train_entm(corpus: Corpus, settings: EntmSettings, count: int) -> NeuralTopics:
    with seeded(settings.seed) as random:
        network = Network(_random_start(corpus, count, random), fixed=0)
        features = tf_idf(corpus.counts, network.start.idf)

        def loss(rows: Array) -> Tensor:
            notes, (location, log_variance) = corpus.counts[rows], network.infer(features[rows])
            mixtures, words = losses.sample(location, log_variance).softmax(dim=1), network.words()
            probabilities = network.word_probabilities(notes, mixtures, words)
            total = settings.document_weight * _document_loss(notes, probabilities, location, log_variance)
            total += settings.contrastive * losses.contrastive(mixtures, torch.tensor(corpus.diseases[rows]))
            if settings.teacher:
                total += settings.distillation * losses.distillation(
                    mixtures, torch.tensor(corpus.teacher[rows])
                )
            return total + settings.diversity * losses.diversity(words.T) if settings.diversity else total

        minimise(loss, list(network.parameters()), len(corpus), _steps(settings, corpus), _RATE, random)
    return network.trained()


def train_nvdm(corpus: Corpus, settings: NeuralSettings, count: int) -> DocumentVectors:
    with seeded(settings.seed) as random:
        network = Network(_random_start(corpus, count, random, like_corpus=False), fixed=0)
        features, bias = (
            tf_idf(corpus.counts, network.start.idf),
            parameter(np.log(corpus.counts.sum(axis=0) + 1)),
        )

        def loss(rows: Array) -> Tensor:
            notes, (location, log_variance) = corpus.counts[rows], network.infer(features[rows])
            decoder = network.word_scores - network.word_scores.mean(dim=1, keepdim=True)
            everywhere = torch.addmm(bias, losses.sample(location, log_variance), decoder).softmax(dim=1)
            return _document_loss(notes, everywhere[notes.tocoo().coords], location, log_variance)

        minimise(
            loss, [*network.parameters(), bias], len(corpus), _steps(settings, corpus), _RATE / 4, random
        )
    return DocumentVectors(**{**vars(network.trained()), "background": bias.detach().softmax(dim=0).numpy()})


def _document_loss(notes: csr_array, probabilities: Tensor, location: Tensor, log_variance: Tensor) -> Tensor:
    """Eq. 8."""
    return losses.divergence(location, log_variance) - losses.log_likelihood(
        torch.tensor(notes.data), probabilities
    )


def _random_start(
    corpus: Corpus, count: int, random: np.random.Generator, like_corpus: bool = True
) -> NeuralTopics:
    size = len(corpus.words)
    frequencies = corpus.counts.sum(axis=0)[:, None] + 1 if like_corpus else 1
    return NeuralTopics(
        words=normalised(frequencies * random.lognormal(0, 0.1, (size, count))).astype(np.float32),
        background=np.zeros(size, np.float32),
        word_weights=np.ones(size, np.float32),
        anchors=np.full(count, -1),
        idf=inverse_frequency(corpus.counts),
        weights=random.normal(0, 0.1, (size, count)).astype(np.float32),
        bias=np.zeros(count, np.float32),
    )


def _steps(settings: NeuralSettings, corpus: Corpus) -> int:
    return settings.steps or max(_STEPS, _PASSES * len(corpus) // BATCH_NOTES)
