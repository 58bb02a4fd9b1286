"""The neural topic model while it trains (Fig. 1), and Algorithm 1's loop."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from nosos.methods.topics.models.sparse import product, product_at
from nosos.methods.topics.models.trained import NeuralTopics
from nosos.runtime.arrays import Array
from nosos.runtime.networks import flushed_denormals
from nosos.runtime.progress import track

BATCH_NOTES = 128


def parameter(values: Array) -> nn.Parameter:
    return nn.Parameter(torch.tensor(np.ascontiguousarray(values), dtype=torch.float32))


class Network(nn.Module):
    """Trains on from `start`, whose first `fixed` topics keep their words."""

    def __init__(self, start: NeuralTopics, fixed: int, pieces: csr_array | None = None) -> None:
        super().__init__()
        count = len(start.bias)
        self.start, self.pieces = start, pieces
        self.change = parameter(np.zeros(((start.weights if pieces is None else pieces.T).shape[0], count)))
        self.bias = parameter(start.bias)
        self.variance_weights, self.variance_bias = (
            parameter(np.zeros((count, count))),
            parameter(np.full(count, -4)),
        )
        self.fixed_words = torch.tensor(start.words[:, :fixed]).contiguous()
        self.word_scores = parameter(np.log(start.words[:, fixed:].T))  # β of Algorithm 1
        self.background = torch.tensor(start.background)

    def infer(self, features: csr_array) -> tuple[Tensor, Tensor]:
        """The location and the log variance of each note's Gaussian."""
        moved = product(features if self.pieces is None else features @ self.pieces, self.change)
        location = torch.from_numpy(features @ self.start.weights) + moved + self.bias
        return location, (location.tanh() @ self.variance_weights + self.variance_bias).clamp(-10, 4)

    def words(self) -> Tensor:
        """θ, a column a topic."""
        return torch.cat([self.fixed_words, self.word_scores.softmax(dim=1).T], dim=1)

    def word_probabilities(self, notes: csr_array, mixtures: Tensor, words: Tensor) -> Tensor:
        """Line 12 of Algorithm 1, at the words that the notes have."""
        topical = (1 - self.background.sum()) * product_at(notes, mixtures, words)
        return topical + torch.from_numpy(self.start.background[notes.indices])

    def trained(self) -> NeuralTopics:
        change = self.change.detach().numpy()
        weights = self.start.weights + (change if self.pieces is None else self.pieces @ change)
        return replace(
            self.start, words=self.words().detach().numpy(), weights=weights, bias=self.bias.detach().numpy()
        )


def minimise(
    loss: Callable[[Array], Tensor],
    parameters: list[nn.Parameter],
    notes: int,
    steps: int,
    rate: float,
    random: np.random.Generator,
) -> None:
    """`loss` takes a batch's rows."""
    optimiser = torch.optim.Adam(parameters, rate, fused=True)
    with flushed_denormals():
        for step in track(range(steps), "Learning topics"):
            optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
            optimiser.zero_grad()
            loss(random.choice(notes, min(BATCH_NOTES, notes), replace=False)).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
