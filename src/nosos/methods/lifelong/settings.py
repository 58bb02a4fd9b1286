"""The settings of the network and the loop. Each strategy adds its own."""

from dataclasses import dataclass

from nosos.methods.protocol import Settings
from nosos.runtime.errors import NososError

POOLINGS = ("max", "mean", "concatenation")


@dataclass(frozen=True)
class LoopSettings(Settings):
    vectors: str | None = None  # a fastText .vec or .bin file, whose width replaces `dimensions`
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
    embedding_rate: float = 1e-3  # slower, since a few remembered notes cannot hold many weights in place
    dropout: float = 0.5
    symbol_dropout: float = 0.3
    fit_temperature: bool = True

    def __post_init__(self) -> None:
        if self.pooling not in POOLINGS:
            raise NososError(f"There is no pooling {self.pooling!r}. Choose from: {', '.join(POOLINGS)}.")
        self.require_within(1, 4096, "dimensions", "hidden", "passage", "batch")
        self.require_within(1, 1_000_000, "epochs", "min_steps")
        self.require_within(1e-9, 1, "learning_rate", "embedding_rate")
        self.require_within(0, 0.95, "dropout", "symbol_dropout")


@dataclass(frozen=True)
class MemorySettings(LoopSettings):
    memory: int = 128  # notes kept from each stage
    herding: bool = True  # keep the notes most typical of each disease, not a random few
    retention: float = 0.4  # after a stage, how far the encoders move back toward the previous stage's

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(1, 1_000_000_000, "memory")
        self.require_within(0, 0.95, "retention")


@dataclass(frozen=True)
class ReplaySettings(MemorySettings):
    correct_sampling: bool = True  # logit adjustment, since batches over-represent the new diseases
