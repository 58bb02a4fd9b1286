"""Leave out the sections of a note that give the answer away, as ENTM does (its section 4.1.1)."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

from nosos.notes.sections.headings import Headings
from nosos.notes.sections.older import OlderRules
from nosos.notes.sections.rules import Rules
from nosos.notes.sections.spans import Kept, LeftOut
from nosos.runtime.arrays import State
from nosos.runtime.errors import NososError
from nosos.text.lists import Lists, read_lists

__all__ = ["MODES", "Kept", "LeftOut", "Sections"]

MODES = ("admission", "all")

_FILE = Path(__file__).with_name("headings.toml")


class Sections:
    """With the mode "admission", keeps what was known when the patient came. With "all", keeps everything."""

    def __init__(self, mode: str = "admission", lists: Lists | None = None) -> None:
        if mode not in MODES:
            raise NososError(f"There is no choice of sections called {mode!r}. Use {' or '.join(MODES)}.")
        self.mode = mode
        self._lists = read_lists(_FILE) if lists is None else lists

    @property
    def reads_by_older_rules(self) -> bool:
        """Whether sections are left out by other heading data than a new model would carry."""
        return self.mode != "all" and self._lists != read_lists(_FILE)

    def keep(self, texts: Sequence[str]) -> Kept:
        """What is read of each note, and where the rest stood."""
        kept = Kept(list(texts), {})
        if self.mode != "all":
            rules = _rules(tuple(self._lists.items()))
            for row in rules.rows_to_read(kept.texts):
                if sections := rules.left_out(kept.texts[row]):
                    kept.blank(row, sections)
        return kept

    def apply(self, texts: Sequence[str]) -> tuple[list[str], Counter[str]]:
        """The notes with spaces for what is left out, so that offsets hold, and a count of those headings."""
        kept = self.keep(texts)
        return kept.texts, kept.heading_counts()

    def heading_spans(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each heading and title in a note, in order, whatever the mode and rules."""
        return _bundled_headings().spans(text)

    def state(self) -> State:
        return State({"mode": self.mode, "headings": dict(self._lists)})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.facts["mode"], state.facts["headings"])


@lru_cache(maxsize=4)
def _rules(entries: tuple[tuple[str, str], ...]) -> Rules | OlderRules:
    """The rules that this heading data asks for. `Sections` is pickled, so it does not hold them."""
    lists = dict(entries)
    return OlderRules(lists) if any(title.endswith(".outcome") for title in lists) else Rules(lists)


@cache
def _bundled_headings() -> Headings:
    return Headings(read_lists(_FILE))
