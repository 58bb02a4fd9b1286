"""From sums to weights: ridge regression with a sketched covariance, plus a little naive Bayes."""

from functools import cached_property, reduce

import numpy as np
from scipy import linalg, sparse

from nosos.methods.closed_form.cholesky import factor_in_place
from nosos.methods.closed_form.constants import Constants
from nosos.methods.closed_form.encoder_features import ENCODER_GRID
from nosos.methods.closed_form.sketch import BUCKETS, bucket_of, sign_of, square_of
from nosos.methods.closed_form.sums import Sums
from nosos.methods.closed_form.table import Table, blocks_of
from nosos.methods.closed_form.weights import Weights
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_of
from nosos.text.features import FORM_MASK, GRID, PAIR

OVERLAP_RIDGE = 0.05
ENCODER_RIDGE = 0.3
ENCODER_SHARE = 0.4
WRITTEN_CELLS = 2_000_000


class Targets:
    """`YᵀY`, for the matrix `Y` of notes by diseases. With one diagnosis a note it is diagonal."""

    def __init__(self, sums: Sums, diseases: Array, lean_to_rare: float) -> None:
        self._lean = lean_to_rare
        self.notes = sums.notes[diseases].astype(float)
        self.products = np.diag(self.notes)
        places = np.full(len(sums.notes), -1)
        places[diseases] = np.arange(len(diseases))
        self.overlap = False
        for cells in sums.together.blocks():
            rows, columns = places[cells.rows], places[cells.columns - 1]
            kept = (rows >= 0) & (columns >= 0)
            self.products[rows[kept], columns[kept]] = cells.counts[kept]
            self.overlap |= bool(kept.any())
        if self.overlap:  # two diseases that always come together would make it singular
            self.products += OVERLAP_RIDGE * np.eye(len(diseases))

    @cached_property
    def _whitening(self) -> Array:
        factor = linalg.cholesky(self.products)
        whitening: Array = self.notes[:, None] * linalg.solve_triangular(factor, np.eye(len(factor)))
        return whitening

    def explained(self, means: Array) -> Array:
        """A root of the scatter that the diseases explain, `S (YᵀY)⁻¹ Sᵀ`, from each one's mean."""
        root: Array = means @ self._whitening if self.overlap else means * np.sqrt(self.notes)
        return root

    def explained_squares(self, table: Table) -> Array:
        """The diagonal of that scatter, for all features."""
        if not self.overlap:
            return table.by_feature(table.sums * table.means)
        return _quadratic_forms(table.bounds, table.columns, table.means, self._whitening @ self._whitening.T)

    def mixing(self, separation: Array) -> Array:
        """Turns discriminant scores into those of a ridge regression that leans toward rare diseases."""
        roots = np.sqrt(self.notes ** (2 - self._lean) * self.notes.mean() ** self._lean)
        prior = self.products / np.outer(roots, roots)
        return np.linalg.solve(separation + prior, self.products / self.notes[:, None])


def ridge(table: Table, sums: Sums, diseases: Array, constants: Constants) -> Weights:
    """For the table of these diseases."""
    targets = Targets(sums, diseases, constants.lean_to_rare)
    weight = importance(table, sums.note_count, constants)
    variance = np.maximum(table.squares - targets.explained_squares(table), 0)
    penalty = constants.ridge / weight**2
    diagonal = constants.variance_share * variance + penalty
    shares = bucket_shares(table.features, variance)
    sketched = table.sketched_means(shares / diagonal)
    buckets = woodbury(
        residual_scatter(sums.gram, targets.explained(mean_sketches(table, sums, diseases)), GRID),
        sketched,
        bucket_precision(table.features, shares, diagonal),
        bucket_precision(table.features, shares, penalty),
    )
    separation = mean_products(table, diagonal) - sketched.T @ buckets
    mixing = targets.mixing(separation)
    bayes, absence = naive_bayes(table, weight, constants)
    own_scores, encoder = np.einsum("ij,ji->i", separation, mixing), np.empty((0, len(diseases)))
    if sums.encoded.size:
        encoder = ENCODER_SHARE * encoder_ridge(sums.encoded[diseases], sums.encoded_gram, targets)
        mixing = (1 - ENCODER_SHARE) * mixing
    weights = Weights(
        features=table.features.astype(np.int32),
        bounds=table.bounds,
        places=np.full(len(table.features), -1, np.int32),
        written=np.empty((0, len(diseases)), np.float32),
        columns=table.columns.astype(np.uint16),
        entries=np.stack([table.means / diagonal[table.rows], bayes], axis=1, dtype=np.float32),
        loadings=np.stack([shares / diagonal, weight], axis=1, dtype=np.float32),
        buckets=buckets.astype(np.float32),
        mixing=np.ascontiguousarray(mixing, np.float32),
        absence=absence,
        encoder=encoder,
        own_scores=own_scores,
    )
    return weights.writing_out(worth_writing_out(table)).rounded(constants.significant_bits)


def mean_sketches(table: Table, sums: Sums, diseases: Array) -> Array:
    """Bucket by disease. The Gram matrix has every feature, so these must too, even if the table does not."""
    whole = table.frequency.min(initial=2) == 1
    parts = [table] if whole else (block.of_diseases(diseases) for block in blocks_of(sums))
    return reduce(np.add, (part.sketched_means(sign_of(part.features)) for part in parts))


