"""One page with no script and no outside asset. Templates extend `frame.html`, and escape every value."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

import nosos
from nosos.runtime.files import replacing


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(version=nosos.__version__, **values)


def write_page(path: Path, page: str) -> None:
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "replace")


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
