"""How far a note has got in the patient's story, and how its headings rank."""

from nosos.notes.sections.headings import Heading
from nosos.notes.sections.names import ANSWERS, KEPT, STORY

MAIN = ("complaint", "history", "examination", "admission")


class Place:
    def __init__(self, headings: list[Heading]) -> None:
        main = [heading for heading in headings if heading.kind in MAIN and not heading.in_prose]
        listed = (heading for heading in headings if heading.kind in STORY or heading.kind in ANSWERS)
        self.top = main[0] if main else next(listed, headings[0])  # it shows the style of the main headings
        self.has_history = any(heading.kind == "history" for heading in main)
        self.seen: set[str] = set()  # the kinds of the headings kept so far, and their names
        self.within = ""  # the kind of the last of them
        self.told = False  # whether any of the story has come
        self.concluded = False  # whether an answer has come
        self.discharged = False  # whether the course of the stay has come

    def keep(self, name: str, kind: str) -> None:
        if kind in KEPT:
            self.seen |= {f"{kind}: {name}", kind}
            self.within = kind
            self.told = self.told or kind in MAIN or kind == "report"

    def is_plan(self, care: Heading) -> bool:
        """Whether a heading such as "Treatment" tells of this visit's care, and not of earlier care."""
        examined = bool(self.seen & {"examination", "report"}) or (self.concluded and self.told)
        return examined and (care.style.opens_line or bool(self.seen & {"complaint", "history"}))

    def is_new(self, heading: Heading) -> bool:
        """A note has one history and one examination, but many parts of the background."""
        once = heading.kind in ("complaint", "history", "examination")
        return (heading.kind if once else f"{heading.kind}: {heading.name}") not in self.seen

    def is_below(self, heading: Heading, section: Heading) -> bool:
        """Whether a heading is deeper than the section's, or plainer than both it and the main ones."""
        if depth := self.level(heading) - self.level(section):
            return depth > 0
        if heading.style.is_outlined:
            return False
        return bool(self.seen & STORY) and heading.style.is_plainer_than(section.style, self.top.style)

    def level(self, heading: Heading) -> int:
        return heading.style.level(self.top.style)
