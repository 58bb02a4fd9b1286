"""Experience replay: each batch of new notes is joined by one from the memory. E²MC without its step 2."""

from itertools import cycle

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nosos.methods.lifelong.learner import Lifelong
from nosos.methods.lifelong.loop import Lesson
from nosos.methods.lifelong.settings import ReplaySettings
from nosos.runtime.arrays import Array


def sampling_bias(lesson: Lesson, counts: Array, interval: int) -> Array:
    """The log of how much more often the batches show each disease than all notes so far did.

    Added to the scores in training, it is what the network need not learn (Menon et al. 2021).
    """
    new, old = (
        np.bincount(lesson.examples.labels[part], minlength=len(counts)) / max(len(part), 1)
        for part in (lesson.new, lesson.old)
    )
    bias: Array = np.log((new + old / interval + 1e-9) * counts.sum() / counts)
    return bias


class Replay(Lifelong):
    Settings = ReplaySettings

    @property
    def interval(self) -> int:
        """One step in so many replays."""
        return 1

    def prepare(self, lesson: Lesson) -> None:
        self._replayed = lesson.batches(lesson.old, self.settings.batch)
        self._turns = cycle(range(self.interval))
        bias = sampling_bias(lesson, self.counts, self.interval) * self.settings.correct_sampling
        self._bias = torch.from_numpy(bias).to(self.network.classifier.weights)

    def backward(self, lesson: Lesson, batch: Array) -> None:
        self.rehearse(lesson, batch)

    def rehearse(self, lesson: Lesson, batch: Array) -> tuple[Array, Tensor]:
        """Eq. 4 on the new and the replayed batch. Returns which examples those were, and their encodings."""
        batches = [batch, next(self._replayed)] if len(lesson.old) and next(self._turns) == 0 else [batch]
        inputs = [lesson.examples.inputs(part) for part in batches]
        encoded = torch.cat([self.network.encode(part) for part in inputs])
        labels = torch.cat([part.labels for part in inputs])
        torch.autograd.backward(functional.cross_entropy(self.network.score(encoded) + self._bias, labels))
        return np.concatenate(batches), encoded.detach()
