"""MbPA++ (de Masson d'Autume et al. 2019): sparse replay, and weights adapted to each note's neighbours."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from torch import Tensor, nn
from torch.nn import functional

from nosos.methods.lifelong.examples import Examples
from nosos.methods.lifelong.passages import subsampled
from nosos.methods.lifelong.settings import ReplaySettings
from nosos.methods.lifelong.strategies.replay import Replay
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError


@dataclass(frozen=True)
class MbPASettings(ReplaySettings):
    replay_interval: int = 10
    neighbours: int = 32
    adaptation_steps: int = 5
    adaptation_rate: float = 0.1
    adaptation_pull: float = 1e-3
    adapt_encoder: bool = False  # and not the classifier alone, at about a hundred times the cost

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_within(1, 4096, "replay_interval", "neighbours")
        self.require_within(0, 4096, "adaptation_steps")
        self.require_within(0, 1, "adaptation_rate", "adaptation_pull")


@torch.enable_grad()
def adapted(
    module: nn.Module, inputs: Any, labels: Tensor, settings: MbPASettings
) -> Callable[[Any], Tensor]:
    """A copy after a few steps on the neighbours' loss plus λ‖W̃ − W‖²."""
    local = deepcopy(module)
    pairs = [
        pair for pair in zip(local.parameters(), module.parameters(), strict=True) if pair[0].requires_grad
    ]
    for _ in range(settings.adaptation_steps):
        loss = functional.cross_entropy(local(inputs), labels)
        gradients = torch.autograd.grad(loss, [weights for weights, _ in pairs], materialize_grads=True)
        for (weights, original), gradient in zip(pairs, gradients, strict=True):
            pull = 2 * settings.adaptation_pull * (weights.data - original.data)
            weights.data -= settings.adaptation_rate * (gradient + pull)
    return local


class NeighbourIndex:
    """The frozen key encoder: TF-IDF of the tokens, which no training can move."""

    def __init__(self, memory: Examples, tokens: int) -> None:
        self._tokens = tokens
        self._weighting = TfidfTransformer(sublinear_tf=True)
        self._memory = self._weighting.fit_transform(self._counts(memory)).T.tocsr()

    def nearest(self, examples: Examples, count: int) -> list[Array]:
        keys = self._weighting.transform(self._counts(examples))
        return [(-(key @ self._memory).toarray()[0]).argsort(kind="stable")[:count] for key in keys]

    def _counts(self, examples: Examples) -> Any:
        columns = np.concatenate(examples.context)
        rows = np.repeat(np.arange(len(examples)), [len(tokens) for tokens in examples.context])
        return sparse.csr_matrix((np.ones(len(rows)), (rows, columns)), (len(examples), self._tokens))


class MbPA(Replay):
    Settings = MbPASettings

    @property
    def interval(self) -> int:
        return int(self.settings.replay_interval)

    def export(self) -> State:
        raise NososError("An mbpa model cannot diagnose without the notes it keeps. Use another method.")

    @cached_property
    def _indexed_memory(self) -> tuple[Examples, NeighbourIndex, Tensor]:
        notes = self.memory.where(held_out=False)
        memory = self.encoder.examples(subsampled(self.encoder.read(notes.texts)), notes.labels)
        return memory, NeighbourIndex(memory, len(self.encoder.tokens)), self.encoder.embeddings(memory)

    @torch.no_grad()
    def scores(self, examples: Examples) -> Tensor:
        memory, keys, remembered = self._indexed_memory
        labels, embedded = (
            torch.from_numpy(memory.labels).to(memory.device),
            self.encoder.embeddings(examples),
        )
        rows = []
        for index, near in enumerate(keys.nearest(examples, self.settings.neighbours)):
            if self.settings.adapt_encoder:
                network = adapted(self.network, memory.inputs(near), labels[near], self.settings)
                rows.append(network(examples.inputs(np.array([index])))[0])
            else:
                classifier = adapted(self.network.classifier, remembered[near], labels[near], self.settings)
                rows.append(classifier(embedded[index]))
        return torch.stack(rows)
