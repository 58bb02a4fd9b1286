"""The model that users hold, whichever method is inside it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, overload

from nosos.codes import open_codes
from nosos.entities.reader import Reader
from nosos.methods import DEFAULT_METHOD, method_named
from nosos.methods.protocol import Method, Settings
from nosos.model.diagnosing import Fields, diagnose, probabilities
from nosos.model.inference.conformal import Calibration
from nosos.model.inference.results import Result
from nosos.model.labels import Labels
from nosos.model.migrations import read_state
from nosos.model.settings import new_settings
from nosos.model.summary import summary
from nosos.model.training.calibrating import calibrate
from nosos.model.training.forgetting import Forgotten, forget, forget_disease
from nosos.model.training.learning import learn
from nosos.model.training.lesson import Lesson
from nosos.model.training.relabelling import relabel
from nosos.model.training.snapshot import Snapshot, with_codes
from nosos.notes.sections import Sections
from nosos.notes.values import as_labels
from nosos.runtime import store
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

Location: TypeAlias = str | PathLike[str]


class Model:
    """Learns diseases in stages and diagnoses notes. A call that fails leaves it as it was.

    Where a call takes `notes` and `labels`, `notes` may also be a data frame, records from
    `nosos.read_notes`, or one or more files from `nosos.open_notes`. `options` are those of `open_notes`.
    `codes` is "icd10cm", or a table of codes as a file or a data frame.
    """

    def __init__(
        self,
        method: str = DEFAULT_METHOD,
        *,
        sections: str = "admission",
        lexicon: Location | None = None,
        tagger: Location | None = None,
        fields: str | Sequence[str] = (),
        codes: Any = None,
        level: int | None = None,
        **settings: Any,
    ) -> None:
        kind = method_named(method)
        parsed, reader = new_settings(method, settings), Reader(lexicon, tagger)
        if level is not None and level < 1:
            raise NososError("The level must be 1 or more. ICD's categories are level 3.")
        labels = Labels(codes=None if codes is None else open_codes(codes), level=level)
        snapshot = Snapshot(
            method, parsed, Sections(sections), reader, with_codes(kind(parsed, reader), labels), labels
        )
        self._snapshot = snapshot.remembering(
            {"fields": [fields] if isinstance(fields, str) else fields} if fields else {}
        )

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
        self,
        notes: Any,
        labels: Iterable[Any] | None = None,
        *,
        scheduler: str | None = None,
        force: bool = False,
        **options: Any,
    ) -> Lesson:
        """Add a stage. Records that were learned before are skipped, or corrected if their diagnoses differ.

        `force` learns a stage even if its labels look unrelated to its notes.
        """
        datasets = self._snapshot.datasets(notes, labels, **options)
        self._snapshot, lesson = learn(self._snapshot, datasets, scheduler, force)
        return lesson

    def forget(
        self, notes: Any, labels: Iterable[Any] | None = None, *, for_good: bool = False, **options: Any
    ) -> Forgotten:
        """Become the model that never saw these records. With `for_good`, no later file brings them back."""
        datasets = self._snapshot.datasets(notes, labels, labelled=False, **options)
        self._snapshot, forgotten = forget(self._snapshot, datasets, for_good)
        return forgotten

    def forget_disease(self, label: str) -> None:
        """Retire a disease whose notes are gone. Its share of the pooled covariance remains."""
        self._snapshot = forget_disease(self._snapshot, *as_labels([label]))

    def relabel(self, old: str | Mapping[str, str], new: str | None = None) -> list[str]:
        """Rename a disease, or join it to another, now and in later files. A mapping changes several.

        Returns the old labels that the model has not met yet.
        """
        changes = old if isinstance(old, Mapping) else {old: new or ""}
        pairs = zip(as_labels(list(changes)), as_labels(list(changes.values())), strict=True)
        self._snapshot, unknown = relabel(self._snapshot, dict(pairs))
        return unknown

    @overload
    def diagnose(
        self, notes: str, top: int = 3, explain: bool = False, *, fields: Fields = None
    ) -> Result: ...
    @overload
    def diagnose(self, notes: Any, top: int = 3, explain: bool = False, **options: Any) -> Any: ...
    def diagnose(
        self,
        notes: Any,
        top: int = 3,
        explain: bool = False,
        *,
        fields: Fields = None,
        frame: bool | str = False,
        per_diagnosis: bool = False,
        **options: Any,
    ) -> Any:
        """The `Result` of one note, or a list with that of each of many.

        `fields` gives each field one value, or one for each note. `frame` is True, "pandas" or "polars"
        for a data frame instead, with a row for each note or, with `per_diagnosis`, for each suggestion.
        """
        return diagnose(self._snapshot, notes, top, explain, fields, frame, per_diagnosis, **options)

    def probabilities(self, notes: Any, *, fields: Fields = None, **options: Any) -> Array:
        """A row for each note and a column for each of `diseases`, however little there is to go on."""
        return probabilities(self._snapshot, notes, fields, **options)

    def calibrate(
        self, notes: Any, labels: Iterable[Any] | None = None, coverage: float = 0.9, **options: Any
    ) -> Counter[str]:
        """Add a differential that holds this share of the true diagnoses. Returns the rows left out."""
        datasets = self._snapshot.datasets(notes, labels, **options)
        self._snapshot, left_out = calibrate(self._snapshot, datasets, coverage)
        return left_out

    def export(self, *, for_merging: bool = False) -> "Model":
        """A copy with nothing about single records. It can only diagnose, and if `for_merging`, be merged."""
        return model_of(self._snapshot.exported(for_merging))

    def info(self) -> dict[str, Any]:
        """What `nosos info --json` prints."""
        return summary(self._snapshot)

    def save(self, path: Location) -> None:
        """Replace the model at `path`, all at once. Any other kind of file there is refused."""
        with store.locked(path := Path(path)):
            if self._snapshot.export and path.exists() and not read_state(path).facts["export"]:
                raise NososError(f"{path} is a working model, which an export would lose. Name another file.")
            store.write(path, self._snapshot.state())


def snapshot_of(model: Model) -> Snapshot:
    """What a model holds, for the other layers of nosos."""
    return model._snapshot


def model_of(snapshot: Snapshot) -> Model:
    model = Model.__new__(Model)
    model._snapshot = snapshot
    return model
