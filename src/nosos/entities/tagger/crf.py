"""A linear-chain conditional random field over valid tag sequences alone (Huang, Xu and Yu 2015)."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from nosos.runtime.arrays import Array


class CRF(nn.Module):
    """`follows[i, j]` says whether tag j may come after tag i. Tag 0 stands before every sequence.

    Emissions are (row, position, tag), and a mask is true up to each row's length.
    """

    follows: Tensor

    def __init__(self, follows: Array) -> None:
        super().__init__()
        self.register_buffer("follows", torch.as_tensor(follows), persistent=False)
        self.weights = nn.Parameter(torch.zeros(follows.shape))

    def transitions(self) -> Tensor:
        return self.weights.masked_fill(~self.follows, -math.inf)

    def log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        return self.path_score(emissions, tags, mask) - self.log_partition(emissions, mask)

    def path_score(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        previous = nn.functional.pad(tags[:, :-1], (1, 0))
        steps = emissions.gather(2, tags[..., None])[..., 0] + self.transitions()[previous, tags]
        return steps.masked_fill(~mask, 0).sum(1)

    def log_partition(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The forward algorithm, rescaled at each position so that a step is one matrix product."""
        peaks = emissions.detach().amax(2)
        # The floor keeps a step's total above zero when the peak belongs to a tag that cannot come next.
        potentials = (emissions - peaks[..., None]).clamp(min=-60).exp()
        transitions = self.transitions().exp()
        reach, totals = transitions[0], []
        for potential in potentials.unbind(1):
            forward = reach * potential
            totals.append(forward.sum(1, keepdim=True))
            reach = (forward / totals[-1]) @ transitions
        return (torch.cat(totals, 1).log() + peaks).masked_fill(~mask, 0).sum(1)


def viterbi(emissions: Array, transitions: Array) -> list[int]:
    """The best tags for one sequence of (position, tag) emissions."""
    arrivals = np.ascontiguousarray(transitions.T)
    tags = np.arange(len(transitions))
    best = np.where(tags == 0, 0, -np.inf).astype(emissions.dtype)
    origins = np.empty(emissions.shape, np.int16)
    for position, emission in enumerate(emissions):
        scores = arrivals + (best - best.max())
        origins[position] = scores.argmax(1)
        best = scores[tags, origins[position]] + emission
    path = [int(best.argmax())]
    for origin in origins[::-1]:
        path.append(int(origin[path[-1]]))
    return path[-2::-1]
