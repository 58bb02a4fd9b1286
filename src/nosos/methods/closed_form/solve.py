"""From sums to weights: ridge regression with a sketched covariance, plus a little naive Bayes.

The constants were chosen by cross-validation on the training notes of the benchmark sets.
"""

import numpy as np
from scipy import linalg, sparse

from nosos.methods.closed_form.encoder_features import WAVE_GRID
from nosos.methods.closed_form.probabilities import sharpness, traits
from nosos.methods.closed_form.sums import (
    BUCKETS,
    DISEASE_BITS,
    DISEASE_MASK,
    Sums,
    bucket_of,
    sign_of,
    unpacked,
)
from nosos.methods.closed_form.weights import Weights
from nosos.runtime.arrays import Array
from nosos.text.features import FORM_MASK, GRID, PAIR

RIDGE = 0.6
VARIANCE_SHARE = 0.75
LEAN_TO_RARE = 0.1
BAYES_WEIGHT = 0.15
BAYES_SMOOTHING = 0.005
WAVE_RIDGE = 0.3
WAVE_SHARE = 0.4
BLEND_SHARPENING = 1.08  # the mean of two channels is flatter than either
WRITTEN_CELLS = 2_000_000


class Table:
    """The sums as a sparse feature-by-disease table, in real numbers."""

    def __init__(self, sums: Sums) -> None:
        features = sums.keys >> DISEASE_BITS
        firsts = np.flatnonzero(np.diff(features, prepend=-1))
        self.features = features[firsts]
        self.bounds = np.append(firsts, len(features))
        self.rows = np.repeat(np.arange(len(firsts)), np.diff(self.bounds))
        self.columns = sums.keys & DISEASE_MASK
        self.notes = sums.notes.astype(float)
        self.sums = sums.totals[:, 1] / GRID
        self.means = self.sums / self.notes[self.columns]
        self.frequency = self.by_feature(sums.totals[:, 0])
        self.squares = self.by_feature(sums.totals[:, 2]) / GRID**2
        self._cells = bucket_of(features) * len(self.notes) + self.columns

    def by_feature(self, values: Array) -> Array:
        return np.bincount(self.rows, values, len(self.features)).astype(float, copy=False)

    def sketched_means(self, loadings: Array) -> Array:
        """Bucket by disease."""
        cells = np.bincount(self._cells, self.means * loadings[self.rows], BUCKETS * len(self.notes))
        return cells.reshape(BUCKETS, -1).astype(float, copy=False)


def solve(sums: Sums) -> Weights:
    table = Table(sums)
    weight = importance(table)
    variance = np.maximum(table.squares - table.by_feature(table.sums * table.means), 0)
    penalty = RIDGE / weight**2
    diagonal = VARIANCE_SHARE * variance + penalty
    shares = bucket_shares(table.features, variance)
    sketched = table.sketched_means(shares / diagonal)
    buckets = woodbury(
        scatter_about(table.sketched_means(sign_of(table.features)), table.notes, sums.gram, GRID),
        sketched,
        bucket_precision(table.features, shares, diagonal),
        bucket_precision(table.features, shares, penalty),
    )
    separation = mean_products(table, diagonal) - sketched.T @ buckets
    mixing = ridge_mixing(separation, table.notes)
    bayes, absence = naive_bayes(table, weight)
    own_scores, waves = np.einsum("ij,ji->i", separation, mixing), np.empty((0, len(table.notes)))
    power = sharpness(traits(table.notes, own_scores))
    if sums.waves.size:
        waves, mixing = WAVE_SHARE * wave_ridge(sums), (1 - WAVE_SHARE) * mixing
        power *= BLEND_SHARPENING
    weights = Weights(
        features=table.features.astype(np.int32),
        bounds=table.bounds,
        places=np.full(len(table.features), -1, np.int32),
        written=np.empty((0, len(table.notes)), np.float32),
        columns=table.columns.astype(np.uint16),
        entries=np.stack([table.means / diagonal[table.rows], bayes], axis=1, dtype=np.float32),
        loadings=np.stack([shares / diagonal, weight], axis=1, dtype=np.float32),
        buckets=buckets.astype(np.float32),
        mixing=mixing,
        absence=absence,
        waves=waves,
        own_scores=own_scores,
        sharpness=np.array([power]),
    )
    return weights.writing_out(worth_writing_out(table))


