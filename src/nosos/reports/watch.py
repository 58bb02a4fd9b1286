"""The page that `nosos watch --report` writes."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from nosos.analysis import watch_wording
from nosos.reports.page import About, described_data, described_model, render, write_page


def write_watch(
    path: str | PathLike[str],
    found: Mapping[str, Any],
    info: Mapping[str, Any],
    model_file: str | PathLike[str] | None = None,
    files: Iterable[str | PathLike[str]] = (),
) -> None:
    """`found` is from `nosos.watch`, and `info` from the model."""
    quotes = bool(found["clusters"] or (found["drift"]["wording"] or {}).get("changed"))
    about = About(
        described_model(info, model_file), described_data(files, found["notes"]), found["warnings"], quotes
    )
    write_page(path, render("watch.html", about, found=found, wording=watch_wording))
