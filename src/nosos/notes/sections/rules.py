"""The rules that a new model reads by: which notes to look into, and what to leave out of each."""

import re
from bisect import bisect_left

from nosos.notes.sections.clauses import AdmittingClauses
from nosos.notes.sections.headings import Headings
from nosos.notes.sections.names import ANSWERS
from nosos.notes.sections.outline import Outline
from nosos.notes.sections.screening import Screen
from nosos.notes.sections.spans import LeftOut
from nosos.notes.sections.style import as_plain_text
from nosos.text.lists import Lists


class Rules:
    def __init__(self, lists: Lists) -> None:
        self._headings = Headings(lists)
        self._clauses = AdmittingClauses(self._headings.names)
        self.rows_to_read = Screen(self._headings.names).rows

    def left_out(self, text: str) -> list[LeftOut]:
        """Line endings and space around the note change nothing, as they leave it the same record."""
        lead, stripped = len(text) - len(text.lstrip()), text.strip()
        sections = self._sections(as_plain_text(stripped.replace("\r\n", "\n")))
        if sections and (lead or "\r" in text):
            breaks = [found.start() - count for count, found in enumerate(re.finditer("\r\n", stripped))]
            return [
                LeftOut(
                    lead + start + bisect_left(breaks, start), lead + end + bisect_left(breaks, end), name
                )
                for start, end, name in sections
            ]
        return sections

    def _sections(self, text: str) -> list[LeftOut]:
        sections, labels = self._clauses.find(text), self._headings.labels(text)
        if any(label.kind in ANSWERS for label in labels) and (
            headings := self._headings.styled(text, labels)
        ):
            sections += Outline(text, headings, self._headings.names).left_out()
        return sorted(sections)
