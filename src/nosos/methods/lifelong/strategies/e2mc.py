"""Embedding episodic memory and consolidation: replay, then a step that pulls the embeddings back."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.settings import ReplaySettings
from nosos.methods.lifelong.strategies.replay import Replay
from nosos.runtime.arrays import Array


@dataclass(frozen=True)
class E2MCSettings(ReplaySettings):
    # Step 2's learning rates. They do the work of α and β, which Adam would cancel.
    context_rate: float = 1e-4
    entity_rate: float = 2e-5

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(0, 1, "context_rate", "entity_rate")


def consolidation_loss(aligned: Tensor, previous: Tensor) -> Tensor:
    """Eq. 5: the squared distance from the previous stage's embeddings, over both channels."""
    return (aligned - previous).square().sum(1).mean()


class E2MC(Replay):
    Settings = E2MCSettings

    def before_training(self, data: StageData) -> None:
        super().before_training(data)
        if self.stage:
            self._previous = self.network.align(self.encoder.apply(self.network.encode, data.examples))
        self._layers = [self.network.context.alignment, self.network.entities.alignment]
        rates = self.settings.context_rate, self.settings.entity_rate
        groups = [{"params": [layer], "lr": rate} for layer, rate in zip(self._layers, rates, strict=True)]
        self._aligner = torch.optim.Adam(groups, fused=True)

    def backward(self, data: StageData, batch: Array) -> None:
        """Step 1, with the alignment layers frozen."""
        self._chosen, self._encoded = self.rehearse(data, batch)

    def after_step(self) -> None:
        """Step 2, on the same notes and with all else frozen. It reuses step 1's encodings."""
        if not self.stage:
            return
        for layer in self._layers:
            layer.requires_grad_(True)
        torch.autograd.backward(
            consolidation_loss(self.network.align(self._encoded), self._previous[self._chosen])
        )
        self._aligner.step()
        for layer in self._layers:
            layer.requires_grad_(False).grad = None
