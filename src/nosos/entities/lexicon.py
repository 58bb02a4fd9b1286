"""Terms and their types: the built-in lists and the user's own."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

_LISTS = Path(__file__).with_name("terms")

# These only help to find entities: the words of durations and measurements, joining words, and false friends.
HELPING_TYPES = frozenset({"number", "time_unit", "unit", "preposition", "article", "link", "ignore"})


@dataclass(frozen=True)
class Lexicon:
    """Terms by type. A guarded term is also an ordinary word, so it counts only in the right company."""

    built_in: dict[str, list[str]]
    guarded: list[str]
    own: dict[str, str]

    def entries(self) -> list[tuple[str, str]]:
        """Each term and its type. The user's come last, since the last of two spellings wins."""
        return [(term, type_) for type_, terms in self.built_in.items() for term in terms] + [
            *self.own.items()
        ]

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self), ensure_ascii=False, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        return cls(**json.loads(saved))


def built_in_with(own: dict[str, str]) -> bytes:
    """The saved form of the built-in lexicon with the user's terms."""
    built_in, guarded = _read_lists()
    abbreviations = [term for term in own if term.isupper() and term.isalpha() and len(term) <= 3]
    return Lexicon(built_in, guarded + abbreviations, own).to_bytes()


@cache
def _read_lists() -> tuple[dict[str, list[str]], list[str]]:
    terms: dict[str, list[str]] = {}
    guarded = []
    for path in sorted(_LISTS.glob("*/*.txt")):
        lines = [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]
        listed = ", ".join(lines).split(", ")
        terms.setdefault(path.stem, []).extend(term.removeprefix("?") for term in listed)
        guarded += [term[1:] for term in listed if term.startswith("?")]
    return terms, guarded
