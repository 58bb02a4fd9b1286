"""The lifelong study as a page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nosos.reports import lifelong_figures
from nosos.reports.page import render, write_page


def scores_table(results: lifelong_figures.Results) -> tuple[list[str], list[list[str]]]:
    """After the last stage. The deviation is over seeds, and seconds are CPU time over all stages."""
    header = [
        "method",
        "accuracy",
        "sd",
        "first stage",
        "forgetting",
        "ECE",
        "learning s",
        "testing s",
        "notes kept",
    ]
    rows = []
    for name, result in results.items():
        finals = [curve[-1] for curve in result["average_accuracy_by_seed"]]
        deviation = f"{np.std(finals, ddof=1):.3f}" if len(finals) > 1 else ""
        shares = (
            f"{value:.3f}"
            for value in (result["first_stage_accuracy"][-1], result["forgetting"], result["ece"])
        )
        seconds = (f"{result[key]:,.1f}" for key in ("learning_seconds", "testing_seconds"))
        rows.append(
            [name, f"{np.mean(finals):.3f}", deviation, *shares, *seconds, f"{result['notes_kept']:,.0f}"]
        )
    return header, rows


def stages_table(results: lifelong_figures.Results) -> tuple[list[str], list[list[str]]]:
    curves = zip(*(result["average_accuracy"] for result in results.values()), strict=True)
    rows = [[str(stage), *(f"{value:.3f}" for value in row)] for stage, row in enumerate(curves, 1)]
    return ["stage", *results], rows


def write_lifelong_study(path: Path, study: Mapping[str, Any]) -> None:
    every = study["methods"] | study["ablations"]
    compared = {
        "e2mc": every.get("e2mc"),
        "without alignment": every.get("replay") or every.get("without alignment"),
    }
    page = render(
        "lifelong.html",
        **study,
        aggregated={name: result for name, result in compared.items() if result and result["aggregation"]},
        draw=lifelong_figures,
        scores_table=scores_table,
        stages_table=stages_table,
    )
    write_page(path, page)
