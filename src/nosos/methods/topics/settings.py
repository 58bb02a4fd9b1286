"""What a user can set on a topic model."""

from dataclasses import dataclass
from typing import Literal

from nosos.methods.protocol import Settings
from nosos.runtime.errors import NososError

MAX_TOPICS = 1_000
AUXILIARY_LOSSES = ("contrastive", "distillation", "diversity")


@dataclass(frozen=True)
class TopicSettings(Settings):
    topics: int | Literal["auto"] | None = None  # of the first stage; by default one a disease, or 10
    vocabulary: int = 10_000  # the most words that a stage adds
    max_tokens: int | None = None  # read only the start of each note
    held_out: float = 0.25  # the share of notes kept from the topics, to test findings on

    def __post_init__(self) -> None:
        self.require_within(2, MAX_TOPICS, "topics")
        self.require_within(0, 0.5, "held_out")
        sizes = {"vocabulary", "max_tokens", "steps", "sweeps"} & vars(self).keys()
        self.require_within(1, 1_000_000_000, *sorted(sizes))


@dataclass(frozen=True)
class GibbsSettings(TopicSettings):
    sweeps: int = 500


@dataclass(frozen=True)
class NeuralSettings(TopicSettings):
    steps: int | None = None  # by default it grows with the notes


@dataclass(frozen=True)
class EntmSettings(NeuralSettings):
    objective: Literal["anchored", "paper"] = "anchored"
    encoder: str | None = None  # the teacher; with none, distillation is off
    contrastive: float = 0.15  # β of Eq. 12
    distillation: float = 0.1  # γ
    diversity: float = 0.1  # δ
    supervision: float = 1.0  # this and the next belong to the anchored objective
    coherence: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(0, 1_000, *AUXILIARY_LOSSES, "supervision", "coherence")
        if self.contrastive + self.distillation + self.diversity >= 1:
            raise NososError("The weights contrastive, distillation and diversity must add up to under 1.")

    @property
    def teacher(self) -> str | None:
        return self.encoder if self.distillation else None

    @property
    def document_weight(self) -> float:
        """α of Eq. 12, whose weights add up to 1."""
        return 1 - self.contrastive - self.diversity - (self.distillation if self.teacher else 0)
