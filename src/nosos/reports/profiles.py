"""What a model has learned about each disease, as one page."""

import math
from os import PathLike
from typing import Any

from nosos.analysis.term_counts import SMALLEST_COUNT
from nosos.reports.page import About, described_model, render, write_page
from nosos.reports.profile_tables import leading, name_of, tables_of
from nosos.runtime.wording import counted

_MOST_DISEASES = 100
_MOST_ROWS, _MOST_ROWS_ALONE = 8, 25
_HIGHEST_RATIO = 1000  # where the bars end


def write_profiles(
    path: str | PathLike[str],
    profiles: dict[str, Any],
    info: dict[str, Any],
    model_file: str | PathLike[str] | None = None,
) -> None:
    """`profiles` are from `nosos.profile`, and `info` from the model."""
    data = f"The model's own counts of the {counted(profiles['notes'], 'note')} that it has learned"
    alone = len(profiles["diseases"]) == 1
    described = [one for one in profiles["diseases"] if alone or any(tables_of(one))]
    page = render(
        "profiles.html",
        About(described_model(info, model_file), data, profiles["warnings"]),
        diseases=profiles["diseases"],
        described=described,
        shown=described[:_MOST_DISEASES],
        plain=[name_of(one) for one in profiles["diseases"] if not alone and not any(tables_of(one))],
        alone=alone,
        most_rows=_MOST_ROWS_ALONE if alone else _MOST_ROWS,
        smallest=SMALLEST_COUNT,
        tables_of=tables_of,
        name_of=name_of,
        leading=leading,
        place=lambda ratio: math.log(ratio, _HIGHEST_RATIO),
    )
    write_page(path, page)