def worth_writing_out(table: Table) -> Array:
    """The commonest features, as many as a few megabytes hold."""
    rarer = max(len(table.features) - WRITTEN_CELLS // len(table.notes), 0)
    chosen: Array = table.frequency > max(np.partition(np.append(0, table.frequency), rarer)[rarer], 4)
    return chosen


def importance(table: Table) -> Array:
    """High for a feature that is rare overall, seen more than once or twice, and keeps to few diseases."""
    shares = table.sums * (table.notes**-0.3)[table.columns] + 1e-12
    shares /= table.by_feature(shares)[table.rows]
    entropy = -table.by_feature(shares * np.log(shares)) / np.log(max(len(table.notes), 2))
    rarity = 1 + np.log((table.notes.sum() + 1) / (table.frequency + 1))
    weight = rarity**0.6 * (0.07 + (1 - entropy) * table.frequency / (table.frequency + 3))
    weight[table.features & FORM_MASK == PAIR] *= 0.5
    scaled: Array = weight * np.sqrt(table.notes.sum() / max(table.squares @ weight**2, 1e-12))
    return scaled


def bucket_shares(features: Array, variance: Array) -> Array:
    """Each feature's signed share of its bucket's variance, which is its share of the bucket's covariance."""
    buckets, signed = bucket_of(features), sign_of(features) * variance
    shares: Array = signed / (np.bincount(buckets, np.abs(signed), BUCKETS) + 1e-9)[buckets]
    return shares


def bucket_precision(features: Array, shares: Array, diagonal: Array) -> Array:
    return np.bincount(bucket_of(features), shares**2 / diagonal, BUCKETS) + 1e-9


def scatter_about(means: Array, notes: Array, gram: Array, grid: int) -> Array:
    """A gram less each disease's mean, which is a column of `means`. Only the lower triangle is filled."""
    square, spread = unpacked(gram, len(means)), means * np.sqrt(notes)
    scatter: Array = linalg.blas.dsyrk(-1.0, spread, beta=grid**-2, c=square, lower=True, overwrite_c=True)
    return scatter


def woodbury(scatter: Array, sketched: Array, precision: Array, ridge_precision: Array) -> Array:
    """What the covariance between buckets takes from each bucket's weights, by one factorisation."""
    np.fill_diagonal(scatter, np.maximum(1 / precision, scatter.diagonal() + 1 / ridge_precision))
    factor = linalg.cho_factor(scatter, lower=True, overwrite_a=True, check_finite=False)
    alone = sketched / precision[:, None]
    taken: Array = alone - linalg.cho_solve(factor, alone, check_finite=False) / precision[:, None]
    return taken


def mean_products(table: Table, diagonal: Array) -> Array:
    """Products of the diseases' means under a diagonal covariance. Widespread features go through BLAS."""
    scaled = table.means / np.sqrt(diagonal)[table.rows]
    means = sparse.csr_array((scaled, table.columns, table.bounds), (len(diagonal), len(table.notes)))
    widespread = np.diff(table.bounds) > 4 + len(table.notes) // 16
    few, many = means[~widespread], means[widespread]
    products: Array = (few.T @ few).toarray()
    for first in range(0, many.shape[0], 4096):
        block = many[first : first + 4096].toarray()
        products += block.T @ block
    return products


def ridge_mixing(separation: Array, notes: Array) -> Array:
    """Turns discriminant scores into those of a ridge regression that leans toward rare diseases."""
    return np.linalg.inv(
        separation + np.diag(1 / (notes ** (1 - LEAN_TO_RARE) * notes.mean() ** LEAN_TO_RARE))
    )


def naive_bayes(table: Table, weight: Array) -> tuple[Array, Array]:
    """Log-likelihood ratios against all notes: each entry's gain, and each disease's with no entry."""
    masses = np.bincount(table.columns, table.sums * weight[table.rows], len(table.notes))
    total = max(masses.sum(), 1e-12)
    scale = BAYES_WEIGHT * table.notes.sum() / total
    shares = table.sums / (table.by_feature(table.sums) + 1e-12)[table.rows]
    gains = weight[table.rows] * np.log1p(shares / BAYES_SMOOTHING)
    return scale * gains, -scale * np.log1p(masses / (BAYES_SMOOTHING * total))


def wave_ridge(sums: Sums) -> Array:
    """The encoder's channel is small enough for a full covariance."""
    notes = sums.notes.astype(float)
    means = sums.waves.T / (WAVE_GRID * notes)
    scatter = scatter_about(means, notes, sums.wave_gram, WAVE_GRID)
    # Encoders spread their vectors very differently, so the penalty follows the spread of a note.
    scatter[np.diag_indices_from(scatter)] += WAVE_RIDGE * (scatter.trace() + 1) / notes.sum()
    solved = linalg.cho_solve(linalg.cho_factor(scatter, lower=True, overwrite_a=True), means)
    weights: Array = solved @ ridge_mixing(means.T @ solved, notes) / WAVE_GRID
    return weights
