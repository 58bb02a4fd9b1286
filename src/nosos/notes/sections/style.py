"""How a heading is set on the page, which shows its level."""

import re
from functools import lru_cache

from msgspec import Struct

_LONGEST_LEAD = 40  # characters of indent, number and decoration

_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9]*)(?:\s[^<>]{0,200})?/?>|&nbsp;|\\r\\n|\\n|\.{4,}")
_BLOCKS = frozenset({"p", "br", "div", "tr", "li", "ul", "ol", "dt", "table", "section", "title", "hr"})
_LEAD = re.compile(
    r"""(?P<indent>[ \t\u3000\xa0]*+) (?P<hashes>\#*+) [ ]*+ (?P<bold>\*\*++|__++)?
        (?: (?P<bullet>[-*•·>–][ \t]*+)
          | (?P<chinese>[一二三四五六七八九十]++[、.． ])
          | (?P<roman>[IVX]++[.)])
          | (?P<number>[(（]?(?:\d{1,2}|[A-Za-z]|[一二三四五六七八九十]++)[.．、)）]) )?
        (?P<rest>[\W\d_]*+)""",
    re.VERBOSE,
)
_NUMBER_BEFORE = re.compile(r"[^\w./-]\d[.、)）] ?\Z")
_REST_OF_LINE = re.compile(r"[ \t\u3000*_#=:：-]*+(?:\n|\Z)")
_BLANK_LINE_BEFORE = re.compile(r"(?:\A|\n)[ \t]*\n\Z|\A\Z")


class Style(Struct, frozen=True, gc=False):
    opens_line: bool
    marker: str  # "##", "【", "一", "I", "1", "-", "bold", or none
    indent: int
    alone: bool  # its text starts on the next line
    capitals: bool  # not counting abbreviations
    lower_case: bool
    after_blank_line: bool

    @property
    def is_outlined(self) -> bool:
        """Whether it has a marker that, unlike capitals or a colon, is never there by chance."""
        return self.marker.startswith(("#", "【", "一", "I"))

    def is_plainer_than(self, *others: "Style") -> bool:
        """Whether it lacks something that sets all the others off."""
        return (
            (not self.alone and all(other.alone for other in others))
            or (self.lower_case and all(other.capitals for other in others))
            or (not self.after_blank_line and all(other.after_blank_line for other in others))
            or (not self.marker and all(other.marker for other in others))
        )

    def level(self, top: "Style") -> int:
        """How deep the heading lies, in a note whose main headings have the style `top`."""
        if not self.opens_line and self.marker != "【":
            return 20 + (self.marker == "1")
        if self.marker.startswith("#") and top.marker.startswith("#") and (self.alone or not top.alone):
            return len(self.marker)
        is_item = self.marker in ("#", "1", "-") and self.marker != top.marker
        return 10 + is_item + (self.indent > top.indent + 1)


def style_of(text: str, start: int, end: int) -> tuple[int, Style]:
    """Where the heading whose words and mark span `start` to `end` begins, and its style."""
    line, written = line_start(text, start), text[start:end]
    lead = _marker_and_indent(text[line:start]) if start - line < _LONGEST_LEAD else None
    alone = written[-1] == "\n" or _REST_OF_LINE.match(text, end) is not None
    capitals, lower_case = written.isupper() and len(written) > 4, written != written.upper()
    bracket = "【" * text.endswith(("【", "["), 0, start)
    if not lead:
        marker = "1" if _NUMBER_BEFORE.search(text, max(0, start - 6), start) else bracket
        return start - len(bracket), Style(False, marker, 0, alone, capitals, lower_case, False)
    marker, indent = lead
    after_blank_line = _BLANK_LINE_BEFORE.search(text[max(0, line - 8) : line]) is not None
    return line, Style(True, marker or bracket, indent, alone, capitals, lower_case, after_blank_line)


@lru_cache(1000)
def _marker_and_indent(before: str) -> tuple[str, int] | None:
    """Of what stands before a heading on its line, unless that is text."""
    if not (lead := _LEAD.fullmatch(before)):
        return None
    markers = {"chinese": "一", "roman": "I", "number": "1", "bullet": "-", "bold": "bold"}
    marker = lead["hashes"] or next((shown for group, shown in markers.items() if lead[group]), "")
    return marker, len(lead["indent"].expandtabs(4))


def line_start(text: str, at: int) -> int:
    """Where the line begins, or a place too far back for a heading at `at` to open it."""
    earliest = max(0, at - _LONGEST_LEAD)
    return max(text.rfind("\n", earliest, at) + 1, earliest)


def as_plain_text(text: str) -> str:
    """The text at the same length, with HTML tags, escaped line breaks and dot leaders in plain form."""
    text = text.replace("\r\n", " \n").replace("\r", "\n")
    if "〗" in text or "〕" in text:
        text = text.translate(str.maketrans("〖〗〔〕", "【】【】"))
    return (
        _TAG.sub(_plain_form, text) if "<" in text or "&" in text or "\\" in text or "...." in text else text
    )


def _plain_form(tag: re.Match[str]) -> str:
    name, width, closes = (tag[1] or "").lower(), len(tag[0]), tag[0].startswith("</")
    if re.fullmatch(r"h[1-6]", name) and not closes:
        return ("\n" + "#" * int(name[1])).ljust(width)[:width]
    if name in _BLOCKS or re.fullmatch(r"h[1-6]", name) or tag[0][0] == "\\":
        return "\n".rjust(width)
    if tag[0][0] == ".":
        return "\t".ljust(width)
    if name in ("td", "th"):
        return ("|" * closes).ljust(width, "\u200b")
    return ("*" if name in ("b", "strong") else "\u200b" if name else " ") * width
