"""Array types, and the form in which anything is saved."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class State:
    """JSON facts and named tensors. Tensors from a file are read when they are first asked for.

    Facts go in the file's header, which every command parses, so anything large belongs in a tensor.
    """

    facts: dict[str, Any] = field(default_factory=dict)
    tensors: Mapping[str, Array] = field(default_factory=dict)

    @classmethod
    def of(cls, **parts: "State") -> "State":
        readers = {
            f"{name}.{key}": read
            for name, part in parts.items()
            for key, read in Lazy.of(part.tensors).items()
        }
        return cls({name: part.facts for name, part in parts.items()}, Lazy(readers))

    def part(self, name: str) -> "State":
        readers, prefix = Lazy.of(self.tensors), f"{name}."
        return State(
            self.facts[name],
            Lazy({key.removeprefix(prefix): readers[key] for key in readers if key.startswith(prefix)}),
        )


@dataclass(frozen=True, eq=False)
class Lazy(Mapping[str, Array]):
    """Tensors, each given by a function that is called whenever it is asked for."""

    readers: Mapping[str, Callable[[], Array]]

    @staticmethod
    def of(tensors: Mapping[str, Array]) -> dict[str, Callable[[], Array]]:
        """A reader for each of these tensors."""
        if isinstance(tensors, Lazy):
            return dict(tensors.readers)
        return {name: partial(tensors.__getitem__, name) for name in tensors}

    def __getitem__(self, name: str) -> Array:
        return self.readers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self.readers

    def __iter__(self) -> Iterator[str]:
        return iter(self.readers)

    def __len__(self) -> int:
        return len(self.readers)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def as_tensor(value: Any) -> Array:
    """JSON that is too large for the facts."""
    return np.frombuffer(json.dumps(value, default=vars).encode(), np.uint8)


def from_tensor(tensor: Array) -> Any:
    return json.loads(tensor.tobytes())
