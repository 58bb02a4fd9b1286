"""How new notes differ from the learned ones: in the mix of diseases, in novelty and in wording.

A change must be beyond chance, with Bonferroni's correction, and also large enough to matter.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import bdtrc, chdtri

from nosos.analysis.metrics import proportion_interval
from nosos.analysis.word_table import WordTable, log_likelihood_ratio
from nosos.model.inference.novelty import NOVEL
from nosos.runtime.arrays import Array

_LEVEL = 0.01  # for each of the three kinds
_MOST_USUAL_NOVEL = 0.15  # the usual tenth is itself an estimate
_WORD_RATIO = 3
_WORDS_SHOWN = 10


def mix_drift(
    labels: Sequence[str], observed: Array, expected: Array, notes: int, learned: int, recorded: bool
) -> dict[str, Any]:
    """From each disease's count among the notes, and the count that its learned share would give."""
    ratio = 1.5 if recorded else 2.5  # suggestions favour some diseases even when nothing has changed
    changed = _changed(observed, expected, learned / notes, ratio)
    diseases = [
        {"label": labels[column], **_shares(observed[column], expected[column], notes)} for column in changed
    ]
    return {
        "changed": bool(diseases),
        "source": "recorded" if recorded else "suggested",
        "diseases": diseases,
    }


def novelty_drift(novelty: Array) -> dict[str, Any]:
    novel = int((novelty > NOVEL).sum())
    low, high = proportion_interval(novel, len(novelty))
    return {
        "changed": bool(novel and bdtrc(novel - 1, len(novelty), _MOST_USUAL_NOVEL) < _LEVEL),
        "share": round(novel / len(novelty), 4),
        "low": round(low, 4),
        "high": round(high, 4),
        "expected_share": round(1 - NOVEL, 4),
    }


def wording_drift(table: WordTable, expected: Array) -> dict[str, Any]:
    notes, counts = len(table.texts), table.counts
    changed = _changed(counts, expected, table.learned_notes / notes, _WORD_RATIO)

    def shown(words: list[int]) -> list[dict[str, Any]]:
        spelled = table.spelled(words, _WORDS_SHOWN).items()
        return [
            {"word": spelling, **_shares(counts[word], expected[word], notes)} for spelling, word in spelled
        ]

    commoner = shown([word for word in changed if counts[word] > expected[word]])
    rarer = shown([word for word in changed if counts[word] < expected[word]])
    return {"changed": bool(commoner or rarer), "commoner": commoner, "rarer": rarer}


def _changed(observed: Array, expected: Array, learned_per_note: float, ratio: float) -> list[int]:
    """The places that have changed, the clearest first."""
    evidence = 2 * log_likelihood_ratio(observed, expected, learned_per_note)
    large = np.maximum(observed, expected) >= ratio * np.minimum(observed, expected)
    places = np.flatnonzero(large & (evidence > chdtri(1, _LEVEL / max(len(observed), 1))))
    return [int(place) for place in places[np.argsort(-evidence[places], kind="stable")]]


def _shares(observed: float, expected: float, notes: int) -> dict[str, float]:
    return {"share": round(float(observed / notes), 4), "expected_share": round(float(expected / notes), 4)}
