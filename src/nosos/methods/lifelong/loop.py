"""The one training loop. A strategy overrides its hooks, from `epoch_examples` on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nosos.methods.lifelong import schema
from nosos.methods.lifelong.encoder import NoteEncoder
from nosos.methods.lifelong.examples import Examples, Inputs
from nosos.methods.lifelong.network import Network
from nosos.methods.lifelong.settings import LoopSettings
from nosos.runtime.arrays import Array
from nosos.runtime.networks import flushed_denormals, seeded
from nosos.runtime.progress import track

WARM_UP_STEPS = 5
MAX_GRADIENT_NORM = 5.0
MIN_HIDDEN_FOR_THREADS = 128


@dataclass(frozen=True)
class StageData:
    """One stage's training examples: its own, and those in the memory of earlier stages."""

    examples: Examples
    stages: Array  # the stage of each example
    new: Array  # which examples are this stage's
    old: Array  # and which are from the memory
    random: np.random.Generator

    def batches(self, among: Array, size: int) -> Iterator[Array]:
        return self.examples.shuffled(among, size, self.random)


@contextmanager
def training(settings: LoopSettings, stage: int) -> Iterator[np.random.Generator]:
    """A small network trains on one thread: more would mostly wait, and would change the rounding."""
    with seeded(settings.seed, stage) as random, flushed_denormals():
        threads = torch.get_num_threads()
        torch.set_num_threads(threads if settings.hidden >= MIN_HIDDEN_FOR_THREADS else 1)
        try:
            yield random
        finally:
            torch.set_num_threads(threads)


class Strategy:
    """The training loop and its hooks. With no hook overridden, it is plain fine-tuning."""

    def __init__(self, settings: Any, encoder: NoteEncoder) -> None:
        self.settings, self.encoder = settings, encoder

    @property
    def network(self) -> Network:
        return self.encoder.network

    def train(self, data: StageData) -> None:
        settings, epoch = self.settings, self.epoch_examples(data)
        steps = max(settings.min_steps, settings.epochs * -(-len(epoch) // settings.batch))
        self.before_training(data)
        earlier = {name: weights.detach().clone() for name, weights in self.weights().items()}
        groups = [
            {
                "params": [weights],
                "lr": settings.embedding_rate if "embeddings" in name else settings.learning_rate,
            }
            for name, weights in self.weights().items()
        ]
        optimiser = torch.optim.Adam(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / WARM_UP_STEPS, 1, 2 * (1 - step / steps))
        )
        self.network.train()
        for batch in track(islice(data.batches(epoch, settings.batch), steps), "Training", steps):
            optimiser.zero_grad()
            self.backward(data, batch)
            nn.utils.clip_grad_norm_(self.weights().values(), MAX_GRADIENT_NORM)
            optimiser.step()
            schedule.step()
        self.network.eval()
        if len(data.old):
            self._average_weights(earlier, getattr(settings, "retention", 0))
        self.after_training(data)

    def _average_weights(self, earlier: dict[str, Tensor], share: float) -> None:
        """Retention: average the encoders with the previous stage's, against overfitting the memory."""
        for name, weights in self.weights().items():
            if name != schema.CLASSIFIER:
                weights.data.lerp_(earlier[name], share)

    def weights(self) -> dict[str, nn.Parameter]:
        """The parameters that Eq. 4 trains: all but the alignment layers and the refitted bias."""
        return {
            name: weights for name, weights in self.network.named_weights().items() if weights.requires_grad
        }

    def loss(self, inputs: Inputs) -> Tensor:
        """Eq. 4: the cross-entropy."""
        return functional.cross_entropy(self.network(inputs), inputs.labels)

    def gradients(self, loss: Tensor) -> tuple[Tensor, ...]:
        return torch.autograd.grad(loss, list(self.weights().values()), materialize_grads=True)

    def epoch_examples(self, data: StageData) -> Array:
        """The examples that make an epoch."""
        return data.new

    def before_training(self, data: StageData) -> None:
        """Called before the first step."""

    def backward(self, data: StageData, batch: Array) -> None:
        """Leave the direction of the next step in the weights' gradients."""
        torch.autograd.backward(self.loss(data.examples.inputs(batch)))

    def after_training(self, data: StageData) -> None:
        """Called after the last step."""
