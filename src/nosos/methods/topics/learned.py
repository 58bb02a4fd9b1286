"""All that a topic model diagnoses and reports with."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nosos.methods.tempering import tempered
from nosos.methods.topics.analysis.findings import HeldOutTest, effects
from nosos.methods.topics.analysis.summary import Summary
from nosos.methods.topics.knowledge import Finding, Knowledge, Topic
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

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    def scores(self, mixtures: Array) -> Array:
        return tempered(self.regression.scores(mixtures), self.test.curve)

    def knowledge(self, labels: Sequence[str]) -> Knowledge:
        weights = self.regression.centred()
        topics = [
            Topic(
                topic,
                self._words_at(frequent),
                self._words_at(distinctive),
                float(coherence),
                float(share),
                dict(zip(labels, weights[topic].tolist(), strict=True)),
                {
                    label: rich / (rich + poor)
                    for label, (rich, poor) in zip(
                        labels, self.test.tables[topic, :, 0].tolist(), strict=True
                    )
                    if rich + poor
                },
            )
            for topic, (frequent, distinctive, coherence, share) in enumerate(zip(*self.summary, strict=True))
        ]
        *intervals, significant = effects(self.test.tables)
        findings = []
        # A finding is a weight whose sign the unseen notes confirm.
        for topic, disease in np.argwhere(significant & (intervals[0] * weights > 0)).tolist():
            effect, low, high = (float(values[topic, disease]) for values in intervals)
            (rich, poor), (others_rich, others_poor) = self.test.tables[topic, disease].tolist()
            counts = rich, rich + poor, others_rich, others_rich + others_poor
            findings.append(Finding(topic, labels[disease], effect, low, high, *counts))
        return Knowledge(topics, findings, self.test.notes)

    def _words_at(self, places: Array) -> list[str]:
        return [self.words[place] for place in places if place >= 0 and self.words[place]]
