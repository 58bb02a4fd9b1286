"""Terms and their types: the built-in lists and the user's own."""

import json
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

_LISTS = Path(__file__).with_name("terms")

# These only help to find entities: the words of durations and measurements, joining words, false friends,
# and the endings that make a test or a treatment of the terms before them.
HELPING_TYPES = frozenset(
    {"number_word", "time_unit", "measure_unit", "site_preposition", "site_article", "site_link", "ignore"}
    | {"test_ending", "treatment_ending"}
)


class Entry(NamedTuple):
    term: str
    type: str
    # Also an ordinary word, so it needs its capitals or, if it has none, another term beside it.
    guarded: bool


@dataclass(frozen=True)
class Lexicon:
    built_in: dict[str, list[str]]  # terms by type
    guarded: list[str]
    own: dict[str, str]  # types by term
    vital_signs: list[str] = field(default_factory=list)  # the tests that make one entity with their value
    longest_wins: bool = False  # of terms that overlap; otherwise the one that starts first
    dashes_part: bool = False  # a dash after a space is no hyphen, as in "soft -guarding"
    narrative: list[str] = field(default_factory=list)  # words that are never evidence

    def entries(self) -> list[Entry]:
        """Of terms that are spelled alike the last wins, so helping words come first and the user's last."""
        guarded = set(self.guarded)
        types = sorted(self.built_in, key=lambda type_: type_ not in HELPING_TYPES)
        listed = [Entry(term, type_, term in guarded) for type_ in types for term in self.built_in[type_]]
        for term, type_ in self.own.items():
            listed.append(Entry(term, type_, term.isupper() and (len(term) <= 3 or term in guarded)))
        return listed

    def to_bytes(self) -> bytes:
        return json.dumps(vars(self), ensure_ascii=False, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        return cls(**json.loads(saved))


def built_in_with(own: dict[str, str]) -> bytes:
    """The saved form of the built-in lexicon with the user's terms."""
    terms, guarded = _read_lists()
    vital_signs = terms.get("vital_sign", [])
    built_in = {type_: listed for type_, listed in terms.items() if type_ != "vital_sign"}
    built_in["test"] = built_in.get("test", []) + vital_signs
    narrative = _read_list(_LISTS / "narrative.txt")
    return Lexicon(
        built_in, guarded, own, vital_signs, longest_wins=True, dashes_part=True, narrative=narrative
    ).to_bytes()


@cache
def _read_lists() -> tuple[dict[str, list[str]], list[str]]:
    terms: dict[str, list[str]] = {}
    guarded = []
    for path in sorted(_LISTS.glob("*/*.txt")):
        listed = _read_list(path)
        terms.setdefault(path.stem, []).extend(term.removeprefix("?") for term in listed)
        guarded += [term[1:] for term in listed if term.startswith("?")]
    return terms, guarded


@cache
def _read_list(path: Path) -> list[str]:
    lines = [line for line in path.read_text("utf-8").splitlines() if line and not line.startswith("#")]
    return ", ".join(lines).split(", ")
