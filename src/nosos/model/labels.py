"""Which disease each label names, and how a model spells it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from nosos.notes.labels import disease_key


@dataclass(frozen=True)
class Labels:
    """Methods know a disease by its key, which all its spellings share."""

    spellings: dict[str, str] = field(default_factory=dict)  # by key, as first spelled

    def key(self, label: str) -> str:
        return disease_key(label)

    def of(self, diseases: Iterable[str], spellings: Mapping[str, str]) -> Self:
        """The labels of just these diseases. New ones are spelled as in `spellings`."""
        known = {**spellings, **self.spellings}
        return replace(self, spellings={disease: known[disease] for disease in diseases})
