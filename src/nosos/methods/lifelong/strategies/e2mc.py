"""Embedding episodic memory and consolidation: replay, then undoing the drift of the embeddings."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from nosos.entities.reader import Reader
from nosos.methods.lifelong import schema
from nosos.methods.lifelong.discriminant import ClassSums, ridge_solve
from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.passages import Passage
from nosos.methods.lifelong.settings import ReplaySettings, paper_preset
from nosos.methods.lifelong.strategies.replay import Replay
from nosos.runtime.arrays import Array, State

DRIFT_RIDGE = 0.1  # as a share of the embeddings' mean variance


@dataclass(frozen=True)
class E2MCSettings(ReplaySettings):
    PRESETS = paper_preset(ReplaySettings, alignment_epochs=20, keep_means=False)

    # Step 2's learning rates. They do the work of α and β, which Adam would cancel.
    context_rate: float = 1e-4
    entity_rate: float = 2e-5
    alignment_epochs: int = 2
    alignment_batch: int = 32
    keep_means: bool = True  # refit from the mean embedding of all of a disease's notes, not of those kept

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(0, 1, "context_rate", "entity_rate")
        self.require_within(0, 1_000_000, "alignment_epochs")
        self.require_within(1, 4096, "alignment_batch")


def consolidation_loss(aligned: Tensor, previous: Tensor) -> Tensor:
    """Eq. 5: the squared distance from the previous stage's embeddings, over both channels."""
    return (aligned - previous).square().sum(1).mean()


def drift(previous: Tensor, current: Tensor) -> Tensor:
    """The matrix D for which `previous @ D` is nearest to `current - previous`, by ridge regression."""
    penalty = DRIFT_RIDGE * len(previous) * previous.var(0, correction=0).mean()
    return ridge_solve(previous.T @ previous, previous.T @ (current - previous), penalty)


class E2MC(Replay):
    """Step 1 (Eq. 4) is `Replay`, with the alignment layers frozen."""

    Settings = E2MCSettings

    def __init__(self, settings: Any, reader: Reader, state: State | None = None) -> None:
        super().__init__(settings, reader, state)
        self.kept_sums: dict[str, Array] = (
            dict(state.part("means").tensors) if state and "means" in state.facts else {}
        )

    def state(self) -> State:
        return self._state_with(means=State({}, self.kept_sums))

    def before_growing(self, passages: list[Passage]) -> None:
        if self.stage:
            self._previous = self.encoder.embeddings(self.encoder.examples(passages))

    def after_training(self, data: StageData) -> None:
        """Step 2 (Eq. 5), on the stage's notes and the memory: only the alignment layers move."""
        settings = self.settings
        if not self.stage or not settings.alignment_epochs:
            return
        encoded = self.encoder.apply(self.network.encode, data.examples)
        layers = self.network.context.alignment, self.network.entities.alignment
        rates = settings.context_rate, settings.entity_rate
        optimiser = torch.optim.Adam(
            [
                {"params": [layer.requires_grad_()], "lr": rate}
                for layer, rate in zip(layers, rates, strict=True)
            ],
            fused=True,
        )
        for _ in range(settings.alignment_epochs):
            for batch in torch.split(torch.randperm(len(encoded)), settings.alignment_batch):
                torch.autograd.backward(
                    consolidation_loss(self.network.align(encoded[batch]), self._previous[batch])
                )
                optimiser.step()
                optimiser.zero_grad()
        for layer in layers:
            layer.requires_grad_(False)

    def class_sums(self, data: StageData, embeddings: Tensor, labels: Tensor) -> ClassSums:
        """Over every note so far: earlier stages' sums follow the drift that step 2 has left."""
        if not self.settings.keep_means:
            return super().class_sums(data, embeddings, labels)
        sums, counts = ClassSums.of(embeddings[data.new], labels[data.new], len(self.diseases))
        if self.stage:
            earlier = self._earlier_sums(data, labels)
            sums += earlier.sums + earlier.sums @ drift(self._previous, embeddings)
            counts += earlier.counts
        self.kept_sums = dict(
            zip(schema.CLASS_SUMS, (sums.numpy(force=True), counts.numpy(force=True)), strict=True)
        )
        return ClassSums(sums, counts)

    def _earlier_sums(self, data: StageData, labels: Tensor) -> ClassSums:
        """In the previous stage's embedding. A model that was saved without them starts from its memory."""
        if not self.kept_sums:
            return ClassSums.of(self._previous[data.old], labels[data.old], len(self.diseases))
        sums, counts = (
            torch.tensor(self.kept_sums[name], device=labels.device) for name in schema.CLASS_SUMS
        )
        added = len(self.diseases) - len(counts)
        return ClassSums(functional.pad(sums, (0, 0, 0, added)), functional.pad(counts, (0, added)))
