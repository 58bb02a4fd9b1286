"""Array types, and the form in which anything is saved."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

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
        return cls(
            {name: part.facts for name, part in parts.items()},
            {f"{name}.{key}": tensor for name, part in parts.items() for key, tensor in part.tensors.items()},
        )

    def part(self, name: str) -> "State":
        return State(self.facts[name], _Prefixed(self.tensors, f"{name}."))


@dataclass(frozen=True)
class _Prefixed(Mapping[str, Array]):
    tensors: Mapping[str, Array]
    prefix: str

    def __getitem__(self, key: str) -> Array:
        return self.tensors[self.prefix + key]

    def __iter__(self) -> Iterator[str]:
        return (key.removeprefix(self.prefix) for key in self.tensors if key.startswith(self.prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)
