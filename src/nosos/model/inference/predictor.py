"""From a note to its answer, in the same way for every method."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods.protocol import Batch, Method
from nosos.model.inference.abstention import NOTHING_TO_GO_ON, REASONS, doubts
from nosos.model.inference.conformal import Calibration
from nosos.model.inference.evidence import Phrasing
from nosos.model.inference.results import Diagnosis, Result
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import on_all_cores
from nosos.runtime.errors import NososError

_CELLS_AT_ONCE = 1_000_000  # notes times diseases
AT_A_TIME = 2  # blocks, so that the Python work on one overlaps the compiled work on the other


class Assessment(NamedTuple):
    """Some notes, what the method read of them, and what it made of that."""

    notes: Sequence[str]
    read: Sequence[str]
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
            rest, rows = self.probabilities.copy(), np.arange(len(self.notes))
            columns = np.empty((len(rest), min(top, rest.shape[1])), np.intp)
            for place in columns.T:
                place[:] = rest.argmax(axis=1)
                rest[rows, place] = -1
        shares = np.take_along_axis(self.probabilities, columns, axis=1).astype(float)
        # With one disease known, the note either has it or not, and the model cannot tell.
        return columns, shares.round(6) if self.probabilities.shape[1] > 1 else shares / 2


@dataclass(frozen=True)
class Answering:
    learner: Method
    labels: list[str]
    sections: Sections
    reader: Reader
    lexicon_applies: bool
    calibration: Calibration | None

    def __post_init__(self) -> None:
        if not self.labels:
            raise NososError("This model knows no disease yet. Teach it some notes first.")

    def assess(self, notes: Sequence[str]) -> Iterator[Assessment]:
        return on_all_cores(self.assess_block, (notes[rows] for rows in self.blocks(len(notes))), AT_A_TIME)

    def blocks(self, count: int) -> Iterator[slice]:
        step = _CELLS_AT_ONCE // max(len(self.labels), 50)
        return (slice(first, first + step) for first in range(0, count, step))

    def assess_block(self, notes: Sequence[str]) -> Assessment:
        read, left_out = self.sections.apply(notes)
        prediction = self.learner.predict(read)
        found = doubts(notes, read, prediction, self.reader if self.lexicon_applies else None)
        return Assessment(notes, read, prediction.probabilities, found, left_out.total())

    def assess_against(self, batch: Batch) -> Iterator[tuple[Assessment, Array]]:
        """With each note's true column, which is -1 for a disease that the model never learned."""
        column = {disease: place for place, disease in enumerate(self.learner.diseases)}
        truth = (column.get(disease, -1) for disease in batch.diseases)
        for part in self.assess(batch.texts):
            yield part, np.fromiter(truth, np.intp, len(part.notes))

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
        entities = self.reader.entities(assessment.read)
        for row in np.flatnonzero(assessment.answered).tolist():
            phrasing = Phrasing(assessment.notes[row], entities[row])
            clues = self.learner.explain(assessment.read[row], columns[row].tolist())
            for diagnosis, own in zip(results[row].diagnoses, clues, strict=True):
                diagnosis.evidence = phrasing.evidence(own)
