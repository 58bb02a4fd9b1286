"""Decide where each section that gives the answer away ends, by the style, level and place of the headings.

A note tells the patient's story, then concludes. An answer that comes before the story is a field of the
letterhead, and ends at once. One that comes after it goes on, through sub-headings that quote the story,
until a heading at its own level brings something new.
"""

from collections.abc import Iterator

from nosos.notes.sections.blocks import (
    LETTER,
    LONGEST_DIAGNOSIS,
    block_end,
    clause_end,
    line_end,
    sentence_end,
)
from nosos.notes.sections.headings import Heading
from nosos.notes.sections.names import ANSWERS, KEPT, STORY, Names
from nosos.notes.sections.spans import LeftOut

_LONGEST_FIELD = 40  # characters, of a letterhead's value such as a name
_MOST_FIELDS = 20  # each looks ahead through the whole note, so a bound keeps the time linear
_MAIN = ("complaint", "history", "examination", "admission")
_PLANS = ("plan", "care")
_CONCLUSIONS = ("diagnosis", "impression")
_OUTLINE_MARKERS = ("#", "【", "一", "I")  # which, unlike case or a colon, are never used by chance


class Outline:
    """One pass through a note's headings, which remembers what has been kept so far."""

    def __init__(self, text: str, headings: list[Heading], names: Names) -> None:
        self._text, self._headings, self._names = text, headings, names
        main = [heading for heading in headings if heading.kind in _MAIN and not heading.in_prose]
        self._top = (
            main or [heading for heading in headings if heading.kind in STORY | ANSWERS] or headings
        )[0]
        self._has_history = any(heading.kind == "history" for heading in main)
        self._seen = set[str]()  # the names and kinds of the kept headings
        self._within = ""  # the kind of the last of them
        self._told = False  # whether any of the story has come
        self._concluded = False  # whether an answer has come
        self._discharged = False  # whether the course of the stay has come
        self._fields = 0  # answers that the story has followed with no heading between

    def left_out(self) -> Iterator[LeftOut]:
        done = 0
        for number, heading in enumerate(self._headings):
            if heading.end <= done:
                continue
            self._told = self._told or self._is_story(number, done)
            if heading.kind not in ANSWERS:
                self._keep(heading.name, heading.kind)
            elif heading.kind == "care" and not self._is_examined():
                continue
            elif self._is_history(number):
                self._keep("history", "history")
            else:
                done = self._end(number)
                self._concluded = True
                yield from self._parts(number, done)

    def _keep(self, name: str, kind: str) -> None:
        if kind in KEPT:
            self._seen |= {f"{kind}: {name}", kind}
            self._within = kind
            self._told = self._told or kind in _MAIN or kind == "report"

    def _is_examined(self) -> bool:
        return bool(self._seen & {"examination", "report"}) or (self._concluded and self._told)

    def _is_story(self, number: int, done: int) -> bool:
        """Whether the kept text just before a heading is more than a title or a letterhead's field."""
        previous = self._headings[number - 1] if number else None
        start, end = max(done, previous.end if previous else 0), self._headings[number].start
        lines = self._text[start:end].strip().splitlines()
        if previous and previous.end > done and lines and len(lines[0]) < _LONGEST_FIELD:
            is_field = previous.kind != "title" and self._text[previous.end - 1] != "\n"
            lines = lines[is_field:]
        return any(map(LETTER.search, lines))

    def _is_history(self, number: int) -> bool:
        """Whether an answer's heading is here used for the story: a nurse's assessment, or care elsewhere."""
        heading, following = self._headings[number], self._next_listed(number)
        story_goes_on = following is not None and following.kind in STORY and self._is_new(following)
        if heading.name in self._names.earlier_care:
            story_goes_on = story_goes_on and following is not None and not self._is_below(following, heading)
            return self._within in ("complaint", "history") and (story_goes_on or self._is_aside(number))
        if heading.name in ("assessment", "评估") and not self._seen & {"history", "examination"}:
            end = following.start if following else len(self._text)
            examined = following is not None and following.kind in KEPT and not self._has_history
            is_long = len(self._text[heading.end : sentence_end(self._text, heading, end)].split()) > 4
            opens = not self._told or story_goes_on
            return opens and (
                bool(self._names.narrative.search(self._text, heading.end, end)) or (examined and is_long)
            )
        return False

    def _end(self, number: int) -> int:
        text, heading = self._text, self._headings[number]
        following = self._next_listed(number)
        own_end = following.start if following else len(text)
        if heading.in_prose and text[heading.end - 1].isalpha():  # "seen by her GP, dx bronchitis, now worse"
            return clause_end(text, heading, own_end)
        if heading.in_prose:
            return (block_end if heading.style.alone else sentence_end)(text, heading, own_end)
        if self._is_aside(number) and not heading.style.opens_line and not heading.style.alone:
            in_history = self._within in STORY and following is not None and following.kind in KEPT
            return (sentence_end if in_history else line_end)(text, heading, own_end)
        closer = self._closer(number)
        end = closer.start if closer else len(text)
        own_end = min(own_end, end)
        block = block_end(text, heading, own_end)
        if self._fields < _MOST_FIELDS and self._story_follows(heading, closer, block, own_end):
            self._fields += 1
            return block
        return end

    def _story_follows(self, heading: Heading, closer: Heading | None, block: int, end: int) -> bool:
        """Whether the text from `block` to `end`, which has no heading of its own, is the patient's story."""
        text = self._text
        if not LETTER.search(text, block, end) or (heading.style.alone and heading.kind not in _CONCLUSIONS):
            return False
        early = not self._told or (closer is not None and closer.kind in STORY and self._is_new(closer))
        if early and "history" not in self._seen and self._names.narrative.search(text, block, end):
            return True
        most_of_note = end - heading.end > max(LONGEST_DIAGNOSIS, len(text) / 2)
        if self._told or self._has_history:
            concludes = closer is None and bool(self._seen & {"complaint", "history"})
            return most_of_note and heading.kind == "diagnosis" and not concludes
        return (
            most_of_note
            or "\n" in text[block : block + 2]
            or (closer is None and heading.kind == "diagnosis")
        )

    def _closer(self, number: int) -> Heading | None:
        """The kept heading that ends the section, with the answers that follow on from it."""
        section = self._headings[number]
        opener: Heading | None = (
            None  # a sub-heading that the section opens with: "Diagnosis: Left lung: ..."
        )
        quoted: Heading | None = None  # the first of the kept headings passed over since the last answer
        for later in range(number, len(self._headings)):
            heading = self._headings[later]
            if heading.kind in ANSWERS:
                quoted = None
                self._discharged |= heading.kind == "course" and self._told and not heading.in_prose
                takes_over = heading.kind not in _CONCLUSIONS and not self._is_below(heading, section)
                takes_over &= section.kind != "course" or heading.kind == "course"
                if not heading.in_prose and (takes_over or section.kind in _CONCLUSIONS):
                    section, opener = heading, None
            elif heading.kind not in KEPT and not LETTER.search(self._text, section.end, heading.start):
                opener = heading
            elif opener and self._is_sibling(heading, opener, section):
                continue
            elif self._closes(heading, section):
                return quoted if quoted and heading.kind in ("history", "examination") else heading
            elif heading.kind in KEPT and self._is_new(heading) and not self._is_below(heading, section):
                quoted = quoted or heading
        return None

    def _is_sibling(self, heading: Heading, opener: Heading, section: Heading) -> bool:
        """Whether a heading carries on the list of sub-headings that a section opened with."""
        if heading.kind not in KEPT:
            return not heading.style.marker.startswith(_OUTLINE_MARKERS) or self._is_below(heading, section)
        ours, theirs = ((found.style.marker, found.style.alone) for found in (heading, opener))
        in_list = ours == theirs and heading.style.is_plainer_than(section.style) and heading.kind != "update"
        return in_list and self._told and section.kind != "diagnosis" and not heading.style.after_blank_line

    def _closes(self, heading: Heading, section: Heading) -> bool:
        depth = self._level(heading) - self._level(section)
        if heading.kind not in KEPT:
            return self._is_unlisted_peer(heading, section, depth)
        if heading.in_prose and heading.name.isascii() and section.kind != "diagnosis":
            return False
        opens_story = heading.kind in ("history", "examination") and self._is_new(heading)
        opens_story |= heading.kind == "complaint" and not self._seen & {"complaint", "history"}
        if not self._told and (opens_story or section.kind != "course"):
            return opens_story or depth <= 0 or not heading.style.opens_line
        if section.kind == "diagnosis":
            return depth <= 0 or not heading.style.opens_line
        if depth:
            return depth < 0 and (heading.kind != "detail" or section.style.opens_line)
        if heading.kind == "update":
            return not self._discharged
        if opens_story and section.kind == "course" and self._within == "admission":
            return heading.kind != "examination"  # the state on admission included the examination
        if opens_story:
            return (
                section.kind in _PLANS
                or heading.kind != "examination"
                or not self._is_below(heading, section)
            )
        if self._is_below(heading, section):
            return False
        if heading.kind == "admission" or (heading.kind in _MAIN and heading.name == self._top.name):
            return True  # the second case is the next visit
        if section.kind == "impression" and heading.kind not in STORY:
            return True  # the next test's result
        if not self._is_new(heading):
            return False
        style = heading.style
        if style.marker.startswith(_OUTLINE_MARKERS) or (
            style.marker and style.marker == self._top.style.marker
        ):
            return True
        if heading.kind == "background":
            return section.kind in (*_PLANS, "course") or style.alone or style.after_blank_line
        set_apart = style.alone and style.after_blank_line and self._top.style.alone
        return set_apart and section.kind != "course"

    def _is_unlisted_peer(self, heading: Heading, section: Heading, depth: int) -> bool:
        """Whether an unlisted heading is too like the section's own to be one of its sub-headings."""
        style, own = heading.style, section.style
        if heading.kind == "part" or depth > 0 or self._discharged:
            return False
        if heading.kind == "title" and style.alone:
            return True
        if style.marker.startswith(_OUTLINE_MARKERS) and (style.marker == own.marker or depth < 0):
            return style.alone == own.alone or not style.marker.startswith("#")
        if style.is_plainer_than(own) and self._told:
            return False
        if not self._told and section.kind != "assessment" and not own.alone:
            return style.opens_line or style.capitals
        has_colon = [self._text[found.end - 1] in ":：" for found in (heading, section)]
        alike = has_colon[0] == has_colon[1] and (style.capitals or style.after_blank_line)
        return section.kind in _CONCLUSIONS and alike and not style.is_plainer_than(own)

    def _parts(self, number: int, end: int) -> Iterator[LeftOut]:
        """A stretch that is left out, divided at the answers' headings."""
        first = self._headings[number]
        for later in range(number + 1, len(self._headings)):
            if (heading := self._headings[later]).start >= end:
                break
            if heading.kind in ANSWERS and not heading.in_prose:
                yield LeftOut(first.start, heading.start, first.name)
                first = heading
        yield LeftOut(first.start, end, first.name)

    def _is_new(self, heading: Heading) -> bool:
        """A note has one history and one examination, but many parts of the background."""
        once = heading.kind in ("complaint", "history", "examination")
        return (heading.kind if once else f"{heading.kind}: {heading.name}") not in self._seen

    def _is_below(self, heading: Heading, section: Heading) -> bool:
        """Whether a heading is deeper than the section's, or plainer than both it and the main ones."""
        if depth := self._level(heading) - self._level(section):
            return depth > 0
        if heading.style.marker.startswith(_OUTLINE_MARKERS):
            return False
        return bool(self._seen & STORY) and heading.style.is_plainer_than(section.style, self._top.style)

    def _is_aside(self, number: int) -> bool:
        """Whether an answer stands inside a kept section, with the note's next main heading still to come."""
        level = self._level(self._headings[number])
        following = self._next_listed(number)
        return following is not None and following.kind != "detail" and self._level(following) < level

    def _level(self, heading: Heading) -> int:
        return heading.style.level(self._top.style)

    def _next_listed(self, number: int) -> Heading | None:
        later = (self._headings[at] for at in range(number + 1, len(self._headings)))
        return next((found for found in later if found.kind in ANSWERS or found.kind in KEPT), None)
