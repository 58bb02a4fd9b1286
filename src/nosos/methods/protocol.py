"""What every method is to the rest of nosos, and what some methods can do besides."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

from nosos.entities.reader import Reader
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from nosos.codes import CodeTable


@dataclass(frozen=True)
class Settings:
    """Each method extends this with fields of type bool, int, float or str, or None, all with defaults."""

    seed: int = 0

    def require_within(self, low: float, high: float, *names: str) -> None:
        """Each of these settings that is a number."""
        for name in names:
            if isinstance(value := getattr(self, name), int | float) and not low <= value <= high:
                raise NososError(
                    f"The setting {name} is out of range. Give a value from {low:,} to {high:,}."
                )


class UnlearnedCodes(NamedTuple):
    """For each note, the few likeliest codes of the table that no learned note has, the best first."""

    rows: Array  # in the code table, or -1 where a note has fewer
    probabilities: Array  # comparable with those of the learned diseases, and 0 beside a -1
    selected: Array | None = None


class Prediction(NamedTuple):
    """With one diagnosis a note, a note's probabilities add up to one, its unlearned codes included.

    With several, each probability is that diagnosis's own, and `selected` tells which make up the answer.
    """

    probabilities: Array  # a row a note, a column for each of the method's diseases
    familiarity: Array  # the share of each note's words that the method has met, or 0 if it has none
    fit: Array | None = None  # each note's highest score before scores become probabilities
    selected: Array | None = None  # shaped as `probabilities`
    unlearned: UnlearnedCodes | None = None
    low_fit: float = 0  # the method's estimate of the fit that nine in ten unseen notes exceed
    overruled: Array | None = None  # whether the patient's sex rules out the disease that the note fits best


class Clue(NamedTuple):
    """How far a stretch of a note, or a field, speaks for a disease, or against it when negative."""

    start: int
    end: int
    weight: float
    topic: int | None = None
    field: str | None = None  # its name; the stretch is then empty


class Method(Protocol):
    """Unless it is also a `Coder`, a method learns the principal diagnosis from the text alone."""

    Settings: ClassVar[type[Settings]]

    def __init__(self, settings: Any, reader: Reader, state: State | None = None) -> None:
        """A learner that knows nothing, or the one that gave `state`."""

    @property
    def diseases(self) -> Sequence[str]: ...

    @property
    def notes_kept(self) -> int:
        """How many notes could be read back from the state."""

    def learn(self, stage: Iterable[Records]) -> Self:
        """A learner that knows one more stage. This one is unchanged, so a failure loses nothing.

        The notes are not blank, each has a diagnosis, and one disease always has the same name.
        """

    def predict(self, records: Records) -> Prediction:
        """A note's row does not depend on the other notes. Notes may be blank, and callers concurrent."""

    def explain(self, record: Records, columns: Sequence[int]) -> list[list[Clue]]:
        """For one record and each of these diseases, clues that do not overlap, in order, with fields last.

        An unlearned code's column is the number of diseases plus its row in the code table.
        """

    def state(self) -> State: ...

    def export(self) -> State:
        """A state that can only predict and explain: no note, and no word that only one note had."""


@runtime_checkable
class Additive(Protocol):
    """A method that holds only sums over its notes, so that learners can be added and subtracted."""

    def blank(self) -> Any:
        """A learner that knows nothing, and reads notes as this one does."""

    def plus(self, other: Any) -> Any: ...
    def minus(self, other: Any) -> Any: ...
    def without(self, disease: str) -> Any: ...

    def renamed(self, names: Mapping[str, str]) -> Any:
        """As if the notes had come with the new names. Diseases that are joined must share no note."""


@runtime_checkable
class Coder(Protocol):
    """A method that learns all of a record's diagnoses and its fields, and can use a code table."""

    def gives_several(self) -> bool:
        """Whether any learned note has more than one diagnosis."""

    def field_names(self) -> list[str]:
        """The fields that any learned note has."""

    def without_rare_names(self) -> Any:
        """The same learner, but a field's category with under 5 notes is known only by a digest."""

    def with_codes(self, table: "CodeTable | None") -> Any:
        """The same learner with this table, which learners made from it keep. Diseases are named by its keys.

        The state does not hold the table, so give it again to a restored learner. That costs nothing.
        """


class Counts(NamedTuple):
    """How many learned notes have each of some things."""

    notes: Array
    by_disease: "csr_array"  # a row a thing, a column for each of the method's diseases


@runtime_checkable
class Counting(Protocol):
    """A method that can tell what its notes held, unless it has been exported."""

    def note_count(self) -> int: ...

    def disease_counts(self) -> Counts:
        """Each disease's notes, and those that it shares with each other disease. The diagonal is zero."""

    def feature_counts(self, features: Array) -> Counts:
        """For features as `nosos.text.features` hashes them, in any order."""

    def field_counts(self) -> tuple[list[tuple[str, str]], Counts]:
        """Every field and value that was learned, in sorted order, and the counts of each."""
