"""What the fields say of each disease. Each corrects the text's answer, so a missing one costs nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import msgspec
import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.batch_sums import places
from nosos.methods.closed_form.field_values import Scale, key_of, scales_of
from nosos.methods.closed_form.packing import Tensors
from nosos.methods.closed_form.sums import Sums
from nosos.runtime.arrays import Array

Fields: TypeAlias = Mapping[str, Sequence[str]]

VARIANCE_SHARE = 0.4
RIDGE = 3.0
BAYES_WEIGHT = 0.2
SMOOTHING = 6.0  # notes
SEXES = ("", "female", "male")
ONE_SEX_CHANCE = 0.01
MOST_SLIPS = 4  # notes of the other sex that are taken for miskeyed, if they are under one in twenty
RULED_OUT = -1000.0  # in log odds


@dataclass(frozen=True)
class FieldWeights(Tensors):
    SAVED_AS = schema.FIELDS

    layout: Array  # the scales, as JSON; the next three have a row for each of their categories or bands
    shares: Array  # of the notes of each disease that has a ridge score
    gains: Array  # by the same diseases
    log_ratios: Array  # by every disease
    sexes: Array  # the only one in `SEXES` that can have each disease, and then each row of the code table

    @classmethod
    def of(cls, sums: Sums, in_ridge: Array, mixing: Array, sexes: Array) -> Self:
        """`mixing` is from the ridge regression of these diseases. `sexes` are the code table's."""
        from scipy.sparse import csr_array

        cells, diseases = sums.fields.cells(), len(sums.notes)
        counts = csr_array((cells.counts, (cells.rows, cells.columns)), (len(sums.values), diseases + 1))
        by_field, totals = defaultdict(list), counts[:, [0]].toarray().ravel()
        for row, (field, _) in enumerate(sums.values):
            by_field[field].append(row)
        per_note = sums.notes.sum() / sums.note_count  # the more diagnoses, the less a field says of each
        scales, blocks = [], [(np.empty((0, len(in_ridge))),) * 2 + (np.empty((0, diseases)),)]
        for field, rows in by_field.items():
            keys = [sums.values[row][1] for row in rows]
            for scale in scales_of(field, keys, totals[rows]):
                everyone, own = np.split(scale.memberships(keys).T @ counts[rows], [1], axis=1)
                shares = _shares(own, everyone)
                # With one diagnosis the others' shares cancel, since its probabilities are normalised.
                others = _shares(np.maximum(everyone - own, 0) if sums.together else everyone, everyone)
                gains = _gains(shares[:, in_ridge], sums.notes[in_ridge] * per_note**2, mixing)
                ratios = BAYES_WEIGHT / per_note * np.log(shares / others)
                scales.append(scale)
                blocks.append((shares[:, in_ridge], gains, ratios))
        of_sex = (
            [row for row, own in enumerate(sums.values) if own == ("sex", key_of(sex))] for sex in SEXES[1:]
        )
        learned = _only_sex(np.array([counts[rows].sum(axis=0) for rows in of_sex]), sexes[:diseases])
        shares, gains, ratios = (np.concatenate(part, dtype=np.float32) for part in zip(*blocks, strict=True))
        layout = np.frombuffer(msgspec.json.encode(scales), np.uint8)
        return cls(layout, shares, gains, ratios, np.append(learned, sexes[diseases:]).astype(np.uint8))

    def scores(self, fields: Fields, probabilities: Array) -> dict[str, Array]:
        """What each field adds to the ridge scores: its gains, times how far the text did not foresee it."""
        found: dict[str, Array] = {}
        for field, rows, memberships in self._given(fields):
            expected = probabilities[:, None] @ self.shares[rows].T.astype(float)
            surprise = memberships[:, None] - expected * (memberships.sum(axis=1) > 0)[:, None, None]
            found[field] = found.get(field, 0) + (surprise @ self.gains[rows].astype(float))[:, 0]
        return found

    def log_odds(self, fields: Fields, columns: Array) -> dict[str, Array]:
        """What each field adds to these columns' log odds. They are a row for each note, or one for all."""
        found: dict[str, Array] = {}
        learned = (columns >= 0) & (columns < self.log_ratios.shape[1])
        for field, rows, memberships in self._given(fields):
            low = (memberships > 0).argmax(axis=1, keepdims=True)  # a value is in this row and the next
            padded, ratios = np.pad(memberships, [(0, 0), (0, 1)]), self.log_ratios[rows]
            for row in (low, low + 1):
                own = ratios[np.minimum(row, len(ratios) - 1), columns * learned] * learned
                found[field] = found.get(field, 0) + np.take_along_axis(padded, row, axis=1) * own
        if values := fields.get("sex"):
            sex = np.array([[SEXES.index(value) if value in SEXES else 0] for value in values])
            only = self.sexes[columns]
            found["sex"] = np.where((sex > 0) & (only > 0) & (sex != only), RULED_OUT, found.get("sex", 0))
        return found

    def _given(self, fields: Fields) -> Iterator[tuple[str, slice, Array]]:
        """For each scale of these fields: its field, its rows, and each note's membership of them."""
        end = 0
        for scale in self._scales:
            end += scale.size
            if values := fields.get(scale.field):
                distinct = list(set(values))
                memberships = scale.memberships(list(map(key_of, distinct)))
                yield scale.field, slice(end - scale.size, end), memberships[places(values, distinct)]

    @cached_property
    def _scales(self) -> list[Scale]:
        return msgspec.json.decode(self.layout.tobytes(), type=list[Scale])


def _shares(counts: Array, everyone: Array) -> Array:
    """Each column's counts as shares, smoothed toward those of all notes."""
    overall = (everyone + 1e-6) / (everyone + 1e-6).sum()
    shares: Array = (counts + SMOOTHING * overall) / (counts.sum(axis=0) + SMOOTHING)
    return shares


def _gains(shares: Array, notes: Array, mixing: Array) -> Array:
    """These rows' weights as more features of the ridge regression, by Woodbury's identity."""
    variance, mixed = (shares * (1 - shares)) @ notes, shares @ mixing
    return np.linalg.solve(np.diag(VARIANCE_SHARE * variance + RIDGE) + mixed @ shares.T, mixed)


def _only_sex(counts: Array, stated: Array) -> Array:
    """From each sex's notes, in all and by disease. The table's word stands unless many deny it."""
    own, others = counts[:, 1:], counts[:, :1] - counts[:, 1:]
    chance = ((others + 1) / (others.sum(axis=0) + 2)) ** own
    shown = (chance < ONE_SEX_CHANCE) & (own[::-1] <= np.minimum(own / 20, MOST_SLIPS))
    denied = own[2 - np.maximum(stated, 1), np.arange(len(stated))] > np.maximum(
        own.sum(axis=0) / 4, MOST_SLIPS
    )
    return np.where((stated > 0) & ~denied, stated, shown[0] + 2 * shown[1])
