"""Write a file whole or not at all."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nosos.runtime.errors import NososError


def check_writable(path: Path) -> None:
    target = path.resolve()
    if not target.parent.is_dir():
        raise NososError(f"Cannot write {path}: the folder {path.parent} does not exist. Create it first.")
    if target.exists() and not target.is_file():
        raise NososError(f"Cannot write {path}: it is not a plain file. Give a file's name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, for its owner's eyes alone, that replaces it if the block succeeds."""
    check_writable(path)
    target = path.resolve()
    # In a folder of its own, which also takes the temporary files of whatever library writes it.
    with tempfile.TemporaryDirectory(".draft", f".{target.name}.", target.parent) as folder:
        yield (draft := Path(folder, target.name))
        draft.chmod(0o600)
        with draft.open("r+b") as written:
            os.fsync(written)
        draft.replace(target)


def remove_drafts(path: Path) -> None:
    """A writer that was killed leaves its draft, which is patient data too. Call this only under a lock."""
    target = path.resolve()
    for folder in target.parent.glob(f".{glob.escape(target.name)}.{'?' * 8}.draft"):
        shutil.rmtree(folder)
