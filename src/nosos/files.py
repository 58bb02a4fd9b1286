"""Write a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nosos.errors import NososError


def check_writable(path: Path) -> None:
    target = path.resolve()
    if not target.parent.is_dir():
        raise NososError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise NososError(f"Cannot write {path}: it is not a plain file. Give a file's name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, readable by its owner alone, which becomes `path` if the block succeeds."""
    check_writable(path)
    target = path.resolve()
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".draft")
    os.close(handle)
    draft = Path(name)
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
