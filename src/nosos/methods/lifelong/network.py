"""The network of the paper's Fig. 3. Sequences run down the first axis, and passages across the second."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from nosos.methods.lifelong.examples import Inputs
from nosos.methods.lifelong.settings import LoopSettings
from nosos.methods.lifelong.vocabulary import PADDING, UNKNOWN

_FAST_BFLOAT16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def aggregate(states: Tensor, real: Tensor, pooling: str) -> Tensor:
    """The context embedding h^c, from the states at the real tokens."""
    if pooling == "max":
        return (states - 2.0 * ~real[..., None]).max(0).values  # a state is never below -1
    if pooling == "mean":
        return (states * evenly(real)[..., None]).sum(0)
    ahead, behind = states.chunk(2, -1)
    return torch.cat([ahead[real.sum(0) - 1, torch.arange(real.shape[1])], behind[0]], -1)


def attend(states: Tensor, context: Tensor, real: Tensor) -> Tensor:
    """Eq. 2: a softmax, over the real sub-entities, of their cosines with the context."""
    cosines = (functional.normalize(states, dim=-1) * functional.normalize(context, dim=-1)).sum(-1)
    return functional.normalize(cosines.exp() * real, p=1, dim=0)


def evenly(real: Tensor) -> Tensor:
    return real / real.sum(0).clamp(min=1)


class Channel(nn.Module):
    """Embeddings, a BiLSTM and an alignment layer. The context has one channel, the sub-entities another."""

    def __init__(self, settings: LoopSettings, symbols: int, dimensions: int) -> None:
        super().__init__()
        self.settings = settings
        self.embeddings = nn.Parameter(torch.zeros(symbols, dimensions))
        self.ahead = nn.LSTM(dimensions, settings.hidden)
        self.behind = nn.LSTM(dimensions, settings.hidden)
        self.alignment = nn.Parameter(torch.eye(2 * settings.hidden), requires_grad=False)

    def train(self, mode: bool = True) -> Self:
        """The LSTMs have no dropout, and cuDNN gives their gradients only in training mode."""
        self.training = mode
        return self

    def embed(self, rows: Tensor) -> Tensor:
        if not self.training:
            return functional.embedding(rows, self.embeddings)
        dropped = torch.rand(rows.shape, device=rows.device) < self.settings.symbol_dropout
        return functional.embedding(rows.masked_fill(dropped, UNKNOWN), self.embeddings)

    def forward(self, vectors: Tensor, real: Tensor) -> Tensor:
        """Both directions meet the padding last, so it changes nothing and the fused kernel can be used."""
        steps, count = real.shape
        places = torch.arange(steps, device=real.device)[:, None]
        mirror = torch.where(real, real.sum(0) - 1 - places, places) * count
        mirror = (mirror + torch.arange(count, device=real.device)).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(steps, count, -1)

        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and _FAST_BFLOAT16):
            ahead, behind = self.ahead(vectors)[0], self.behind(mirrored(vectors))[0]
        return torch.cat([ahead.float(), mirrored(behind.float())], -1)

    def align(self, encoded: Tensor) -> Tensor:
        """Eq. 1."""
        return encoded @ self.alignment


class Network(nn.Module):
    def __init__(
        self, settings: LoopSettings, dimensions: int, tokens: int, entities: int, diseases: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.context = Channel(settings, tokens, dimensions)
        self.entities = Channel(settings, entities, dimensions)
        self.classifier = Classifier(4 * settings.hidden, diseases)

    def encode_context(self, vectors: Tensor, real: Tensor) -> Tensor:
        return aggregate(self.context(vectors, real), real, self.settings.pooling)

    def weigh_entities(self, rows: Tensor, context: Tensor) -> Tensor:
        """Each sub-entity's term a_m h_m of the sum in Eq. 2."""
        real = rows != PADDING
        if not real.any():
            return context.new_zeros(len(rows), *context.shape)
        states: Tensor = self.entities(self.entities.embed(rows), real)
        attention = attend(states, context, real) if self.settings.attention else evenly(real)
        return states * attention[..., None]

    def encode(self, inputs: Inputs) -> Tensor:
        """h^c beside h^s."""
        context = self.encode_context(self.context.embed(inputs.context), inputs.context != PADDING)
        return torch.cat([context, self.weigh_entities(inputs.entities, context).sum(0)], -1)

    def align(self, encoded: Tensor) -> Tensor:
        """z^c beside z^s."""
        context, entities = encoded.chunk(2, -1)
        return torch.cat([self.context.align(context), self.entities.align(entities)], -1)

    def score(self, encoded: Tensor) -> Tensor:
        aligned = functional.dropout(self.align(encoded), self.settings.dropout, self.training)
        return self.classifier.forward(aligned)

    def forward(self, inputs: Inputs) -> Tensor:
        return self.score(self.encode(inputs))


class Classifier(nn.Module):
    def __init__(self, width: int, diseases: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.zeros(diseases, width))

    def forward(self, aligned: Tensor) -> Tensor:
        return aligned @ self.weights.T


def extended(table: Tensor, rows: Tensor) -> nn.Parameter:
    return nn.Parameter(torch.cat([table.detach(), rows.to(table)]))
