"""The one training loop. A strategy overrides the methods from `syllabus` on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nosos.methods.lifelong.encoder import NoteEncoder
from nosos.methods.lifelong.examples import Examples, Inputs
from nosos.methods.lifelong.network import Network
from nosos.methods.lifelong.settings import LoopSettings
from nosos.runtime.arrays import Array
from nosos.runtime.networks import flushed_denormals, seeded
from nosos.runtime.progress import track

WARM_UP_STEPS = 5
MAX_GRADIENT_NORM = 5.0
HIDDEN_WORTH_THREADS = 128


@dataclass(frozen=True)
class Lesson:
    """What there is to learn from in one stage."""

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
        torch.set_num_threads(threads if settings.hidden >= HIDDEN_WORTH_THREADS else 1)
        try:
            yield random
        finally:
            torch.set_num_threads(threads)


class Strategy:
    """As it stands, this is fine-tuning."""

    def __init__(self, settings: Any, encoder: NoteEncoder) -> None:
        self.settings, self.encoder = settings, encoder

    @property
    def network(self) -> Network:
        return self.encoder.network

    def train(self, lesson: Lesson) -> None:
        settings, syllabus = self.settings, self.syllabus(lesson)
        steps = max(settings.min_steps, settings.epochs * -(-len(syllabus) // settings.batch))
        self.prepare(lesson)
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
        for batch in track(islice(lesson.batches(syllabus, settings.batch), steps), "Training", steps):
            optimiser.zero_grad()
            self.backward(lesson, batch)
            nn.utils.clip_grad_norm_(self.weights().values(), MAX_GRADIENT_NORM)
            optimiser.step()
            schedule.step()
            self.after_step()
        self.network.eval()
        if len(lesson.old):
            self._retain(earlier, getattr(settings, "retention", 0))
        self.conclude(lesson)

    def _retain(self, earlier: dict[str, Tensor], share: float) -> None:
        """The memory is soon overfitted. Averaging in the earlier encoders undoes some of that."""
        for name, weights in self.weights().items():
            if not name.startswith("classifier"):
                weights.data.lerp_(earlier[name], share)

    def weights(self) -> dict[str, nn.Parameter]:
        """All that Eq. 4 moves: everything but the alignment layers."""
        return {name: weights for name, weights in self.network.named_parameters() if weights.requires_grad}

    def loss(self, inputs: Inputs) -> Tensor:
        """Eq. 4."""
        return functional.cross_entropy(self.network(inputs), inputs.labels)

    def gradients(self, loss: Tensor) -> tuple[Tensor, ...]:
        return torch.autograd.grad(loss, list(self.weights().values()), materialize_grads=True)

    def syllabus(self, lesson: Lesson) -> Array:
        """The examples that make an epoch."""
        return lesson.new

    def prepare(self, lesson: Lesson) -> None:
        """Called while the network is still the previous stage's."""

    def backward(self, lesson: Lesson, batch: Array) -> None:
        """Leave the direction of the next step in the weights' gradients."""
        torch.autograd.backward(self.loss(lesson.examples.inputs(batch)))

    def after_step(self) -> None:
        """Called once the weights have moved."""

    def conclude(self, lesson: Lesson) -> None:
        """Called after the last step."""
