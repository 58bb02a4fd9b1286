"""Scores for each group of notes, and which gaps between groups are beyond chance."""

from typing import Any

import numpy as np

from nosos.analysis import metrics
from nosos.analysis.grouping import grouped
from nosos.analysis.outcomes import Outcomes
from nosos.runtime.arrays import Array

FALSE_ALARM_RATE = 0.05  # the chance of any false alarm, over all groups of all columns


def scores_by_group(outcomes: Outcomes) -> dict[str, list[dict[str, Any]]]:
    """Each group is set against all other notes, on accuracy or, for several diagnoses, on MAP."""
    patients = _numbered(outcomes.patients)
    groups = {
        name: _groups(outcomes, *grouped(name, own), patients) for name, own in outcomes.columns.items()
    }
    # Two groups make one comparison, and one group none.
    comparisons = [
        same
        for own in groups.values()
        for same in ([[group] for group in own] if len(own) > 2 else [own] * (len(own) - 1))
    ]
    adjusted = holm(np.array([same[0]["p_value"] for same in comparisons]))
    for same, p_value in zip(comparisons, adjusted.tolist(), strict=True):
        for group in same:
            group.update(p_value=p_value, beyond_chance=p_value < FALSE_ALARM_RATE)
    return groups


def holm(p_values: Array) -> Array:
    """P-values corrected for being many (Holm 1979)."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def fisher_exact(hits: Array, notes: Array, other_hits: Array, other_notes: Array) -> Array:
    """Two-sided p-values for a difference between two shares, as twice the smaller tail."""
    from scipy.stats import hypergeom

    hits, notes, other_hits, other_notes = np.rint([hits, notes, other_hits, other_notes])
    urn = notes + other_notes, hits + other_hits, notes
    return np.asarray(np.fmin(2 * np.minimum(hypergeom.cdf(hits, *urn), hypergeom.sf(hits - 1, *urn)), 1))


def effective_notes(scores: Array, groups: Array, patients: Array) -> Array:
    """For each group, how many independent right-or-wrong notes would pin its mean score down as well.

    It is fewer where one patient's notes fare alike (Kish's design effect), and more where scores lie
    between 0 and 1 (Korn and Graubard 1998).
    """
    sizes = np.bincount(groups)
    means = (np.bincount(groups, scores) / sizes)[groups]
    residuals = scores - means
    if (squares := float(residuals @ residuals)) < 1e-9:
        return sizes.astype(float)
    _, firsts, clusters, members = np.unique(
        patients * len(sizes) + groups, return_index=True, return_inverse=True, return_counts=True
    )
    pairs = members * (members - 1)
    covariance = ((np.bincount(clusters, residuals) ** 2).sum() - squares) / max(pairs.sum(), 1)
    correlation = np.clip(covariance * len(scores) / squares, 0, 1)
    design_effect = 1 + correlation * np.bincount(groups[firsts], pairs) / sizes
    # Each group's mean takes up one degree of freedom, which matters if groups are tiny.
    gain = max(1, float(means @ (1 - means)) / squares * (1 - len(sizes) / len(scores)))
    return np.asarray((1 + (sizes - 1) * gain) / design_effect)


def _groups(outcomes: Outcomes, labels: list[str], groups: Array, patients: Array) -> list[dict[str, Any]]:
    answers, sizes = outcomes.answers, np.bincount(groups)
    scores = {"top3_accuracy": answers.right_within(3), "accuracy": answers.right_within(1)}
    if outcomes.several:
        scores["map"] = answers.average_precision
    columns: dict[str, Array] = {"notes": sizes}
    intervals = {}
    for name, values in scores.items():
        columns[name] = means = np.bincount(groups, values) / sizes
        worth = effective_notes(values, groups, patients)
        intervals[name] = list(map(metrics.proportion_interval, (means * worth).tolist(), worth.tolist()))
    if outcomes.several:
        hits, true = (np.bincount(groups, answers.by_note(values)) for values in (answers.found, None))
        selected = np.bincount(groups[answers.selected.notes], minlength=len(labels))
        columns["micro_f1"] = metrics.f1(hits, true, selected)
    columns["uncertain"] = np.bincount(groups[outcomes["uncertain"]], minlength=len(labels))
    # `means` and `worth` are now those of the last score, which is the one compared.
    others = (means @ sizes - means * sizes) / np.maximum(sizes.sum() - sizes, 1)
    columns["gap"] = (means - others) * (len(labels) > 1)
    columns["p_value"] = fisher_exact(
        means * worth, worth, others * (worth.sum() - worth), worth.sum() - worth
    )
    return [
        {"value": label}
        | {name: column[place].item() for name, column in columns.items()}
        | {"beyond_chance": False, "intervals": {name: own[place] for name, own in intervals.items()}}
        for place, label in enumerate(labels)
    ]


def _numbered(patients: list[str]) -> Array:
    """A note with no patient is its own."""
    firsts: dict[str, int] = {}
    return np.array(
        [firsts.setdefault(own, row) if own else row for row, own in enumerate(patients)], np.int64
    )
