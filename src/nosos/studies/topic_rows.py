"""The rows of the topic study's tables, and the loss weights that it tries."""

from itertools import product
from typing import Any

from nosos.methods.topics.settings import AUXILIARY_LOSSES
from nosos.studies.variants import Variant

GRID_WEIGHTS = (0.0, 0.05, 0.1, 0.15)

# The paper trains on all of a fold. Only nosos's own rows keep notes back, as `nosos learn` does.
ALL_NOTES = {"held_out": 0}
_PAPER = {**ALL_NOTES, "objective": "paper"}
_ANCHORED = {"objective": "anchored", "distillation": 0}
_NO_LOSSES = dict.fromkeys(AUXILIARY_LOSSES, 0.0)


def _only(loss: str) -> dict[str, Any]:
    return {**_PAPER, **{other: 0 for other in AUXILIARY_LOSSES if other != loss}}


ROWS: dict[str, Variant] = {
    "LDA": ("lda", ALL_NOTES),
    "LDA with our top words": ("lda", {**ALL_NOTES, "coherence": 0.7}),
    "sLDA": ("slda", ALL_NOTES),
    "transformer": ("transformer", {}),
    "transformer on whole notes": ("transformer", {"whole_notes": True}),
    "NVDM": ("nvdm", ALL_NOTES),
    "NTM": ("ntm", ALL_NOTES),
    "NTM+CL": ("entm", _only("contrastive")),
    "NTM+KL": ("entm", _only("distillation")),
    "NTM+TL": ("entm", _only("diversity")),
    "ENTM-512": ("entm", {**_PAPER, "max_tokens": 512}),
    "ENTM": ("entm", _PAPER),
    "ENTM tuned": ("entm", _PAPER),
    "ENTM tuned widely": ("entm", _PAPER),
    "anchored start alone": ("entm", {**_ANCHORED, "steps": 1}),
    "anchored without CL and TL": ("entm", _ANCHORED | _NO_LOSSES),
    "anchored without coherence": ("entm", {**_ANCHORED, "coherence": 0}),
    "anchored": ("entm", _ANCHORED),
    "anchored+KL": ("entm", {"objective": "anchored"}),
}
NEED_AN_ENCODER = ("transformer", "transformer on whole notes", "NTM+KL", "anchored+KL")
# The rows whose loss weights are chosen, and what each tries beyond the paper's grid.
TUNED: dict[str, list[dict[str, float]]] = {
    "ENTM tuned": [],
    "ENTM tuned widely": [_NO_LOSSES | {"contrastive": weight} for weight in (0.5, 0.9, 0.99)],
}


def grid_cells(has_teacher: bool) -> list[dict[str, float]]:
    """The paper's grid of β, γ and δ. With no teacher, γ is 0."""
    axes = GRID_WEIGHTS, GRID_WEIGHTS if has_teacher else (0.0,), GRID_WEIGHTS
    return [dict(zip(AUXILIARY_LOSSES, weights, strict=True)) for weights in product(*axes)]
