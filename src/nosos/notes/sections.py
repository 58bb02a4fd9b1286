"""Leave out the sections of a note that give the answer away, as ENTM does (its section 4.1.1)."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from nosos.notes.headings import Heading, Headings
from nosos.runtime.arrays import State
from nosos.runtime.errors import NososError
from nosos.text.lists import Lists, read_lists

MODES = ("admission", "all")
LONGEST_DIAGNOSIS = 300  # characters, where no heading shows its end

_FILE = Path(__file__).with_name("headings.toml")
_CONTENT = re.compile(r"[^\W\d_]")
_SENTENCE_END = re.compile(r"[。\n\r]|(?<!\b\w)\.\s")
_LINE_END = re.compile(r"\n(?![ \t\u3000]*[-•*(（\d]|[ \t\u3000]+\S)")  # unless a list goes on
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")


class LeftOut(NamedTuple):
    """A section that is not read, in characters of the note as it was given."""

    start: int
    end: int
    heading: str  # as the heading lists spell it


class Kept(NamedTuple):
    """Notes with spaces for what is left out, so that offsets hold."""

    texts: list[str]
    left_out: dict[int, list[LeftOut]]  # by row, for the notes that lose anything; in order, with no overlap

    def heading_counts(self) -> Counter[str]:
        return Counter(span.heading for spans in self.left_out.values() for span in spans)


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
        if self.mode == "all":
            return kept
        for row, text in enumerate(texts):
            if Headings.may_be_in(text) and (headings := list(self._headings.find(text))):
                pieces, spans, done = [], [], 0
                for heading, end in _left_out(text, headings):
                    start = max(done, heading.start)
                    pieces += [text[done:start], " " * (end - start)]
                    done = max(start, end)
                    spans.append(LeftOut(start, done, heading.name))
                if spans:
                    kept.texts[row], kept.left_out[row] = "".join(pieces) + text[done:], spans
        return kept

    def apply(self, texts: Sequence[str]) -> tuple[list[str], Counter[str]]:
        """The notes with spaces for what is left out, so that offsets hold, and a count of those headings."""
        kept = self.keep(texts)
        return kept.texts, kept.heading_counts()

    def heading_spans(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each heading and title in a note, in order, whatever the mode."""
        return [(heading.start, heading.end) for heading in self._headings.find(text)]

    def state(self) -> State:
        return State({"mode": self.mode, "headings": dict(self._lists)})

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state.facts["mode"], state.facts["headings"])

    @cached_property
    def _headings(self) -> Headings:
        return Headings(self._lists)


def _left_out(text: str, headings: list[Heading]) -> Iterator[tuple[Heading, int]]:
    """Each heading whose section is left out, and where that section ends."""
    sections: list[tuple[Heading, bool]] = []
    in_outcome = False
    for heading in headings:
        # A plan or a hospital course has sub-headings of its own, so only an admission heading ends it.
        if in_outcome and (heading.kind == "detail" or (heading.in_prose and heading.name.isascii())):
            continue
        if heading.kind == "admission":
            in_outcome = False
        elif heading.kind == "outcome" and not heading.in_prose:
            in_outcome = True
        sections.append((heading, in_outcome))

    for number, (heading, in_outcome) in enumerate(sections, 1):
        if heading.kind in ("diagnosis", "outcome"):
            last = number == len(sections)
            end = len(text) if last else sections[number][0].start
            if heading.in_prose and not in_outcome:
                end = _first(_SENTENCE_END, text, heading, end)
            elif last and (not in_outcome or (number == 1 and _swallows_report(text, heading))):
                end = _end_of_diagnosis(text, heading)
            elif number == 1 and not in_outcome and not _keeps_anything(text, headings):
                end = min(end, _end_of_diagnosis(text, heading))
            yield heading, end


def _keeps_anything(text: str, headings: list[Heading]) -> bool:
    """If not, the story of the illness must lie, with no heading, under the diagnosis that opens the note."""
    kept = any(heading.kind in ("admission", "detail") for heading in headings)
    return kept or _CONTENT.search(text, 0, headings[0].start) is not None


def _swallows_report(text: str, heading: Heading) -> bool:
    """Whether most of a long note follows on the heading's own line."""
    return (
        len(text) - heading.end > max(LONGEST_DIAGNOSIS, heading.start) and "\n" not in text[heading.start :]
    )


def _end_of_diagnosis(text: str, heading: Heading) -> int:
    """With no heading after it, a diagnosis may close the note, or be followed by the whole report."""
    if len(text) - heading.end <= LONGEST_DIAGNOSIS and _CONTENT.search(text, 0, heading.start):
        return len(text)
    below = "\n" in text[heading.end - 1 : _content_start(text, heading)]
    end = _first(_PARAGRAPH_END if below else _LINE_END, text, heading, len(text))
    longest_line = max(map(len, text[heading.end : end].split("\n")))
    if longest_line > LONGEST_DIAGNOSIS or (end == len(text) and not below):
        return _first(_SENTENCE_END, text, heading, end)
    return end


def _content_start(text: str, heading: Heading) -> int:
    content = _CONTENT.search(text, heading.end)
    return content.start() if content else len(text)


def _first(boundary: re.Pattern[str], text: str, heading: Heading, end: int) -> int:
    found = boundary.search(text, _content_start(text, heading), end)
    return found.start() if found else end
