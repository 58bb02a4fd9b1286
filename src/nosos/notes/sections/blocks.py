"""Where the text under a heading ends when no other heading shows it: its sentence, line or paragraph."""

import re

from nosos.notes.sections.headings import Heading

LONGEST_DIAGNOSIS = 300  # characters

LETTER = re.compile(r"[^\W\d_]")
_ITEM = r"[(（]?\d{1,2}[.．、)）](?!\d)"
_SENTENCE_END = re.compile(rf"\n|(?:。|(?<!\b\w)\.[\s,])(?![ ,]*{_ITEM})")
_CLAUSE_END = re.compile("[,;)]")
# A list, an indented line, or a wrapped sentence goes on.
_LINE_END = re.compile(rf"(?<![,，、;；])\n(?![ \t\u3000]*(?:[-•*#]|{_ITEM})|[ \t\u3000]+\S)")
_PARAGRAPH_END = re.compile(rf"\n[ \t]*\n(?!\s*(?:[-•#]|{_ITEM}))")


def sentence_end(text: str, heading: Heading, limit: int) -> int:
    """The end of the first sentence, and of any numbered ones after it."""
    return _first(_SENTENCE_END, text, heading, limit)


def clause_end(text: str, heading: Heading, limit: int) -> int:
    return _first(_CLAUSE_END, text, heading, sentence_end(text, heading, limit))


def block_end(text: str, heading: Heading, limit: int) -> int:
    """The end of its line or, if it stands alone, its paragraph. Of flattened text, one sentence."""
    end = _first(_PARAGRAPH_END if heading.style.alone else _LINE_END, text, heading, limit)
    flattened = max(map(len, text[heading.end : end].split("\n"))) > LONGEST_DIAGNOSIS
    if flattened or (end == limit and not heading.style.alone and "\n" not in text[heading.end : end]):
        return sentence_end(text, heading, end)
    return end


def line_end(text: str, heading: Heading, limit: int) -> int:
    return _first(_LINE_END, text, heading, limit)


def _first(boundary: re.Pattern[str], text: str, heading: Heading, limit: int) -> int:
    letter = LETTER.search(text, heading.end, limit)
    found = letter and boundary.search(text, letter.start(), limit)
    return found.start() if found else limit
