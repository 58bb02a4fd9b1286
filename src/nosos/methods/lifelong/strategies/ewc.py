"""Elastic weight consolidation (Kirkpatrick et al. 2017): weights that mattered are pulled back."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from nosos.entities.reader import Reader
from nosos.methods.lifelong.learner import Lifelong
from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.settings import LoopSettings
from nosos.runtime.arrays import Array, State

FISHER_BATCH = 16


@dataclass(frozen=True)
class EWCSettings(LoopSettings):
    strength: float = 30.0
    fisher_notes: int = 1024

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(0, 1e12, "strength")
        self.require_within(1, 1_000_000_000, "fisher_notes")


def quadratic_penalty(weights: Tensor, anchor: Tensor, fisher: Tensor) -> Tensor:
    """The Fisher-weighted squared distance from the anchor. Rows added since then are not penalised."""
    return (fisher * (weights - anchor)[: len(fisher)].square()).sum() / 2


class EWC(Lifelong):
    Settings = EWCSettings

    def __init__(self, settings: Any, reader: Reader, state: State | None = None) -> None:
        super().__init__(settings, reader, state)
        self.fisher = state.part("fisher").tensors if state and "fisher" in state.facts else {}

    def state(self) -> State:
        return self._state_with(fisher=State({}, self.fisher))

    def before_training(self, data: StageData) -> None:
        self._anchors = [
            (weights, weights.detach().clone(), weights.new_tensor(self.fisher[name]))
            for name, weights in self.weights().items()
            if name in self.fisher
        ]

    def backward(self, data: StageData, batch: Array) -> None:
        penalty = self.settings.strength * sum(quadratic_penalty(*anchor) for anchor in self._anchors)
        (self.loss(data.examples.inputs(batch)) + penalty).backward()

    def after_training(self, data: StageData) -> None:
        """Add this stage's diagonal Fisher information to the earlier stages'.

        With labels drawn from the model, notes' gradients are independent and have mean zero,
        so the square of a batch's sum estimates the sum of their squares.
        """
        wanted = min(self.settings.fisher_notes, len(data.new))
        batches = list(islice(data.batches(data.new, FISHER_BATCH), -(-wanted // FISHER_BATCH)))
        totals = {name: torch.zeros_like(weights) for name, weights in self.weights().items()}
        for batch in batches:
            scores = self.network(data.examples.inputs(batch))
            drawn = torch.multinomial(scores.detach().softmax(1), 1)[:, 0]
            gradients = self.gradients(functional.cross_entropy(scores, drawn, reduction="sum"))
            for total, gradient in zip(totals.values(), gradients, strict=True):
                total += gradient.square() / (len(batch) * len(batches))
        for name, earlier in self.fisher.items():
            totals[name][: len(earlier)] += totals[name].new_tensor(earlier)
        self.fisher = {name: total.cpu().numpy() for name, total in totals.items()}
