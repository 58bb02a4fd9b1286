"""The patients behind each topic: their terms and fields, and the diseases that they are taken for."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from nosos.methods.topics.analysis import quality
from nosos.methods.topics.analysis.top_words import is_common_enough, top_terms
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.corpus.details import Details
from nosos.methods.topics.models.trained import NeuralTopics, Topics, proportions, siblings
from nosos.notes.fields import numbers_in
from nosos.runtime.arrays import Array

_FEWEST_WITH_FIELD, _FEWEST_WITH_VALUE, _MOST_VALUES = 10, 5, 3  # fewer would describe single patients
_PHRASE_WEIGHT = 0.5  # against a clinical term's 1
_FEWEST_TO_JUDGE = 100  # held-out notes; in fewer, most pairs of words never meet


class StageNotes(NamedTuple):
    every: Corpus  # the real notes first, as in `details`, and then any that are replayed
    training: Corpus
    testing: Corpus
    details: Details


@dataclass(frozen=True)
class Description:
    """One topic's, and saved under these names. From `disease` on, only a subtype has them."""

    terms: list[str] = field(default_factory=list)
    held_out_coherence: float | None = None
    disease: int = -1
    share: float = 0.0
    recurrence: float | None = None
    fields: dict[str, dict[str, Any]] = field(default_factory=dict)
    tested_notes: int = 0
    mistaken_for: list[int] = field(default_factory=list)  # held-out notes, by disease


def describe(
    topics: Topics,
    notes: StageNotes,
    top_words: Array,
    diagnosed: Array,
    recurrence: Mapping[int, float],
    earlier: Sequence[Description],
) -> list[Description]:
    """`diagnosed` is the disease suggested for each held-out note. Earlier topics keep their terms."""
    anchors = topics.anchors if isinstance(topics, NeuralTopics) else np.full(len(top_words), -1)
    terms, testing = _terms(topics, anchors, notes, top_words), notes.testing
    coherence = (
        quality.coherence(testing.counts, top_words)
        if len(testing) >= _FEWEST_TO_JUDGE
        else [None] * len(anchors)
    )
    found = [*earlier, *map(Description, terms[len(earlier) :], coherence[len(earlier) :])]
    if not isinstance(topics, NeuralTopics):
        return found
    every = notes.every
    subtypes, tested = (topics.subtypes(part.counts, part.diseases) for part in (every, testing))
    disease_notes = np.bincount(every.diseases, every.weights)
    for topic in np.flatnonzero(anchors >= 0).tolist():
        one, disease = found[topic], int(anchors[topic])
        if topic >= len(earlier):
            rows = np.flatnonzero((subtypes == topic) & ~every.replayed)
            one = replace(
                one, recurrence=recurrence.get(topic), fields=dict(_fields(notes.details.fields, rows))
            )
        mistakes = np.bincount(
            diagnosed[(tested == topic) & (diagnosed != disease)], minlength=len(disease_notes)
        )
        mistakes[: len(one.mistaken_for)] += np.array(one.mistaken_for, int)
        found[topic] = replace(
            one,
            disease=disease,
            share=float(every.weights[subtypes == topic].sum() / disease_notes[disease]),
            tested_notes=one.tested_notes + int((tested == topic).sum()),
            mistaken_for=np.trim_zeros(mistakes, "b").tolist(),
        )
    return found


def _terms(topics: Topics, anchors: Array, notes: StageNotes, top_words: Array) -> list[list[str]]:
    """A phrase that the lexicon lacks can stand only for a topic that has one of its words."""
    rows, terms, present = notes.details.terms()
    searched, vocabulary = notes.every[rows], notes.every.words
    clinical = np.array([term in notes.details.clinical_terms for term in terms], bool)
    shown = np.flatnonzero(is_common_enough(searched, present, clinical))
    terms = [terms[place] for place in shown]
    spelled = np.array(terms, str)
    weights = np.tile(clinical[shown].astype(float), (len(top_words), 1))
    for own, places in zip(weights, top_words, strict=True):
        for place in places[places >= 0]:
            np.maximum(own, _PHRASE_WEIGHT * (np.strings.find(spelled, vocabulary[place]) >= 0), out=own)
    return top_terms(
        proportions(topics, searched.counts), siblings(anchors), terms, present[:, shown], weights
    )


def _fields(fields: Mapping[str, list[str]], rows: Array) -> Iterator[tuple[str, dict[str, Any]]]:
    """A number's quartiles, or the shares of a category's commonest values."""
    for name, column in fields.items():
        values = [column[row] for row in rows if column[row]]
        numbers = [found[0] for found in map(numbers_in, values) if found]
        if len(values) < _FEWEST_WITH_FIELD:
            continue
        if len(numbers) > len(values) / 2 and len(set(column)) > _MOST_VALUES + 1:
            yield name, {"quartiles": np.quantile(numbers, [0.25, 0.5, 0.75]).tolist()}
        elif common := [
            pair for pair in Counter(values).most_common(_MOST_VALUES) if pair[1] >= _FEWEST_WITH_VALUE
        ]:
            yield name, {"shares": {value: count / len(values) for value, count in common}}
