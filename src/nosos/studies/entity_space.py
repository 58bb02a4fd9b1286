"""How the sub-entities of the first stage's notes lie after each stage: the E²MC paper's Figs. 7 and 8."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from nosos.runtime.arrays import Array

MAPPED_ENTITIES = 150
MAPPED_STAGES = 4

Embedded = list[tuple[list[str], Array]]  # for each note, its sub-entities and a vector for each


def aggregation_degree(notes: Embedded) -> float | None:
    """The mean cosine between two sub-entities of one note, averaged over the notes that have two."""
    units = [normalize(vectors) for _, vectors in notes if len(vectors) > 1]
    means = [(rows @ rows.T)[np.triu_indices(len(rows), 1)].mean() for rows in units]
    return float(np.mean(means)) if means else None


def entity_map(stages: list[Embedded], diseases: list[str]) -> dict[str, Any] | None:
    """One t-SNE of the commonest sub-entities at a few stages, so that its panels can be compared."""
    met: dict[str, Counter[str]] = defaultdict(Counter)
    for (names, _), disease in zip(stages[0], diseases, strict=True):
        for name in dict.fromkeys(names):
            met[name][disease] += 1
    ranked = sorted(met, key=lambda name: -met[name].total())
    shown = [name for name in ranked[:MAPPED_ENTITIES] if met[name].total() > 1]
    if len(shown) < 3:
        return None
    chosen = np.unique(np.linspace(0, len(stages) - 1, MAPPED_STAGES).round().astype(int)).tolist()
    vectors = np.concatenate([_means(stages[stage], shown) for stage in chosen])
    points = TSNE(perplexity=min(30, (len(vectors) - 1) / 3), random_state=0).fit_transform(vectors)
    return {
        "entities": [{"name": name, "disease": met[name].most_common(1)[0][0]} for name in shown],
        "stages": [stage + 1 for stage in chosen],
        "points": points.astype(float).round(2).reshape(len(chosen), -1, 2).tolist(),
    }


def _means(notes: Embedded, shown: list[str]) -> Array:
    names = np.array([name for names, _ in notes for name in names], object)
    vectors = np.concatenate([vectors for _, vectors in notes])
    return np.array([vectors[names == name].mean(0) for name in shown])
