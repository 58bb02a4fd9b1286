"""From a record to its answer, in the same way for every method."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from nosos.codes import CodeTable
from nosos.entities.reader import Reader
from nosos.methods.protocol import Clue, Coder, Method
from nosos.model.inference.abstention import REASONS, Abstention
from nosos.model.inference.assessment import Assessment, Listing
from nosos.model.inference.conformal import Calibration, Scores
from nosos.model.inference.evidence import phrasing_of
from nosos.model.inference.names import Names
from nosos.model.inference.results import Diagnosis, Evidence, FieldEvidence, Finding, LeftOut, Result
from nosos.model.inference.tabular import Layout
from nosos.notes import Records
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import on_all_cores
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_note_lengths

T = TypeVar("T")

_NOTES_AT_ONCE = 10_000  # so that the allocator reuses one block's memory for the next
_CELLS_AT_ONCE = 1_000_000  # notes times diseases
_BLOCKS_AT_ONCE = 2  # so that the Python work on one overlaps the compiled work on the other


@dataclass(frozen=True)
class Predictor:
    """`assess` scores records, and `results` turns what it found into answers."""

    learner: Method
    labels: list[str]
    sections: Sections
    reader: Reader
    abstention: Abstention
    calibration: Calibration | None
    codes: CodeTable | None = None

    def __post_init__(self) -> None:
        if not self.labels:
            raise NososError("This model knows no disease yet. Teach it some notes first.")

    @cached_property
    def names(self) -> Names:
        return Names(self.learner.diseases, self.labels, self.codes)

    @cached_property
    def several(self) -> bool:
        """Whether answers select several diagnoses, each with a probability of its own."""
        return isinstance(self.learner, Coder) and self.learner.gives_several()

    @cached_property
    def fields(self) -> list[str]:
        """The fields that the model has learned from."""
        return self.learner.field_names() if isinstance(self.learner, Coder) else []

    def assess(self, batches: Iterable[Records]) -> Iterator[Assessment]:
        """The next records are read, and the last ones written, while these are scored."""
        step = min(_NOTES_AT_ONCE, _CELLS_AT_ONCE // len(self.labels))
        blocks = (batch[first : first + step] for batch in batches for first in range(0, len(batch), step))
        return on_all_cores(self._assess_block, blocks, _BLOCKS_AT_ONCE)

    def _assess_block(self, records: Records) -> Assessment:
        check_note_lengths(records.texts)
        texts, left_out = self.sections.keep(records.texts)
        prediction = self.learner.predict(read := replace(records, texts=texts))
        doubts, novelty = self.abstention.judge(records.texts, texts, prediction)
        return Assessment(records, read, left_out, prediction, doubts, novelty)

    def truth(self, records: Records) -> Array:
        """The column of each record's principal diagnosis, or -1 if the model cannot suggest it."""
        return self.names.columns(records.principal)

    def true_columns(self, records: Records) -> tuple[Array, Array]:
        """The row and the column of every diagnosis, or of the principal ones if the model gives only one."""
        if not self.several:
            return np.arange(len(records)), self.truth(records)
        diagnoses = records.diagnoses or []
        rows = np.repeat(np.arange(len(diagnoses)), list(map(len, diagnoses)))
        return rows, self.names.columns(chain.from_iterable(diagnoses))

    def conformity(self, assessment: Assessment) -> Scores:
        """What a `Calibration` takes from labelled records, whose diseases are given by key."""
        rows, columns = self.true_columns(assessment.records)
        places = assessment.places(rows, columns)
        values = np.where(assessment.leading(1)[rows, places], 1, assessment.candidates[rows, places])
        values[(places < 0) | ~assessment.answered[rows]] = -1
        return Scores(values, 1 / np.bincount(rows)[rows])

    def differentials(self, assessment: Assessment) -> Array:
        """Which candidates are in each note's differential. The likeliest and the selected always are."""
        members = assessment.leading(1)
        if self.calibration:
            likely = assessment.candidates >= np.float64(self.calibration.threshold)
            members |= likely & assessment.answered[:, None]
        return members

    def results(
        self, assessment: Assessment, top: int, explain: bool, unexplained: bool = True
    ) -> list[Result]:
        """`explain` adds the evidence and, with `unexplained`, the findings that are not accounted for."""
        if top < 1:
            raise NososError("top must be 1 or more.")
        listing = assessment.suggestions(top)
        reasons = np.array(REASONS)[assessment.doubts].tolist()
        with _collector_paused():
            ranked = _by_note(self._diagnoses(listing), listing)
            novelty = assessment.novelty.tolist()
            results = list(map(Result, ranked, map(bool, reasons), [[] for _ in reasons], reasons, novelty))
        for row, spans in assessment.left_out.items():
            results[row].left_out = [LeftOut(span.start, span.end, span.heading) for span in spans]
        if self.calibration:
            likely = assessment.listing(self.differentials(assessment))
            for result, labels in zip(
                results, _by_note(self.names.labels(likely.columns), likely), strict=True
            ):
                result.differential = labels
        if explain:
            self._explain(assessment, _by_note(listing.columns.tolist(), listing), results, unexplained)
        return results

    def layout(self, top: int, explain: bool, per_diagnosis: bool = False) -> Layout:
        """How `results` are laid out as a table."""
        top, coded = min(top, len(self.labels) + len(self.codes or ())), self.codes is not None
        return Layout(top, explain, self.calibration is not None, self.several, coded, per_diagnosis)

    def _diagnoses(self, listing: Listing) -> list[Diagnosis]:
        labels, probabilities = self.names.labels(listing.columns), listing.probabilities.tolist()
        diagnoses = list(map(Diagnosis, labels, probabilities))
        if listing.selected is not None:
            for diagnosis, selected in zip(diagnoses, listing.selected.tolist(), strict=True):
                diagnosis.selected = selected
        if self.codes is not None:
            for diagnosis, column in zip(diagnoses, listing.columns.tolist(), strict=True):
                _, diagnosis.code, diagnosis.title, diagnosis.unlearned = self.names[column]
        return diagnoses

    def _explain(
        self, assessment: Assessment, columns: list[list[int]], results: list[Result], unexplained: bool
    ) -> None:
        entities = self.reader.entities(assessment.read.texts)
        for row in np.flatnonzero(assessment.answered).tolist():
            record = assessment.read[row : row + 1]
            note, diagnoses = assessment.records.texts[row], results[row].diagnoses
            phrasing = phrasing_of(record.texts[0], entities[row], self.reader, self.sections)
            explanations = self.learner.explain(record, columns[row])
            if unexplained:
                count = max(1, sum(bool(diagnosis.selected) for diagnosis in diagnoses))
                found = self.abstention.unexplained(
                    record.texts[0], columns[row][:count], explanations[:count]
                )
                results[row].unexplained = [Finding(note[start:end], start, end) for start, end in found]
            for diagnosis, clues in zip(diagnoses, explanations, strict=True):
                spans = phrasing.evidence([clue for clue in clues if clue.field is None])
                evidence: list[Evidence | FieldEvidence] = [*spans, *_field_evidence(record, clues)]
                diagnosis.evidence = sorted(evidence, key=lambda piece: -abs(piece.weight))


def _field_evidence(record: Records, clues: Sequence[Clue]) -> list[FieldEvidence]:
    return [
        FieldEvidence(clue.field, record.fields[clue.field][0], float(f"{clue.weight:.5g}"))
        for clue in clues
        if clue.field is not None and clue.weight
    ]


def _by_note(items: list[T], listing: Listing) -> list[list[T]]:
    return [items[start:end] for start, end in pairwise(listing.bounds.tolist())]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Making lists by the thousand sets off the garbage collector, which then takes most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
