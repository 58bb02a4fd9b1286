"""The model file: safetensors, with JSON facts, checksums and a format number in its header."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast
from weakref import WeakValueDictionary

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from xxhash import xxh3_64_hexdigest

from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError
from nosos.runtime.files import check_writable, remove_drafts, replacing

FORMAT = 2
_MARK, _CHECKSUM = "nosos", "checksum"
_open_files: "WeakValueDictionary[int, _Tensors]" = WeakValueDictionary()


class _Tensors(Mapping[str, Array]):
    """Read when first asked for, from the file as it was opened, even if it has been replaced since."""

    def __init__(self, path: Path) -> None:
        self.path, self._name = path.resolve(), path
        self._file = cast(Any, safe_open(path, "numpy"))
        self._read: dict[str, Array] = {}
        self._checked: set[str] = set()
        self._reading = threading.Lock()
        metadata = self._file.metadata() or {}
        checksum = metadata.get(_CHECKSUM)
        if checksum and checksum != xxh3_64_hexdigest(metadata[_MARK].encode()):
            raise damaged(path)
        self.header = json.loads(metadata[_MARK])
        if self.header["format"] > FORMAT:
            raise NososError(
                f"{path} has format {self.header['format']}, from a newer nosos. Upgrade nosos to open it."
            )
        if bool(checksum) != (self.header["format"] != 1) or set(self._file.keys()) != set(self):
            raise damaged(path)
        _open_files[id(self)] = self

    def __getitem__(self, name: str) -> Array:
        if name not in self._checked:
            checksum = self.header["checksums"][name]
            self.fetch([name])
            if _checksum(self._read[name]) != checksum:
                raise damaged(self._name)
            self._checked.add(name)
        return self._read[name]

    def fetch(self, names: Iterable[str]) -> None:
        """Once every tensor is in memory, the file is closed."""
        with self._reading:
            self._read |= {name: self._file.get_tensor(name) for name in names if name not in self._read}
            if len(self._read) == len(self):
                self._file = None

    def __iter__(self) -> Iterator[str]:
        yield from self.header["checksums"]

    def __len__(self) -> int:
        return len(self.header["checksums"])


def read(path: Path) -> State:
    """The state as it was saved, with its format among the facts."""
    if not path.is_file():
        raise NososError(
            f"There is no model file at {path}. Learn one first, as with: nosos learn MODEL FILE"
        )
    path.open("rb").close()  # for the system's own words if it may not be read
    try:
        tensors = _Tensors(path)
        return State(tensors.header["facts"] | {"format": tensors.header["format"]}, tensors)
    except (SafetensorError, KeyError, TypeError, json.JSONDecodeError):
        raise NososError(
            f"{path} is not a nosos model, or is cut short. "
            "Check its name; in a command, MODEL comes before FILE."
        ) from None


def damaged(path: Path) -> NososError:
    return NososError(f"{path} is damaged. Restore it from a copy.")


def is_model(path: Path) -> bool:
    try:
        _Tensors(path)
    except (SafetensorError, KeyError, json.JSONDecodeError):
        return False
    except NososError:  # damaged, or from a newer nosos
        pass
    return True


def write(path: Path, state: State) -> None:
    tensors = {name: np.require(tensor, requirements="C") for name, tensor in state.tensors.items()}
    checksums = {name: _checksum(tensor) for name, tensor in tensors.items()}
    header = json.dumps({"format": FORMAT, "facts": state.facts, "checksums": checksums})
    with locked(path), replacing(path) as draft:
        try:
            save_file(tensors, draft, {_MARK: header, _CHECKSUM: xxh3_64_hexdigest(header.encode())})
        except SafetensorError as error:
            raise NososError(f"Could not write {path}, which is unchanged: {error}") from None
        # Windows cannot replace a file that is open, so models that were loaded from it take the rest now.
        for opened in list(_open_files.values()):
            if opened.path == path.resolve():
                opened.fetch(opened)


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
