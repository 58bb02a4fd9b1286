"""The page of a topic model's knowledge (the ENTM paper's Fig. 2), for a clinician to read."""

import heapq
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nosos.methods.topics.knowledge import HasTopics, Knowledge
from nosos.model import Model
from nosos.notes import Records
from nosos.reports.page import render, write_page

EXAMPLES, EXCERPT_CHARACTERS = 2, 600
MOST_IN_MAP = 60


class Example(NamedTuple):
    share: float
    id: str
    excerpt: str


def best_examples(model: Model, batches: Iterable[Records]) -> dict[int, list[Example]]:
    """For each topic, the notes that hold most of it."""
    assert isinstance(model.learner, HasTopics)
    best: dict[int, list[Example]] = {}
    for notes in batches:
        ids = notes.ids or [""] * len(notes)
        texts, _ = model.sections.apply(notes.texts)
        readable = model.learner.predict(Records(texts)).familiarity > 0
        for topic, shares in enumerate(model.learner.mixtures(texts).T):
            rows = [row for row in np.argsort(-shares, kind="stable") if readable[row]][:EXAMPLES]
            found = [Example(shares[row], ids[row], _excerpt(texts[row])) for row in rows]
            best[topic] = heapq.nlargest(EXAMPLES, best.get(topic, []) + found)
    return best


def write_topics(
    path: Path, knowledge: Knowledge, info: dict[str, Any], examples: dict[int, list[Example]]
) -> None:
    diseases = sorted(info["diseases"], key=lambda disease: -disease["notes"])
    mapped = sorted(knowledge.topics, key=lambda topic: -topic.share)[:MOST_IN_MAP]
    page = render(
        "topics.html",
        knowledge=knowledge,
        findings=sorted(knowledge.findings, key=lambda finding: -finding.low),
        linked={finding.topic for finding in knowledge.findings},
        confirmed={(finding.topic, finding.label) for finding in knowledge.findings},
        info=info,
        diseases=diseases,
        mapped_diseases=diseases[:MOST_IN_MAP],
        mapped_topics=sorted(mapped, key=lambda topic: topic.id),
        heaviest=max(abs(weight) for topic in mapped for weight in topic.weights.values()) or 1,
        examples=examples,
        odds=_odds,
    )
    write_page(path, page)


def _odds(log_odds: float) -> str:
    if abs(log_odds) > math.log(1000):
        return "over 1,000" if log_odds > 0 else "under 0.001"
    return f"{float(f'{math.exp(log_odds):.2g}'):,g}"


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= EXCERPT_CHARACTERS else text[:EXCERPT_CHARACTERS] + "…"
