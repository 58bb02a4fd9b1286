"""What every method is to the rest of nosos."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self, runtime_checkable

from nosos.entities.reader import Reader
from nosos.notes.batch import Records
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError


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


class Prediction(NamedTuple):
    probabilities: Array  # a row a note, a column for each of the method's diseases
    familiarity: Array  # the share of each note's words that the method has met, or 0 if it has none


class Clue(NamedTuple):
    """How far a stretch of a note speaks for a disease, or against it when negative."""

    start: int
    end: int
    weight: float
    topic: int | None = None


class Method(Protocol):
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
        """For one record and each of these diseases, clues in the note's order that do not overlap."""

    def state(self) -> State: ...

    def export(self) -> State:
        """A state that can only predict and explain: no note, and no word that only one note had."""


@runtime_checkable
class Additive(Protocol):
    """A method that holds only sums over its notes, so that learners can be added and subtracted."""

    def plus(self, other: Any) -> Any: ...
    def minus(self, other: Any) -> Any: ...
    def without(self, disease: str) -> Any: ...
