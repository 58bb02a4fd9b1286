"""The settings of the network and the loop. Each strategy adds its own."""

from dataclasses import dataclass
from typing import Any, ClassVar

from nosos.methods.protocol import Settings
from nosos.runtime.errors import NososError

Presets = dict[str, dict[str, Any]]
POOLINGS = ("max", "mean", "concatenation")
STANDARD_MARGIN = 0.5  # GEM's, in its own paper


@dataclass(frozen=True)
class LoopSettings(Settings):
    PRESETS: ClassVar[Presets] = {
        "paper": {
            "dimensions": 300,
            "hidden": 200,
            "learning_rate": 1e-3,
            "embedding_rate": 1e-3,
            "dropout": 0.0,
            "symbol_dropout": 0.0,
            "fit_temperature": False,
            "refresh_vectors": False,
        }
    }

    preset: str | None = None  # "paper": the paper's sizes and rates, and none of our additions
    vectors: str | None = None  # a fastText .vec or .bin file, whose width replaces `dimensions`
    refresh_vectors: bool = True  # with no such file: train them again on each stage that adds much text
    dimensions: int = 64
    hidden: int = 64  # units in each direction
    pooling: str = "max"
    entities: bool = True
    attention: bool = True
    passage: int = 512  # the most tokens that the network reads at a time
    epochs: int = 5
    min_steps: int = 80  # a small stage gets more epochs
    batch: int = 50
    learning_rate: float = 1e-2
    embedding_rate: float = 3e-3  # slower, since a few remembered notes cannot hold many weights in place
    dropout: float = 0.5
    symbol_dropout: float = 0.3
    fit_temperature: bool = True
    entity_gradients: bool = True  # an entity's evidence is its integrated gradients, not its attention term

    def __post_init__(self) -> None:
        if self.pooling not in POOLINGS:
            raise NososError(f"There is no pooling {self.pooling!r}. Choose from: {', '.join(POOLINGS)}.")
        self.require_within(1, 4096, "dimensions", "hidden", "passage", "batch")
        self.require_within(1, 1_000_000, "epochs", "min_steps")
        self.require_within(1e-9, 1, "learning_rate", "embedding_rate")
        self.require_within(0, 0.95, "dropout", "symbol_dropout")


def paper_preset(base: type[LoopSettings], **values: Any) -> Presets:
    return {"paper": base.PRESETS["paper"] | values}


@dataclass(frozen=True)
class RefitSettings(LoopSettings):
    PRESETS = paper_preset(LoopSettings, refit=0.0)

    refit: float = 0.75  # after a stage, how far the classifier moves toward a linear discriminant

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(0, 1, "refit")


@dataclass(frozen=True)
class MemorySettings(RefitSettings):
    PRESETS = paper_preset(RefitSettings, herding=False, retention=0.0)

    memory: int = 128  # notes kept from each stage
    herding: bool = True  # keep the notes most typical of each disease, not a random few
    retention: float = 0.4  # after a stage, how far the encoders move back toward the previous stage's

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(1, 1_000_000_000, "memory")
        self.require_within(0, 0.95, "retention")


@dataclass(frozen=True)
class ReplaySettings(MemorySettings):
    PRESETS = paper_preset(MemorySettings, correct_sampling=False)

    correct_sampling: bool = True  # logit adjustment, since batches over-represent the new diseases
