"""The saved form of a topic model. These tensor names are in users' files, so they never change."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from nosos.methods.topics.analysis.descriptions import Description
from nosos.methods.topics.analysis.findings import HeldOutTest
from nosos.methods.topics.analysis.summary import Summary
from nosos.methods.topics.corpus.bags import with_values
from nosos.methods.topics.corpus.replay_counts import ReplayCounts
from nosos.methods.topics.learned import Learned
from nosos.methods.topics.models.regression import Regression
from nosos.runtime.arrays import Array, State, as_tensor, from_tensor

# For each part of a model, the tensor that holds each of its attributes.
_VOCABULARY = "vocabulary.words"
_TOPICS = {
    "words": "topics.words",
    "background": "topics.background",
    "word_weights": "topics.emphasis",
    "anchors": "topics.anchors",
    "idf": "topics.idf",
    "weights": "topics.weights",
    "bias": "topics.bias",
    "prior": "topics.prior",
}
_REGRESSION = {"weights": "regression.weights", "bias": "regression.bias"}
_TEST = {"tables": "trial.tables", "curve": "trial.curve"}
_SUMMARY = {
    "frequent": "summary.frequent",
    "distinctive": "summary.distinctive",
    "coherence": "summary.coherence",
    "shares": "summary.shares",
}
_DESCRIPTIONS = "summary.descriptions"  # JSON, which a model of format 1 lacks
_REPLAY_GROUPS = {"diseases": "tally.diseases", "notes": "tally.notes"}
_DOCUMENT_FREQUENCY = {"data": "tally.holders", "indices": "tally.words", "indptr": "tally.bounds"}
_TERM_FREQUENCY = "tally.uses"


def to_state(learned: Learned, counts: ReplayCounts | None = None) -> State:
    """Without `counts`, the model cannot learn another stage."""
    tensors = {_VOCABULARY: np.frombuffer("\n".join(learned.words).encode(), np.uint8)}
    tensors |= _tensors(learned.topics, _TOPICS) | _tensors(learned.regression, _REGRESSION)
    tensors |= _tensors(learned.test, _TEST) | _tensors(learned.summary, _SUMMARY)
    tensors[_DESCRIPTIONS] = as_tensor(learned.descriptions)
    if counts:
        tensors |= _tensors(counts, _REPLAY_GROUPS) | _tensors(counts.document_frequency, _DOCUMENT_FREQUENCY)
        tensors[_TERM_FREQUENCY] = counts.term_frequency.data
    return State({"diseases": learned.diseases, "trial": {"notes": learned.test.notes}}, tensors)


def learned_in(state: State, topics_type: Any) -> Learned:
    summary = Summary(**_attributes(state, _SUMMARY))
    described = (
        from_tensor(state.tensors[_DESCRIPTIONS])
        if _DESCRIPTIONS in state.tensors
        else [{}] * len(summary.shares)
    )
    return Learned(
        state.facts["diseases"],
        state.tensors[_VOCABULARY].tobytes().decode().split("\n"),
        topics_type(**{field.name: state.tensors[_TOPICS[field.name]] for field in fields(topics_type)}),
        Regression(**_attributes(state, _REGRESSION)),
        HeldOutTest(**_attributes(state, _TEST), notes=state.facts["trial"]["notes"]),
        summary,
        [Description(**one) for one in described],
    )


def replay_counts_in(state: State, words: int) -> ReplayCounts | None:
    """None for an exported model."""
    if _TERM_FREQUENCY not in state.tensors:
        return None
    groups = _attributes(state, _REPLAY_GROUPS)
    frequency = csr_array(
        tuple(_attributes(state, _DOCUMENT_FREQUENCY).values()), (len(groups["notes"]), words)
    )
    terms = with_values(frequency, state.tensors[_TERM_FREQUENCY])
    return ReplayCounts(**groups, document_frequency=frequency, term_frequency=terms)


def _tensors(part: object, names: Mapping[str, str]) -> dict[str, Array]:
    return {name: getattr(part, attribute) for attribute, name in names.items() if hasattr(part, attribute)}


def _attributes(state: State, names: Mapping[str, str]) -> dict[str, Array]:
    return {attribute: state.tensors[name] for attribute, name in names.items()}