def worth_writing_out(table: Table) -> Array:
    """The commonest features, as many as a few megabytes hold."""
    rarer = max(len(table.features) - WRITTEN_CELLS // len(table.notes), 0)
    chosen: Array = table.frequency > max(np.partition(np.append(0, table.frequency), rarer)[rarer], 4)
    return chosen


def importance(table: Table, note_count: int, constants: Constants) -> Array:
    """High for a feature that is rare overall, and that tells of some disease. It is penalised the less."""
    share, telling = constants.entropy_share, np.ones(len(table.features))
    if share > 0:
        telling *= concentration(table) ** share
    if share < 1:
        telling *= best_gain(table, note_count) ** (1 - share)
    rarity = 1 + np.log((note_count + 1) / (table.frequency + 1))
    weight = rarity**constants.rarity_power * (constants.least_importance + telling)
    weight[table.features & FORM_MASK == PAIR] *= constants.pair_importance
    scaled: Array = weight * np.sqrt(note_count / max(table.squares @ weight**2, 1e-12))
    return scaled


def concentration(table: Table) -> Array:
    """One less the entropy of a feature's diseases, discounted if it was seen only once or twice."""
    shares = table.sums * (table.notes**-0.3)[table.columns] + 1e-12
    shares /= table.by_feature(shares)[table.rows]
    entropy = -table.by_feature(shares * np.log(shares)) / np.log(max(len(table.notes), 2))
    discounted: Array = np.maximum(1 - entropy, 0) * table.frequency / (table.frequency + 3)
    return discounted


def best_gain(table: Table, note_count: int) -> Array:
    """The most that a feature raises any disease's chance, times the fourth root of its recall of it."""
    notes, frequency = table.notes[table.columns], table.frequency[table.rows]
    gains = (
        (table.counts - frequency * notes / note_count)
        / (frequency + 2)
        * np.sqrt(np.sqrt(table.counts / notes))
    )
    best = np.zeros(len(table.features))
    np.maximum.at(best, table.rows, gains)
    return best


def bucket_shares(features: Array, variance: Array) -> Array:
    """Each feature's signed share of its bucket's variance, which is its share of the bucket's covariance."""
    buckets, signed = bucket_of(features), sign_of(features) * variance
    shares: Array = signed / (np.bincount(buckets, np.abs(signed), BUCKETS) + 1e-9)[buckets]
    return shares


def bucket_precision(features: Array, shares: Array, diagonal: Array) -> Array:
    return np.bincount(bucket_of(features), shares**2 / diagonal, BUCKETS) + 1e-9


def residual_scatter(gram: Array, explained: Array, grid: int) -> Array:
    """A Gram matrix less `explained @ explained.T`. Only the lower triangle is filled."""
    square = square_of(gram, len(explained))
    scatter: Array = linalg.blas.dsyrk(-1.0, explained, beta=grid**-2, c=square, lower=True, overwrite_c=True)
    return scatter


def woodbury(scatter: Array, sketched: Array, precision: Array, ridge_precision: Array) -> Array:
    """What the covariance between buckets takes from each bucket's weights, by one factorisation."""
    np.fill_diagonal(scatter, np.maximum(1 / precision, scatter.diagonal() + 1 / ridge_precision))
    factor = factor_in_place(scatter)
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


def naive_bayes(table: Table, weight: Array, constants: Constants) -> tuple[Array, Array]:
    """Log-likelihood ratios against all notes: each entry's gain, and each disease's with no entry."""
    if not constants.bayes_weight:
        return np.zeros(len(table.rows)), np.zeros(len(table.notes))
    masses = table.by_disease(table.sums * weight[table.rows])
    total = max(masses.sum(), 1e-12)
    scale = constants.bayes_weight * table.notes.sum() / total
    shares = table.sums / (table.by_feature(table.sums) + 1e-12)[table.rows]
    gains = weight[table.rows] * np.log1p(shares / constants.bayes_smoothing)
    return scale * gains, -scale * np.log1p(masses / (constants.bayes_smoothing * total))


def encoder_ridge(totals: Array, gram: Array, targets: Targets) -> Array:
    """The encoder's channel is small enough for a full covariance."""
    means = totals.T / (ENCODER_GRID * targets.notes)
    scatter = residual_scatter(gram, targets.explained(means), ENCODER_GRID)
    # Encoders spread their vectors very differently, so the penalty follows the spread of a note.
    scatter[np.diag_indices_from(scatter)] += ENCODER_RIDGE * (scatter.trace() + 1) / targets.notes.sum()
    solved = linalg.cho_solve(linalg.cho_factor(scatter, lower=True, overwrite_a=True), means)
    weights: Array = solved @ targets.mixing(means.T @ solved) / ENCODER_GRID
    return weights


@kernel_of(lambda bounds, *_: int((np.diff(bounds) ** 2).sum()) // 2)
def _quadratic_forms(bounds: Array, columns: Array, values: Array, matrix: Array) -> Array:
    """`row @ matrix @ row` for each sparse row, where the matrix is symmetric."""
    forms = np.zeros(len(bounds) - 1)
    for row in range(len(forms)):
        for first in range(bounds[row], bounds[row + 1]):
            own = matrix[columns[first]]
            total = values[first] * own[columns[first]] / 2
            for second in range(bounds[row], first):
                total += values[second] * own[columns[second]]
            forms[row] += 2 * values[first] * total
    return forms
