"""The rules by which notes are read. A note can be subtracted exactly only by the rules that read it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from xxhash import xxh3_64_intdigest

from nosos.entities.reader import Reader
from nosos.notes.sections import Sections
from nosos.runtime.arrays import State


@dataclass(frozen=True, eq=False)
class Rules:
    sections: Sections
    reader: Reader

    @cached_property
    def digest(self) -> int:
        return xxh3_64_intdigest(
            json.dumps([self.sections.state().facts, self.reader.digest], sort_keys=True).encode()
        )

    @property
    def are_older(self) -> bool:
        """Whether they differ from those that a new model gets."""
        return self.reader.reads_by_older_rules or self.sections.reads_by_older_rules

    def state(self) -> State:
        return State.of(sections=self.sections.state(), reader=self.reader.state())

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(Sections.restore(state.part("sections")), Reader.restore(state.part("reader")))
