"""The page of `nosos study topics`."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nosos.reports.figures import PANEL, drawing
from nosos.reports.page import About, render, write_page
from nosos.runtime.wording import counted

DIAGNOSIS, COHERENCE = "Diagnosis (Table 2)", "Topic coherence (Table 3)"
GRID, PERPLEXITY = "Loss weights (Fig. 3)", "Perplexity (Fig. 4)"
_MEASURES = {
    DIAGNOSIS: {"accuracy": "accuracy", "macro_f1": "macro-F1", "seconds": "CPU seconds"},
    COHERENCE: {"unseen_npmi": "NPMI", "npmi": "NPMI on training notes", "diversity": "diversity"},
}
_DECIMALS = {"seconds": 1, "perplexity": 0}


def write_topic_study(path: Path, results: dict[str, Any], data: str) -> None:
    figures = {}
    if results["grid"]:
        reach = max(0.01, *(abs(cell["gain"]) for cell in results["grid"]))
        slices = sorted({cell["distillation"] for cell in results["grid"]})
        figures[GRID] = [_grid_panel(results["grid"], weight, reach) for weight in slices]
    if results["perplexity"]:
        figures[PERPLEXITY] = [
            _curve_panel(results["perplexity"], name) for name in ("perplexity", "accuracy")
        ]
    about = About(
        f"{counted(len(results['tables']), 'method')}, each learned anew for this study",
        data,
        results["warnings"],
    )
    page = render(
        "topic_study.html",
        about,
        results=results,
        titles=(DIAGNOSIS, COHERENCE, GRID, PERPLEXITY),
        tables=tables(results),
        figures=figures,
        ranked=partial(_ranked, results["tables"]),
    )
    write_page(path, page)


def _ranked(rows: dict[str, Any], measure: str) -> list[tuple[str, float]]:
    means = {name: scores[measure]["mean"] for name, scores in rows.items() if measure in scores}
    return sorted(means.items(), key=lambda pair: -pair[1])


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
            [str(point["topics"]), *(_shown(point, m) for m in ("perplexity", "accuracy", "unseen_npmi"))]
        )
    return {title: rows for title, rows in found.items() if len(rows) > 1}


def _shown(scores: dict[str, Any], measure: str) -> str:
    score, decimals = scores[measure], _DECIMALS.get(measure, 3)
    return f"{score['mean']:.{decimals}f}" + (
        f" ± {score['sd']:.{decimals}f}" if len(score["folds"]) > 1 else ""
    )


@drawing
def _grid_panel(cells: list[dict[str, float]], distillation: float, reach: float) -> Figure:
    """One slice of the paper's cube. `reach` is the largest gain or loss in any slice."""
    weights = list(map(str, sorted({cell["contrastive"] for cell in cells})))
    gains = [100 * cell["gain"] for cell in cells if cell["distillation"] == distillation]
    values, figure = np.reshape(gains, (len(weights), -1)), Figure(PANEL)
    axes = figure.subplots()
    axes.pcolormesh(weights, weights, values, cmap="RdBu_r", vmin=-200 * reach, vmax=200 * reach)
    for (row, column), value in np.ndenumerate(values):
        axes.text(column, row, f"{value:+.1f}", ha="center", va="center")
    axes.set(title=f"distillation γ = {distillation}", xlabel="diversity δ", ylabel="contrastive β")
    return figure


@drawing
def _curve_panel(curve: dict[str, Any], measure: str) -> Figure:
    figure, counts = Figure(PANEL), [point["topics"] for point in curve["points"]]
    means, spreads = ([point[measure][part] for point in curve["points"]] for part in ("mean", "sd"))
    axes = figure.subplots()
    axes.errorbar(counts, means, spreads, marker="o", capsize=3)
    axes.axvline(curve["chosen"], color="#8a96a3", linestyle=":")
    axes.set(xlabel="topics", ylabel=measure, xticks=counts)
    return figure
