"""All that the sums are solved into, and the answers and evidence that it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.expected_fit import fit, ranked_fit
from nosos.methods.closed_form.fields import RULED_OUT, Fields, FieldWeights
from nosos.methods.closed_form.phrases import Phrases
from nosos.methods.closed_form.priors import Priors
from nosos.methods.closed_form.probabilities import Curve
from nosos.methods.closed_form.ranker import PHRASE_WEIGHT, TITLE_WEIGHT, Ranker, log_odds
from nosos.methods.closed_form.reading import Features
from nosos.methods.closed_form.selection import threshold
from nosos.methods.closed_form.titles import Titles
from nosos.methods.closed_form.weights import Weights
from nosos.methods.protocol import Clue, Prediction, UnlearnedCodes
from nosos.runtime.arrays import Array, State
from nosos.text.features import PAIR

_FIELD_CLUE = 0.1  # a score's worth of one unit of log odds


@dataclass(frozen=True)
class Solution:
    weights: Weights
    curve: Curve
    ranker: Ranker | None  # unless the ridge regression alone gives one diagnosis among all the diseases
    fields: FieldWeights | None
    several: bool
    low_fit: float

    @property
    def diseases(self) -> int:
        return self.ranker.priors.learned.shape[1] if self.ranker else len(self.weights.absence)

    def predict(self, notes: Features, encoded: Array, fields: Fields) -> Prediction:
        rows = self.weights.index.rows(notes.vectors.features)
        scores, familiarity = self.weights.scores(notes.vectors, rows)
        if encoded.size:
            scores += encoded @ self.weights.encoder
        scores = sum(self._field_scores(fields, scores).values(), scores)
        if self.ranker:
            return self._ranked(self.ranker, notes, rows, scores, fields, familiarity)
        shift = self._field_log_odds(fields, np.arange(self.diseases)[None])
        possible = scores if shift is None else np.where(shift > RULED_OUT / 2, scores, 0)
        fits = fit(possible, familiarity, centring=self.curve.shape[1])
        shares = self.curve.probabilities(scores, shift)
        return Prediction(
            shares, familiarity, fits, low_fit=self.low_fit, overruled=_overruled(scores, shift)
        )

    def _ranked(
        self,
        ranker: Ranker,
        notes: Features,
        rows: Array,
        scores: Array,
        fields: Fields,
        familiarity: Array,
    ) -> Prediction:
        rough, columns, signals, _ = ranker.candidates(notes, rows, scores)
        logs = log_odds(signals).astype(float)
        learned = np.count_nonzero((columns[0] >= 0) & (columns[0] < self.diseases))
        best, shift = columns[:, :learned], self._field_log_odds(fields, columns)
        # The other diseases keep the order of their rough scores, well below every candidate.
        floor = np.exp(np.minimum(logs[:, :learned].min(axis=1, keepdims=True), 0)) / self.diseases
        shares = np.clip(rough + 0.5, 0.01, 1) * floor
        fits = np.take_along_axis(rough, best, axis=1)
        overruled = _overruled(np.where(columns >= 0, logs, -np.inf), shift)
        if shift is not None:
            logs, fits = logs + shift, np.where(shift[:, :learned] > RULED_OUT / 2, fits, 0)
        own = (columns >= 0) / (1 + np.exp(-np.clip(logs, -100, 30)))
        np.put_along_axis(shares, best, own[:, :learned], axis=1)
        order = learned + np.argsort(-own[:, learned:], axis=1, kind="stable")
        codes, code_shares = (np.take_along_axis(part, order, axis=1) for part in (columns, own))
        selected = code_selected = None
        if self.several:
            least = threshold(own)
            selected, code_selected = shares >= least, code_shares >= least
        else:
            shares, code_shares = np.split(
                _adding_to_one(np.hstack([shares, code_shares])), [self.diseases], axis=1
            )
        unlearned = UnlearnedCodes(np.maximum(codes - self.diseases, -1), code_shares, code_selected)
        fits = ranked_fit(fits, familiarity)
        return Prediction(
            shares, familiarity, fits, selected, unlearned if codes.size else None, self.low_fit, overruled
        )

    def _field_scores(self, fields: Fields, scores: Array) -> dict[str, Array]:
        return self.fields.scores(fields, self.curve.probabilities(scores)) if self.fields and fields else {}

    def _field_log_odds(self, fields: Fields, columns: Array) -> Array | None:
        parts = self.fields.log_odds(fields, columns) if self.fields else {}
        return np.sum(list(parts.values()), axis=0) if parts else None

    def explain(self, note: Features, fields: Fields, columns: Sequence[int]) -> list[list[Clue]]:
        """Each token's exact part of the ridge score, and of the phrase and title scores where they count.

        A feature's part is split evenly among its tokens.
        """
        tokens, found, (features, values, _) = note
        order, (seconds, forms) = np.argsort(features), np.nonzero(found)
        entries = order[np.searchsorted(features[order], found[seconds, forms])]
        parts = self._feature_parts(features, values, columns)[entries] / np.bincount(entries)[entries, None]
        if self.ranker:
            for place, column in enumerate(columns):
                parts[:, place] += TITLE_WEIGHT * self.ranker.titles.parts(note, column)[seconds, forms]
        weights = np.zeros((len(found), len(columns)))
        np.add.at(weights, seconds, parts / 2)
        np.add.at(weights, seconds - (forms == PAIR), parts / 2)
        words = found.any(axis=1)
        starts, ends = tokens.starts[words].tolist(), tokens.ends[words].tolist()
        clues = [list(map(Clue, starts, ends, column)) for column in weights[words].T.tolist()]
        for name, own_weights in self._field_parts(note, fields, np.array(columns, int)).items():
            for own, weight in zip(clues, own_weights.tolist(), strict=True):
                own += [Clue(0, 0, weight, field=name)] if weight else []
        return clues

    def _field_parts(self, note: Features, fields: Fields, columns: Array) -> dict[str, Array]:
        if not (self.fields and fields):
            return {}
        parts = {
            name: _FIELD_CLUE * np.maximum(logs[0], -30)
            for name, logs in self.fields.log_odds(fields, columns[None]).items()
        }
        scored, places = self._in_ridge(columns)
        scores = self.weights.scores(note.vectors, self.weights.index.rows(note.vectors.features))[0]
        for name, added in self._field_scores(fields, scores).items():
            parts[name][scored] += added[0, places]
        return parts

    def _in_ridge(self, columns: Array) -> tuple[Array, Array]:
        """Which columns have a ridge score, and where those are among the scores."""
        diseases = self.ranker.priors.ridge if self.ranker else np.arange(self.diseases)
        scored = np.isin(columns, diseases)
        return scored, np.searchsorted(diseases, columns[scored])

    def _feature_parts(self, features: Array, values: Array, columns: Sequence[int]) -> Array:
        parts, wanted = np.zeros((len(features), len(columns))), np.array(columns, int)
        scored, places = self._in_ridge(wanted)
        blocks = self.weights.alone(features, values, places)
        parts[:, scored] = np.concatenate([np.empty((0, scored.sum())), *blocks])
        if self.ranker and len(features):
            strengths = self.ranker.phrases.strengths(self.weights.index.rows(features), wanted)
            parts[strengths.argmax(axis=0), np.arange(len(columns))] += PHRASE_WEIGHT * strengths.max(axis=0)
        return parts

    def keeping(self, kept: Array) -> Self:
        """With these of the weights' features alone."""
        ranker = self.ranker and replace(self.ranker, phrases=self.ranker.phrases.keeping(kept))
        return replace(self, weights=self.weights.keeping(kept), ranker=ranker)

    def parts(self) -> dict[str, State]:
        parts = {
            "weights": self.weights,
            "curve": self.curve,
            "fields": self.fields,
            **(vars(self.ranker) if self.ranker else {}),
        }
        states = {name: part.state() for name, part in parts.items() if part}
        return states | {"fit": State({}, {schema.LOW_FIT: np.array([self.low_fit])})}

    @classmethod
    def restore(cls, state: State, several: bool) -> Self:
        ranker = None
        if "priors" in state.facts:
            phrases, titles = Phrases.restore(state.part("phrases")), Titles.restore(state.part("titles"))
            ranker = Ranker(phrases, titles, Priors.restore(state.part("priors")))
        fields = FieldWeights.restore(state.part("fields")) if "fields" in state.facts else None
        low_fit = float(state.part("fit").tensors[schema.LOW_FIT][0])
        weights, curve = Weights.restore(state.part("weights")), Curve.restore(state.part("curve"))
        return cls(weights, curve, ranker, fields, several, low_fit)


def _adding_to_one(shares: Array) -> Array:
    """What is missing is spread almost evenly. Scaling up would make the best of poor candidates likely."""
    total, spread = shares.sum(axis=1, keepdims=True), np.sqrt(np.sqrt(shares))
    spread *= np.maximum(1 - total, 0) / spread.sum(axis=1, keepdims=True)
    whole: Array = shares / np.maximum(total, 1) + spread
    return whole


def _overruled(scores: Array, shift: Array | None) -> Array | None:
    if shift is None:
        return None
    return np.asarray(
        np.take_along_axis(shift, scores.argmax(axis=1, keepdims=True), axis=1)[:, 0] < RULED_OUT / 2
    )
