"""What a user can set on a topic model."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from nosos.methods.protocol import Settings
from nosos.runtime.errors import NososError

MAX_TOPICS = 1_000
AUXILIARY_LOSSES = ("contrastive", "distillation", "diversity")


@dataclass(frozen=True)
class TopicSettings(Settings):
    topics: int | Literal["auto"] | None = None  # of the first stage; by default it depends on the notes
    vocabulary: int = 10_000  # the most words that a stage adds
    max_tokens: int | None = None  # read only the start of each note
    held_out: float = 0.25  # the share of notes kept from the topics, to test findings on
    coherence: float = 0.0  # the share of a topic's top words that are chosen for meeting in the same notes

    def __post_init__(self) -> None:
        self.require_within(2, MAX_TOPICS, "topics")
        self.require_within(0, 0.5, "held_out")
        self.require_within(0, 1_000, "coherence")
        sizes = {"vocabulary", "max_tokens", "steps", "sweeps", "subtypes"} & vars(self).keys()
        self.require_within(1, 1_000_000_000, *sorted(sizes))


@dataclass(frozen=True)
class GibbsSettings(TopicSettings):
    sweeps: int = 500


@dataclass(frozen=True)
class NeuralSettings(TopicSettings):
    steps: int | None = None  # by default it grows with the notes


@dataclass(frozen=True)
class EntmSettings(NeuralSettings):
    PRESETS: ClassVar = {"paper": {"objective": "paper"}}

    preset: str | None = None
    objective: Literal["anchored", "paper"] = "anchored"
    encoder: str | None = None  # the teacher; with none, distillation is off
    contrastive: float = 0.15  # β of Eq. 12
    distillation: float = 0.1  # γ
    diversity: float = 0.1  # δ
    supervision: float = 1.0  # this and the next two belong to the anchored objective
    coherence: float = 0.7
    subtypes: int = 6  # the most topics that a stage gives a disease, unless `topics` says how many

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(0, 1_000, *AUXILIARY_LOSSES, "supervision")
        if self.document_weight < 1e-9:
            losses = (
                "contrastive, distillation and diversity" if self.teacher else "contrastive and diversity"
            )
            raise NososError(f"The weights {losses} must add up to under 1.")

    @property
    def teacher(self) -> str | None:
        return self.encoder if self.distillation else None

    @property
    def document_weight(self) -> float:
        """α of Eq. 12, whose weights add up to 1."""
        return 1 - self.contrastive - self.diversity - (self.distillation if self.teacher else 0)
