"""The models of a split, and what each makes of the records that were held out from it."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from nosos.analysis.splits import Split
from nosos.methods.protocol import Additive, Method
from nosos.model.inference.assessment import Assessment
from nosos.model.inference.predictor import Predictor
from nosos.model.training.history import History, Stage
from nosos.model.training.preprocessing import Selection
from nosos.model.training.prequential import Review
from nosos.model.training.sample import Sample
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.notes.given import Given
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.progress import track


class Judged(NamedTuple):
    """A block of records, and what a model that never saw them made of them."""

    rows: Array
    predictor: Predictor
    assessment: Assessment
    learned_notes: Counter[str]  # that model's, by disease


class HeldOut:
    def __init__(self, blank: Snapshot, records: Records, spellings: dict[str, str]) -> None:
        """`blank` has the choices of the model, and has learned nothing."""
        self._blank, self._records, self._spellings = blank, records, spellings

    def judged(self, split: Split) -> Iterator[Judged]:
        history = None
        learners = track(self._learners(split), "Testing folds", len(split.folds))
        for learner, fold in zip(learners, split.folds, strict=True):
            if not learner.diseases:
                raise NososError("Too few notes are left to learn from once some are held out.")
            learned, rows = split.learned & ~fold.removed, np.flatnonzero(fold.tested)
            history = history or self._history(learner, learned)  # the folds' models are alike
            predictor = self._blank.changed(learner, history, self._spellings).predictor()
            counts = Counter(chain.from_iterable(compress(self._records.diagnoses or (), learned.tolist())))
            for assessment in predictor.assess([self._records.take(rows.tolist())]):
                own, rows = np.split(rows, [len(assessment.records)])
                yield Judged(own, predictor, assessment, counts)

    def _learners(self, split: Split) -> Iterator[Method]:
        """A method of sums reads each note once: a fold's model is the whole less that fold."""
        if len(split.folds) == 1 or not isinstance(self._blank.learner, Additive):
            return (self._learned(split.learned & ~fold.removed) for fold in split.folds)
        parts: list[Any] = [self._learned(fold.removed) for fold in split.folds]
        whole: Any = self._learned(split.learned & ~np.any([fold.removed for fold in split.folds], axis=0))
        for part in parts:
            whole = whole.plus(part)
        return (whole.minus(part) if part.diseases else whole for part in parts)

    def _learned(self, chosen: Array) -> Method:
        return self._blank.learner.learn(self._selection(chosen))

    def _history(self, learner: Method, learned: Array) -> History:
        """As `learn` would leave it, so that the model is unsure of the same notes."""
        sample = Sample()
        for batch in self._selection(learned):
            sample.add(batch)
        stage = Stage("", [], sample.notes, summary=Review(self._blank, sample).summary(learner))
        return History().changed(stages=[stage])

    def _selection(self, chosen: Array) -> Selection:
        return Selection(Given(self._records), chosen, self._blank.sections)
