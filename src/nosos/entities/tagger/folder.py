"""A tagger's folder, written whole or not at all, and never over anything else."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nosos.runtime.errors import NososError

FACTS, HEAD, ENCODER = "tagger.json", "head.safetensors", "encoder"


def is_tagger(path: Path) -> bool:
    return all((path / name).is_file() for name in (FACTS, HEAD, f"{ENCODER}/model.safetensors"))


def check_target(path: Path) -> None:
    """Only a new name, an empty folder, or a folder with a tagger and nothing else, can take a tagger."""
    parent = path.resolve().parent
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise NososError(
            f"Cannot write {path}: {parent} is not a folder that you can write in. Give another."
        )
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not is_tagger(path):
        raise NososError(f"{path} exists and is not a tagger, so it is kept. Give a new folder's name.")
    if others := {entry.name for entry in path.iterdir()} - {FACTS, HEAD, ENCODER, ".DS_Store"}:
        raise NososError(f"{path} also holds {min(others)}, which would be lost. Give a new folder's name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft folder, open to its owner alone, which becomes `path` if the block succeeds."""
    check_target(path)
    target = path.resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as beside:
        draft, old = Path(beside, "draft"), Path(beside, "old")
        draft.mkdir(0o700)
        yield draft
        try:
            if target.exists():
                target.rename(old)
            draft.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
