"""Which topics go with which diseases, tested on notes that the topics were not learned from.

Each pair has a two-by-two table of notes: with the disease or not, and rich in the topic or not.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import betaincinv, logit

from nosos.methods.tempering import best_curve
from nosos.methods.topics.corpus.corpus import Corpus
from nosos.methods.topics.models.regression import Regression
from nosos.methods.topics.models.trained import Topics
from nosos.runtime.arrays import Array

FALSE_ALARMS = 0.05  # the chance of any false finding in a model


class HeldOutTest(NamedTuple):
    """What the held-out notes showed: each pair's table, and the curve that calibrates probabilities."""

    tables: Array
    curve: Array
    notes: int

    @classmethod
    def of(cls, topics: Topics, training: Corpus, testing: Corpus) -> tuple[Self, Array]:
        """The test, and the disease that the training notes alone suggest for each held-out note."""
        unseen, curve, diagnosed = topics.mixtures(testing.counts), np.zeros(2), np.zeros(0, int)
        if len(testing):
            scores = Regression.fit(topics.mixtures(training.counts), training).scores(unseen)
            curve, diagnosed = best_curve(scores, testing.diseases), scores.argmax(axis=1)
        return cls(tabulate(unseen, testing), curve, len(testing)), diagnosed

    def after(self, earlier: "HeldOutTest") -> "HeldOutTest":
        notes = earlier.notes + self.notes
        share = self.notes / max(notes, 1)
        curve = share * self.curve + (1 - share) * earlier.curve
        return HeldOutTest(larger_tables(earlier.tables, self.tables), curve, notes)


class Effects(NamedTuple):
    """Log odds ratios, a row a topic and a column a disease, with intervals that hold all at once."""

    estimates: Array
    lows: Array
    highs: Array
    significant: Array


def tabulate(mixtures: Array, corpus: Corpus) -> Array:
    """Tables by topic and disease. Row 0 has the disease, and column 0 is rich in the topic."""
    average = mixtures.sum(axis=0) / max(len(mixtures), 1)
    rich = mixtures > np.maximum(average, 1 / mixtures.shape[1])
    with_disease = np.stack([corpus.sum_by_disease(side).T for side in (rich, ~rich)], axis=-1)
    return np.stack([with_disease, with_disease.sum(axis=1, keepdims=True) - with_disease], 2).astype(
        np.int32
    )


def larger_tables(earlier: Array, later: Array) -> Array:
    """For each pair, the table of the stage that had more notes to compare.

    Adding them up would mistake a difference between stages for one between diseases.
    """
    earlier = np.pad(earlier, [(0, new - old) for old, new in zip(earlier.shape, later.shape, strict=True)])
    sizes = [tables.sum(axis=3).min(axis=2)[..., None, None] for tables in (earlier, later)]
    return np.where(sizes[0] > sizes[1], earlier, later)


def effects(tables: Array) -> Effects:
    """Intervals at Bonferroni's level, from each row's Jeffreys interval. Fisher's exact test must agree."""
    from scipy.stats import hypergeom

    tail = FALSE_ALARMS / 2 / tables[..., 0, 0].size
    rich, poor = tables[..., 0] + 0.5, tables[..., 1] + 0.5
    odds = np.log(rich / poor)
    below, above = odds - logit(betaincinv(rich, poor, tail)), -logit(betaincinv(poor, rich, tail)) - odds
    estimates = odds[..., 0] - odds[..., 1]
    lows = estimates - np.hypot(below[..., 0], above[..., 1])
    highs = estimates + np.hypot(above[..., 0], below[..., 1])
    significant = lows * highs > 0
    chosen = tables[significant]
    by_chance = hypergeom(chosen.sum(axis=(1, 2)), chosen[:, 0].sum(axis=1), chosen[:, :, 0].sum(axis=1))
    both = chosen[:, 0, 0]
    significant[significant] = np.minimum(by_chance.sf(both - 1), by_chance.cdf(both)) < tail
    return Effects(estimates, lows, highs, significant)
