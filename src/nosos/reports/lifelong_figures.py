"""The panels of the lifelong study. Legends and titles, which may be long, are left to the page."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nosos.reports.figures import COLOURS, PANEL, drawing, short

Results = Mapping[str, Mapping[str, Any]]

_METHODS = ("closed-form", "e2mc", "replay", "mbpa", "gem", "agem", "ewc", "entm", "joint", "finetune")
_PALETTE = (*COLOURS, "#b2004c", "#7aa600", "#00585e", "#2a2ad4", "#e000d0", "#5c1a00", "#00c2b2", "#ff8f80")
_SYMBOLS = {"o": "●", "s": "■", "D": "◆", "^": "▲", "v": "▼", "P": "✚", "*": "★"}  # by Matplotlib's marker
_COLOURED_DISEASES = 9
_NAMED_ENTITIES = 10
_MAX_LABEL_LENGTH = 14
_MAX_NUMBERED_STAGES = 10


class Style(NamedTuple):
    colour: str
    marker: str

    @property
    def symbol(self) -> str:
        return _SYMBOLS[self.marker]


OTHER_DISEASES = Style("#b9c2cb", "o")


def _style(number: int) -> Style:
    """The numbers of colours and of markers are coprime, so a pair repeats only after their product."""
    return Style(_PALETTE[number % len(_PALETTE)], list(_SYMBOLS)[number % len(_SYMBOLS)])


def row_styles(names: Iterable[str]) -> dict[str, Style]:
    """A method looks the same in every figure and every report, and other rows look like no method."""
    numbers = {name: number for number, name in enumerate([*_METHODS, "without entities"])}
    spare = count(len(numbers))
    numbers["without alignment"] = numbers["replay"]
    numbers |= {name: next(spare) for name in dict.fromkeys(names) if name not in numbers}
    return {name: _style(number) for name, number in numbers.items()}


def disease_styles(diseases: Sequence[str]) -> dict[str, Style]:
    """For the first few diseases only: more colours could not be told apart among small dots."""
    return {disease: _style(number) for number, disease in enumerate(diseases[:_COLOURED_DISEASES])}


@drawing
def curves(results: Results, styles: Mapping[str, Style], measure: str, title: str) -> Figure:
    figure = Figure(PANEL)
    axes = figure.add_subplot(title=title, xlabel="Stage")
    for name, result in results.items():
        stages, (colour, marker) = range(1, len(result[measure]) + 1), styles[name]
        width = 2.2 if name == "e2mc" else 1.2
        axes.plot(stages, result[measure], color=colour, marker=marker, markersize=3.5, linewidth=width)
        if seeds := result.get(f"{measure}_by_seed"):
            axes.fill_between(
                stages, np.min(seeds, 0), np.max(seeds, 0), color=colour, alpha=0.1, linewidth=0
            )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
    return figure


@drawing
def accuracy_matrix(matrix: list[list[float]]) -> Figure:
    figure, size = Figure(PANEL), len(matrix)
    axes = figure.add_subplot(xlabel="Tested on stage", ylabel="After stage", ylim=(size + 0.5, 0.5))
    table, edges = [row + [np.nan] * (size - len(row)) for row in matrix], np.arange(size + 1) + 0.5
    axes.pcolormesh(edges, edges, table, cmap="Blues", vmin=0, vmax=1)
    for after, row in enumerate(matrix if size <= _MAX_NUMBERED_STAGES else [], 1):
        for tested, value in enumerate(row, 1):
            colour = "white" if value > 0.6 else "black"
            axes.text(tested, after, f"{100 * value:.0f}", ha="center", va="center", size=8.5, color=colour)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure


def _memory_panel(points: list[dict[str, Any]], title: str) -> tuple[Figure, list[str], Any, Any]:
    figure = Figure(PANEL)
    figure.add_subplot(title=title, xlabel="Notes kept from each stage").grid(axis="y")
    full, bare = (np.array([point[key] for point in points]) for key in ("with_entities", "without_entities"))
    return figure, [str(point["size"]) for point in points], full, bare


@drawing
def memory_accuracy(points: list[dict[str, Any]], styles: Mapping[str, Style]) -> Figure:
    figure, sizes, full, bare = _memory_panel(points, "Final average accuracy")
    for name, accuracies in ("e2mc", full), ("without entities", bare):
        figure.axes[0].plot(sizes, accuracies, color=styles[name].colour, marker=styles[name].marker)
    return figure


@drawing
def memory_gain(points: list[dict[str, Any]], styles: Mapping[str, Style]) -> Figure:
    figure, sizes, full, bare = _memory_panel(points, "Relative gain from entities")
    gains = np.divide(full - bare, bare, out=np.zeros(len(bare)), where=bare > 0)
    figure.axes[0].bar(sizes, gains, width=0.55, color=styles["e2mc"].colour)
    figure.axes[0].yaxis.set_major_formatter(PercentFormatter(1))
    return figure


@drawing
def entity_panel(chart: Mapping[str, Any], panel: int, styles: Mapping[str, Style]) -> Figure:
    figure, points = Figure(PANEL), np.array(chart["points"][panel])
    axes = figure.add_subplot(title=f"After stage {chart['stages'][panel]}", xticks=[], yticks=[])
    extent = np.abs(chart["points"]).max(axis=(0, 1)) * 1.15 + 1e-6
    axes.set(xlim=(-extent[0], extent[0]), ylim=(-extent[1], extent[1]))
    own = [styles.get(entity["disease"], OTHER_DISEASES) for entity in chart["entities"]]
    for style in dict.fromkeys([OTHER_DISEASES, *own]):
        x, y = points[[each == style for each in own]].T
        axes.scatter(x, y, s=18, color=style.colour, marker=style.marker, linewidths=0)
    named: list[float] = []
    for entity, point in zip(chart["entities"], points, strict=True):
        has_a_line = all(abs(point[1] - other) > 0.16 * extent[1] for other in named)
        if len(named) < _NAMED_ENTITIES and has_a_line and len(entity["name"]) <= _MAX_LABEL_LENGTH:
            side = "right" if point[0] > 0 else "left"
            label = axes.annotate(short(entity["name"]), point, (0, 3), textcoords="offset points", ha=side)
            label.set_in_layout(False)
            named.append(point[1])
    return figure
