"""The lifelong study as a page."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nosos.reports import lifelong_figures
from nosos.reports.page import About, render, write_page
from nosos.runtime.wording import counted, listed, percent


def _finals(result: Mapping[str, Any]) -> list[float]:
    return [curve[-1] for curve in result["average_accuracy_by_seed"]]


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
        finals = _finals(result)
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


def _answer(study: Mapping[str, Any]) -> str:
    rows, stages = study["methods"] | study["ablations"], counted(len(study["stages"][0]), "stage")
    if not rows:
        best = max(study["memory"], key=lambda point: point["with_entities"])
        share, size = percent(best["with_entities"]), counted(best["size"], "note")
        return f"After {stages}, e2mc is most accurate, at {share}, when it keeps {size} from each."
    finals = {name: _finals(result) for name, result in rows.items()}
    means = {name: float(np.mean(values)) for name, values in finals.items()}
    name = max(means, key=means.__getitem__)
    answer = f"After {stages}, “{name}” is right for {percent(means[name])} of test notes"
    answer += f", the best of the {len(rows)} compared." if len(rows) > 1 else "."
    rival = "replay" if "replay" in rows else "without alignment"
    if "e2mc" in rows and rival in rows:
        lead, pair = means["e2mc"] - means[rival], (finals["e2mc"], finals[rival])
        answer += (
            f" E²MC is {100 * abs(lead):.1f} points {'behind' if lead < 0 else 'ahead of'} plain replay, "
        )
        if min(map(len, pair)) == 1:
            return answer + "on one seed, so that may be chance."
        spread = max(np.std(values, ddof=1) for values in pair)
        answer += f"which is {'more than' if abs(lead) > spread else 'within'} the spread between seeds."
    return answer


def _entities_by_disease(chart: Mapping[str, Any] | None) -> dict[str, list[str]]:
    """The diseases with most entities come first."""
    names = defaultdict(list)
    for entity in chart["entities"] if chart else ():
        names[entity["disease"]].append(entity["name"])
    return dict(sorted(names.items(), key=lambda item: -len(item[1])))


def write_lifelong_study(path: Path, study: Mapping[str, Any], data: str) -> None:
    """`data` describes the notes in a line."""
    rows, entities = study["methods"] | study["ablations"], _entities_by_disease(study["entity_map"])
    compared = ["e2mc", "replay" if "replay" in rows else "without alignment"]
    methods = listed(list(dict.fromkeys(row["method"] for row in rows.values())) or ["e2mc"])
    page = render(
        "lifelong.html",
        About(f"Trained anew for this study: {methods}", data, study["warnings"]),
        **study,
        conclusion=_answer(study),
        rows=rows,
        aggregated={name: rows[name] for name in compared if name in rows and rows[name]["aggregation"]},
        entities=entities,
        styles=lifelong_figures.row_styles(rows),
        disease_styles=lifelong_figures.disease_styles(list(entities)),
        draw=lifelong_figures,
        scores_table=scores_table,
    )
    write_page(path, page)
