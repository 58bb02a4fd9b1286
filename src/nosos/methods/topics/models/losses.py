"""The paper's equations, and the supervised loss that the anchored objective adds."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize


def sample(location: Tensor, log_variance: Tensor) -> Tensor:
    """Line 9 of Algorithm 1, before the softmax."""
    return location + torch.randn_like(location) * (log_variance / 2).exp()


def log_likelihood(counts: Tensor, probabilities: Tensor) -> Tensor:
    """Eq. 6, over the words that the notes have."""
    return counts @ (probabilities + 1e-10).log()


def divergence(location: Tensor, log_variance: Tensor) -> Tensor:
    """Eq. 7. Eq. 8 is this less the log-likelihood."""
    return (location**2 + log_variance.exp() - log_variance - 1).sum() / 2


def contrastive(mixtures: Tensor, diseases: Tensor) -> Tensor:
    """Eq. 9."""
    return _over_pairs(torch.where(diseases[:, None] == diseases, -1, 1) * _cosines(mixtures))


def distillation(mixtures: Tensor, teacher: Tensor) -> Tensor:
    """Eq. 10."""
    return _over_pairs((_cosines(teacher) - _cosines(mixtures)) ** 2)


def diversity(topics: Tensor) -> Tensor:
    """Eq. 11. A row is a topic."""
    return _over_pairs(_cosines(topics))


def supervision(mixtures: Tensor, affinities: Tensor, diseases: Tensor) -> Tensor:
    """Cross-entropy of the diagnosis, where a disease's score is the mixture times its topic affinities."""
    return cross_entropy((mixtures @ affinities.exp() + 1e-6).log(), diseases)


def _cosines(rows: Tensor) -> Tensor:
    units = normalize(rows, dim=1)
    return units @ units.T


def _over_pairs(table: Tensor) -> Tensor:
    return table.sum() - table.trace()
