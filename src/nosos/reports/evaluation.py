"""A model's scores on labelled notes, as one page."""

from os import PathLike
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from nosos.analysis.scores import main_score
from nosos.analysis.splits import described_split
from nosos.reports.figures import COLOURS, PANEL, drawing
from nosos.reports.page import About, described_data, described_model, render, write_page

_MOST_DISEASES = 200


def write_evaluation(
    path: str | PathLike[str],
    scores: dict[str, Any],
    info: dict[str, Any],
    caveat: str = "",
    model_file: str | PathLike[str] | None = None,
) -> None:
    """`scores` are from `nosos.evaluate`, and `info` from the model. `caveat` is a warning of your own."""
    warnings = [caveat, *scores["warnings"]] if caveat else scores["warnings"]
    about = About(
        described_model(info, model_file), described_data(scores["files"], scores["notes"]), warnings
    )
    write_page(path, _rendered("evaluation.html", about, scores))


def write_validation(path: str | PathLike[str], scores: dict[str, Any]) -> None:
    """`scores` are from `nosos.validate`."""
    model, split = scores["model"], scores["split"]
    chosen = {"fields": ", ".join(model["fields"]), "codes": model["codes"], "level": model["level"]}
    choices = [model["method"], *(f"{name}: {value}" for name, value in chosen.items() if value)]
    data = described_data(scores["files"], split["notes"])
    about = About(f"Learned for this test ({'; '.join(choices)})", data, scores["warnings"])
    write_page(path, _rendered("validation.html", about, scores, described_split=described_split(split)))


def _rendered(template: str, about: About, scores: dict[str, Any], **more: str) -> str:
    tested = [row for row in scores["diseases"] if row["notes"]]
    weakest = {row["label"]: row for row in tested if row["label"] in scores["weakest"]}
    groups = [group | {"column": column} for column, own in scores["groups"].items() for group in own]
    return render(
        template,
        about,
        **more,
        scores=scores,
        main=main_score(scores),
        behind=sorted(
            (one for one in groups if one["beyond_chance"] and one["gap"] < 0), key=lambda one: one["p_value"]
        ),
        compared=[column for column, own in scores["groups"].items() if len(own) > 1],
        tested=tested,
        shown=[row for place, row in enumerate(tested) if place < _MOST_DISEASES or row["label"] in weakest],
        weakest=[weakest[label] for label in scores["weakest"]],
        names={row["label"]: f"{row['label']} {row.get('title', '')}".strip() for row in scores["diseases"]},
        trust=[
            _share_right(scores["reliability"], "confidence", "Stated probability", diagonal=True),
            _share_right(scores["accuracy_by_coverage"], "coverage", "Notes answered, surest first"),
        ],
    )


@drawing
def _share_right(points: list[dict[str, float]], against: str, label: str, diagonal: bool = False) -> Figure:
    figure = Figure(PANEL)
    axes = figure.subplots()
    if diagonal:
        axes.plot([0, 1], [0, 1], "--", color=COLOURS[-1], linewidth=1)
    axes.plot(*([point[name] for point in points] for name in (against, "accuracy")), "o-", markersize=4)
    axes.set(xlim=(0, 1.03), ylim=(0, 1.03), xlabel=label, ylabel="First suggestion right")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()
    return figure
