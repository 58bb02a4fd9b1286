"""All that a model holds at one moment. Training makes the next snapshot, and never changes one."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods import DEFAULT_METHOD, method_named
from nosos.methods.protocol import Additive, Method, Settings
from nosos.model.inference.abstention import LEXICON_COVERS
from nosos.model.inference.conformal import Calibration
from nosos.model.inference.predictor import Predictor
from nosos.model.labels import Labels
from nosos.model.training.dataset import Dataset
from nosos.model.training.history import Ledger, fingerprints
from nosos.notes import Records
from nosos.notes.given import as_sources
from nosos.notes.sections import Sections
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    method: str
    settings: Settings
    sections: Sections
    reader: Reader
    learner: Method
    labels: Labels = field(default_factory=Labels)
    history: Ledger = field(default_factory=Ledger)
    calibration: Calibration | None = None
    exported: bool = False

    @property
    def diseases(self) -> list[str]:
        """As first spelled, in the order of the learner's columns."""
        return [self.labels.spellings[disease] for disease in self.learner.diseases]

    @property
    def choices(self) -> dict[str, Any]:
        """The method and every setting."""
        return {"method": self.method, "sections": self.sections.mode, **asdict(self.settings)}

    def predictor(self) -> Predictor:
        applies = self.history.lexicon_share() >= LEXICON_COVERS
        return Predictor(self.learner, self.diseases, self.sections, self.reader, applies, self.calibration)

    def datasets(self, notes: Any, labels: Iterable[Any] | None = None) -> list[Dataset]:
        """What a caller passed, read as this model reads it."""
        return [Dataset(source, self.labels) for source in as_sources(notes, labels)]

    def has_learned(self, records: Records) -> Array:
        """For a batch from a `Dataset`. An export has no fingerprints, and so knows none."""
        return np.isin(fingerprints(records), np.empty(0, np.uint64) if self.exported else self.history.notes)

    def new_learner(self, state: State | None = None) -> Method:
        """A learner like this model's that knows nothing, or else what `state` holds."""
        return type(self.learner)(self.settings, self.reader, state)

    def changed(self, learner: Method, history: Ledger, spellings: dict[str, str] | None = None) -> Self:
        """Every change ends here, since any change voids the differential's guarantee."""
        labels = self.labels.of(learner.diseases, spellings or {})
        return replace(self, learner=learner, history=history, labels=labels, calibration=None)

    def check_can(self, action: str, additive: bool = True) -> None:
        if self.exported:
            raise NososError(f"An export can only diagnose. To {action}, use the model that it came from.")
        if additive and not isinstance(self.learner, Additive):
            raise NososError(
                f"The method {self.method} cannot {action}, since it holds no sums. Use {DEFAULT_METHOD}."
            )

    def state(self) -> State:
        parts = {
            "sections": self.sections.state(),
            "reader": self.reader.state(),
            "ledger": self.history.state(),
        }
        state = State.of(**parts, **({"learner": self.learner.state()} if self.labels.spellings else {}))
        facts = {
            "method": self.method,
            "settings": asdict(self.settings),
            "spellings": self.labels.spellings,
            "calibration": self.calibration and asdict(self.calibration),
            "exported": self.exported,
        }
        return State(facts | state.facts, state.tensors)

    @classmethod
    def restore(cls, state: State) -> Self:
        facts, kind = state.facts, method_named(state.facts["method"])
        settings, reader = kind.Settings(**facts["settings"]), Reader.restore(state.part("reader"))
        return cls(
            facts["method"],
            settings,
            Sections.restore(state.part("sections")),
            reader,
            kind(settings, reader, state.part("learner") if facts["spellings"] else None),
            Labels(facts["spellings"]),
            Ledger.restore(state.part("ledger")),
            facts["calibration"] and Calibration(**facts["calibration"]),
            facts["exported"],
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets scikit-learn and Dask copy a model between processes."""
        state = self.state()
        return self.restore, (State(state.facts, dict(state.tensors)),)
