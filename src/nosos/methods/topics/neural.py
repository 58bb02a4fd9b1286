"""The methods ENTM, NTM and NVDM. PyTorch is imported only to learn."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.replay_counts import ReplayCounts
from nosos.methods.topics.learner import TopicLearner
from nosos.methods.topics.models.anchoring import Anchors
from nosos.methods.topics.models.trained import DocumentVectors, NeuralTopics, Topics
from nosos.methods.topics.settings import MAX_TOPICS, EntmSettings, NeuralSettings
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError, needs_extra

if TYPE_CHECKING:
    from nosos.methods.topics.models.subtypes import Subtypes

_LEARNING = "Learning a neural topic model"


class Entm(TopicLearner):
    Settings = EntmSettings
    topics_type = NeuralTopics

    @property
    def describes_fields(self) -> bool:
        return bool(self.settings.objective == "anchored")

    def learn(self, stage: Iterable[Records]) -> Self:
        if not self.diseases or self.settings.objective == "paper":
            return super().learn(stage)
        if not (before := self._replay_counts):
            raise NososError("An exported model can only diagnose. Teach the model that it came from.")
        earlier, notes = self._learned, self._read(stage, self._learned.words)
        counts, words = ReplayCounts.of(notes.every).after(before), len(notes.every.words)
        replayed = before.replay(words, np.random.default_rng([self.settings.seed % 2**64, len(notes.every)]))
        notes = notes._replace(
            every=notes.every.with_replayed(*replayed), training=notes.training.with_replayed(*replayed)
        )
        fixed = _with_words(cast(NeuralTopics, earlier.topics), words)
        subtypes = self._supported(notes.training, _grown(before, counts), MAX_TOPICS - len(fixed.anchors))
        return self._finished(self._anchored(notes.training, fixed, subtypes), notes, counts, earlier)

    def _first_topics(self, corpus: Corpus) -> Topics:
        if self.settings.objective == "paper" or self.settings.topics:
            return super()._first_topics(corpus)
        subtypes = self._supported(corpus, _commonest(corpus), MAX_TOPICS)
        return self._anchored(corpus, NeuralTopics.none(len(corpus.words)), subtypes, at_least=2)

    def _fit(self, corpus: Corpus, count: int) -> NeuralTopics:
        if self.settings.objective == "paper":
            return _train_paper_objective(corpus, self.settings, count)
        diseases = _commonest(corpus)[:count]
        subtypes = dict(zip(diseases, self._subtypes(corpus).allotted(diseases, count), strict=True))
        return self._anchored(corpus, NeuralTopics.none(len(corpus.words)), subtypes, at_least=count)

    def _refit(self, corpus: Corpus, topics: NeuralTopics) -> NeuralTopics:
        return topics if self.settings.objective == "paper" else self._anchored(corpus, topics, {})

    def _supported(self, corpus: Corpus, diseases: list[int], room: int) -> dict[int, Array]:
        """For each disease, the subtypes that its notes support, in at most `room` topics altogether."""
        subtypes, most = self._subtypes(corpus), min(self.settings.subtypes, room // max(len(diseases), 1))
        return {disease: subtypes.supported(disease, most) for disease in diseases[:room]}

    def _recurrence(self, corpus: Corpus, topics: NeuralTopics) -> dict[int, float]:
        diseases, counts = np.unique(topics.anchors[topics.anchors >= 0], return_counts=True)
        found: dict[int, float] = {}
        if (counts > 1).any():
            subtypes, assigned = self._subtypes(corpus), topics.subtypes(corpus.counts, corpus.diseases)
            for disease in np.intersect1d(diseases[counts > 1], corpus.diseases):
                own = np.flatnonzero(topics.anchors == disease)
                labels = np.searchsorted(own, assigned[corpus.real_rows(disease)])
                found.update(
                    zip(own.tolist(), subtypes.recurrence(disease, labels, len(own)).tolist(), strict=True)
                )
        return found

    @property
    def _coherence(self) -> float:
        return 0 if self.settings.objective == "paper" else super()._coherence

    def _subtypes(self, corpus: Corpus) -> "Subtypes":
        from nosos.methods.topics.models.subtypes import Subtypes

        return Subtypes(corpus, self.settings.seed)

    def _anchored(
        self, corpus: Corpus, fixed: NeuralTopics, subtypes: dict[int, Array], at_least: int = 0
    ) -> NeuralTopics:
        with needs_extra("neural", _LEARNING):
            from nosos.methods.topics.models.anchored_objective import train

        return train(corpus, self.settings, fixed, Anchors.of(corpus, subtypes, at_least))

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


def _commonest(corpus: Corpus) -> list[int]:
    notes = np.bincount(corpus.diseases)
    return list(np.argsort(-notes, kind="stable")[: np.count_nonzero(notes)])


def _grown(before: ReplayCounts, after: ReplayCounts) -> list[int]:
    """The diseases that are new, or whose notes the stage more than triples."""
    now = np.bincount(after.diseases, after.notes)
    return list(np.flatnonzero(now > 3 * np.bincount(before.diseases, before.notes, len(now))))


def _with_words(topics: NeuralTopics, size: int) -> NeuralTopics:
    """The same topics over a larger vocabulary. The new words have no part in them yet."""
    more = (0, size - len(topics.words)), (0, 0)
    words, weights = np.pad(topics.words, more), np.pad(topics.weights, more)
    return replace(
        topics, words=words, weights=weights, idf=np.pad(topics.idf, more[0], constant_values=1e-3)
    )
