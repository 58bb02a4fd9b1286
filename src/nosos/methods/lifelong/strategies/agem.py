"""Averaged GEM (Chaudhry et al. 2019): one constraint, from a random batch of the whole memory."""

from collections.abc import Iterator
from dataclasses import dataclass

from torch import Tensor

from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.settings import MemorySettings
from nosos.methods.lifelong.strategies.gem import GradientProjection
from nosos.runtime.arrays import Array


@dataclass(frozen=True)
class AGEMSettings(MemorySettings):
    reference_batch: int = 50

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(1, 4096, "reference_batch")


def project_out(gradient: Tensor, reference: Tensor) -> Tensor:
    """Remove the gradient's component along the reference, if it would raise the reference loss."""
    agreement = gradient @ reference
    return gradient if agreement >= 0 else gradient - agreement / (reference @ reference) * reference


class AGEM(GradientProjection):
    Settings = AGEMSettings

    def references(self, data: StageData) -> list[Iterator[Array]]:
        return [data.batches(data.old, self.settings.reference_batch)]

    def corrected(self, gradient: Tensor, references: Tensor) -> Tensor:
        return project_out(gradient, references[0])
