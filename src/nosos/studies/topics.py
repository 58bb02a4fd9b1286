"""The ENTM paper's experiments: Tables 2 and 3, the loss-weight grid (Fig. 3) and perplexity (Fig. 4)."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nosos.analysis import metrics
from nosos.methods.topics.analysis.quality import diversity
from nosos.methods.topics.analysis.sizing import best_count, candidates
from nosos.methods.topics.knowledge import HasTopics, knowledge_of
from nosos.model import Model
from nosos.runtime.errors import NososError
from nosos.studies.runner import earlier_results, fingerprint
from nosos.studies.topic_folds import Fold
from nosos.studies.topic_rows import ALL_NOTES, NEED_AN_ENCODER, ROWS, TUNED, grid_cells
from nosos.studies.variants import Trial, Variant, require_known, run_variants, setting_names

PARTS = ("tables", "grid", "perplexity")


@dataclass(frozen=True)
class Study:
    """`settings` go to each method that has them, except where a row is defined by its own.

    With one fold, `validation` splits its training notes again, to tune on.
    """

    folds: Sequence[Fold]
    folder: Path
    settings: Mapping[str, Any] = field(default_factory=dict)
    sections: str = "admission"
    validation: Callable[[], Fold] | None = None

    def run(self, parts: Collection[str] = PARTS, rows: Sequence[str] = ()) -> dict[str, Any]:
        """What `nosos study topics` writes as JSON. It keeps the parts of earlier runs on these notes."""
        known = {name for method, _ in ROWS.values() for name in setting_names(method)}
        require_known(self.settings, known, "setting")
        require_known(parts, PARTS, "part")
        require_known(rows, ROWS, "row")
        if not self._has_encoder and (lacking := [row for row in rows if row in NEED_AN_ENCODER]):
            raise NososError(
                f"The row {lacking[0]} needs a language model. Name one with the encoder option."
            )
        rows = rows or [row for row in ROWS if self._has_encoder or row not in NEED_AN_ENCODER]
        notes = fingerprint(self.folds, self.sections)
        earlier = earlier_results(self.folder / "topics.json", notes)
        tables, row_settings = self._tables(rows if "tables" in parts else (), earlier)
        return {
            "fingerprint": notes,
            "notes": sum(len(fold.test.texts) for fold in self.folds),
            "diseases": self._diseases,
            "folds": len(self.folds),
            "settings": {**self.settings, "sections": self.sections},
            "tables": tables,
            "row_settings": row_settings,
            "grid": self._grid() if "grid" in parts else earlier.get("grid", []),
            "perplexity": self._perplexity() if "perplexity" in parts else earlier.get("perplexity", {}),
        }

    @property
    def _has_encoder(self) -> bool:
        return bool(self.settings.get("encoder"))

    @property
    def _diseases(self) -> int:
        return len({label for notes in self.folds[0] for label in notes.principal})

    def _tables(self, rows: Sequence[str], earlier: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Each row's scores and given settings. An earlier row with other settings gets them in its name."""
        tables, given = dict(earlier.get("tables", {})), dict(earlier.get("row_settings", {}))
        scores = self._scores({row: ROWS[row] for row in rows if row not in TUNED})
        for row in rows:
            method, own = ROWS[row]
            settings = {
                name: self.settings[name]
                for name in sorted((setting_names(method) - own.keys()) & self.settings.keys())
            }
            if given.get(row, settings) != settings:
                spelled = ", ".join(f"{name}={value}" for name, value in given[row].items())
                renamed = f"{row} ({spelled or 'defaults'})"
                tables[renamed], given[renamed] = tables[row], given[row]
            tables[row], given[row] = self._tuned(row) if row in TUNED else scores[row], settings
        return tables, given

    def _tuned(self, row: str) -> dict[str, Any]:
        """In each fold, the loss weights that did best on the other folds, or on the validation notes."""
        cells = grid_cells(self._has_encoder) + TUNED[row]
        variants = [_weighted(ROWS[row][1], cell) for cell in cells]
        if len(self.folds) == 1 and self.validation:
            tried = self._runs(dict(variants), [self.validation()])
            chosen = [int(np.argmax([runs[0]["accuracy"] for runs in tried.values()]))]
            (scores,) = self._runs(dict([variants[chosen[0]]]), self.folds).values()
        else:
            runs = list(self._runs(dict(variants), self.folds).values())
            accuracy = np.array([[run["accuracy"] for run in own] for own in runs])
            chosen = (accuracy.sum(axis=1, keepdims=True) - accuracy).argmax(axis=0).tolist()
            scores = [runs[cell][fold] for fold, cell in enumerate(chosen)]
        weights = [{f"{loss}_weight": weight for loss, weight in cells[cell].items()} for cell in chosen]
        return _summed_up([run | own for run, own in zip(scores, weights, strict=True)])

    def _grid(self) -> list[dict[str, float]]:
        """Fig. 3. The first cell has no auxiliary loss, and the others are compared with it."""
        cells, base = (
            grid_cells(self._has_encoder),
            {**ALL_NOTES, "objective": self.settings.get("objective", "paper")},
        )
        scores = self._scores(dict(_weighted(base, cell) for cell in cells))
        accuracies = [score["accuracy"]["mean"] for score in scores.values()]
        pairs = zip(cells, accuracies, strict=True)
        return [{**cell, "accuracy": accuracy, "gain": accuracy - accuracies[0]} for cell, accuracy in pairs]

    def _perplexity(self) -> dict[str, Any]:
        """Fig. 4, at the numbers of topics that `--topics auto` tries, and one below them."""
        tried = candidates(self._diseases)
        counts = sorted({max(2, self._diseases // 2), *tried})
        scores = self._scores(
            {f"{count} topics": ("entm", {**ALL_NOTES, "topics": count}) for count in counts}
        )
        points = dict(zip(counts, scores.values(), strict=True))
        return {
            "points": [{"topics": count, **point} for count, point in points.items()],
            "chosen": best_count({count: points[count]["perplexity"]["mean"] for count in tried}),
        }

    def _scores(self, variants: Mapping[str, Variant]) -> dict[str, Any]:
        """For each variant and measure: its mean, standard deviation and value in each fold."""
        return {name: _summed_up(folds) for name, folds in self._runs(variants, self.folds).items()}

    def _runs(self, variants: Mapping[str, Variant], folds: Sequence[Fold]) -> dict[str, list[Any]]:
        trials = [Trial(f"fold {number}", fold) for number, fold in enumerate(folds, 1)]
        return run_variants(variants, trials, score, self.folder, self.settings, {"sections": self.sections})


def _weighted(settings: dict[str, Any], weights: dict[str, float]) -> tuple[str, Variant]:
    return f"weights {tuple(weights.values())}", ("entm", settings | weights)


def score(untrained: Model, fold: Fold) -> dict[str, float]:
    """Teach a copy of the model, vocabulary and all, from the fold's training notes, and test it."""
    model, started = copy(untrained), time.process_time()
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
