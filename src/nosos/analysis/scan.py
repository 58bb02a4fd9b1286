"""A scan for groups of notes that share words which the learned diseases do not account for.

A group is the notes that have any of a few words. It starts from one word that is commoner than expected,
and takes in words that come with it while its likelihood ratio grows.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from nosos.analysis.word_table import FEWEST_NOTES, WordTable, log_likelihood_ratio
from nosos.runtime.arrays import Array

FALSE_ALARM_RATE = 0.05
# The score that batches of learned diseases reach at that rate, and the weights within it, were set on the
# benchmark sets' training notes. `benchmarks/novelty.py` measures the rate.
THRESHOLD = 2.5
_COUNT_WEIGHT, _STRESS_WEIGHT, _OTHER_WORDS_WEIGHT = 0.7, 5.7, 0.4
_COST_OF_A_WORD, _FEWEST_WORDS = 2.0, 1000
_LEAST_EXCESS = 2  # times the expected notes. In a large batch, any slight change would be beyond chance
_NOVELTY_VARIANCE = 0.05  # of the mean normal score, among groups within the learned diseases
FEWEST_IN_A_GROUP, MOST_GROUPS = 5, 20
_SEEDS, _MOST_JOINED, _MOST_WORDS = 25, 8, 25


class Group(NamedTuple):
    rows: Array  # the most typical first
    words: list[int]  # in the table, the most telling first
    expected: float  # at most so many notes with its words were to be expected
    score: float


def scan(
    table: WordTable, expected: Array, novelty: Array, is_template: Callable[[Array], bool]
) -> Iterator[Group]:
    """The groups that pass the test, the strongest first. `expected` has a count of notes for each word.

    Where `is_template` holds of a group's rows, its words are set aside, so that they hide no other group.
    """
    free, expected = np.ones(len(novelty), bool), expected.copy()
    for _ in range(3 * MOST_GROUPS):
        best = max(_Scan(table, expected, novelty, free).groups(), key=lambda own: own.score, default=None)
        if best is None or best.score < THRESHOLD:
            return
        if is_template(best.rows):
            inside = (table.weights[best.rows] > 0).sum(axis=0)
            template = inside >= min(len(best.rows) / 2, inside[best.words].max())
            expected[template] = table.counts[template]
        else:
            yield best
            free[best.rows] = False


class _Scan:
    """Over the notes that are in no group yet, and the words that they have in excess."""

    def __init__(self, table: WordTable, expected: Array, novelty: Array, free: Array) -> None:
        self._ratio = table.learned_notes / len(novelty)
        self._log_words = np.log(max(len(expected), _FEWEST_WORDS))  # each is a chance of a false alarm
        expected = expected + 0.3 / self._ratio  # no word is impossible
        counts = free.astype(float) @ (table.weights > 0)
        self._words = np.flatnonzero((counts >= FEWEST_NOTES) & (counts > _LEAST_EXCESS * expected))
        weights = table.weights[:, self._words].multiply(free[:, None]).tocsc()
        self._has = (weights > 0).astype(float)
        self._by_note = self._has.tocsr()
        self._counts, self._expected = counts[self._words], expected[self._words]
        self._stress = np.log(weights.sum(axis=0) / self._counts)
        self._evidence = self._excess(self._counts, self._expected)
        self._normal = ndtri(novelty).clip(-2, 2)
        self._normal_sums = self._normal @ self._has

    def groups(self) -> Iterator[Group]:
        promise = self._evidence + _novelty_evidence(self._normal_sums, self._counts) + np.log(self._counts)
        taken = np.zeros(len(promise), bool)
        for seed in np.argsort(-promise, kind="stable")[:_SEEDS].tolist():
            if not taken[seed]:
                rows, joined = self._grown(seed)
                inside = self._by_note[rows].sum(axis=0)
                taken |= inside >= 0.8 * self._counts
                if len(rows) >= FEWEST_IN_A_GROUP:
                    yield self._scored(rows, joined, inside)

    def _grown(self, seed: int) -> tuple[Array, list[int]]:
        rows, joined = self._rows_of(seed), [seed]
        best = self._evidence[seed] + _novelty_evidence(self._normal_sums[seed], self._counts[seed])
        while len(joined) < _MOST_JOINED:
            own, normal = self._by_note[rows], self._normal[rows]
            inside = own.sum(axis=0)
            near = np.flatnonzero((inside >= 2) & (inside >= self._counts / 4))
            sizes = len(rows) + self._counts[near] - inside[near]
            sums = normal.sum() + (self._normal_sums - normal @ own)[near]
            scores = self._excess(sizes, self._expected[joined].sum() + self._expected[near])
            scores += _novelty_evidence(sums, sizes) - _COST_OF_A_WORD * len(joined)
            if scores.max() <= best:
                break
            best = scores.max()
            joined.append(int(near[scores.argmax()]))
            rows = np.union1d(rows, self._rows_of(joined[-1]))
        return rows, joined

    def _scored(self, rows: Array, joined: list[int], inside: Array) -> Group:
        """Adds the evidence of its other words, each as far as a better one is not in its notes too."""
        words = np.flatnonzero((inside >= FEWEST_NOTES) & (inside >= 0.45 * self._counts))
        words = words[np.argsort(-self._evidence[words], kind="stable")][:_MOST_WORDS]
        has, counts = self._has[:, words], self._counts[words]
        overlaps = (has.T @ has).toarray() ** 2 / np.outer(counts, counts)
        own_evidence = self._evidence[words] * (1 - np.triu(overlaps, 1).max(axis=0))
        size, expected = np.array(len(rows)), self._expected[joined].sum()
        score = (
            _COUNT_WEIGHT * (self._excess(size, expected) - _COST_OF_A_WORD * (len(joined) - 1))
            - self._log_words
            + _novelty_evidence(self._normal[rows].sum(), size)
            + _STRESS_WEIGHT * self._stress[words[:3]].mean()
            + _OTHER_WORDS_WEIGHT * np.sort(own_evidence)[::-1][1:3].sum()
        )
        typical = np.argsort(-(has @ own_evidence)[rows], kind="stable")
        return Group(rows[typical], self._words[words].tolist(), float(expected), float(score))

    def _rows_of(self, word: int) -> Array:
        return np.sort(self._has.indices[self._has.indptr[word] : self._has.indptr[word + 1]])

    def _excess(self, observed: Array, expected: Array) -> Array:
        return np.asarray(log_likelihood_ratio(observed, expected, self._ratio) * (observed > expected))


def _novelty_evidence(sums: Array, sizes: Array) -> Array:
    """The log likelihood ratio that notes with these sums of normal scores are more novel than others."""
    return np.asarray(np.maximum(sums / sizes, 0) ** 2 / (2 * (1 / sizes + _NOVELTY_VARIANCE)))
