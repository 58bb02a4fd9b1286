"""What every topic method does around its topic model: read, hold notes out, test, regress and diagnose."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import logsumexp, softmax

from nosos.entities.reader import Reader
from nosos.methods.protocol import Clue, Prediction
from nosos.methods.topics import schema
from nosos.methods.topics.analysis import quality
from nosos.methods.topics.analysis.descriptions import StageNotes, describe
from nosos.methods.topics.analysis.findings import HeldOutTest
from nosos.methods.topics.analysis.sizing import topic_count
from nosos.methods.topics.analysis.summary import Summary
from nosos.methods.topics.corpus.bags import bags, normalised
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.details import Details
from nosos.methods.topics.corpus.replay_counts import ReplayCounts
from nosos.methods.topics.corpus.vocabulary import read_corpus
from nosos.methods.topics.corpus.words import WordReader, chunks
from nosos.methods.topics.knowledge import Knowledge
from nosos.methods.topics.learned import Learned
from nosos.methods.topics.models.regression import Regression
from nosos.methods.topics.models.trained import Topics
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError


class TopicLearner(ABC):
    topics_type: ClassVar[Any]
    notes_kept = 0

    def __init__(self, settings: Any, reader: Reader, state: State | None = None) -> None:
        self.settings, self._reader = settings, reader
        self._words = WordReader(reader, settings.max_tokens)
        self._state = state or State()
        self.held_out_probabilities: Array = np.empty(0)  # of the stage just learned, and never saved

    @abstractmethod
    def _fit(self, corpus: Corpus, count: int) -> Topics:
        """This many topics, for a first stage."""

    def _first_topics(self, corpus: Corpus) -> Topics:
        return self._fit(corpus, topic_count(self.settings, corpus, self._fit))

    def _recurrence(self, corpus: Corpus, topics: Any) -> dict[int, float]:
        """For each topic that is one of several subtypes, how well two halves of the notes agree on it."""
        return {}

    @property
    def _coherence(self) -> float:
        return float(self.settings.coherence)

    def _refit(self, corpus: Corpus, topics: Any) -> Any:
        """The same topics, with their inference network trained again on the held-out notes too."""
        return topics

    def _teacher(self, texts: Sequence[str]) -> Array:
        return np.empty((len(texts), 0), np.float32)

    @property
    def diseases(self) -> list[str]:
        return list(self._state.facts.get("diseases", ()))

    @property
    def describes_fields(self) -> bool:
        return False

    @cached_property
    def _learned(self) -> Learned:
        if not self.diseases:
            raise NososError("This model has learned nothing yet. Teach it some notes first.")
        return schema.learned_in(self._state, self.topics_type)

    @cached_property
    def _replay_counts(self) -> ReplayCounts | None:
        return schema.replay_counts_in(self._state, len(self._learned.words))

    def learn(self, stage: Iterable[Records]) -> Self:
        if self.diseases:
            raise NososError(
                "This method cannot take a second stage, so the model is unchanged. "
                "Learn all the files into a new model, or use the method entm with its default objective."
            )
        notes = self._read(stage, known_words=[])
        return self._finished(self._first_topics(notes.training), notes, ReplayCounts.of(notes.every), None)

    def _read(self, stage: Iterable[Records], known_words: Sequence[str]) -> StageNotes:
        settings, details = self.settings, Details(self._words)
        corpus = read_corpus(
            details.collecting(stage),
            self._words,
            known_words,
            self.diseases,
            settings.vocabulary,
            self._teacher,
        )
        return StageNotes(corpus, *corpus.split(settings.held_out, settings.seed), details)

    def _finished(
        self, topics: Topics, notes: StageNotes, counts: ReplayCounts, earlier: Learned | None
    ) -> Self:
        """Test the topics on the held-out notes, describe them, and fit the diagnosis on all the notes."""
        every, training, testing, _ = notes
        test, diagnosed = HeldOutTest.of(topics, training, testing)
        test = test.after(earlier.test) if earlier else test
        final = self._refit(every, topics) if test.notes else topics
        mixtures = final.mixtures(every.counts)
        shares = normalised(np.bincount(mixtures.argmax(axis=1), every.weights, mixtures.shape[1]))
        summary = Summary.of(topics, training, self._coherence, shares, earlier.summary if earlier else None)
        described = earlier.descriptions if earlier else []
        recurrence = self._recurrence(every.real(), topics)
        descriptions = describe(topics, notes, summary.frequent, diagnosed, recurrence, described)
        regression = Regression.fit(mixtures, every)
        learned = Learned(every.disease_names, every.words, final, regression, test, summary, descriptions)
        learner = type(self)(self.settings, self._reader, schema.to_state(learned, counts))
        learner.held_out_probabilities = softmax(learned.scores(topics.mixtures(testing.counts)), axis=1)
        return learner

    def predict(self, records: Records) -> Prediction:
        texts = records.texts
        counts, familiarity = self._bags(texts)
        return Prediction(
            softmax(self._learned.scores(self._learned.topics.mixtures(counts)), axis=1), familiarity
        )

    def explain(self, record: Records, columns: Sequence[int]) -> list[list[Clue]]:
        """A word's weight is how far the disease's log odds fall without it, shared among its uses."""
        (text,) = record.texts
        learned, sequence = self._learned, self._words.read([text])
        words = sequence.columns(learned.index)
        note = bags(sequence.notes, words, (1, len(learned.words)))
        if not note.nnz:
            return [[] for _ in columns]
        mixtures = np.vstack([learned.topics.mixtures(note), learned.topics.mixtures_without_each_word(note)])
        scores, known = learned.scores(mixtures), words >= 0
        places = np.searchsorted(note.indices, words[known])
        clues = []
        for column in columns:
            rivals = np.delete(scores, column, axis=1)
            odds = scores[:, column] - (logsumexp(rivals, axis=1) if rivals.size else 0)
            weights = (odds[0] - odds[1:]) / note.data
            # A word belongs to the topic that loses most without it.
            topics = (mixtures[0] - mixtures[1:]).argmax(axis=1)
            parts = sequence.starts[known], sequence.ends[known], weights[places], topics[places]
            clues.append([Clue(*clue) for clue in zip(*(part.tolist() for part in parts), strict=True)])
        return clues

    def state(self) -> State:
        return self._state

    def export(self) -> State:
        if not self.diseases or not self._replay_counts:
            return self._state
        document_frequency = self._replay_counts.document_frequency.sum(axis=0)
        words = [
            word if count > 1 else ""
            for word, count in zip(self._learned.words, document_frequency, strict=True)
        ]
        return schema.to_state(replace(self._learned, words=words))

    def knowledge(self, labels: Sequence[str]) -> Knowledge:
        return self._learned.knowledge(labels)

    def mixtures(self, texts: Sequence[str]) -> Array:
        return self._learned.topics.mixtures(self._bags(texts)[0])

    def coherence(self, texts: Sequence[str]) -> list[float]:
        return quality.coherence(self._bags(texts)[0], self._learned.summary.frequent)

    def perplexity(self, texts: Sequence[str]) -> float:
        return quality.perplexity(self._learned.topics, self._bags(texts)[0])

    def _bags(self, texts: Sequence[str]) -> tuple[csr_array, Array]:
        """The notes' bags, and the share of each note's words that are in them."""
        parts, lengths = [], []
        for rows in chunks(texts):
            sequence, size = self._words.read(texts[rows]), rows.stop - rows.start
            parts.append(
                bags(sequence.notes, sequence.columns(self._learned.index), (size, len(self._learned.words)))
            )
            lengths.append(np.bincount(sequence.notes, minlength=size))
        counts = vstack(parts, "csr")
        return counts, counts.sum(axis=1) / np.maximum(np.concatenate(lengths), 1)
