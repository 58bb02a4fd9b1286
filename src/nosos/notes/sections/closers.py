"""Which heading ends a section that is left out, and which are only its sub-headings."""

from nosos.notes.sections.blocks import LETTER
from nosos.notes.sections.headings import Heading
from nosos.notes.sections.names import ANSWERS, KEPT, STORY
from nosos.notes.sections.place import MAIN, Place

CONCLUSIONS = ("diagnosis", "impression")
_PLANS = ("plan", "care")


def closer_of(text: str, headings: list[Heading], number: int, place: Place) -> Heading | None:
    """The kept heading that ends this section and the answers that follow on from it."""
    section = headings[number]
    opener = None  # a sub-heading that the section opens with, as in "Diagnosis: Left lung: ..."
    quoted = None  # the first of the kept headings passed over since the last answer
    for heading in map(headings.__getitem__, range(number, len(headings))):
        if heading.kind in ANSWERS:
            quoted = None
            place.discharged |= heading.kind == "course" and place.told and not heading.in_prose
            if _takes_over(heading, section, place):
                section, opener = heading, None
        elif heading.kind not in KEPT and not LETTER.search(text, section.end, heading.start):
            opener = heading
        elif opener and _is_sibling(heading, opener, section, place):
            continue
        elif heading.kind not in KEPT:
            if _is_unlisted_peer(text, heading, section, place):
                return heading
        elif _closes(heading, section, place):
            return quoted if quoted and heading.kind in ("history", "examination") else heading
        elif place.is_new(heading) and not place.is_below(heading, section):
            quoted = quoted or heading
    return None


def _takes_over(answer: Heading, section: Heading, place: Place) -> bool:
    """Whether an answer's heading starts a section of its own, and is no part of this one."""
    if answer.in_prose or (section.kind == "course" and answer.kind != "course"):
        return False
    return section.kind in CONCLUSIONS or not (answer.kind in CONCLUSIONS or place.is_below(answer, section))


def _is_sibling(heading: Heading, opener: Heading, section: Heading, place: Place) -> bool:
    """Whether a heading carries on the list of sub-headings that a section opened with."""
    style = heading.style
    if heading.kind not in KEPT:
        return not style.is_outlined or place.is_below(heading, section)
    if not place.told or section.kind == "diagnosis" or heading.kind == "update" or style.after_blank_line:
        return False
    alike = (style.marker, style.alone) == (opener.style.marker, opener.style.alone)
    return alike and style.is_plainer_than(section.style)


def _closes(heading: Heading, section: Heading, place: Place) -> bool:
    """Whether a listed heading that is kept ends the section."""
    depth = place.level(heading) - place.level(section)
    if heading.in_prose and heading.name.isascii() and section.kind != "diagnosis":
        return False
    opens_story = heading.kind in ("history", "examination") and place.is_new(heading)
    opens_story |= heading.kind == "complaint" and not place.seen & {"complaint", "history"}
    if opens_story and not place.told:
        return True
    if section.kind == "diagnosis" or (not place.told and section.kind != "course"):
        return depth <= 0 or not heading.style.opens_line  # only an item of its list goes on
    if depth:
        return depth < 0 and (heading.kind != "detail" or section.style.opens_line)
    if heading.kind == "update":
        return not place.discharged
    if opens_story:
        return heading.kind != "examination" or not _quotes_examination(heading, section, place)
    return not place.is_below(heading, section) and _brings_news(heading, section, place)


def _quotes_examination(heading: Heading, section: Heading, place: Place) -> bool:
    """Whether the note's first heading of an examination belongs to an answer that comes before it."""
    if section.kind in _PLANS:
        return False
    if section.kind == "course":  # the state on admission has told of the first examination
        return place.within == "admission" or place.is_below(heading, section)
    listed_under = section.style.alone and not (heading.style.alone or heading.style.after_blank_line)
    return place.is_below(heading, section) or (listed_under and "history" in place.seen)


def _brings_news(heading: Heading, section: Heading, place: Place) -> bool:
    """Whether a heading at the section's own level starts a section of the note, after the story was told."""
    style, top = heading.style, place.top
    is_next_visit = heading.kind in MAIN and heading.name == top.name
    is_next_test = section.kind == "impression" and heading.kind not in STORY
    if heading.kind == "admission" or is_next_visit or is_next_test:
        return True
    if not place.is_new(heading):
        return False
    if style.is_outlined or (style.marker and style.marker == top.style.marker):
        return True
    if heading.kind == "background":  # which an assessment often quotes
        return section.kind in (*_PLANS, "course") or style.alone or style.after_blank_line
    return style.alone and style.after_blank_line and top.style.alone and section.kind != "course"


def _is_unlisted_peer(text: str, heading: Heading, section: Heading, place: Place) -> bool:
    """Whether an unlisted heading is too like the section's own to be one of its sub-headings."""
    style, own = heading.style, section.style
    depth = place.level(heading) - place.level(section)
    if heading.kind == "part" or depth > 0 or place.discharged:
        return False
    if heading.kind == "title" and style.alone:
        return True
    if style.is_outlined and (style.marker == own.marker or depth < 0):
        return style.alone == own.alone or not style.marker.startswith("#")
    if not place.told and section.kind != "assessment" and not own.alone:
        return style.opens_line or style.capitals
    has_colon = [text[found.end - 1] in ":：" for found in (heading, section)]
    alike = has_colon[0] == has_colon[1] and (style.capitals or style.after_blank_line)
    return section.kind in CONCLUSIONS and alike and not style.is_plainer_than(own)
