"""The older rules, for a model whose heading data has `outcome` lists: only listed headings end a section.

Such a model forgets a note exactly only if it reads it as when it learned it, so never change these.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nosos.notes.sections.spans import LeftOut
from nosos.text.characters import fold
from nosos.text.lists import Lists

LONGEST_LABEL = 64
LONGEST_DIAGNOSIS = 300  # characters, where no heading shows its end

_HAN = "\u4e00-\u9fff"
# A heading is found from the character after it.
_AFTER_LABEL = re.compile(
    rf"""[:：】\]\n\r \u3000\t–—-] (?<![^A-Z{_HAN}][ \u3000]) (?:
        (?<=[:：】\]])
      | (?<=\w\t) | (?<=\w[ ][–—-]) (?=[ ])
      | (?<=[^.。\n\r][\n\r])
      | (?<=[A-Z]{{3}}[ ]) (?![ a-z]|[A-Z]{{2,}}+[^.,]) (?=[^a-z]{{1,20}}+[a-z])  # PLAN Rest and fluids
      | (?<=[{_HAN}][^\t–—-]) (?: (?<![^。、\n]...) | (?<![^。、\n]....) | (?<![^。、\n].....) )  # 诊断 肺炎
    )""",
    re.VERBOSE,
)
_DECORATION = " \t\u3000\xa0*_#=-"
_ASIDE = re.compile(r"[(（][^(（]*[)）]$")
_WORD = re.compile(rf"[{_HAN}]|[^\W\d_{_HAN}]+")
_NUMBERING = re.compile(r"[\W\d_]*(?:(?:[一二三四五六七八九十]+|[IVXivx]+|[A-Za-z])[.．、)） ][\W_]*)?")
_CONTENT = re.compile(r"[^\W\d_]")
_SENTENCE_END = re.compile(r"[。\n\r]|(?<!\b\w)\.\s")
_LINE_END = re.compile(r"\n(?![ \t\u3000]*[-•*(（\d]|[ \t\u3000]+\S)")  # unless a list goes on
_PARAGRAPH_END = re.compile(r"\n[ \t\r]*\n")


class Heading(NamedTuple):
    name: str  # as our list spells it
    kind: str  # the list that it is in
    start: int
    end: int
    in_prose: bool  # "... and was given this diagnosis: gout."


class OlderRules:
    def __init__(self, lists: Lists) -> None:
        self._listed: dict[str, tuple[str, str]] = {}
        self._ambiguous: set[str] = set()
        for title, names in lists.items():
            kind = title.partition(".")[2]
            for name in names.split("|"):
                key = "".join(word for word in _WORD.findall(name) if word != "and")
                if kind == "ambiguous":
                    self._ambiguous.add(key)
                else:
                    self._listed[key] = name, kind
        self._endings = {key[-length:] for key in self._listed for length in range(1, len(key) + 1)}

    def rows_to_read(self, texts: Sequence[str]) -> list[int]:
        return [row for row, text in enumerate(texts) if self._may_have_headings(text)]

    def left_out(self, text: str) -> list[LeftOut]:
        sections = _left_out(text, list(self._find(text)))
        return [LeftOut(heading.start, end, heading.name) for heading, end in sections]

    @staticmethod
    def _may_have_headings(text: str) -> bool:
        """Searches for single characters are faster than the pattern, and clear most short notes."""
        marked = ":" in text or "：" in text or "\n" in text or "\r" in text or "】" in text or "]" in text
        spaced = "\u3000" in text or (" " in text and not (text.isascii() and text.isupper()))
        marked = marked or "\t" in text or " - " in text
        return (marked or spaced) and _AFTER_LABEL.search(text) is not None

    def _find(self, text: str) -> Iterator[Heading]:
        objective_seen = caseless = False
        one_case = text.isascii() and (text.islower() or text.isupper()) and "\n" not in text
        for mark in _AFTER_LABEL.finditer(text):
            if heading := self._before(text, mark.start(), caseless):
                # In a flattened note with headings but no change of case, nothing can set the next one off.
                caseless |= one_case and heading.kind == "admission"
                objective_seen |= heading.name == "o"
                if heading.name != "a" or objective_seen:  # "A:" is a heading only in an S, O, A, P note
                    yield heading

    def _before(self, text: str, mark: int, caseless: bool) -> Heading | None:
        """The longest listed heading that ends at `mark`, if it stands as headings do."""
        origin = max(0, mark - LONGEST_LABEL)
        label = text[origin:mark].rstrip(_DECORATION)
        if label.endswith((")", "）")):
            label = _ASIDE.sub("", label).rstrip()
        if not label or _folded(label[-1]) not in self._endings:
            return None
        line = max(label.rfind("\n"), label.rfind("\r")) + 1
        key, found, start = "", "", 0
        for word in _WORD.finditer(label[line:][::-1]):
            if (letters := _folded(word[0][::-1])) != "and":
                if (key := letters + key) not in self._endings:
                    break
                if key in self._listed:
                    found, start = key, len(label) - word.end()
        if not found:
            return None

        lead, written = label[line:start], label[start:]
        opens_line = bool(line or not origin) and _NUMBERING.fullmatch(lead) is not None
        if opens_line:
            start = line
        elif lead.endswith(("【", "[")):
            start -= 1
        in_prose = not opens_line and not (caseless and len(found) > 1) and _runs_on(lead, written)
        if text[mark] in "\n\r":
            wrapped = written.islower() and not lead and label[:line].rstrip(" \r")[-2:-1].isalpha()
            stands = opens_line and not wrapped
        elif text[mark] in "\t–—-":
            stands = (opens_line or lead.endswith((". ", "。"))) and len(found) > 1
        elif text[mark] in "】]":
            stands = lead.rstrip().endswith(("【", "["))
        elif text[mark] in ":：":
            stands = not (in_prose and found in self._ambiguous)
        else:
            stands = not in_prose and len(found) > (3 if found.isascii() else 1)
        return Heading(*self._listed[found], origin + start, mark + 1, in_prose) if stands else None


def _folded(word: str) -> str:
    return word.lower() if word.isascii() else "".join(map(fold, word))


def _runs_on(lead: str, heading: str) -> bool:
    """Whether the words before a heading lead into it, with no mark or change of case to set it off."""
    if not lead.removesuffix(" " if heading.isascii() else "")[-1:].isalpha():
        return False
    previous = lead.split()[-1]
    if heading.isupper():
        return previous.isupper()
    return not heading[0].isupper() or previous.istitle()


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
