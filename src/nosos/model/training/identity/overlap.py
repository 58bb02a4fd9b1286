"""Which rows repeat an earlier export, when no id or patient can tell.

Pick-list complaints match by chance all the time, so equal texts count only where chance cannot explain them:
a run of rows in the same order, a long note, or more matches with one earlier file than a random split gives.
"""

import numpy as np

from nosos.model.training.identity.fingerprints import combined
from nosos.model.training.identity.pairing import Pairing, ranks
from nosos.runtime.arrays import Array

SIGNIFICANCE = 1e-3
_SHORTEST_RUN = 4
_ENOUGH_TO_ESTIMATE = 10  # texts that stand once in a file, to tell what share of it was exported again


def pair_repeats(pairing: Pairing, rows: Array, candidates: Array, columns: tuple[str, ...]) -> None:
    """Pair those of these new rows that repeat the held `candidates`. Both sides have `columns`."""
    new, held = pairing.new[rows], pairing.held[candidates]
    keys, held_keys = new.keys(*columns), held.keys(*columns)
    in_run, held_in_run = _shared_runs(keys, held_keys)
    pairing.pair_closest(rows[in_run], candidates[held_in_run], *columns)

    single = _counts(held_keys) == 1
    if _long_notes_are_personal(keys[new.long], held_keys[held.long]):
        pairing.pair_closest(rows, candidates[held.long & single], *columns)

    content = (*columns, "labels", *["fields"] * bool(new.fields.any() and held.fields.any()))
    sources = np.unique(held.source[np.isin(held_keys, keys)])
    for source in sources[::-1]:
        own = held.source == source
        left, others = pairing.free(rows, candidates[own])
        stock = held[own & ~single].keys(*content)
        again = _exported_again(
            pairing.new[left].keys(*content), pairing.held[others].keys(*content), stock, len(sources)
        )
        if again.any():
            pairing.pair(left, others[again], *content)
            # In a file that is known to be exported again, a rare text with another label is a correction.
            pairing.pair_closest(rows[_counts(keys) == 1], candidates[own & single], *columns)


def _shared_runs(keys: Array, held: Array) -> tuple[Array, Array]:
    """On each side, the rows in a run that the other side has too, long enough not to be chance."""
    # The chance that the next row matches as well, which is higher where like rows are sorted together.
    collision = max(np.mean(_counts(keys)) / len(keys), np.mean(np.append(keys[1:] == keys[:-1], False)))
    needed = np.log(len(keys) * len(held) / SIGNIFICANCE) / max(-np.log(collision), 1e-9)
    sizes, length = (len(keys), len(held)), 1
    if max(needed, _SHORTEST_RUN) > min(sizes):
        return np.zeros(sizes[0], bool), np.zeros(sizes[1], bool)
    while (step := min(length, int(np.ceil(max(needed, _SHORTEST_RUN))) - length)) > 0:
        keys, held = (combined(side[:-step], side[step:]) for side in (keys, held))
        length += step
    return _covered(np.isin(keys, held), length), _covered(np.isin(held, keys), length)


def _covered(starts: Array, length: int) -> Array:
    """The rows in the runs of this length that start where `starts` is true."""
    begun = np.cumsum(np.pad(starts, (length, length - 1)))
    return np.asarray(begun[length:] > begun[:-length])


def _long_notes_are_personal(keys: Array, held: Array) -> bool:
    """Not if they come from templates, and so match within each side about as often as across."""
    counts, held_counts = _counts(keys), _counts(held)
    within = ((counts == 2).sum() + (held_counts == 2).sum()) / max(len(keys) ** 2 + len(held) ** 2, 1)
    return bool(np.isin(held[held_counts == 1], keys).sum() > 2 * within * len(keys) * len(held))


def _exported_again(keys: Array, held: Array, stock: Array, tests: int) -> Array:
    """Which rows of one earlier file stand again among `keys`. `stock` texts have been seen to recur."""
    kinds, codes = np.unique(np.concatenate([keys, held]), return_inverse=True)
    new, old = (np.bincount(side, minlength=len(kinds)) for side in np.split(codes, [len(keys)]))
    shared, total = np.minimum(new, old), new + old
    if not shared.any():
        return np.zeros(len(held), bool)
    # A few rows cannot pass a test, so a file that is the other, or a part of it, needs none.
    contained = shared.sum() == min(len(keys), len(held)) and not np.isin(kinds[shared > 0], stock).any()
    if contained or (new == old).all():
        return np.ones(len(held), bool)
    share = len(keys) / (len(keys) + len(held))
    rare, every = (_log_chance(total[rows], shared[rows].sum(), share) for rows in (total == 2, total > 1))
    # A mistake about stock texts would drop most of a file, so they must be much surer.
    if min(rare, every / 2) > np.log(SIGNIFICANCE / tests):
        return np.zeros(len(held), bool)
    # Texts that stand once show how much of the file is here again. Stock texts are taken to go with them.
    again = shared[old == 1].mean() if (old == 1).sum() >= _ENOUGH_TO_ESTIMATE else 1
    quota = np.maximum(old if again > 0.9 else np.rint(again * old), old == 1)
    return np.asarray(ranks(held) < quota[codes[len(keys) :]])


def _log_chance(totals: Array, shared: int, share: float) -> float:
    """A permutation test, by Chernoff's bound: how often a random split of the pooled rows pairs so many."""
    from scipy.special import gammaln, logsumexp

    tilts = np.geomspace(0.01, 30, 32)
    log_bound = -tilts * shared
    for total, texts in zip(*np.unique(totals, return_counts=True), strict=True):
        new, old = np.arange(total + 1), np.arange(total, -1, -1)
        log_ways = gammaln(total + 1) - gammaln(new + 1) - gammaln(old + 1)
        log_chance = log_ways + new * np.log(share) + old * np.log1p(-share)
        log_bound += texts * logsumexp(log_chance + np.outer(tilts, np.minimum(new, old)), axis=1)
    return float(log_bound.min())


def _counts(keys: Array) -> Array:
    """How often each row's key occurs."""
    _, kinds, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.asarray(counts[kinds])
