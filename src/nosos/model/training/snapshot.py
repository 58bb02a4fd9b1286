"""All that a model holds at one moment. Training makes the next snapshot, and never changes one."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self, cast

import numpy as np

from nosos.entities.reader import Reader
from nosos.methods import DEFAULT_METHOD, method_named
from nosos.methods.protocol import Additive, Coder, Method, Settings
from nosos.methods.topics.knowledge import HasTopics
from nosos.model.inference.abstention import Abstention
from nosos.model.inference.conformal import Calibration
from nosos.model.inference.predictor import Predictor
from nosos.model.inference.red_flags import RedFlags
from nosos.model.labels import Labels
from nosos.model.training.dataset import Dataset
from nosos.model.training.history import History
from nosos.model.training.identity.fingerprints import Fingerprints
from nosos.model.training.identity.matching import named_records
from nosos.model.training.identity.salted import unsalted
from nosos.model.training.rules import Rules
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
    history: History = field(default_factory=History)
    reading: dict[str, Any] = field(default_factory=dict)  # the options that its files were read with
    calibration: Calibration | None = None
    export: Literal["diagnosing", "merging"] | None = None  # what it is for, if it is not a working model
    red_flags: RedFlags = field(default_factory=RedFlags)
    other_rules: dict[int, Rules] = field(
        default_factory=dict
    )  # by digest: those of models that it was merged with

    @property
    def rules(self) -> Rules:
        return Rules(self.sections, self.reader)

    @property
    def diseases(self) -> list[str]:
        """As first spelled, in the order of the learner's columns."""
        return [self.labels.spellings[disease] for disease in self.learner.diseases]

    @property
    def choices(self) -> dict[str, Any]:
        """The method and every setting."""
        return {"method": self.method, "sections": self.sections.mode, **asdict(self.settings)}

    def predictor(self) -> Predictor:
        return self._predictor

    @cached_property
    def _predictor(self) -> Predictor:
        has_counts = self.export != "diagnosing"
        abstention = Abstention.of(
            self.learner, self.reader, self.red_flags, self.history.summaries(), has_counts
        )
        return Predictor(
            self.learner,
            self.diseases,
            self.sections,
            self.reader,
            abstention,
            self.calibration,
            self.labels.table,
        )

    def datasets(
        self, notes: Any, labels: Iterable[Any] | None = None, *, labelled: bool = True, **options: Any
    ) -> list[Dataset]:
        """What a caller passed, read as this model reads it. `options` are those of `open_notes`."""
        sources = as_sources(notes, labels, options, **self.reading, labelled=labelled or None)
        whole = isinstance(self.learner, Coder)
        return [
            Dataset(
                source,
                self.labels,
                several=whole and (self.reading | source.choices).get("diagnoses") != "principal",
                fields=whole or (isinstance(self.learner, HasTopics) and self.learner.describes_fields),
                labelled=labelled,
            )
            for source in sources
        ]

    def learned_diagnoses(self, records: Records) -> list[tuple[str, ...]]:
        """For a batch from a `Dataset`, the diseases that each record was learned with, if it was."""
        held = unsalted(self.history.records, self.history.salts, self.labels, [records])
        digests = np.append(held.labels, np.uint64(0))[named_records(Fingerprints.of(records), held)]
        return [held.diagnoses.get(digest, ()) for digest in digests.tolist()]

    def has_learned(self, records: Records) -> Array:
        """An export holds no fingerprints, and so knows none."""
        return np.array([bool(own) for own in self.learned_diagnoses(records)], bool)

    def remembering(self, *choices: Mapping[str, Any]) -> Self:
        """Later files are read with these options too. Fields add up."""
        reading = dict(self.reading)
        for own in choices:
            fields = dict.fromkeys([*reading.get("fields", ()), *own.get("fields", ())])
            reading |= {**own, "fields": [*fields]} if fields else own
        return replace(self, reading=reading)

    def new_learner(self, state: State | None = None) -> Method:
        """A learner like this model's that knows nothing, or else what `state` holds."""
        return with_codes(type(self.learner)(self.settings, self.reader, state), self.labels)

    def changed(self, learner: Method, history: History, spellings: dict[str, str] | None = None) -> Self:
        """Every change ends here, since any change voids the differential's guarantee."""
        labels = self.labels.of(learner.diseases, spellings or {})
        return replace(
            self,
            learner=learner,
            history=history,
            labels=labels,
            calibration=None,
            red_flags=RedFlags(learner),
        )

    def check_can(self, action: str, additive: bool = True) -> None:
        if self.export:
            uses = "diagnose and be merged" if self.export == "merging" else "diagnose"
            raise NososError(f"This export can only {uses}. To {action}, use the model that it came from.")
        if additive and not isinstance(self.learner, Additive):
            raise NososError(
                f"The method {self.method} cannot {action}, since it holds no sums. Use {DEFAULT_METHOD}."
            )

    def exported(self, for_merging: bool) -> Self:
        """A copy with nothing about single records. Unless it is for merging, it has no sums either."""
        if not self.labels.spellings:
            raise NososError("This model knows no disease yet, so there is nothing to export.")
        if self.export == ("merging" if for_merging else "diagnosing"):
            return self
        if for_merging:
            self.check_can("be merged")
        learner = self.learner if for_merging else self.new_learner(self.learner.export())
        if for_merging and isinstance(learner, Coder):
            learner = learner.without_rare_names()
        small = self.changed(learner, self.history.without_records())
        return replace(
            small,
            export="merging" if for_merging else "diagnosing",
            red_flags=RedFlags.restore(self.red_flags.state()),
            other_rules={},
        )

    def state(self) -> State:
        parts = {name: getattr(self, name).state() for name in ("sections", "reader", "labels", "history")}
        if self.labels.spellings:
            parts |= {"learner": self.learner.state(), "red_flags": self.red_flags.state()}
        parts["other_rules"] = State.of(
            **{str(key): rules.state() for key, rules in self.other_rules.items()}
        )
        state = State.of(**parts)
        facts = {
            "method": self.method,
            "settings": asdict(self.settings),
            "reading": self.reading,
            "calibration": self.calibration and asdict(self.calibration),
            "export": self.export,
        }
        return State(facts | state.facts, state.tensors)

    @classmethod
    def restore(cls, state: State) -> Self:
        facts, kind = state.facts, method_named(state.facts["method"])
        settings, reader = kind.Settings(**facts["settings"]), Reader.restore(state.part("reader"))
        labels = Labels.restore(state.part("labels"))
        learner = with_codes(
            kind(settings, reader, state.part("learner") if "learner" in facts else None), labels
        )
        counted = RedFlags(None if facts["export"] == "diagnosing" else learner)
        others = state.part("other_rules")
        return cls(
            facts["method"],
            settings,
            Sections.restore(state.part("sections")),
            reader,
            learner,
            labels,
            History(state.part("history")),
            facts["reading"],
            facts["calibration"] and Calibration(**facts["calibration"]),
            facts["export"],
            RedFlags.restore(state.part("red_flags")) if "red_flags" in facts else counted,
            {int(key): Rules.restore(others.part(key)) for key in others.facts},
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets scikit-learn and Dask copy a model between processes."""
        state = self.state()
        return self.restore, (State(state.facts, dict(state.tensors)),)


def with_codes(learner: Method, labels: Labels) -> Method:
    """The learner with the model's code table, if it can use one."""
    return cast(Method, learner.with_codes(labels.table)) if isinstance(learner, Coder) else learner
