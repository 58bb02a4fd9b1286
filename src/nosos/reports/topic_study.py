"""The page of `nosos study topics`."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nosos.reports.figures import drawing
from nosos.reports.page import render, write_page

DIAGNOSIS, COHERENCE = "Diagnosis (Table 2)", "Topic coherence (Table 3)"
GRID, PERPLEXITY = "Loss weights (Fig. 3)", "Perplexity (Fig. 4)"
_MEASURES = {
    DIAGNOSIS: {"accuracy": "accuracy", "macro_f1": "macro-F1", "seconds": "CPU seconds"},
    COHERENCE: {"npmi": "NPMI", "unseen_npmi": "NPMI on test notes", "diversity": "diversity"},
}
_DECIMALS = {"seconds": 1, "perplexity": 0}


def write_topic_study(path: Path, results: dict[str, Any]) -> None:
    figures = {
        GRID: results["grid"] and _grid_figure(results["grid"]),
        PERPLEXITY: results["perplexity"] and _perplexity_figure(results["perplexity"]),
    }
    titles = DIAGNOSIS, COHERENCE, GRID, PERPLEXITY
    write_page(
        path,
        render("topic_study.html", results=results, titles=titles, tables=tables(results), figures=figures),
    )


def tables(results: dict[str, Any]) -> dict[str, list[list[str]]]:
    """Each table that has a row, header first."""
    found = {}
    for title, measures in _MEASURES.items():
        rows = [
            (name, scores) for name, scores in results["tables"].items() if scores.keys() >= measures.keys()
        ]
        found[title] = [["method", *measures.values()]]
        found[title] += [[name, *(_shown(scores, measure) for measure in measures)] for name, scores in rows]
    found[GRID] = [["contrastive", "distillation", "diversity", "accuracy", "gain"]]
    found[GRID] += [[f"{value:.3f}" for value in cell.values()] for cell in results["grid"]]
    found[PERPLEXITY] = [["topics", "perplexity", "accuracy", "NPMI"]]
    for point in results["perplexity"].get("points", ()):
        found[PERPLEXITY].append(
            [str(point["topics"]), *(_shown(point, m) for m in ("perplexity", "accuracy", "npmi"))]
        )
    return {title: rows for title, rows in found.items() if len(rows) > 1}


def _shown(scores: dict[str, Any], measure: str) -> str:
    score, decimals = scores[measure], _DECIMALS.get(measure, 3)
    return f"{score['mean']:.{decimals}f}" + (
        f" ± {score['sd']:.{decimals}f}" if len(score["folds"]) > 1 else ""
    )


@drawing
def _grid_figure(cells: list[dict[str, float]]) -> Figure:
    """The paper's cube, in slices."""
    weights, slices = (sorted({cell[loss] for cell in cells}) for loss in ("contrastive", "distillation"))
    gains = 100 * np.reshape([cell["gain"] for cell in cells], (len(weights), len(slices), len(weights)))
    figure, reach = Figure((2.3 * len(slices) + 0.8, 2.9)), max(np.abs(gains).max(), 1)
    panels = figure.subplots(1, len(slices), sharey=True, squeeze=False)[0]
    for axes, weight, values in zip(panels, slices, gains.transpose(1, 0, 2), strict=True):
        axes.pcolormesh(
            *[list(map(str, weights))] * 2, values, cmap="RdBu_r", vmin=-2 * reach, vmax=2 * reach
        )
        for (row, column), value in np.ndenumerate(values):
            axes.text(column, row, f"{value:+.1f}", ha="center", va="center")
        axes.set(title=f"distillation γ = {weight}", xlabel="diversity δ")
    panels[0].set_ylabel("contrastive β")
    return figure


@drawing
def _perplexity_figure(curve: dict[str, Any]) -> Figure:
    figure, counts = Figure((8, 3)), [point["topics"] for point in curve["points"]]
    for axes, measure in zip(figure.subplots(1, 2), ("perplexity", "accuracy"), strict=True):
        means, spreads = ([point[measure][part] for point in curve["points"]] for part in ("mean", "sd"))
        axes.errorbar(counts, means, spreads, marker="o", capsize=3)
        axes.axvline(curve["chosen"], color="#8a96a3", linestyle=":")
        axes.set(xlabel="topics", ylabel=measure, xticks=counts)
    return figure
