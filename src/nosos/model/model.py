"""The model that users hold, whichever method is inside it."""

from collections import Counter
from collections.abc import Iterable
from copy import copy
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, overload

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods import DEFAULT_METHOD, method_named
from nosos.methods.protocol import Additive, Batch
from nosos.model.inference.abstention import LEXICON_COVERS
from nosos.model.inference.conformal import Calibration, calibration, conformity
from nosos.model.inference.predictor import Answering
from nosos.model.inference.results import Result
from nosos.model.settings import parse_settings
from nosos.model.summary import summary
from nosos.model.training.history import Ledger, fingerprints
from nosos.model.training.learning import Lesson, teach, unteach
from nosos.model.training.preprocessing import REPEATED, as_lots, labelled, only
from nosos.notes.labels import disease_key
from nosos.notes.sections import Sections
from nosos.notes.values import as_labels, as_texts
from nosos.runtime import store
from nosos.runtime.arrays import Array, State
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
        self.method = method
        self.settings = kind.Settings(**parse_settings(method, settings))
        self.sections = Sections(sections)
        self.reader = Reader(lexicon, tagger)
        self.learner = kind(self.settings, self.reader)
        self.ledger = Ledger()
        self.spellings: dict[str, str] = {}
        self.calibration: Calibration | None = None
        self.exported = False

    def __repr__(self) -> str:
        return f"<nosos.Model {self.method}: {len(self.diseases)} diseases, {len(self.ledger.stages)} stages>"

    @property
    def diseases(self) -> list[str]:
        """As first spelled, in the order of the columns of `probabilities`."""
        return [self.spellings[disease] for disease in self.learner.diseases]

    @property
    def choices(self) -> dict[str, Any]:
        """The method and every setting."""
        return {"method": self.method, "sections": self.sections.mode, **asdict(self.settings)}

    def learn(
        self, notes: Iterable[Any], labels: Iterable[Any] | None = None, *, scheduler: str | None = None
    ) -> Lesson:
        """Add a stage: new diseases, more notes of known ones, or both. Notes learned before are skipped."""
        self.check_can("learn on a cluster" if scheduler else "learn", additive=bool(scheduler))
        learner, stage, lesson = teach(self, as_lots(notes, labels), scheduler)
        if lesson.notes:
            self.become(learner, self.ledger + stage, lesson.spellings)
        return lesson

    def forget(self, notes: Iterable[Any], labels: Iterable[Any] | None = None) -> Lesson:
        """Become the model that never saw these notes."""
        self.check_can("forget")
        learner, ledger, lesson = unteach(self, as_lots(notes, labels))
        self.become(learner, ledger, {})
        return lesson

    def forget_disease(self, label: str) -> None:
        """Retire a disease whose notes are gone. Its share of the pooled covariance remains."""
        self.check_can("forget")
        if (disease := disease_key(*as_labels([label]))) not in self.spellings:
            raise NososError(f"The model does not know {label!r}. `nosos info` lists its diseases.")
        assert isinstance(self.learner, Additive)
        self.become(self.learner.without(disease), self.ledger.without_disease(disease), {})

    @overload
    def diagnose(self, notes: str, top: int = 3, explain: bool = False) -> Result: ...  # type: ignore[overload-overlap]
    @overload
    def diagnose(self, notes: Iterable[str | None], top: int = 3, explain: bool = False) -> list[Result]: ...
    def diagnose(
        self, notes: Iterable[str | None], top: int = 3, explain: bool = False
    ) -> Result | list[Result]:
        """The likeliest diseases for one note, or for each of many."""
        answering = self.answering()
        assessments = answering.assess(as_texts([notes] if isinstance(notes, str) else notes))
        results = [result for part in assessments for result in answering.results(part, top, explain)]
        return results[0] if isinstance(notes, str) else results

    def probabilities(self, notes: Iterable[str | None]) -> Array:
        """A row for each note and a column for each of `diseases`, however little there is to go on."""
        parts = (part.probabilities for part in self.answering().assess(as_texts(notes)))
        return np.concatenate([np.empty((0, len(self.spellings))), *parts])

    def calibrate(
        self, notes: Iterable[Any], labels: Iterable[Any] | None = None, coverage: float = 0.9
    ) -> Counter[str]:
        """Add a differential that holds the true disease at this rate. Returns the rows left out."""
        answering, left_out, scores = self.answering(), Counter[str](), [np.empty(0)]
        for lot in as_lots(notes, labels):
            for batch in labelled(lot, left_out, {}):
                unseen = only(batch, ~self.has_learned(batch), left_out, REPEATED)
                for part, truth in answering.assess_against(unseen):
                    scores.append(conformity(part.probabilities, np.where(part.answered, truth, -1)))
        self.calibration = calibration(np.concatenate(scores), coverage)
        return left_out

    def export(self) -> Self:
        """A small copy that can only diagnose."""
        if not self.spellings:
            raise NososError("This model knows no disease yet, so there is nothing to export.")
        if self.exported:
            return copy(self)
        small = copy(self)
        small.become(
            type(self.learner)(self.settings, self.reader, self.learner.export()), self.ledger.exported(), {}
        )
        small.exported = True
        return small

    def info(self) -> dict[str, Any]:
        """What `nosos info --json` prints."""
        return summary(self)

    def confirm(
        self,
        method: str | None = None,
        *,
        sections: str | None = None,
        lexicon: Location | None = None,
        tagger: Location | None = None,
        **settings: Any,
    ) -> None:
        """Refuse any of these that is given and is not what the model was made with."""
        given = {name: value for name, value in {"method": method, "sections": sections}.items() if value}
        if method in (None, self.method):
            given |= parse_settings(self.method, settings)
        mend = "Leave that out, or start a new model."
        for name, value in given.items():
            if value != (own := self.choices[name]):
                raise NososError(f"The model was made with {name} {own}, not {value}. {mend}")
        if not self.reader.holds(lexicon, tagger):
            raise NososError(f"The model was made with another lexicon or tagger. {mend}")

    def save(self, path: Location) -> None:
        """Replace the model at `path`, all at once. Any other kind of file there is refused."""
        with store.locked(path := Path(path)):
            if self.exported and path.exists() and not store.read(path).facts["exported"]:
                raise NososError(f"{path} is a working model, which an export would lose. Name another file.")
            store.write(path, self.state())

    def state(self) -> State:
        parts = {
            "sections": self.sections.state(),
            "reader": self.reader.state(),
            "ledger": self.ledger.state(),
        }
        state = State.of(**parts, **({"learner": self.learner.state()} if self.spellings else {}))
        facts = {
            "method": self.method,
            "settings": asdict(self.settings),
            "spellings": self.spellings,
            "calibration": self.calibration and asdict(self.calibration),
            "exported": self.exported,
        }
        return State(facts | state.facts, state.tensors)

    @classmethod
    def restore(cls, state: State) -> Self:
        model, facts = cls.__new__(cls), state.facts
        kind = method_named(facts["method"])
        model.method, model.spellings, model.exported = facts["method"], facts["spellings"], facts["exported"]
        model.settings = kind.Settings(**facts["settings"])
        model.sections = Sections.restore(state.part("sections"))
        model.reader = Reader.restore(state.part("reader"))
        model.learner = kind(model.settings, model.reader, state.part("learner") if model.spellings else None)
        model.ledger = Ledger.restore(state.part("ledger"))
        model.calibration = facts["calibration"] and Calibration(**facts["calibration"])
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets scikit-learn and Dask copy a model between processes."""
        state = self.state()
        return self.restore, (State(state.facts, dict(state.tensors)),)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def answering(self) -> Answering:
        applies = self.ledger.lexicon_share() >= LEXICON_COVERS
        return Answering(self.learner, self.diseases, self.sections, self.reader, applies, self.calibration)

    def has_learned(self, batch: Batch) -> Array:
        """An export has no fingerprints, and so knows none."""
        return np.isin(fingerprints(batch), np.empty(0, np.uint64) if self.exported else self.ledger.notes)

    def become(self, learner: Any, ledger: Ledger, spellings: dict[str, str]) -> None:
        """Every change ends here, since any change voids the differential's guarantee."""
        spellings = spellings | self.spellings
        self.learner, self.ledger, self.calibration = learner, ledger, None
        self.spellings = {disease: spellings[disease] for disease in learner.diseases}

    def check_can(self, action: str, additive: bool = True) -> None:
        if self.exported:
            raise NososError(f"An export can only diagnose. To {action}, use the model that it came from.")
        if additive and not isinstance(self.learner, Additive):
            raise NososError(
                f"The method {self.method} cannot {action}, since it holds no sums. Use {DEFAULT_METHOD}."
            )
