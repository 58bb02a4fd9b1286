"""The model that users hold, whichever method is inside it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, overload

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods import DEFAULT_METHOD, method_named
from nosos.methods.protocol import Method, Settings
from nosos.model.diagnosing import diagnose_sources
from nosos.model.inference.conformal import Calibration
from nosos.model.inference.results import Result
from nosos.model.settings import parse_settings
from nosos.model.summary import summary
from nosos.model.training import learning
from nosos.model.training.calibrating import calibrate
from nosos.model.training.snapshot import Snapshot
from nosos.notes.given import as_sources
from nosos.notes.sections import Sections
from nosos.runtime import store
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

Location: TypeAlias = str | PathLike[str]


class Model:
    """Learns diseases in stages and diagnoses notes. A call that fails leaves it as it was.

    Where a call takes `notes` and `labels`, `notes` may also be one or more files from `nosos.open_notes`.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        sections: str = "admission",
        lexicon: Location | None = None,
        tagger: Location | None = None,
        **settings: Any,
    ) -> None:
        kind = method_named(method)
        parsed, reader = kind.Settings(**parse_settings(method, settings)), Reader(lexicon, tagger)
        self._snapshot = Snapshot(method, parsed, Sections(sections), reader, kind(parsed, reader))

    def __repr__(self) -> str:
        stages = len(self._snapshot.history.stages)
        return f"<nosos.Model {self.method}: {len(self.diseases)} diseases, {stages} stages>"

    @property
    def method(self) -> str:
        return self._snapshot.method

    @property
    def settings(self) -> Settings:
        return self._snapshot.settings

    @property
    def sections(self) -> Sections:
        return self._snapshot.sections

    @property
    def reader(self) -> Reader:
        return self._snapshot.reader

    @property
    def learner(self) -> Method:
        return self._snapshot.learner

    @property
    def calibration(self) -> Calibration | None:
        return self._snapshot.calibration

    @property
    def diseases(self) -> list[str]:
        """As first spelled, in the order of the columns of `probabilities`."""
        return self._snapshot.diseases

    def learn(
        self, notes: Any, labels: Iterable[Any] | None = None, *, scheduler: str | None = None
    ) -> learning.Lesson:
        """Add a stage: new diseases, more notes of known ones, or both. Notes learned before are skipped."""
        snapshot = self._snapshot
        self._snapshot, lesson = learning.learn(snapshot, snapshot.datasets(notes, labels), scheduler)
        return lesson

    def forget(self, notes: Any, labels: Iterable[Any] | None = None) -> learning.Lesson:
        """Become the model that never saw these notes."""
        self._snapshot, lesson = learning.forget(self._snapshot, self._snapshot.datasets(notes, labels))
        return lesson

    def forget_disease(self, label: str) -> None:
        """Retire a disease whose notes are gone. Its share of the pooled covariance remains."""
        self._snapshot = learning.forget_disease(self._snapshot, label)

    @overload
    def diagnose(self, notes: str, top: int = 3, explain: bool = False) -> Result: ...
    @overload
    def diagnose(self, notes: Any, top: int = 3, explain: bool = False) -> list[Result]: ...
    def diagnose(self, notes: Any, top: int = 3, explain: bool = False) -> Result | list[Result]:
        """The likeliest diseases for one note, or for each of many."""
        sources = as_sources([notes] if isinstance(notes, str) else notes)
        parts = diagnose_sources(self._snapshot, sources, top, explain)
        results = [result for part in parts for result in part.results]
        return results[0] if isinstance(notes, str) else results

    def probabilities(self, notes: Any) -> Array:
        """A row for each note and a column for each of `diseases`, however little there is to go on."""
        predictor = self._snapshot.predictor()
        parts = (part.probabilities for source in as_sources(notes) for part in predictor.assess(source))
        return np.concatenate([np.empty((0, len(predictor.labels))), *parts])

    def calibrate(
        self, notes: Any, labels: Iterable[Any] | None = None, coverage: float = 0.9
    ) -> Counter[str]:
        """Add a differential that holds the true disease at this rate. Returns the rows left out."""
        self._snapshot, left_out = calibrate(self._snapshot, self._snapshot.datasets(notes, labels), coverage)
        return left_out

    def export(self) -> "Model":
        """A small copy that can only diagnose."""
        own = self._snapshot
        if not self.diseases:
            raise NososError("This model knows no disease yet, so there is nothing to export.")
        if not own.exported:
            own = own.changed(own.new_learner(own.learner.export()), own.history.exported())
        return model_of(replace(own, exported=True))

    def info(self) -> dict[str, Any]:
        """What `nosos info --json` prints."""
        return summary(self._snapshot)

    def save(self, path: Location) -> None:
        """Replace the model at `path`, all at once. Any other kind of file there is refused."""
        with store.locked(path := Path(path)):
            if self._snapshot.exported and path.exists() and not store.read(path).facts["exported"]:
                raise NososError(f"{path} is a working model, which an export would lose. Name another file.")
            store.write(path, self._snapshot.state())


def snapshot_of(model: Model) -> Snapshot:
    """What a model holds, for the other layers of nosos."""
    return model._snapshot


def model_of(snapshot: Snapshot) -> Model:
    model = Model.__new__(Model)
    model._snapshot = snapshot
    return model
