"""Experience replay: each batch of new notes is joined by one from the memory. E²MC's step 1 alone."""

from itertools import cycle

import numpy as np
import torch
from torch.nn import functional

from nosos.methods.lifelong.learner import Lifelong
from nosos.methods.lifelong.loop import StageData
from nosos.methods.lifelong.settings import ReplaySettings
from nosos.runtime.arrays import Array


def sampling_bias(data: StageData, counts: Array, interval: int) -> Array:
    """The log of how much more often the batches show each disease than all notes so far did.

    Logit adjustment (Menon et al. 2021): adding it in training keeps that bias out of the weights.
    """
    new, old = (
        np.bincount(data.examples.labels[part], minlength=len(counts)) / max(len(part), 1)
        for part in (data.new, data.old)
    )
    bias: Array = np.log((new + old / interval + 1e-9) * counts.sum() / counts)
    return bias


class Replay(Lifelong):
    Settings = ReplaySettings

    @property
    def interval(self) -> int:
        """The memory is replayed once in this many steps."""
        return 1

    def before_training(self, data: StageData) -> None:
        self._replayed = data.batches(data.old, self.settings.batch)
        self._replay_cycle = cycle(range(self.interval))
        bias = sampling_bias(data, self.counts, self.interval) * self.settings.correct_sampling
        self._bias = torch.from_numpy(bias).to(self.network.classifier.weights)

    def backward(self, data: StageData, batch: Array) -> None:
        """Eq. 4 on the new and the replayed batch."""
        replays = len(data.old) and next(self._replay_cycle) == 0
        inputs = [
            data.examples.inputs(part) for part in ([batch, next(self._replayed)] if replays else [batch])
        ]
        encoded = torch.cat([self.network.encode(part) for part in inputs])
        labels = torch.cat([part.labels for part in inputs])
        torch.autograd.backward(functional.cross_entropy(self.network.score(encoded) + self._bias, labels))
