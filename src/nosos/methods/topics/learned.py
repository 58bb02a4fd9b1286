"""All that a topic model diagnoses and reports with, and its saved form."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from nosos.methods.tempering import tempered
from nosos.methods.topics.analysis.findings import Trial, effects
from nosos.methods.topics.analysis.summary import Summary
from nosos.methods.topics.corpus.replay_counts import Tally
from nosos.methods.topics.knowledge import Finding, Knowledge, Topic
from nosos.methods.topics.models.regression import Regression
from nosos.methods.topics.models.trained import Topics
from nosos.runtime.arrays import Array, State


@dataclass(frozen=True)
class Learned:
    diseases: list[str]
    words: list[str]  # an exported model has blanks among them
    topics: Topics
    regression: Regression
    trial: Trial
    summary: Summary

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}

    def scores(self, mixtures: Array) -> Array:
        return tempered(self.regression.scores(mixtures), self.trial.curve)

    def knowledge(self, labels: Sequence[str]) -> Knowledge:
        weights = self.regression.centred()
        topics = [
            Topic(
                topic,
                self._spelled(frequent),
                self._spelled(distinctive),
                float(coherence),
                float(share),
                dict(zip(labels, weights[topic].tolist(), strict=True)),
                {
                    label: rich / (rich + poor)
                    for label, (rich, poor) in zip(
                        labels, self.trial.tables[topic, :, 0].tolist(), strict=True
                    )
                    if rich + poor
                },
            )
            for topic, (frequent, distinctive, coherence, share) in enumerate(zip(*self.summary, strict=True))
        ]
        *intervals, significant = effects(self.trial.tables)
        findings = []
        # A finding is a weight whose sign the unseen notes confirm.
        for topic, disease in np.argwhere(significant & (intervals[0] * weights > 0)).tolist():
            effect, low, high = (float(values[topic, disease]) for values in intervals)
            (rich, poor), (others_rich, others_poor) = self.trial.tables[topic, disease].tolist()
            counts = rich, rich + poor, others_rich, others_rich + others_poor
            findings.append(Finding(topic, labels[disease], effect, low, high, *counts))
        return Knowledge(topics, findings, self.trial.notes)

    def _spelled(self, places: Array) -> list[str]:
        return [self.words[place] for place in places if place >= 0 and self.words[place]]

    def state(self, tally: Tally | None = None) -> State:
        state = State.of(
            vocabulary=State({}, {"words": np.frombuffer("\n".join(self.words).encode(), np.uint8)}),
            topics=State({}, vars(self.topics)),
            regression=State({}, self.regression._asdict()),
            trial=State(
                {"notes": self.trial.notes}, {"tables": self.trial.tables, "curve": self.trial.curve}
            ),
            summary=State({}, self.summary._asdict()),
            **({"tally": tally.state()} if tally else {}),
        )
        return State({"diseases": self.diseases, **state.facts}, state.tensors)

    @classmethod
    def restore(cls, state: State, topics_type: Any) -> Self:
        topics, trial = state.part("topics"), state.part("trial")
        return cls(
            state.facts["diseases"],
            state.tensors["vocabulary.words"].tobytes().decode().split("\n"),
            topics_type(*(topics.tensors[field.name] for field in fields(topics_type))),
            Regression(**state.part("regression").tensors),
            Trial(trial.tensors["tables"], trial.tensors["curve"], trial.facts["notes"]),
            Summary(**state.part("summary").tensors),
        )
