"""The default objective: Eq. 12 with each loss as a mean, from an anchored start, with two more losses."""

import numpy as np
import torch
from scipy.sparse import csc_array
from torch import Tensor

from nosos.methods.topics.corpus.bags import normalised, presence, tf_idf, with_values
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.npmi import pairwise_npmi
from nosos.methods.topics.corpus.word_weights import originality, weighted_counts
from nosos.methods.topics.models import losses
from nosos.methods.topics.models.anchoring import anchored_start
from nosos.methods.topics.models.network import BATCH_NOTES, Network, minimise, parameter
from nosos.methods.topics.models.trained import NeuralTopics
from nosos.methods.topics.settings import EntmSettings
from nosos.runtime.arrays import Array
from nosos.runtime.networks import seeded

_STEPS, _PASSES, _RATE = 200, 2, 0.03
_DROPOUT = 0.5
_DIVERGENCE_WEIGHT = 2e-4  # about one over the words of a note
_LIKELIEST_WORDS, _RERANK_STEPS, _COHERENCE_NOTES = 40, 40, 10_000


def train(corpus: Corpus, settings: EntmSettings, fixed: NeuralTopics, anchors: Array) -> NeuralTopics:
    """`fixed`'s topics with their words unchanged, and one more topic for each of `anchors`."""
    with seeded(settings.seed, len(corpus)) as random:
        start, pieces, usual_mixtures = anchored_start(corpus, fixed, anchors, random)
        network = Network(start, len(fixed.anchors), pieces)
        loads = usual_mixtures.T * corpus.sum_by_disease(corpus.weights)
        affinities = parameter(np.log(normalised(loads + 1e-9, axis=1) ** 2 + 1e-4))
        features, explained = (
            tf_idf(corpus.counts, start.idf),
            weighted_counts(corpus.counts, start.word_weights),
        )
        real = random.permutation(np.flatnonzero(~corpus.replayed))[:_COHERENCE_NOTES]
        coherence = _Coherence(presence(corpus.counts[real]).tocsc(), originality(corpus))

        def loss(rows: Array, step: int) -> Tensor:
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
            same_disease_pairs = (diseases[:, None] == diseases).sum()
            total += settings.contrastive * losses.contrastive(mixtures, diseases) / same_disease_pairs
            if settings.teacher:
                real_rows = np.flatnonzero(~corpus.replayed[rows])
                gaps = losses.distillation(mixtures[real_rows], torch.tensor(corpus.teacher[rows[real_rows]]))
                total += settings.distillation * gaps / len(rows) ** 2
            if len(anchors):
                total += settings.diversity * losses.diversity(words.T) / words.shape[1]
                total += settings.coherence * coherence.loss(words.T[-len(anchors) :], step)
            return total

        steps = settings.steps or max(_STEPS, _PASSES * len(corpus) // BATCH_NOTES)
        minimise(loss, [*network.parameters(), affinities], len(corpus), steps, _RATE, random)
    return network.trained()


class _Coherence:
    """NPMI among each topic's likeliest words, counted afresh now and then."""

    def __init__(self, present: csc_array, originality: Array) -> None:
        self._present, self._credit = present, np.sqrt(originality / originality.max())

    def loss(self, topics: Tensor, step: int) -> Tensor:
        if step % _RERANK_STEPS == 0:
            self._words = topics.topk(min(_LIKELIEST_WORDS, topics.shape[1])).indices
            tables = np.array([pairwise_npmi(self._present, words) for words in self._words.numpy()])
            # A form's words always meet, and must earn nothing by it.
            credit = self._credit[self._words.numpy()]
            tables = np.minimum(tables, tables * credit[:, :, None] * credit[:, None])
            self._npmi = torch.tensor(tables * (1 - np.eye(tables.shape[1])), dtype=torch.float32)
        return losses.incoherence(topics.gather(1, self._words), self._npmi)
