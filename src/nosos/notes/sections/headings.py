"""Find the headings of a note, listed or not, however the hospital writes them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from nosos.notes.sections.names import ANSWERS, HAN, STORY, UNLISTED, WORD, Name, Names, stem, stems
from nosos.notes.sections.style import Style, as_plain_text, line_start, style_of
from nosos.text.lists import Lists

LONGEST_LABEL = 80  # characters
_MOST_WORDS = 6  # of a label that is not listed; a Chinese character is a word
_FULL_LINE = 55  # characters, from which a line may have been wrapped
_REMEMBERED = 20_000  # labels

# A run of text up to the next punctuation. Asides, times and hyphenated words do not break it.
_RUN = r"""(?: [^:：\n\t|=【】\[\],，.。;；!?、–—(（-]++ | [(（][^()（）:：\n]{0,40}[)）] | [(（]
             | (?<=\d)[:：](?=\d\d) | (?<=\d)\.(?=\d) | -(?![ -]) )*+"""
# The next run that something other than a sentence's punctuation closes, and that mark.
_PHRASE = re.compile(rf"(?:{_RUN}[,，.。;；!?、【\[])*+ ({_RUN}) (.?)", re.VERBOSE | re.DOTALL)
_LABEL = re.compile(
    r"[\W\d_]*+(?:[A-Za-z一二三四五六七八九十]{1,3}[)）]\W*+)?(.*?)(?:[(（].*|[\W\d_]*)", re.DOTALL
)
# Headings with no mark of their own: "PLAN Rest and fluids", ",IMPRESSION,1.", "**Plan** Rest", "诊断 肺炎".
_CAPITALS = re.compile(r"[A-Z](?<![^\W\d][A-Z])[A-Z]{2,}+(?:[ /&]+[A-Z]++(?![a-z]))*+(?=[^a-z]{1,20}[a-z])")
_FLATTENED = re.compile(r"[,.] *+([A-Z][A-Za-z /&]{3,40}+)(?=,\S|\. )")
_BOLD = re.compile(r"\*\*([^*\n:：]{2,40})\*\*+(?= *\w)")
_SPACED_HAN = re.compile(rf"[\s。、.）)]([{HAN}]{{2,8}}+)(?=[ \u3000]+\S|\d[.、])")
_CLOCK = r"(?:[012]?\d[:：][0-5]\d|\d\d? ?[AaPp][Mm]\b|\d{4} ?hrs)"
_DATED = re.compile(r"\W*(?:(?:19|20)\d\d|\d+/\d+|\d+ *(?:y|mo|w|d)[a-z]* ago)\b", re.IGNORECASE)
_SOAP = {
    "a": {"s", "subjective", "o", "objective"},
    "p": {"a", "assessment"},
}  # letters, and what they follow


class Label(NamedTuple):
    """Words that stand where a heading could."""

    start: int
    end: int  # past the mark after the words
    name: str
    kind: str
    in_prose: bool = False  # "... and was given this diagnosis: gout."


class Heading(NamedTuple):
    start: int  # with its number or other decoration
    end: int
    name: str
    kind: str
    in_prose: bool
    style: Style


class Headings:
    def __init__(self, lists: Lists) -> None:
        self.names = Names(lists)
        # The same few labels recur from note to note.
        self._label = lru_cache(_REMEMBERED)(self._find_label)
        self._openings = lru_cache(_REMEMBERED)(self._find_openings)
        self._unmarked = re.compile("|".join(self.names.unmarked) or "(?!)")
        # A paragraph that opens with a time, or a line that does so and has a date or a sentence too.
        later = rf"(?:[Aa]t )?{_CLOCK}|(?:\w+ ){{0,3}}(?i:{self.names.any_of('later')})"
        self._later_entry = re.compile(
            rf"\n(?:[ \t]*\n|(?=\W?(?:[\d/.-]{{8,10}} |{_CLOCK}\W*[A-Z{HAN}])))"
            rf"[ \t\[(]*((?:[\d/.-]{{5,10}} +)?(?:{later}))"
        )
        self._opener = re.compile(rf"\n({self.names.any_of('openers')}) +(\w+)[^\n:]{{0,80}}(?![^\n])", re.I)
        self._before_history = set(self.names.listed("before_history"))
        self._after_history = set(self.names.listed("after_history"))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the headings are. An unlisted label may be a finding ("Rash: yes") unless it is set apart."""
        text = as_plain_text(text)
        return [
            (heading.start, heading.end)
            for heading in self.styled(text, self.labels(text))
            if heading.kind or (heading.style.alone and heading.style.marker.startswith(("##", "【")))
        ]

    def labels(self, text: str) -> list[Label]:
        """In order, with no overlap."""
        labels: list[Label] = []
        forms = self._marked, self._spaced, self._flattened, self._bare, self._opening, self._timed
        for label in sorted(label for form in forms for label in form(text)):
            if not labels or label.start >= labels[-1].end:
                labels.append(label)
            elif label.kind and (not labels[-1].kind or label.start == labels[-1].start):
                labels[-1] = label
        return labels

    def styled(self, text: str, labels: list[Label]) -> list[Heading]:
        headings: list[Heading] = []
        seen = set[str]()
        # In a flattened note with headings but no change of case, nothing can set the next one off.
        one_case = text.isascii() and (text.islower() or text.isupper()) and "\n" not in text
        for number, (start, end, name, kind, in_prose) in enumerate(labels):
            if name in _SOAP and not (seen & _SOAP[name] and not _is_lettered(text, labels, number)):
                name, kind = UNLISTED
            if in_prose and one_case and headings and len(name) > 1:
                in_prose = False
            if not (in_prose and (name in self.names.ambiguous or len(name) == 1)):
                first, style = style_of(text, start, end)
                headings.append(Heading(first, end, name, kind, in_prose, style))
                seen.add(name)
        return headings

    def _marked(self, text: str) -> Iterator[Label]:
        """Labels that a colon, a line's end, a bracket or the like closes."""
        for match in _PHRASE.finditer(text):
            phrase, mark = match.groups()
            colon = mark in (":", "：")
            if not colon and (len(phrase) > LONGEST_LABEL or not mark):
                continue
            phrase = phrase[-LONGEST_LABEL:]
            if label := self._label(phrase, colon):
                start, end = match.end(1) - len(phrase) + label.start, match.end()
                if colon or _stands(text, start, match.end(1), label):
                    yield Label(start, end, label.name, label.kind, label.in_prose)

    def _find_openings(self, capitals: str) -> list[tuple[int, Name]]:
        """The names that a run of capitals opens with, longest first, and their lengths."""
        ends = [word.end() for word in WORD.finditer(capitals)][:_MOST_WORDS]
        found = ((end, self.names.exact(stems(capitals[:end]))) for end in reversed(ends))
        return [(end, name) for end, name in found if name and len(name.name) > 3]

    def _find_label(self, phrase: str, colon: bool) -> Label | None:
        """The whole phrase as a heading or, before a colon, its last words."""
        match = _LABEL.fullmatch(phrase)
        if not match or not (words := stems(written := match[1])):
            return None
        start, end = match.span(1)
        titled = written.isupper() or written.istitle() or not written.isascii()
        if name := self.names.exact(words):
            return Label(start, end, *name)
        if colon and (label := self._ending(phrase, start, end)) and not label.in_prose:
            return label
        name = self.names.like(words)
        is_brief = len(words) < 4 and written[0].isupper()
        if name and (colon or titled or (is_brief and name.kind in ("title", "update", "course"))):
            return Label(start, end, *name)
        if colon and label:
            return label
        short = len(words) <= _MOST_WORDS and not written[0].islower()
        return (
            Label(start, end, *UNLISTED)
            if short and (len(words) == 1 or not self.names.is_prose(words))
            else None
        )

    def _ending(self, phrase: str, start: int, end: int) -> Label | None:
        """The longest name that ends a phrase. A name with a star needs a change of case to start it."""
        words = [
            (word.start(), found) for word in WORD.finditer(phrase, start, end) if (found := stem(word[0]))
        ]
        for first in range(max(1, len(words) - 10), len(words)):
            at, rest = words[first][0], [found for _, found in words[first:]]
            lead = self.names.exact([found for _, found in words[:first]])
            if lead and lead.kind in ANSWERS and self.names.exact(rest):  # "Impression/Diagnosis"
                return Label(start, end, *lead)
            in_prose = _runs_on(phrase[start:at], phrase[at:end])
            if name := self.names.exact(rest) or (not in_prose and self.names.like(rest)):
                return Label(at, end, *name, in_prose)
        return None

    def _spaced(self, text: str) -> Iterator[Label]:
        """Listed names that only their case, weight or script sets off from the text after them."""
        for run in () if text == text.upper() else _CAPITALS.finditer(text):
            for length, opening in self._openings(run[0]):
                end = run.start() + length
                opens = text[max(0, run.start() - 2) : run.start()].strip() in ("", ".")
                goes_on = text[end : end + 12].split()[0] in self._after_history
                if text[end] == " " and (not text[end + 1].islower() or (opens and not goes_on)):
                    yield Label(run.start(), end + 1, *opening)
                    break
        for match in _BOLD.finditer(text) if "**" in text else ():
            if name := self.names.exact(stems(match[1])):
                yield Label(match.start(1), match.end(), *name)
        for match in () if text.isascii() else _SPACED_HAN.finditer(f"\n{text}"):
            start, end = match.start(1) - 1, match.end() - 1
            after_prose = text[max(0, start - 2) : start].rstrip(" ")[-1:].isalpha()
            if (name := self.names.exact(stems(match[1]))) and not (after_prose and len(match[1]) < 3):
                yield Label(start, end, *name)

    def _flattened(self, text: str) -> Iterator[Label]:
        """Listed names that had a line to themselves, until line breaks became commas or full stops."""
        for match in _FLATTENED.finditer(f",{text}"):
            written, end = match[1], match.end()
            if written.isupper() or (text[end - 1] == "," and written.istitle()):
                label = self._label(written, False)
                if label and label.kind in ANSWERS | STORY:
                    yield Label(match.start(1) - 1, end, label.name, label.kind)

    def _opening(self, text: str) -> Iterator[Label]:
        """Names that open a line of shorthand, unless a sentence has been wrapped there."""
        for match in self._opener.finditer(text):
            above = text[max(0, match.start() - _FULL_LINE) : match.start()].rpartition("\n")[2]
            is_full = len(above) == _FULL_LINE and above[-1] != "."
            wrapped = is_full or not self._before_history.isdisjoint(above.lower().split()[-1:])
            if not wrapped and match[2].lower() not in self._after_history:
                yield Label(
                    match.start(1), match.end(1) + 1, *(self.names.exact(stems(match[1])) or UNLISTED)
                )

    def _timed(self, text: str) -> Iterator[Label]:
        return (Label(*match.span(1), "update", "update") for match in self._later_entry.finditer(text))

    def _bare(self, text: str) -> Iterator[Label]:
        """Names that need no mark: "DX FRACTURE". In capitals, a short one may be glued to its neighbours."""
        for match in self._unmarked.finditer(text):
            (start, end), written = match.span(), match[0]
            before, after = text[max(0, start - 20) : start], text[end : end + 60]
            previous, following = WORD.findall(before)[-1:], WORD.findall(after[:20])[:1]
            mid_sentence = before.removesuffix(" ")[-1:].isalpha()
            if before[-1:].isalpha() or after[:1].isalpha():
                stands = written.isupper() and len(written) < 4 and _is_glued(before, after)
            elif len(written) > 3:
                is_short = len(re.split("[.\n]", after)[0].split()) < 5
                stands = not mid_sentence and after[:1] == " " and (is_short or not after[1:2].islower())
            else:
                stands = True
            historical = (
                (mid_sentence and previous[0].lower() in self._before_history)
                or (following and after[0] in " '’Dd" and following[0].lower() in self._after_history)
                or _DATED.match(after)
            )
            if stands and (after[:1] == ":" or (following and not historical)):
                name = self.names.exact([stem(written)]) or UNLISTED
                in_prose = mid_sentence and not written.isupper()
                in_prose |= written.islower() and before.rstrip()[-1:] in (",", ";", "(")
                yield Label(start, end + (after[0] == ":"), *name, in_prose)


def _is_glued(before: str, after: str) -> bool:
    """Whether the letters around a name are words in capitals, and not the rest of "INDX" or "DXA"."""
    is_stub = re.search(r"\b[A-Z]{1,2}\Z", before) or re.match(r"[A-Z](?![A-Z])", after)
    return not is_stub and (before + after).isascii() and (before + after).isupper()


def _stands(text: str, start: int, mark: int, label: Label) -> bool:
    """Whether a phrase with no colon after it is a heading."""
    written = text[start : start + label.end - label.start]
    before = text[max(line_start(text, start), start - 12) : start].rstrip(" *_\"'")
    closer = text[mark : mark + 1]
    if closer in ("】", "]"):
        return before.endswith(("【", "[")) and (bool(label.kind) or closer == "】")
    if len(written) < 2 and closer not in "-–—":
        return False
    if closer == "\n":
        style = style_of(text, start, mark)[1]
        if not label.kind:
            return style.opens_line and (style.capitals or style.marker[:1] in ("#", "b", "一"))
        wrapped = written.islower() and text[max(0, start - 4) : start].rstrip()[-1:].isalpha()
        return style.opens_line and not wrapped
    return bool(label.kind) and not before.endswith((",", "，"))


def _runs_on(lead: str, heading: str) -> bool:
    """Whether the words before a heading lead into it, with no mark or change of case to set it off."""
    if lead.endswith("/") and lead[-2:-1].isalpha():
        return True
    if not lead.removesuffix(" " * heading.isascii())[-1:].isalpha():
        return False
    previous = lead.split()[-1]
    if heading.split()[0].isupper():
        return previous.isupper()
    return not heading[0].isupper() or previous.istitle() or (previous.isupper() and len(lead.split()) == 1)


def _is_lettered(text: str, labels: list[Label], number: int) -> bool:
    """Whether "A:" answers a "Q:" or comes before a "B:"."""
    around = [text[label.start : label.end].upper() for label in labels[number - 1 : number + 2]]
    return around[0] == "Q:" or around[-1] == "B:"
