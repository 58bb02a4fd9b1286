"""Gradient episodic memory (Lopez-Paz and Ranzato 2017): no step may raise an earlier stage's loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from nosos.methods.lifelong.learner import Lifelong
from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.settings import STANDARD_MARGIN, MemorySettings, paper_preset
from nosos.runtime.arrays import Array


@dataclass(frozen=True)
class GEMSettings(MemorySettings):
    PRESETS = paper_preset(MemorySettings, margin=STANDARD_MARGIN)

    reference_batch: int = 16  # notes drawn from each earlier stage's memory at each step
    margin: float = 2.0  # the paper's γ, which favours steps that also help earlier stages

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(1, 4096, "reference_batch")
        self.require_within(0, 100, "margin")


def project(gradient: Tensor, references: Tensor, margin: float) -> Tensor:
    """The nearest direction at no obtuse angle to any row of `references`, from the dual programme.

    The dual, with multipliers of at least `margin`, is a non-negative least-squares problem.
    A small ridge keeps it solvable when two rows are the same.
    """
    if (references @ gradient >= 0).all():
        return gradient
    gradient = gradient + margin * references.sum(0)
    gram = (references.double() @ references.double().T).cpu().numpy()
    root = np.linalg.cholesky(gram + 1e-9 * gram.trace() * np.eye(len(gram)))
    multipliers, _ = nnls(root.T, -np.linalg.solve(root, (references @ gradient).cpu().numpy()))
    return gradient + gradient.new_tensor(multipliers) @ references


class GradientProjection(Lifelong):
    """Steps along the new batch's gradient, corrected against gradients from the memory."""

    def references(self, data: StageData) -> list[Iterator[Array]]:
        """An endless stream of batches for each constraint."""
        raise NotImplementedError

    def corrected(self, gradient: Tensor, references: Tensor) -> Tensor:
        raise NotImplementedError

    def before_training(self, data: StageData) -> None:
        self._streams = self.references(data) if len(data.old) else []

    def backward(self, data: StageData, batch: Array) -> None:
        def gradient_on(chosen: Array) -> Tensor:
            return torch.cat(
                [part.flatten() for part in self.gradients(self.loss(data.examples.inputs(chosen)))]
            )

        gradient = gradient_on(batch)
        if self._streams:
            gradient = self.corrected(
                gradient, torch.stack([gradient_on(next(stream)) for stream in self._streams])
            )
        tables = self.weights().values()
        for weights, part in zip(
            tables, torch.split(gradient, [weights.numel() for weights in tables]), strict=True
        ):
            weights.grad = part.view_as(weights)


class GEM(GradientProjection):
    Settings = GEMSettings

    def references(self, data: StageData) -> list[Iterator[Array]]:
        size = self.settings.reference_batch
        return [data.batches(np.flatnonzero(data.stages == stage), size) for stage in range(self.stage)]

    def corrected(self, gradient: Tensor, references: Tensor) -> Tensor:
        return project(gradient, references, self.settings.margin)
