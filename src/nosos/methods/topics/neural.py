"""The methods ENTM, NTM and NVDM. PyTorch is imported only to learn."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Self, cast

import numpy as np

from nosos.methods.topics.analysis.findings import HeldOutTest
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.replay_counts import ReplayCounts
from nosos.methods.topics.corpus.vocabulary import read_corpus
from nosos.methods.topics.learner import TopicLearner
from nosos.methods.topics.models.trained import DocumentVectors, NeuralTopics
from nosos.methods.topics.settings import MAX_TOPICS, EntmSettings, NeuralSettings
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError, needs_extra

_LEARNING = "Learning a neural topic model"


class Entm(TopicLearner):
    Settings = EntmSettings
    topics_type = NeuralTopics

    def learn(self, stage: Iterable[Records]) -> Self:
        if not self.diseases or self.settings.objective == "paper":
            return super().learn(stage)
        if not (before := self._replay_counts):
            raise NososError("An exported model can only diagnose. Teach the model that it came from.")
        earlier, settings = self._learned, self.settings
        corpus = read_corpus(
            stage, self._words, earlier.words, self.diseases, settings.vocabulary, self._teacher
        )
        replay_counts = ReplayCounts.of(corpus).after(before)
        random = np.random.default_rng([settings.seed % 2**64, len(corpus)])
        replayed = before.replay(len(corpus.words), random)
        training, testing = corpus.split(settings.held_out, settings.seed)
        training = training.with_replayed(*replayed)
        fixed = _with_words(cast(NeuralTopics, earlier.topics), len(corpus.words))
        anchors = _later_anchors(before, replay_counts)[: MAX_TOPICS - len(fixed.anchors)]
        topics = self._anchored(training, fixed, anchors)
        test = HeldOutTest.of(topics, training, testing).after(earlier.test)
        return self._finished(
            topics, test, corpus.with_replayed(*replayed), testing, replay_counts, earlier.summary
        )

    def _fit(self, corpus: Corpus, count: int) -> NeuralTopics:
        if self.settings.objective == "paper":
            return _train_paper_objective(corpus, self.settings, count)
        commonest = np.argsort(-np.bincount(corpus.diseases), kind="stable")[:count]
        anchors = np.pad(commonest, (0, count - len(commonest)), constant_values=-1)
        return self._anchored(corpus, NeuralTopics.none(len(corpus.words)), anchors)

    def _refit(self, corpus: Corpus, topics: NeuralTopics) -> NeuralTopics:
        if self.settings.objective == "paper":
            return topics
        return self._anchored(corpus, topics, anchors=np.empty(0, int))

    def _anchored(self, corpus: Corpus, fixed: NeuralTopics, anchors: Array) -> NeuralTopics:
        with needs_extra("neural", _LEARNING):
            from nosos.methods.topics.models.anchored_objective import train

        return train(corpus, self.settings, fixed, anchors)

    def _teacher(self, texts: Sequence[str]) -> Array:
        if not self.settings.teacher:
            return super()._teacher(texts)
        from nosos.methods.topics.models.teacher import teacher_named

        return teacher_named(self.settings.teacher).vectors(texts)


class Ntm(TopicLearner):
    """The paper's objective with no auxiliary loss."""

    Settings = NeuralSettings
    topics_type = NeuralTopics

    def _fit(self, corpus: Corpus, count: int) -> NeuralTopics:
        settings = EntmSettings(**asdict(self.settings), contrastive=0, diversity=0)
        return _train_paper_objective(corpus, settings, count)


class Nvdm(TopicLearner):
    Settings = NeuralSettings
    topics_type = DocumentVectors

    def _fit(self, corpus: Corpus, count: int) -> DocumentVectors:
        with needs_extra("neural", _LEARNING):
            from nosos.methods.topics.models.paper_objective import train_nvdm

        return train_nvdm(corpus, self.settings, count)


def _train_paper_objective(corpus: Corpus, settings: EntmSettings, count: int) -> NeuralTopics:
    with needs_extra("neural", _LEARNING):
        from nosos.methods.topics.models.paper_objective import train_entm

    return train_entm(corpus, settings, count)


def _later_anchors(before: ReplayCounts, after: ReplayCounts) -> Array:
    """A topic for each disease that is new, or whose notes the stage more than triples."""
    now = np.bincount(after.diseases, after.notes)
    return np.flatnonzero(now > 3 * np.bincount(before.diseases, before.notes, len(now)))


def _with_words(topics: NeuralTopics, size: int) -> NeuralTopics:
    more = (0, size - len(topics.words)), (0, 0)
    return replace(topics, words=np.pad(topics.words, more), weights=np.pad(topics.weights, more))
