"""The network of the paper's Fig. 3.

Tensors are shaped (position, passage, feature). A `mask` is true at symbols and false at padding.
"""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from nosos.methods.lifelong import schema
from nosos.methods.lifelong.examples import Inputs
from nosos.methods.lifelong.settings import LoopSettings
from nosos.methods.lifelong.vocabulary import PADDING, UNKNOWN

_FAST_BFLOAT16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def aggregate(states: Tensor, mask: Tensor, pooling: str) -> Tensor:
    """The context embedding h^c, pooled from the LSTM's states."""
    if pooling == "max":
        return (states - 2.0 * ~mask[..., None]).max(0).values  # a state is never below -1
    if pooling == "mean":
        return (states * uniform_weights(mask)[..., None]).sum(0)
    forwards, backwards = states.chunk(2, -1)
    return torch.cat([forwards[mask.sum(0) - 1, torch.arange(mask.shape[1])], backwards[0]], -1)


def attend(states: Tensor, context: Tensor, mask: Tensor) -> Tensor:
    """Eq. 2: a softmax, over a passage's sub-entities, of their cosines with the context."""
    cosines = (functional.normalize(states, dim=-1) * functional.normalize(context, dim=-1)).sum(-1)
    return functional.normalize(cosines.exp() * mask, p=1, dim=0)


def uniform_weights(mask: Tensor) -> Tensor:
    return mask / mask.sum(0).clamp(min=1)


class Channel(nn.Module):
    """Embeddings, a BiLSTM and an alignment layer. The context has one channel, the sub-entities another."""

    def __init__(self, settings: LoopSettings, symbols: int, dimensions: int) -> None:
        super().__init__()
        self.settings = settings
        self.embeddings = nn.Parameter(torch.zeros(symbols, dimensions))
        self.forward_lstm = nn.LSTM(dimensions, settings.hidden)
        self.backward_lstm = nn.LSTM(dimensions, settings.hidden)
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

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        """The BiLSTM's states. Each sequence is reversed within its own length, so padding always comes last.

        That gives what packed sequences would, with PyTorch's faster fused kernel.
        """
        steps, count = mask.shape
        places = torch.arange(steps, device=mask.device)[:, None]
        mirror = torch.where(mask, mask.sum(0) - 1 - places, places) * count
        mirror = (mirror + torch.arange(count, device=mask.device)).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view(steps, count, -1)

        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and _FAST_BFLOAT16):
            forwards, backwards = self.forward_lstm(vectors)[0], self.backward_lstm(mirrored(vectors))[0]
        return torch.cat([forwards.float(), mirrored(backwards.float())], -1)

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

    def named_weights(self) -> dict[str, nn.Parameter]:
        """Every parameter, under the name that it is saved by."""
        return dict(zip(schema.NETWORK, self.parameters(), strict=True))

    def encode_context(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return aggregate(self.context(vectors, mask), mask, self.settings.pooling)

    def weigh_entities(self, rows: Tensor, context: Tensor) -> Tensor:
        """Each sub-entity's term a_m h_m of the sum in Eq. 2."""
        mask = rows != PADDING
        if not mask.any():
            return context.new_zeros(len(rows), *context.shape)
        return self.weigh_vectors(self.entities.embed(rows), mask, context)

    def weigh_vectors(self, vectors: Tensor, mask: Tensor, context: Tensor) -> Tensor:
        states: Tensor = self.entities(vectors, mask)
        attention = attend(states, context, mask) if self.settings.attention else uniform_weights(mask)
        return states * attention[..., None]

    def encode(self, inputs: Inputs) -> Tensor:
        """The context embedding h^c and the sub-entity embedding h^s, concatenated."""
        context = self.encode_context(self.context.embed(inputs.context), inputs.context != PADDING)
        return torch.cat([context, self.weigh_entities(inputs.entities, context).sum(0)], -1)

    def align(self, encoded: Tensor) -> Tensor:
        """The aligned embeddings z^c and z^s, concatenated."""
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
        self.bias = nn.Parameter(torch.zeros(diseases), requires_grad=False)  # zero unless it is refitted

    def grow(self, diseases: int) -> None:
        added = diseases - len(self.bias)
        self.weights = extended(self.weights, torch.zeros(added, self.weights.shape[1]))
        self.bias = extended(self.bias, torch.zeros(added))

    def forward(self, aligned: Tensor) -> Tensor:
        return aligned @ self.weights.T + self.bias


def extended(table: Tensor, rows: Tensor) -> nn.Parameter:
    return nn.Parameter(torch.cat([table.detach(), rows.to(table)]), table.requires_grad)
