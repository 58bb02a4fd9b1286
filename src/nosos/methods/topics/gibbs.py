"""The baselines LDA and sLDA, sampled by tomotopy. Only their topics are kept, never their notes."""

from itertools import pairwise
from typing import Any

import numpy as np

from nosos.methods.topics.corpus.bags import normalised
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.learner import TopicLearner
from nosos.methods.topics.models.trained import DirichletTopics
from nosos.methods.topics.settings import GibbsSettings
from nosos.runtime.errors import needs_extra
from nosos.runtime.progress import track

_SWEEPS_AT_ONCE = 10


class Lda(TopicLearner):
    Settings = GibbsSettings
    topics_type = DirichletTopics
    supervised = False

    def _fit(self, corpus: Corpus, count: int) -> DirichletTopics:
        sampler = self._sampler(corpus, count)
        words = np.full((len(corpus.words), count), 1e-9, np.float32)
        if len(sampler.docs):
            for done in track(range(0, self.settings.sweeps, _SWEEPS_AT_ONCE), "Sampling topics"):
                # More workers would make the result depend on timing.
                sampler.train(min(_SWEEPS_AT_ONCE, self.settings.sweeps - done), workers=1)
            used = [int(word) for word in sampler.used_vocabs]
            words[used] = np.transpose([sampler.get_topic_word_dist(topic) for topic in range(count)])
        return DirichletTopics(normalised(words), np.array(sampler.alpha, np.float32) + 1e-6)

    def _sampler(self, corpus: Corpus, count: int) -> Any:
        with needs_extra("neural", "LDA"):
            import tomotopy

        seed, diseases, counts = self.settings.seed % 2**31, len(corpus.disease_names), corpus.counts
        if self.supervised:
            sampler = tomotopy.SLDAModel(k=count, vars=["b"] * diseases, seed=seed)
        else:
            sampler = tomotopy.LDAModel(k=count, seed=seed)
        for (first, stop), disease in zip(pairwise(counts.indptr), corpus.diseases.tolist(), strict=True):
            if words := np.repeat(counts.indices[first:stop], counts.data[first:stop].astype(int)).tolist():
                responses = (
                    {"y": [float(disease == other) for other in range(diseases)]} if self.supervised else {}
                )
                sampler.add_doc(list(map(str, words)), **responses)
        return sampler


class SupervisedLda(Lda):
    """One binary response a disease."""

    supervised = True
