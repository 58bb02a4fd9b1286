"""The text of RTF, HTML and Word notes."""

import io
import re
import zipfile
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from nosos.runtime.limits import MAX_NOTE_CHARACTERS

WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
MAX_MARKUP_BYTES = 32 * MAX_NOTE_CHARACTERS  # a note's markup and pictures, unpacked
_RTF = re.compile(r"\s*\{\\rtf")
# A tag that no note holds by chance, as it may hold "<b and c>".
_HTML = re.compile(
    r"</(?:html|body|div|p|span|font|li|td|h[1-6]|b|i|u|strong|em)>|<(?:br ?/?|p)>", re.IGNORECASE
)
_INLINE_TAGS = ("a", "b", "em", "font", "i", "span", "strong", "sub", "sup", "u")


def without_markup(notes: list[str]) -> list[str]:
    """A note in RTF or HTML becomes its text. Any other is kept character for character."""
    return [_plain_text(note) if "<" in note or "{" in note else note for note in notes]


def _plain_text(note: str) -> str:
    if _RTF.match(note):
        return rtf_text(note)
    return html_text(note) if _HTML.search(note) else note


def rtf_text(rtf: str) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(rtf, errors="replace")).strip()  # type: ignore[no-untyped-call, unused-ignore]


def html_text(html: str) -> str:
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.parts).splitlines())))


def word_text(content: bytes) -> str:
    """The paragraphs and tables of a .docx file. Raises ValueError if it is damaged or too large."""
    import docx

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MARKUP_BYTES:
                raise ValueError
        return "\n".join(_word_lines(docx.Document(io.BytesIO(content)))).strip()
    except Exception:  # the library passes on the errors of zipfile, zlib and lxml, and adds its own
        raise ValueError("not a readable Word document") from None


def _word_lines(container: Any) -> Iterator[str]:
    for block in container.iter_inner_content():
        if not hasattr(block, "rows"):
            yield block.text
            continue
        for row in block.rows:
            cells = dict.fromkeys(row.cells)  # a merged cell is listed once for each column that it spans
            yield "\t".join("\n".join(_word_lines(cell)) for cell in cells)


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in _INLINE_TAGS:
            self.parts.append(" " if tag in ("td", "th") else "\n")

    def handle_data(self, data: str) -> None:
        if not self.cdata_elem:  # a script or a style sheet
            self.parts.append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """`<![if ...]>`, which Word writes, is a comment. The base class fails on kinds that it lacks."""
        try:
            return super().parse_marked_section(i, report)  # type: ignore[arg-type, unused-ignore]
        except AssertionError:
            return self.parse_bogus_comment(i)
