"""From a note to its answer, in the same way for every method."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods.protocol import Method
from nosos.model.inference.abstention import NOTHING_TO_GO_ON, REASONS, doubts
from nosos.model.inference.conformal import Calibration
from nosos.model.inference.evidence import Phrasing
from nosos.model.inference.results import Diagnosis, Result
from nosos.notes import Records
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import on_all_cores
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_note_lengths

_CELLS_AT_ONCE = 1_000_000  # notes times diseases
_BLOCKS_AT_ONCE = 2  # so that the Python work on one overlaps the compiled work on the other


class Assessment(NamedTuple):
    """Some notes, what the method read of them, and what it made of that."""

    records: Records
    read: Records
    probabilities: Array
    doubts: Array
    sections_left_out: int

    @property
    def answered(self) -> Array:
        return ~np.isin(self.doubts, NOTHING_TO_GO_ON)

    def ranking(self, top: int) -> tuple[Array, Array]:
        """The likeliest columns, and their probabilities as they are reported."""
        if top > 8:
            columns = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :top]
        else:  # a few passes beat a sort
            rest, rows = self.probabilities.copy(), np.arange(len(self.records))
            columns = np.empty((len(rest), min(top, rest.shape[1])), np.intp)
            for place in columns.T:
                place[:] = rest.argmax(axis=1)
                rest[rows, place] = -1
        shares = np.take_along_axis(self.probabilities, columns, axis=1).astype(float)
        # With one disease known, the note either has it or not, and the model cannot tell.
        return columns, shares.round(6) if self.probabilities.shape[1] > 1 else shares / 2


@dataclass(frozen=True)
class Predictor:
    learner: Method
    labels: list[str]
    sections: Sections
    reader: Reader
    lexicon_applies: bool
    calibration: Calibration | None

    def __post_init__(self) -> None:
        if not self.labels:
            raise NososError("This model knows no disease yet. Teach it some notes first.")

    def assess(self, batches: Iterable[Records]) -> Iterator[Assessment]:
        """The next records are read, and the last ones written, while these are scored."""
        step = _CELLS_AT_ONCE // max(len(self.labels), 50)
        blocks = (batch[first : first + step] for batch in batches for first in range(0, len(batch), step))
        return on_all_cores(self._assess_block, blocks, _BLOCKS_AT_ONCE)

    def _assess_block(self, records: Records) -> Assessment:
        check_note_lengths(records.texts)
        texts, left_out = self.sections.apply(records.texts)
        prediction = self.learner.predict(read := replace(records, texts=texts))
        found = doubts(records.texts, texts, prediction, self.reader if self.lexicon_applies else None)
        return Assessment(records, read, prediction.probabilities, found, left_out.total())

    def truth(self, records: Records) -> Array:
        """The column of each record's principal diagnosis, or -1 if the model never learned it."""
        column = {disease: place for place, disease in enumerate(self.learner.diseases)}
        return np.array([column.get(disease, -1) for disease in records.principal], np.intp)

    def differentials(self, assessment: Assessment) -> Array:
        """Note by disease: whether it is in the differential. The likeliest always is."""
        best = assessment.probabilities.max(axis=1, keepdims=True)
        least = np.minimum(self.calibration.threshold, best) if self.calibration else best
        members: Array = (assessment.probabilities >= least) & assessment.answered[:, None]
        return members

    def results(self, assessment: Assessment, top: int, explain: bool) -> list[Result]:
        if top < 1:
            raise NososError("top must be 1 or more.")
        columns, shares = assessment.ranking(top)
        labels, width = np.array(self.labels, object), columns.shape[1]
        flat = list(map(Diagnosis, labels[columns].ravel().tolist(), shares.ravel().tolist()))
        ranked = [flat[first : first + width] for first in range(0, len(flat), width)]
        reasons = np.array(REASONS)[assessment.doubts].tolist()
        results = list(map(Result, ranked, map(bool, reasons), reasons))
        if self.calibration:
            members = self.differentials(assessment)
            for result, row, chosen in zip(results, assessment.probabilities, members, strict=True):
                result.differential = labels[chosen][np.argsort(-row[chosen], kind="stable")].tolist()
        for row in np.flatnonzero(~assessment.answered).tolist():
            results[row].diagnoses = []
        if explain:
            self._explain(assessment, columns, results)
        return results

    def _explain(self, assessment: Assessment, columns: Array, results: list[Result]) -> None:
        entities = self.reader.entities(assessment.read.texts)
        for row in np.flatnonzero(assessment.answered).tolist():
            phrasing = Phrasing(assessment.records.texts[row], entities[row])
            clues = self.learner.explain(assessment.read[row : row + 1], columns[row].tolist())
            for diagnosis, own in zip(results[row].diagnoses, clues, strict=True):
                diagnosis.evidence = phrasing.evidence(own)
