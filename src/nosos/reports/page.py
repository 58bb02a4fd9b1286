"""One page with no script and no outside asset. Templates extend `frame.html`, and escape every value."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

import nosos
from nosos.runtime.files import replacing
from nosos.runtime.wording import counted, listed, percent


class About(NamedTuple):
    """What a reader who did not run the command must be told."""

    model: str
    data: str
    warnings: Sequence[str] = ()  # every one that the command printed
    quotes_notes: bool = False


def described_model(info: Mapping[str, Any], file: str | PathLike[str] | None = None) -> str:
    """A model in a line, from its `info()`."""
    name = f"{Path(file).name} ({info['method']})" if file else info["method"]
    diseases, notes = counted(len(info["diseases"]), "disease"), counted(info["notes"], "note")
    dates = [stage["date"] for stage in info["stages"] if stage["date"]]
    return f"{name}: {diseases} from {notes}" + (f", last taught on {max(dates)}" if dates else "")


def described_data(files: Iterable[str | PathLike[str]], notes: int) -> str:
    """Folders are left off, since a report travels."""
    names = dict.fromkeys("standard input" if file == "-" else Path(file).name for file in files)
    return ": ".join(filter(None, [listed(list(names)), counted(notes, "note")]))


def render(template: str, about: About | None = None, **values: Any) -> str:
    frame = {"about": about, "version": nosos.__version__, "today": date.today().isoformat()}
    return _environment().get_template(template).render(**frame, **values)


def write_page(path: str | PathLike[str], page: str) -> None:
    with replacing(Path(path)) as draft:
        draft.write_text(page, "utf-8", "replace")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    environment.filters.update(counted=counted, listed=listed, percent=percent, number="{:,}".format)
    return environment
