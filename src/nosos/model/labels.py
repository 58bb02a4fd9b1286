"""Which disease each label names, and how a model spells it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from nosos.codes import CodeTable
from nosos.notes.labels import disease_key, folded_label
from nosos.runtime.arrays import State


@dataclass(frozen=True)
class Labels:
    """Methods know a disease by its key, which all its spellings share."""

    spellings: dict[str, str] = field(default_factory=dict)  # by key, as first spelled
    renamed: dict[str, str] = field(
        default_factory=dict
    )  # from an old label's key to the label that replaces it
    codes: CodeTable | None = None
    level: int | None = None  # the length to which codes are cut, as 3 for ICD's categories

    @cached_property
    def table(self) -> CodeTable | None:
        """The code table, as far as the model's level."""
        return None if self.codes is None else self.codes.with_level(self.level)

    def resolve(self, label: str) -> tuple[str, str]:
        """The key and the spelling of the disease that this label names. A blank label has the key ""."""
        label = self._at_level(self.renamed.get(self.standard_key(label), label).strip())
        if (key := folded_label(label)) not in self.spellings:
            key = self._known.get(key := self.standard_key(label), key)
        return key, label

    def key(self, label: str) -> str:
        return self.resolve(label)[0]

    def standard_key(self, label: str) -> str:
        """The key that a new disease of this name gets."""
        return disease_key(label) if self.codes is None else self.codes.key(label)

    def of(self, diseases: Iterable[str], spellings: Mapping[str, str]) -> Self:
        """The labels of just these diseases. New ones are spelled as in `spellings`."""
        known = {**spellings, **self.spellings}
        kept = {disease: known[disease] for disease in diseases}
        return self if kept == self.spellings else replace(self, spellings=kept)

    def _at_level(self, label: str) -> str:
        if not self.level:
            return label
        label = (CodeTable.of([]) if self.codes is None else self.codes).at_level(label, self.level)
        return self.renamed.get(self.standard_key(label), label)

    @cached_property
    def _known(self) -> dict[str, str]:
        """A disease keeps the key that it was learned under, even if a new one would get another."""
        return {self.standard_key(label): key for key, label in reversed(self.spellings.items())}

    def state(self) -> State:
        table = State() if self.codes is None else State.of(codes=self.codes.state())
        facts = {"spellings": self.spellings, "renamed": self.renamed, "level": self.level}
        return State(facts | table.facts, table.tensors)

    @classmethod
    def restore(cls, state: State) -> Self:
        codes = CodeTable(state.part("codes")) if "codes" in state.facts else None
        return cls(state.facts["spellings"], state.facts["renamed"], codes, state.facts["level"])
