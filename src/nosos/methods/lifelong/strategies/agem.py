"""Averaged GEM (Chaudhry et al. 2019): one constraint, from a random batch of the whole memory."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from nosos.methods.lifelong.loop import Lesson
from nosos.methods.lifelong.settings import MemorySettings
from nosos.methods.lifelong.strategies.gem import Projecting
from nosos.runtime.arrays import Array


@dataclass(frozen=True)
class AGEMSettings(MemorySettings):
    reference_batch: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(1, 4096, "reference_batch")


def deflect(gradient: Tensor, reference: Tensor) -> Tensor:
    """Take away the part of the gradient that works against the reference."""
    agreement = gradient @ reference
    return gradient if agreement >= 0 else gradient - agreement / (reference @ reference) * reference


class AGEM(Projecting):
    Settings = AGEMSettings

    def references(self, lesson: Lesson) -> list[Iterator[Array]]:
        return [lesson.batches(lesson.old, self.settings.reference_batch)]

    def corrected(self, gradient: Tensor, references: Tensor) -> Tensor:
        return deflect(gradient, references[0])
