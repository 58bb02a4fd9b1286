"""The model that users hold, whichever method is inside it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeAlias, overload

import numpy as np

from nosos import store
from nosos.arrays import Array, State
from nosos.entities.reader import Reader
from nosos.errors import NososError
from nosos.methods import DEFAULT_METHOD, method_named
from nosos.methods.protocol import Additive
from nosos.model.answers import Answering
from nosos.model.differential import Calibration, calibration, conformity
from nosos.model.doubt import LEXICON_COVERS
from nosos.model.intake import REPEATED, as_lots, as_texts, labelled, only
from nosos.model.ledger import Ledger, fingerprints
from nosos.model.results import Result
from nosos.model.settings import parse_settings
from nosos.model.teaching import Lesson, teach, unteach
from nosos.notes.labels import disease_key
from nosos.notes.sections import Sections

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
        if (disease := disease_key(label)) not in self.spellings:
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
        """From now on, give a differential that holds the true disease at this rate. Returns the rows left out."""
        answering, left_out, scores = self.answering(), Counter[str](), [np.empty(0)]
        for lot in as_lots(notes, labels):
            for batch in labelled(lot, left_out, {}):
                unseen = only(batch, ~self.has_learned(*batch), left_out, REPEATED)
                for part, truth in answering.assess_against(unseen):
                    scores.append(conformity(part.probabilities, np.where(part.answered, truth, -1)))
        self.calibration = calibration(np.concatenate(scores), coverage)
        return left_out

    def export(self) -> Self:
        """A small copy that can only diagnose."""
        if self.exported or not self.spellings:
            return copy(self)
        small = copy(self)
        small.become(
            type(self.learner)(self.settings, self.reader, self.learner.export()), self.ledger.exported(), {}
        )
        small.exported = True
        return small

    def info(self) -> dict[str, Any]:
        """What `nosos info --json` prints."""
        counts, met = self.ledger.counts(), set[str]()
        stages = []
        for number, stage in enumerate(self.ledger.stages, 1):
            stages.append(
                {
                    "stage": number,
                    "date": stage.date,
                    "files": [name for _, name in stage.lots],
                    "notes": sum(stage.notes.values()),
                    "diseases": [self.spellings[disease] for disease in stage.notes],
                    "new_diseases": [
                        self.spellings[disease] for disease in stage.notes if disease not in met
                    ],
                }
            )
            met.update(stage.notes)
        return {
            "method": self.method,
            "settings": {**asdict(self.settings), "sections": self.sections.mode},
            "notes": counts.total(),
            "diseases": [
                {"label": self.spellings[disease], "notes": counts[disease]} for disease in sorted(counts)
            ],
            "stages": stages,
            "notes_kept": self.learner.notes_kept,
            "patient_data": self._patient_data(),
            "exported": self.exported,
            "calibration": self.calibration and asdict(self.calibration),
        }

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
        own = {"method": self.method, "sections": self.sections.mode, **asdict(self.settings)}
        chosen = {name: value for name, value in {"method": method, "sections": sections}.items() if value}
        for name, value in (
            chosen | (parse_settings(self.method, settings) if method in (None, self.method) else {})
        ).items():
            if value != own[name]:
                raise NososError(
                    f"The model was made with {name} {own[name]}, not {value}. Leave that out, or start a new model."
                )
        if not self.reader.holds(lexicon, tagger):
            raise NososError(
                "The model was made with another lexicon or tagger. Leave that out, or start a new model."
            )

    def save(self, path: Location) -> None:
        """Replace the model at `path`, all at once. Any other kind of file there is refused."""
        store.write(Path(path), self.state())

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

    def has_learned(self, texts: Sequence[str], diseases: Sequence[str]) -> Array:
        """An export has no fingerprints, and so knows none."""
        return np.isin(
            fingerprints(texts, diseases), np.empty(0, np.uint64) if self.exported else self.ledger.notes
        )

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

    def _patient_data(self) -> str:
        if self.exported:
            return "No notes, sums or fingerprints. Its weights still show which words go with which disease."
        kept = (
            f"The text of {self.learner.notes_kept:,} notes" if self.learner.notes_kept else "No note's text"
        )
        return f"{kept}, a fingerprint of every note, and what was learned from their words. Treat it as patient data."


def load(path: Location) -> Model:
    return Model.restore(store.read(Path(path)))


@contextmanager
def editing(
    path: Location, method: str | None = None, *, create: bool = True, **choices: Any
) -> Iterator[Model]:
    """The model at `path`, or a new one, saved if the block changes it. Other writers wait their turn."""
    path, choices = Path(path), {name: value for name, value in choices.items() if value is not None}
    with store.locked(path):
        if path.exists() or not create:
            model = load(path)
            model.confirm(method, **choices)
        else:
            model = Model(method or DEFAULT_METHOD, **choices)
        learner, calibrated = model.learner, model.calibration
        yield model
        if model.learner is not learner or model.calibration is not calibrated:
            model.save(path)
