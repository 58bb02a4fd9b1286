"""The figures of the lifelong study."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nosos.reports.figures import COLOURS, drawing, short

Results = Mapping[str, Mapping[str, Any]]
_BOUNDS = ("joint", "finetune")
_NAMED_ENTITIES = 10


def _by_stage(axes: Axes, results: Results, measure: str, title: str) -> None:
    for (name, result), marker in zip(results.items(), "osD^vP<>X*" * len(results), strict=False):
        stages = range(1, len(result[measure]) + 1)
        style, width = "--" if name in _BOUNDS else "-", 2.4 if name == "e2mc" else 1.3
        (line,) = axes.plot(
            stages, result[measure], style, marker=marker, markersize=3.5, linewidth=width, label=name
        )
        if seeds := result.get(f"{measure}_by_seed"):
            axes.fill_between(
                stages, np.min(seeds, 0), np.max(seeds, 0), color=line.get_color(), alpha=0.1, linewidth=0
            )
    axes.set(title=title, xlabel="Stage")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")


@drawing
def accuracy_curves(results: Results) -> Figure:
    figure = Figure((10, 3.9))
    average, first = figure.subplots(1, 2, sharey=True)
    _by_stage(average, results, "average_accuracy", "Average accuracy over the stages so far")
    _by_stage(first, results, "first_stage_accuracy", "Accuracy on the first stage")
    figure.legend(handles=list(average.lines), loc="outside right center")
    return figure


@drawing
def matrices(results: Results) -> Figure:
    columns = min(3, len(results))
    rows = -(-len(results) // columns)
    figure = Figure((3.3 * columns, 3.1 * rows))
    for place, (name, result) in enumerate(results.items(), 1):
        axes, size = figure.add_subplot(rows, columns, place), len(result["matrix"])
        table = np.array([row + [np.nan] * (size - len(row)) for row in result["matrix"]])
        edges = np.arange(size + 1) + 0.5
        axes.pcolormesh(edges, edges, table, cmap="Blues", vmin=0, vmax=1)
        for (row, column), value in np.ndenumerate(table if size <= 12 else []):
            if column <= row:
                colour = "white" if value > 0.6 else "black"
                axes.text(
                    column + 1, row + 1, f"{100 * value:.0f}", ha="center", va="center", size=7, color=colour
                )
        axes.set(title=name, xlabel="Tested on stage", ylabel="After stage", ylim=(size + 0.5, 0.5))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True))
    return figure


@drawing
def memory_sweep(points: list[dict[str, Any]]) -> Figure:
    figure = Figure((9, 3.2))
    accuracy, gain = figure.subplots(1, 2)
    sizes = [str(point["size"]) for point in points]
    full, bare = (np.array([point[key] for point in points]) for key in ("with_entities", "without_entities"))
    accuracy.plot(sizes, full, "o-", label="e2mc")
    accuracy.plot(sizes, bare, "s-", label="without entities")
    accuracy.legend()
    gain.bar(sizes, np.divide(full - bare, bare, out=np.zeros(len(bare)), where=bare > 0), width=0.55)
    gain.yaxis.set_major_formatter(PercentFormatter(1))
    for axes, title in ((accuracy, "Final average accuracy"), (gain, "Relative gain from entities")):
        axes.set(title=title, xlabel="Notes kept from each stage")
        axes.grid(axis="y")
    return figure


@drawing
def entity_panels(chart: Mapping[str, Any]) -> Figure:
    rows = -(-len(chart["stages"]) // 2)
    figure = Figure((10, 3.8 * rows))
    diseases = np.array([entity["disease"] for entity in chart["entities"]], object)
    extent = np.abs(chart["points"]).max(axis=(0, 1)) * 1.1 + 1e-6
    for place, (stage, points) in enumerate(zip(chart["stages"], np.array(chart["points"]), strict=True), 1):
        axes = figure.add_subplot(rows, 2, place, title=f"After stage {stage}", xticks=[], yticks=[])
        axes.set(xlim=(-extent[0], 1.3 * extent[0]), ylim=(-extent[1], extent[1]))
        x, y = points.T
        dots = {
            short(name): axes.scatter(
                x[diseases == name], y[diseases == name], s=14, alpha=0.75, linewidths=0
            )
            for name in dict.fromkeys(diseases)
        }
        named: list[Any] = []
        for entity, point in zip(chart["entities"], points, strict=True):
            if len(named) < _NAMED_ENTITIES and all(
                (abs(point - other) > extent * (0.3, 0.12)).any() for other in named
            ):
                axes.annotate(
                    short(entity["name"], 14), point, (3, 3), textcoords="offset points", size=9
                ).set_in_layout(False)
                named.append(point)
    shown = list(dots)[: len(COLOURS)]
    figure.legend([dots[name] for name in shown], shown, loc="outside lower center", ncols=4, markerscale=2)
    return figure


@drawing
def aggregation_curves(results: Results) -> Figure:
    figure = Figure((6, 3.2))
    axes = figure.subplots()
    _by_stage(axes, results, "aggregation", "Mean cosine between a note's sub-entities")
    axes.legend()
    return figure
