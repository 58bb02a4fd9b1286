"""Decide what to leave out of a note, by the style, level and place of its headings.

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
from nosos.notes.sections.closers import CONCLUSIONS, closer_of
from nosos.notes.sections.headings import Heading
from nosos.notes.sections.names import ANSWERS, KEPT, STORY, Names
from nosos.notes.sections.place import Place
from nosos.notes.sections.spans import LeftOut

_LONGEST_FIELD = 40  # characters, of a letterhead's value such as a name
_MOST_FIELDS = 20  # each looks ahead through the whole note, so a bound keeps the time linear


class Outline:
    """One pass through a note's headings, which remembers what has been kept so far."""

    def __init__(self, text: str, headings: list[Heading], names: Names) -> None:
        self._text, self._headings, self._names = text, headings, names
        self._place = Place(headings)
        self._fields = 0  # answers that the story has followed with no heading between

    def left_out(self) -> Iterator[LeftOut]:
        done = 0
        for number, heading in enumerate(self._headings):
            if heading.end <= done:
                continue
            self._place.told = self._place.told or self._is_story(number, done)
            if heading.kind not in ANSWERS:
                self._place.keep(heading.name, heading.kind)
            elif heading.kind == "care" and not self._place.is_plan(heading):
                continue
            elif self._is_history(number):
                self._place.keep("history", "history")
            else:
                done = self._end(number)
                self._place.concluded = True
                yield from self._parts(number, done)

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
        story_goes_on = following is not None and following.kind in STORY and self._place.is_new(following)
        if heading.name in self._names.earlier_care:
            story_goes_on = (
                story_goes_on and following is not None and not self._place.is_below(following, heading)
            )
            return self._place.within in ("complaint", "history") and (
                story_goes_on or self._is_aside(number)
            )
        if heading.name in ("assessment", "评估") and not self._place.seen & {"history", "examination"}:
            end = following.start if following else len(self._text)
            examined = following is not None and following.kind in KEPT and not self._place.has_history
            is_long = len(self._text[heading.end : sentence_end(self._text, heading, end)].split()) > 4
            opens = not self._place.told or story_goes_on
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
            in_history = self._place.within in STORY and following is not None and following.kind in KEPT
            return (sentence_end if in_history else line_end)(text, heading, own_end)
        closer = closer_of(text, self._headings, number, self._place)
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
        if not LETTER.search(text, block, end) or (heading.style.alone and heading.kind not in CONCLUSIONS):
            return False
        early = not self._place.told or (
            closer is not None and closer.kind in STORY and self._place.is_new(closer)
        )
        if early and "history" not in self._place.seen and self._names.narrative.search(text, block, end):
            return True
        most_of_note = end - heading.end > max(LONGEST_DIAGNOSIS, len(text) / 2)
        if self._place.told or self._place.has_history:
            concludes = closer is None and bool(self._place.seen & {"complaint", "history"})
            return most_of_note and heading.kind == "diagnosis" and not concludes
        return (
            most_of_note
            or "\n" in text[block : block + 2]
            or (closer is None and heading.kind == "diagnosis")
        )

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

    def _is_aside(self, number: int) -> bool:
        """Whether an answer stands inside a kept section, with the note's next main heading still to come."""
        level = self._place.level(self._headings[number])
        following = self._next_listed(number)
        return following is not None and following.kind != "detail" and self._place.level(following) < level

    def _next_listed(self, number: int) -> Heading | None:
        for later in range(number + 1, len(self._headings)):
            if (heading := self._headings[later]).kind in ANSWERS or heading.kind in KEPT:
                return heading
        return None
