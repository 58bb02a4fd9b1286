"""All that a topic model diagnoses and reports with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nosos.methods.tempering import tempered
from nosos.methods.topics.analysis.descriptions import Description
from nosos.methods.topics.analysis.findings import HeldOutTest, effects
from nosos.methods.topics.analysis.summary import Summary
from nosos.methods.topics.knowledge import RECURS, Finding, Knowledge, Subtype, Topic
from nosos.methods.topics.models.regression import Regression
from nosos.methods.topics.models.trained import Topics
from nosos.runtime.arrays import Array


@dataclass(frozen=True)
class Learned:
    diseases: list[str]
    words: list[str]  # an exported model has blanks among them
    topics: Topics
    regression: Regression
    test: HeldOutTest
    summary: Summary
    descriptions: list[Description]

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    def scores(self, mixtures: Array) -> Array:
        return tempered(self.regression.scores(mixtures), self.test.curve)

    def knowledge(self, labels: Sequence[str]) -> Knowledge:
        weights = self.regression.centred()
        topics = [self._topic(topic, weights[topic], labels) for topic in range(len(weights))]
        subtypes = [
            _subtype(topic, one, labels) for topic, one in enumerate(self.descriptions) if one.disease >= 0
        ]
        compared = self.test.tables.sum(axis=3).all(axis=2).any(axis=0)
        untested = [label for label, was in zip(labels, compared, strict=True) if not was]
        return Knowledge(topics, list(self._findings(weights, labels)), self.test.notes, subtypes, untested)

    def _topic(self, topic: int, weights: Array, labels: Sequence[str]) -> Topic:
        frequent, distinctive, coherence, share = (column[topic] for column in self.summary)
        counts = zip(labels, self.test.tables[topic, :, 0].tolist(), strict=True)
        return Topic(
            topic,
            self._words_at(frequent),
            self._words_at(distinctive),
            float(coherence),
            float(share),
            dict(zip(labels, weights.tolist(), strict=True)),
            {label: rich / (rich + poor) for label, (rich, poor) in counts if rich + poor},
            self.descriptions[topic].terms,
            self.descriptions[topic].held_out_coherence,
        )

    def _findings(self, weights: Array, labels: Sequence[str]) -> Iterator[Finding]:
        """The weights whose sign the held-out notes confirm."""
        *intervals, significant = effects(self.test.tables)
        for topic, disease in np.argwhere(significant & (intervals[0] * weights > 0)).tolist():
            effect, low, high = (float(values[topic, disease]) for values in intervals)
            (rich, poor), (others_rich, others_poor) = self.test.tables[topic, disease].tolist()
            counts = rich, rich + poor, others_rich, others_rich + others_poor
            yield Finding(topic, labels[disease], effect, low, high, *counts)

    def _words_at(self, places: Array) -> list[str]:
        return [self.words[place] for place in places if place >= 0 and self.words[place]]


def _subtype(topic: int, one: Description, labels: Sequence[str]) -> Subtype:
    recurs = None if one.recurrence is None else one.recurrence >= RECURS
    mistakes = +Counter(dict(zip(labels, one.mistaken_for, strict=False)))
    return Subtype(
        topic,
        labels[one.disease],
        one.share,
        one.recurrence,
        recurs,
        one.fields,
        one.tested_notes,
        dict(mistakes.most_common()),
    )
