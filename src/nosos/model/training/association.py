"""Permutation tests of whether labels have anything to do with their notes."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from nosos.notes import Records
from nosos.runtime.arrays import Array
from nosos.text.features import occurrences, vectors
from nosos.text.tokens import tokenize

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_PERMUTATIONS = (5, 35)  # the first few settle most cases
_BEYOND_DOUBT = 15
_READ = 2000  # characters of each note


def indicator(diagnoses: Sequence[Sequence[str]], diseases: Sequence[str]) -> "csr_array":
    """Note by disease, with ones. Diagnoses that are not among the diseases are left out."""
    from scipy.sparse import csr_array

    column = {disease: place for place, disease in enumerate(diseases)}
    rows = [[column[each] for each in own if each in column] for own in diagnoses]
    bounds = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    return csr_array((np.ones(len(columns)), columns, bounds), (len(rows), len(diseases)))


def agreement(probabilities: Array, labels: "csr_array") -> float:
    """How much likelier a model finds the labels than the same labels shuffled, in standard deviations."""
    notes, columns = labels.nonzero()
    logs = np.log(probabilities + 1e-3)
    return _z_score(lambda order: logs[order[notes], columns].sum(), len(logs))


def share_of_agreement(probabilities: Array, labels: "csr_array") -> float:
    """The labels' gain in log probability over shuffled ones, as a share of the first suggestions' gain."""
    logs = np.log(probabilities + 1e-3)
    gains = logs - logs.mean(axis=0)
    return float(
        gains[labels.nonzero()].mean() / (gains[np.arange(len(logs)), logs.argmax(axis=1)].mean() + 1e-9)
    )


def cohesion(records: Records, labels: "csr_array") -> float:
    """How much more alike notes of one label are than under shuffled labels, in standard deviations."""
    table = _tf_idf(records)
    squares, sizes = table.power(2).sum(axis=1), labels.sum(axis=0)
    weights = labels.multiply(1 / np.sqrt(np.maximum(sizes, 1))).tocsr()

    def likeness(order: Array) -> float:
        """The sum of the cosines of pairs that share a label, each over that label's notes."""
        shuffled = weights[order]
        return float(np.square((shuffled.T.tocsr() @ table).data).sum() - (squares @ shuffled.power(2)).sum())

    return _z_score(likeness, len(records))


def _z_score(statistic: Callable[[Array], float], notes: int) -> float:
    random = np.random.default_rng(0)
    observed, shuffled = statistic(np.arange(notes)), []
    for count in _PERMUTATIONS:
        shuffled += [statistic(random.permutation(notes)) for _ in range(count)]
        if (score := float((observed - np.mean(shuffled)) / (np.std(shuffled) + 1e-6))) > _BEYOND_DOUBT:
            break
    return score


def _tf_idf(records: Records) -> "csr_array":
    """Rows of length one, over the features that notes share. Fields are read as words."""
    from scipy.sparse import csr_array

    fields = ([f"{name} {value}" for value in values] for name, values in records.fields.items())
    tokens = tokenize([". ".join(parts) for parts in zip(_openings(records), *fields, strict=True)])
    features, _, bounds = vectors(occurrences(tokens, np.zeros(len(tokens.keys), np.int8)), tokens.bounds)
    _, columns, counts = np.unique(features, return_inverse=True, return_counts=True)
    weights = np.log((len(records) + 1) / counts) * (counts > 1)
    table = csr_array((weights[columns], columns, bounds), (len(records), len(counts)))
    table.eliminate_zeros()
    return table.multiply(1 / np.sqrt(table.power(2).sum(axis=1) + 1e-9)[:, None]).tocsr()


def _openings(records: Records) -> list[str]:
    return [text.strip()[:_READ] for text in records.texts]
