"""The page of a topic model's knowledge (the ENTM paper's Fig. 2), for a clinician to read."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from nosos.methods.topics.knowledge import Finding, Knowledge, Subtype, Topic
from nosos.reports.page import About, render, write_page
from nosos.reports.topic_examples import Example
from nosos.runtime.wording import listed, percent

_WIDEST_ODDS = 1000


class Disease(NamedTuple):
    label: str
    notes: int
    subtypes: list[Subtype]
    findings: list[Finding]


def write_topics(
    path: Path, knowledge: Knowledge, info: dict[str, Any], examples: dict[int, list[Example]], about: About
) -> None:
    diseases = {one["label"]: Disease(one["label"], one["notes"], [], []) for one in info["diseases"]}
    for subtype in sorted(knowledge.subtypes, key=lambda subtype: -subtype.share):
        diseases[subtype.label].subtypes.append(subtype)
    for finding in sorted(knowledge.findings, key=lambda finding: -finding.low):
        diseases[finding.label].findings.append(finding)
    page = render(
        "topics.html",
        about,
        knowledge=knowledge,
        diseases=sorted(diseases.values(), key=lambda disease: -disease.notes),
        owners={subtype.topic: subtype.label for subtype in knowledge.subtypes},
        examples=examples,
        leading=leading,
        largest=_largest,
        described_fields=_described_fields,
        odds=_odds,
        place=lambda log_odds: 0.5 + log_odds / (2 * math.log(_WIDEST_ODDS)),
    )
    write_page(path, page)


def topic_warnings(knowledge: Knowledge) -> list[str]:
    if not knowledge.tested_notes:
        return ["Not tested: no notes were held out, so no link between a topic and a disease is confirmed."]
    if knowledge.untested:
        reason = "too few notes to hold any out, or no other disease in their stage"
        return [f"Not tested, for {reason}: {listed(knowledge.untested)}."]
    return []


def leading(topic: Topic, count: int) -> list[str]:
    """A topic's name: whole terms and, after the best of them, words that no term shown holds."""
    names = topic.terms[: count - count // 3]
    words = [word for word in topic.words if not any(word in name for name in names)]
    return (names + words + topic.terms[len(names) :])[:count]


def _largest(values: Mapping[str, float], count: int, sign: int = 1) -> list[tuple[str, float]]:
    """The entries furthest from zero on one side, down to a fifth of the furthest."""
    ranked = sorted(values.items(), key=lambda pair: -sign * pair[1])[:count]
    return [(name, value) for name, value in ranked if sign * value > max(sign * ranked[0][1] / 5, 0)]


def _described_fields(subtype: Subtype) -> Iterator[str]:
    for name, found in subtype.fields.items():
        if "quartiles" in found:
            values = "{1:g} ({0:g} to {2:g})".format(*(float(f"{value:.3g}") for value in found["quartiles"]))
        else:
            values = ", ".join(f"{value} {percent(share)}" for value, share in found["shares"].items())
        yield f"{name.replace('_', ' ')}: {values}"


def _odds(log_odds: float) -> str:
    if abs(log_odds) > math.log(_WIDEST_ODDS):
        return f"over {_WIDEST_ODDS:,}" if log_odds > 0 else f"under {1 / _WIDEST_ODDS}"
    return f"{float(f'{math.exp(log_odds):.2g}'):,g}"
