"""Refit the classifier after a stage, by linear discriminant analysis (LDA) of the aligned embeddings.

Gradient descent on a few remembered notes overfits them and favours the newest diseases. LDA needs only
each disease's mean embedding and one shared covariance, which few notes estimate well.
"""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from nosos.methods.lifelong.network import Classifier

SHRINKAGE = 0.5  # added to the covariance's diagonal, as a share of the mean variance


class ClassSums(NamedTuple):
    """For each disease, the sum of some embeddings and their number."""

    sums: Tensor
    counts: Tensor

    @classmethod
    def of(cls, embeddings: Tensor, labels: Tensor, diseases: int) -> Self:
        sums = embeddings.new_zeros(diseases, embeddings.shape[1]).index_add(0, labels, embeddings)
        return cls(sums, labels.bincount(minlength=diseases))

    @property
    def means(self) -> Tensor:
        return self.sums / self.counts.clamp(min=1)[:, None]


def ridge_solve(gram: Tensor, targets: Tensor, penalty: Tensor) -> Tensor:
    """(gram + penalty · I)⁻¹ targets. A floor keeps it solvable when all embeddings are the same."""
    identity = torch.eye(len(gram), dtype=torch.float64, device=gram.device)
    solution: Tensor = torch.linalg.solve(gram + penalty.clamp(min=1e-6) * identity, targets.double())
    return solution.to(targets)


def discriminant(means: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """LDA's weights and biases for equally common classes. Both add up to zero over the classes."""
    centre = means.mean(0)
    weights = ridge_solve(covariance, (means - centre).T, SHRINKAGE * covariance.diagonal().mean()).T
    bias = -(weights * (means + centre)).sum(1) / 2
    return weights, bias - bias.mean()


@torch.no_grad()
def refit(
    classifier: Classifier,
    classes: ClassSums,
    embeddings: Tensor,
    labels: Tensor,
    notes: Tensor,
    share: float,
) -> None:
    """Move the classifier `share` of the way to LDA's. A disease with no mean keeps its weights.

    `embeddings` and `labels` are of the training examples, and `notes` counts each disease's notes so far.
    LDA is far too sure of itself, so its scores are scaled to the spread of the trained classifier's.
    """
    known = classes.counts > 0
    residuals = embeddings - ClassSums.of(embeddings, labels, len(known)).means[labels]
    weights, bias = discriminant(classes.means[known], residuals.T @ residuals / len(residuals))
    trained = classifier(embeddings)[:, known]
    spread = (trained - trained.mean(1, keepdim=True)).norm()
    scale = spread / (embeddings @ weights.T + bias).norm().clamp(min=1e-12)
    prior = notes[known].log()
    for parameter, fitted in (
        (classifier.weights, scale * weights),
        (classifier.bias, scale * bias + prior - prior.mean()),
    ):
        parameter[known] = parameter[known].lerp(parameter[known].mean(0) + fitted, share)
