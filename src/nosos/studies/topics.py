"""The ENTM paper's experiments: Tables 2 and 3, the loss-weight grid (Fig. 3) and perplexity (Fig. 4)."""

import time
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from nosos.analysis import metrics
from nosos.methods.topics.analysis.quality import diversity
from nosos.methods.topics.analysis.sizing import best_count, candidates
from nosos.methods.topics.knowledge import HasTopics, knowledge_of
from nosos.methods.topics.settings import AUXILIARY_LOSSES
from nosos.model import Model
from nosos.runtime.errors import NososError
from nosos.studies.topic_folds import Fold
from nosos.studies.variants import Trial, require_known, run_variants, setting_names

PARTS = ("tables", "grid", "perplexity")
GRID_WEIGHTS = (0.0, 0.05, 0.1, 0.15)

# The paper trains on all of a fold. Only nosos's own rows keep notes back, as `nosos learn` does.
_ALL = {"held_out": 0}
_PAPER = {**_ALL, "objective": "paper"}
_NO_LOSSES = dict.fromkeys(AUXILIARY_LOSSES, 0)


def _only(loss: str) -> dict[str, Any]:
    return {**_PAPER, **{other: 0 for other in AUXILIARY_LOSSES if other != loss}}


ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "LDA": ("lda", _ALL),
    "sLDA": ("slda", _ALL),
    "transformer": ("transformer", {}),
    "NVDM": ("nvdm", _ALL),
    "NTM": ("ntm", _ALL),
    "NTM+CL": ("entm", _only("contrastive")),
    "NTM+KL": ("entm", _only("distillation")),
    "NTM+TL": ("entm", _only("diversity")),
    "ENTM-512": ("entm", {**_PAPER, "max_tokens": 512}),
    "ENTM": ("entm", _PAPER),
    "anchored without CL and TL": ("entm", {"objective": "anchored", **_NO_LOSSES}),
    "anchored without coherence": ("entm", {"objective": "anchored", "distillation": 0, "coherence": 0}),
    "anchored": ("entm", {"objective": "anchored", "distillation": 0}),
    "anchored+KL": ("entm", {"objective": "anchored"}),
}
_NEED_AN_ENCODER = ("transformer", "NTM+KL", "anchored+KL")


@dataclass(frozen=True)
class Study:
    """`settings` go to each method that has them, except where a row is defined by its own."""

    folds: Sequence[Fold]
    folder: Path
    settings: Mapping[str, Any] = field(default_factory=dict)
    sections: str = "admission"

    def run(self, parts: Collection[str] = PARTS, rows: Sequence[str] = ()) -> dict[str, Any]:
        """What `nosos study topics` writes as JSON."""
        known = {name for method, _ in ROWS.values() for name in setting_names(method)}
        require_known(self.settings, known, "setting")
        require_known(parts, PARTS, "part")
        require_known(rows, ROWS, "row")
        if not self._taught and (lacking := [row for row in rows if row in _NEED_AN_ENCODER]):
            raise NososError(f"The row {lacking[0]} needs a language model. Name one with --encoder.")
        rows = rows or [row for row in ROWS if self._taught or row not in _NEED_AN_ENCODER]
        return {
            "notes": sum(len(fold.test.texts) for fold in self.folds),
            "diseases": self._diseases,
            "folds": len(self.folds),
            "settings": {**self.settings, "sections": self.sections},
            "tables": self._scores({row: ROWS[row] for row in rows}) if "tables" in parts else {},
            "grid": self._grid() if "grid" in parts else [],
            "perplexity": self._perplexity() if "perplexity" in parts else {},
        }

    @property
    def _taught(self) -> bool:
        return bool(self.settings.get("encoder"))

    @property
    def _diseases(self) -> int:
        return len({label for notes in self.folds[0] for label in notes.principal})

    def _grid(self) -> list[dict[str, float]]:
        """Fig. 3. The first cell has no auxiliary loss, and the others are compared with it."""
        axes = GRID_WEIGHTS, GRID_WEIGHTS if self._taught else (0.0,), GRID_WEIGHTS
        cells = [dict(zip(AUXILIARY_LOSSES, weights, strict=True)) for weights in product(*axes)]
        base = {**_ALL, "objective": self.settings.get("objective", "paper")}
        scores = self._scores({f"weights {tuple(cell.values())}": ("entm", base | cell) for cell in cells})
        accuracies = [score["accuracy"]["mean"] for score in scores.values()]
        pairs = zip(cells, accuracies, strict=True)
        return [{**cell, "accuracy": accuracy, "gain": accuracy - accuracies[0]} for cell, accuracy in pairs]

    def _perplexity(self) -> dict[str, Any]:
        """Fig. 4, at the numbers of topics that `--topics auto` tries, and one below them."""
        tried = candidates(self._diseases)
        counts = sorted({max(2, self._diseases // 2), *tried})
        scores = self._scores({f"{count} topics": ("entm", {**_ALL, "topics": count}) for count in counts})
        points = dict(zip(counts, scores.values(), strict=True))
        return {
            "points": [{"topics": count, **point} for count, point in points.items()],
            "chosen": best_count({count: points[count]["perplexity"]["mean"] for count in tried}),
        }

    def _scores(self, variants: Mapping[str, tuple[str, dict[str, Any]]]) -> dict[str, Any]:
        """For each variant and measure: its mean, standard deviation and value in each fold."""
        trials = [Trial(f"fold {number}", fold) for number, fold in enumerate(self.folds, 1)]
        runs = run_variants(variants, trials, score, self.folder, self.settings, {"sections": self.sections})
        return {name: _summed_up(folds) for name, folds in runs.items()}


def score(untaught: Model, fold: Fold) -> dict[str, float]:
    """Teach a copy of the model, vocabulary and all, from the fold's training notes, and test it."""
    model, started = copy(untaught), time.process_time()
    model.learn(fold.train.texts, fold.train.principal)
    scores = {"seconds": time.process_time() - started}
    guesses = np.array(model.diseases)[model.probabilities(fold.test.texts).argmax(axis=1)]
    scores["accuracy"] = metrics.accuracy(fold.test.principal, guesses)
    scores["macro_f1"] = metrics.macro_f1(fold.test.principal, guesses)
    if isinstance(model.learner, HasTopics):
        topics, (unseen, _) = knowledge_of(model).topics, model.sections.apply(fold.test.texts)
        scores["npmi"] = float(np.mean([topic.coherence for topic in topics]))
        scores["unseen_npmi"] = float(np.mean(model.learner.coherence(unseen)))
        scores["diversity"] = diversity([topic.words for topic in topics])
        scores["perplexity"] = model.learner.perplexity(unseen)
    return scores


def _summed_up(folds: list[dict[str, float]]) -> dict[str, Any]:
    columns = {measure: [fold[measure] for fold in folds] for measure in folds[0]}
    return {
        measure: {
            "mean": float(np.mean(values)),
            "sd": float(np.std(values, ddof=len(values) > 1)),
            "folds": values,
        }
        for measure, values in columns.items()
    }
