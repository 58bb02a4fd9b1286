"""What a topic model has found, as commands, reports and the server show it. Nothing here is heavy."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Protocol, runtime_checkable

from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

RECURS = 0.5  # the recurrence from which a subtype counts as found again


@dataclass(frozen=True)
class Topic:
    id: int
    words: list[str]  # the top ten first
    distinctive: list[str]
    coherence: float  # on the notes that the words were chosen from
    share: float  # of the notes, those in which it is the largest topic
    weights: dict[str, float]  # by disease: the regression's, centred
    prevalence: dict[str, float]  # by disease with unseen notes: the share of them that are rich in it
    terms: list[str]  # whole clinical terms, the most characteristic first
    held_out_coherence: float | None


@dataclass(frozen=True)
class Subtype:
    """A topic that stands for some of one disease's notes, or for all of them."""

    topic: int
    label: str
    share: float  # of the disease's notes
    recurrence: (
        float | None
    )  # Cohen's kappa between two halves of the notes, if the disease has several subtypes
    recurs: bool | None
    fields: dict[str, dict[str, Any]]  # by name: a number's "quartiles", or the "shares" of common values
    tested_notes: int
    mistaken_for: dict[str, int]  # of those held-out notes, how many were given each other disease


@dataclass(frozen=True)
class Finding:
    """`effect` is a log odds ratio. Of the disease's unseen `notes`, `with_topic` were rich in the topic."""

    topic: int
    label: str
    effect: float
    low: float
    high: float
    with_topic: int
    notes: int
    others_with_topic: int
    other_notes: int


@dataclass(frozen=True)
class Knowledge:
    topics: list[Topic]
    findings: list[Finding]
    tested_notes: int
    subtypes: list[Subtype]
    untested: list[str]  # diseases with no held-out note, or none of another disease to compare with

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@runtime_checkable
class HasTopics(Protocol):
    @property
    def describes_fields(self) -> bool:
        """Whether it wants the records' fields, to describe subtypes with. It never diagnoses by them."""

    def knowledge(self, labels: Sequence[str]) -> Knowledge:
        """`labels` are the names to show for the method's diseases, in its order."""

    def mixtures(self, texts: Sequence[str]) -> Array: ...

    def coherence(self, texts: Sequence[str]) -> list[float]:
        """Each topic's NPMI, counted on these notes."""

    def perplexity(self, texts: Sequence[str]) -> float: ...


class _Model(Protocol):
    @property
    def learner(self) -> object: ...
    @property
    def diseases(self) -> Sequence[str]: ...


def topic_learner(model: _Model) -> HasTopics:
    if not isinstance(model.learner, HasTopics):
        raise NososError("This model has no topics. Learn a new one with the method entm.")
    return model.learner


def knowledge_of(model: _Model) -> Knowledge:
    """`knowledge_of(model).as_json()` is what `nosos topics --json` prints."""
    return topic_learner(model).knowledge(model.diseases)
