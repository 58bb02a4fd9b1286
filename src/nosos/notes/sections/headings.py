"""Find the headings of a note, listed or not, however the hospital writes them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from nosos.notes.sections.names import ANSWERS, UNLISTED, WORD, Label, Names, stem, stems
from nosos.notes.sections.style import Style, as_plain_text, line_start, style_of
from nosos.notes.sections.unmarked import Unmarked
from nosos.text.lists import Lists

LONGEST_LABEL = 80  # characters
_MOST_WORDS = 6  # of a label that is not listed; a Chinese character is a word
_REMEMBERED = 20_000  # labels

# A run of text up to the next punctuation. Asides, times and hyphenated words do not break it.
_RUN = r"""(?: [^:：\n\t|=【】\[\],，.。;；!?、–—(（-]++ | [(（][^()（）:：\n]{0,40}[)）] | [(（]
             | (?<=\d)[:：](?=\d\d) | (?<=\d)\.(?=\d) | -(?![ -]) )*+"""
# The next run that something other than a sentence's punctuation closes, and that mark.
_PHRASE = re.compile(rf"(?:{_RUN}[,，.。;；!?、【\[])*+ ({_RUN}) (.?)", re.VERBOSE | re.DOTALL)
_LABEL = re.compile(
    r"[\W\d_]*+(?:[A-Za-z一二三四五六七八九十]{1,3}[)）]\W*+)?(.*?)(?:[(（].*|[\W\d_]*)", re.DOTALL
)
_JOINED = re.compile(r"(?:[/&+]|\band) *\Z", re.IGNORECASE)
# Single letters are headings only after these.
_SOAP = {"a": {"s", "subjective", "o", "objective"}, "p": {"a", "assessment"}}


class Heading(Struct, frozen=True, gc=False):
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
        self._unmarked = Unmarked(self.names)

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
        for label in sorted([*self._marked(text), *self._unmarked.find(text)]):
            if not labels or label.start >= labels[-1].end:
                labels.append(label)
            elif label.kind and (not labels[-1].kind or label.start == labels[-1].start):
                labels[-1] = label
        return labels

    def styled(self, text: str, labels: list[Label]) -> list[Heading]:
        headings: list[Heading] = []
        seen: set[str] = set()
        # In a flattened note with headings but no change of case, nothing can set the next one off.
        one_case = text.isascii() and (text.islower() or text.isupper()) and "\n" not in text
        for number, (start, end, name, kind, in_prose) in enumerate(labels):
            is_code = len(name) == 1 and text[start - 1 : start].isalnum()  # "cassette 2P:"
            if is_code or (name in _SOAP and (not seen & _SOAP[name] or _is_lettered(text, labels, number))):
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
        # In sentence case and with no colon, only a telling name makes a line a heading.
        telling = name is not None and (name.kind in ("title", "update") or " " in name.name)
        if name and (colon or titled or (telling and written[0].isupper() and len(words) < 6)):
            return Label(start, end, *name)
        if colon and label:
            return label
        if len(words) > _MOST_WORDS or written[0].islower() or (words[1:] and self.names.is_prose(words)):
            return None
        return Label(start, end, *UNLISTED)

    def _ending(self, phrase: str, start: int, end: int) -> Label | None:
        """The longest name that ends a phrase. A name with a star needs a change of case to start it."""
        words = [word for word in WORD.finditer(phrase, start, end) if stem(word[0])]
        stemmed = [stem(word[0]) for word in words]
        for first in range(max(1, len(words) - 10), len(words)):
            at, rest = words[first].start(), stemmed[first:]
            if (name := self.names.exact(rest)) and _JOINED.search(
                phrase, start, at
            ):  # "Impression/Diagnosis"
                lead = self.names.exact(stemmed[:first])
                if lead and lead.kind in ANSWERS:
                    return Label(start, end, *lead)
            in_prose = _runs_on(phrase[start:at], phrase[at:end])
            if name := name or (None if in_prose else self.names.like(rest)):
                return Label(at, end, *name, in_prose)
        return None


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
