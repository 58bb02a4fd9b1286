"""The model file: safetensors, with JSON facts and a format number in its header."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from xxhash import xxh3_64_hexdigest

from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError
from nosos.runtime.files import check_writable, remove_drafts, replacing

FORMAT = 1
_MARK = "nosos"


class _Tensors(Mapping[str, Array]):
    """Read when first asked for, from the file as it was opened, even if it has been replaced since."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = cast(Any, safe_open(path, "numpy"))
        self._read: dict[str, Array] = {}
        self.header = json.loads((self._file.metadata() or {})[_MARK])

    def __getitem__(self, name: str) -> Array:
        if name not in self._read:
            checksum = self.header["checksums"][name]
            tensor = self._file.get_tensor(name)
            if _checksum(tensor) != checksum:
                raise NososError(f"{self._path} is damaged. Restore it from a copy.")
            self._read[name] = tensor
            if len(self._read) == len(self):
                del self._file  # Windows cannot replace a file that is open
        return self._read[name]

    def __iter__(self) -> Iterator[str]:
        yield from self.header["checksums"]

    def __len__(self) -> int:
        return len(self.header["checksums"])


def read(path: Path) -> State:
    if not path.is_file():
        raise NososError(f"There is no model file at {path}. Create one with: nosos learn MODEL FILE")
    path.open("rb").close()  # for the system's own words if it may not be read
    try:
        tensors = _Tensors(path)
        if (format := tensors.header["format"]) > FORMAT:
            raise NososError(f"{path} has format {format}, from a newer nosos. Upgrade nosos to open it.")
        return State(tensors.header["facts"], tensors)
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError):
        raise NososError(
            f"{path} is not a nosos model, or is cut short. MODEL comes before FILE; check the name."
        ) from None


def is_model(path: Path) -> bool:
    try:
        _Tensors(path)
    except (SafetensorError, KeyError, json.JSONDecodeError):
        return False
    return True


def write(path: Path, state: State) -> None:
    tensors = {name: np.require(tensor, requirements="C") for name, tensor in state.tensors.items()}
    checksums = {name: _checksum(tensor) for name, tensor in tensors.items()}
    header = json.dumps({"format": FORMAT, "facts": state.facts, "checksums": checksums})
    with locked(path), replacing(path) as draft:
        try:
            save_file(tensors, draft, {_MARK: header})
        except SafetensorError as error:
            raise NososError(f"Could not write {path}, which is unchanged: {error}") from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for other writers of this model. Refuses a path that holds anything but a model."""
    from filelock import FileLock

    check_writable(path)
    target = path.resolve()
    if target.exists():
        read(path)
    with FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True):
        remove_drafts(path)
        yield


def _checksum(tensor: Array) -> str:
    return xxh3_64_hexdigest(tensor.reshape(-1).view(np.uint8).data)
