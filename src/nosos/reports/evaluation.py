"""A model's scores on labelled notes, as one page."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from nosos.reports.figures import COLOURS, drawing, short
from nosos.reports.page import render, write_page


def write_evaluation(path: Path, scores: dict[str, Any], info: dict[str, Any], caveat: str = "") -> None:
    figures = {
        "trust": _trust(scores),
        "confusions": _confusions(scores["confusions"]) if scores["confusions"] else None,
    }
    write_page(path, render("evaluation.html", scores=scores, info=info, caveat=caveat, **figures))


@drawing
def _trust(scores: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(9, 3.7))
    reliability, coverage = figure.subplots(1, 2)
    reliability.plot([0, 1], [0, 1], "--", color=COLOURS[-1], linewidth=1)
    reliability.plot(
        *([point[name] for point in scores["reliability"]] for name in ("confidence", "accuracy")), "o-"
    )
    reliability.set(title="Reliability", xlabel="Stated probability of the first suggestion")
    coverage.plot(
        *([point[name] for point in scores["accuracy_by_coverage"]] for name in ("coverage", "accuracy")),
        ".-",
    )
    coverage.set(title="Accuracy against coverage", xlabel="Share of notes answered, most confident first")
    for axes in (reliability, coverage):
        axes.set(xlim=(0, 1.02), ylim=(0, 1.02), ylabel="Share right")
        axes.grid()
    return figure


@drawing
def _confusions(confusions: list[dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(9, 0.7 + 0.3 * len(confusions)))
    axes, rows = figure.subplots(), range(len(confusions))
    axes.bar_label(axes.barh(rows, [pair["notes"] for pair in confusions], 0.65), padding=3)
    axes.set_yticks(rows, [f"{short(pair['label'])} → {short(pair['taken_for'])}" for pair in confusions])
    axes.set(xlabel="Notes", xticks=[], ylim=(len(confusions) - 0.4, -0.6))
    return figure
