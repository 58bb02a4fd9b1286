"""The records whose recorded diagnosis looks wrong to a model that never saw them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nosos.analysis.held_out import Judged
from nosos.model.inference.abstention import SURE
from nosos.model.inference.assessment import Assessment
from nosos.model.inference.predictor import Predictor
from nosos.model.inference.results import Diagnosis
from nosos.model.inference.tabular import evidence_words
from nosos.notes import Records
from nosos.runtime.arrays import Array

_LEAST_RATIO = 2  # of the suggested disease's probability to the recorded one's
_LEAST_ODDS = 10  # for several diagnoses: against a recorded one, times those for a missing one
_SURE_ENOUGH = 0.9  # to doubt a diagnosis that no other record has
_COLUMNS = ("recorded", "suggested", "probability", "evidence", "recorded_probability")
_SEVERAL_COLUMNS = ("doubtful", "missing")


class Worklist:
    def __init__(
        self,
        records: Records,
        files: Array,
        names: Sequence[str],
        spellings: Mapping[str, str],
        several: bool,
    ) -> None:
        """`files` has each record's place in `names`."""
        self._records, self._files, self._names, self._spellings = records, files, names, spellings
        self._entries: list[tuple[float, int, dict[str, Any]]] = []
        self._several = several
        self.judged = 0

    def add(self, judged: Judged) -> None:
        rows, predictor, assessment, _ = judged
        self.judged += len(rows)
        recorded = Recorded(predictor, assessment)
        suspicion = recorded.suspicion(self._several)
        listed = np.flatnonzero(np.isfinite(suspicion) & assessment.answered).tolist()
        parts = predictor.assess([assessment.records.take(listed)])
        results = (
            result for part in parts for result in predictor.results(part, 1, explain=True, unexplained=False)
        )
        for place, result in zip(listed, results, strict=True):
            keys = (assessment.records.diagnoses or [])[place]
            shares = recorded.probabilities[recorded.bounds[place] : recorded.bounds[place + 1]].tolist()
            own = dict(zip(map(self._spellings.__getitem__, keys), shares, strict=False))
            entry = _entry(own, result.diagnoses)
            if entry["doubtful"] or entry["missing"]:
                self._entries.append((-suspicion[place], int(rows[place]), entry))

    def columns(self) -> dict[str, list[Any]]:
        """The likeliest error first. Each note and its other columns follow the model's."""
        entries = sorted(self._entries, key=lambda entry: entry[:2])
        rows = [row for _, row, _ in entries]
        records = self._records.take(rows)
        columns: dict[str, list[Any]] = {"id": records.ids or []}
        for name in _COLUMNS + _SEVERAL_COLUMNS * self._several:
            columns[name] = [entry[name] for _, _, entry in entries]
        columns["text"] = records.texts
        if len(self._names) > 1:
            columns["file"] = [Path(self._names[number]).name for number in self._files[rows].tolist()]
        roles = {"patient": records.patients, "date": records.dates, "site": records.sites}
        others = (
            records.extra or {name: own for name, own in roles.items() if own is not None} | records.fields
        )
        return columns | {
            f"{name} (in the file)" if name in columns else name: others[name] for name in others
        }


class Recorded:
    """The probabilities of a block's recorded diagnoses. One that the model never learned has NaN."""

    def __init__(self, predictor: Predictor, assessment: Assessment) -> None:
        self._assessment, diagnoses = assessment, assessment.records.diagnoses or []
        self.bounds = np.cumsum([0, *map(len, diagnoses)])
        notes = np.repeat(np.arange(len(diagnoses)), np.diff(self.bounds))
        columns = predictor.names.columns(key for own in diagnoses for key in own)
        learned, places = (
            (columns >= 0) & (columns < len(predictor.labels)),
            assessment.places(notes, columns),
        )
        self.probabilities = np.where(learned, assessment.candidates[notes, places], np.nan)
        others = assessment.candidates.astype(float)
        others[notes[places >= 0], places[places >= 0]] = 0
        self._best_other = others.max(axis=1).clip(1e-12, 1 - 1e-6)

    def suspicion(self, several: bool) -> Array:
        """The log odds of an error, up to a constant, or NaN for a record that is not to be listed."""
        least, other = (
            np.fmin.reduceat(self.probabilities, self.bounds[:-1]).clip(1e-12, 1 - 1e-6),
            self._best_other,
        )
        if several:
            odds = np.fmax((1 - least) / least, 1) * np.maximum(other / (1 - other), 1)
            return np.where(odds >= _LEAST_ODDS, np.log(odds), np.nan)
        # A diagnosis that no other record has may be a slip or a rare disease, so it comes last.
        unheard_of = np.isnan(least) & (other >= _SURE_ENOUGH) & (self._assessment.doubts == SURE)
        ratio = np.where(other >= _LEAST_RATIO * least, other / least, np.nan)
        return np.where(unheard_of, np.log(other), np.log(ratio))


def _entry(recorded: dict[str, float], suggestions: list[Diagnosis]) -> dict[str, Any]:
    """The probability and the evidence are those of the likeliest suggestion that is not recorded."""
    selected = [one for one in suggestions if one.selected] or suggestions[:1]
    missing = [one for one in selected if one.label not in recorded]
    first, labels = (missing or selected)[0], [one.label for one in selected]
    judged = {label: share for label, share in recorded.items() if not math.isnan(share)}
    return {
        "recorded": " | ".join(recorded),
        "suggested": " | ".join(labels),
        "probability": round(first.probability, 4),
        "evidence": evidence_words(first),
        "recorded_probability": float(f"{min(judged.values()):.3g}") if judged else None,
        "doubtful": " | ".join(
            sorted((label for label in judged if label not in labels), key=judged.__getitem__)
        ),
        "missing": " | ".join(one.label for one in missing),
    }
