"""A trained tagger, known by its folder and a digest of the files in it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

from nosos.runtime.errors import NososError

if TYPE_CHECKING:
    from nosos.entities.tagger import Tagger


class TaggerFolder:
    def __init__(self, path: Path, digest: str | None = None) -> None:
        """Without `digest`, the tagger that the folder holds now."""
        self.path = path
        self.digest = digest or _digest(path)

    @cached_property
    def tagger(self) -> "Tagger":
        if not self.path.is_dir():
            raise NososError(f"The tagger that the model reads with is gone. Put it back at {self.path}.")
        if _digest(self.path) != self.digest:
            raise NososError(
                f"The tagger at {self.path} has changed since the model learned with it. "
                "Put the earlier one back, or learn a new model."
            )
        from nosos.entities.tagger import Tagger

        return Tagger.load(self.path)


def _digest(folder: Path) -> str:
    if not folder.is_dir():
        raise NososError(f"There is no tagger at {folder}. Give the folder that `nosos tagger train` wrote.")
    digest = xxhash.xxh3_128()
    # Only what a tagger is made of, since file managers and people leave other files in folders.
    for path in sorted([*folder.rglob("[!.]*.json"), *folder.rglob("[!.]*.safetensors")], key=Path.as_posix):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
