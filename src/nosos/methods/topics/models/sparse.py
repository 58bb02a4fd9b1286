"""Two products with a sparse matrix, and their gradients. They cost only what the notes hold."""

from collections.abc import Callable
from typing import Any

import torch
from scipy.sparse import csr_array
from torch import Tensor

from nosos.methods.topics.corpus.bags import products_at, with_values


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: csr_array, weights: Tensor) -> Tensor:
        context.rows = rows
        return torch.from_numpy(rows @ weights.numpy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.rows.T @ gradient.numpy())


class _ProductAt(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, pattern: csr_array, mixtures: Tensor, topics: Tensor) -> Tensor:
        context.inputs = pattern, mixtures.numpy(), topics.numpy()
        return torch.from_numpy(products_at(*context.inputs))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor, Tensor]:
        pattern, mixtures, topics = context.inputs
        spread = with_values(pattern, gradient.numpy())
        return None, torch.from_numpy(spread @ topics), torch.from_numpy(spread.T @ mixtures)


product: Callable[[csr_array, Tensor], Tensor] = _Product.apply
product_at: Callable[[csr_array, Tensor, Tensor], Tensor] = _ProductAt.apply
