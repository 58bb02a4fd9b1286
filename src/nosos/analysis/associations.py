"""Whether something is commoner in one set of notes than in another: counts, odds ratios and a test."""

from typing import Any

import numpy as np

from nosos.analysis.metrics import Z95
from nosos.analysis.term_counts import SMALLEST_COUNT
from nosos.runtime.arrays import Array

FALSE_DISCOVERY_RATE = 0.05


def associations(hits: Array, notes: Any, other_hits: Array, other_notes: Any, tried: int) -> dict[int, Any]:
    """By place, the counts and odds ratio of what is commoner beyond chance, the surest first.

    `tried` counts all that could have been found. No count under `SMALLEST_COUNT` but 0 is given away: the
    ratio takes the highest value that such a count could have, and the interval covers them all.
    """
    from scipy.stats import hypergeom

    hits, notes, other_hits, other_notes = np.broadcast_arrays(hits, notes, other_hits, other_notes)
    other_hits = other_hits.clip(0, other_notes)
    hidden = (other_hits > 0) & (other_hits < SMALLEST_COUNT)
    most = np.where(hidden, np.minimum(SMALLEST_COUNT - 1, other_notes), other_hits)
    ratio, low, _ = odds_ratio(hits, notes, most, other_notes)
    high = odds_ratio(hits, notes, np.where(hidden, 1, other_hits), other_notes)[2]
    places = np.flatnonzero((hits >= SMALLEST_COUNT) & (low > 1))
    fisher = hypergeom.sf(
        hits[places] - 1, *(own[places] for own in (notes + other_notes, hits + other_hits, notes))
    )
    places = places[benjamini_hochberg(fisher, tried)]
    return {
        place: {
            "notes": int(hits[place]),
            "other_notes": None if hidden[place] else int(other_hits[place]),
            "odds_ratio": _rounded(ratio[place]),
            "low": _rounded(low[place]),
            "high": _rounded(high[place]),
        }
        for place in places[np.argsort(-low[places], kind="stable")].tolist()
    }


def odds_ratio(
    hits: Array, notes: Array, other_hits: Array, other_notes: Array
) -> tuple[Array, Array, Array]:
    """With Woolf's 95% interval. A table with an empty cell gets a half added to each (Haldane)."""
    cells = np.array([hits, notes - hits, other_hits, other_notes - other_hits], float)
    cells += 0.5 * (cells == 0).any(axis=0)
    ratio, margin = (
        cells[0] * cells[3] / (cells[1] * cells[2]),
        np.exp(Z95 * np.sqrt((1 / cells).sum(axis=0))),
    )
    return ratio, ratio / margin, ratio * margin


def benjamini_hochberg(p_values: Array, tried: int) -> Array:
    """Which to report, so that on average `FALSE_DISCOVERY_RATE` of them at most are chance."""
    ordered = np.sort(p_values)
    passing = ordered[ordered * tried <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)]
    return np.asarray(p_values <= passing.max(initial=-1))


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")
