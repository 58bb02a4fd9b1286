"""The notes that hold most of each topic, for the topic report to quote."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from nosos.methods.topics.knowledge import topic_learner
from nosos.model import Model
from nosos.notes import Records

EXAMPLES, EXCERPT_CHARACTERS = 2, 400


class Example(NamedTuple):
    share: float  # of the topic, in the note
    id: str
    diagnosis: str  # as the file gives it, or ""
    excerpt: str


def best_examples(model: Model, batches: Iterable[Records]) -> tuple[dict[int, list[Example]], int, int]:
    """Each topic's examples, and how many notes and left-out sections there were.

    A note is an example only of its own largest topic.
    """
    best: dict[int, list[Example]] = {}
    notes = sections = 0
    for batch in batches:
        ids, (texts, headings) = batch.ids or [""] * len(batch), model.sections.apply(batch.texts)
        notes, sections = notes + len(batch), sections + sum(headings.values())
        mixtures = topic_learner(model).mixtures(texts)
        shares = softmax(mixtures, axis=1) if model.method == "nvdm" else mixtures
        for row in np.flatnonzero(model.learner.predict(Records(texts)).familiarity > 0):
            topic = int(shares[row].argmax())
            found = Example(shares[row, topic], ids[row], batch.principal[row], _excerpt(texts[row]))
            best[topic] = heapq.nlargest(EXAMPLES, [*best.get(topic, ()), found])
    return best, notes, sections


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= EXCERPT_CHARACTERS else text[:EXCERPT_CHARACTERS] + "…"
