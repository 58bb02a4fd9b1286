"""The default objective: Eq. 12 with each loss as a mean, from an anchored start, with a supervised loss."""

import numpy as np
import torch
from torch import Tensor

from nosos.methods.topics.corpus.bags import normalised, tf_idf, with_values
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.word_weights import weighted_counts
from nosos.methods.topics.models import losses
from nosos.methods.topics.models.anchoring import Anchors, anchored_start
from nosos.methods.topics.models.network import BATCH_NOTES, Network, minimise, parameter
from nosos.methods.topics.models.trained import NeuralTopics
from nosos.methods.topics.settings import EntmSettings
from nosos.runtime.arrays import Array
from nosos.runtime.networks import seeded

_STEPS, _PASSES, _RATE = 200, 2, 0.03
_DROPOUT = 0.5
_DIVERGENCE_WEIGHT = 2e-4  # about one over the words of a note


def train(corpus: Corpus, settings: EntmSettings, fixed: NeuralTopics, anchors: Anchors) -> NeuralTopics:
    """`fixed`'s topics with their words unchanged, and the new topics of `anchors`."""
    with seeded(settings.seed, len(corpus)) as random:
        start, pieces, usual_mixtures, classes = anchored_start(corpus, fixed, anchors, random)
        network = Network(start, len(fixed.anchors), pieces)
        loads = usual_mixtures.T * corpus.sum_by_disease(corpus.weights)
        affinities = parameter(np.log(normalised(loads + 1e-9, axis=1) ** 2 + 1e-4))
        features, explained = (
            tf_idf(corpus.counts, start.idf),
            weighted_counts(corpus.counts, start.word_weights),
        )

        def loss(rows: Array) -> Tensor:
            seen, notes, diseases = features[rows], explained[rows], torch.tensor(corpus.diseases[rows])
            seen = with_values(seen, seen.data * (random.random(seen.nnz) > _DROPOUT) / (1 - _DROPOUT))
            seen.eliminate_zeros()
            location, log_variance = network.infer(seen)
            mixtures, words = losses.sample(location, log_variance).softmax(dim=1), network.words()
            probabilities = network.word_probabilities(notes, mixtures, words)
            fit = losses.log_likelihood(torch.tensor(notes.data), probabilities)
            document = (_DIVERGENCE_WEIGHT * losses.divergence(location, log_variance) - fit) / len(rows)
            total = settings.document_weight * document
            total += settings.supervision * losses.supervision(mixtures, affinities, diseases)
            subtypes = torch.tensor(classes[rows])
            similar_pairs = (subtypes[:, None] == subtypes).sum()
            total += settings.contrastive * losses.contrastive(mixtures, subtypes) / similar_pairs
            if settings.teacher:
                real_rows = np.flatnonzero(~corpus.replayed[rows])
                gaps = losses.distillation(mixtures[real_rows], torch.tensor(corpus.teacher[rows[real_rows]]))
                total += settings.distillation * gaps / len(rows) ** 2
            if len(anchors.diseases):
                total += settings.diversity * losses.diversity(words.T) / words.shape[1]
            return total

        steps = settings.steps or max(_STEPS, _PASSES * len(corpus) // BATCH_NOTES)
        minimise(loss, [*network.parameters(), affinities], len(corpus), steps, _RATE, random)
    return network.trained()
