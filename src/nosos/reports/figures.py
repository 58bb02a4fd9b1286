"""Matplotlib figures as inline SVG. Text stays text, so the browser's fonts draw Chinese."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

P = ParamSpec("P")

# In inches. A figure no wider than this keeps its text at full size on a phone, and two fit across A4.
PANEL = (3.45, 2.9)
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
    "#56b4e9", "#7b52ab", "#8c6d31", "#1b2733", "#8a96a3",
)  # fmt: skip
_STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nosos",
    "text.parse_math": False,
    "font.size": 9.5,
    "font.family": "DejaVu Sans",  # only to measure with: a missing glyph is about as wide as a Chinese one
    "figure.constrained_layout.use": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a96a3",
    "axes.titlesize": 10.5,
    "axes.axisbelow": True,
    "grid.color": "#e4e9ee",
    "legend.frameon": False,
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def drawing(draw: Callable[P, Figure]) -> Callable[P, Markup]:
    """Make a function that builds a `Figure` do so in the reports' style, and return it as SVG."""

    @wraps(draw)
    def as_svg(*args: P.args, **kwargs: P.kwargs) -> Markup:
        svg = io.StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*args, **kwargs).savefig(svg, format="svg", metadata=blank)
        text = svg.getvalue().replace("'DejaVu Sans'", "system-ui, sans-serif")
        return Markup(text[text.index("<svg") :])

    return as_svg


def short(label: str, most: int = 24) -> str:
    """A user's text, made fit for a figure: one line of at most so many characters."""
    label = " ".join(_NOT_IN_XML.sub(" ", label).split())
    return label if len(label) <= most else label[: most - 1] + "…"
