"""The text of a FHIR note's attachments. Nothing is ever fetched."""

import re
from collections.abc import Iterable
from functools import lru_cache

from nosos.notes.encodings import decoded
from nosos.notes.markup import WORD_TYPE, html_text, rtf_text, word_text
from nosos.notes.records.fhir_types import NOT_BASE64, Attachment, Binary, Note

NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
REPEATED_REPORT = "a report that repeats a document"
_PLAIN, _HTML, _RTF, _WORD, _OTHER = range(5)  # a note in several formats is read in the first of them
_FORMATS = {
    **dict.fromkeys(("text/plain", "text/markdown", ""), _PLAIN),
    **dict.fromkeys(("text/html", "application/xhtml+xml"), _HTML),
    **dict.fromkeys(("text/rtf", "application/rtf", "text/richtext"), _RTF),
    WORD_TYPE: _WORD,
}
_BINARY = re.compile(r"(?:^|/)(Binary/[^/?]+)(?:/_history/[^/]+)?$")


class UnreadableNote(Exception):
    """Its message is the reason why the note is left out."""


class Binaries:
    """The Binary resources that attachments may point to."""

    def __init__(self, binaries: Iterable[tuple[Binary, str]] = ()) -> None:
        self._by_url: dict[str, Attachment] = {}
        for binary, address in binaries:
            self.add(binary, address)

    def add(self, binary: Binary, address: str) -> None:
        if _format(binary.content_type)[0] == _OTHER:  # scans are large, and never read
            binary = Binary(binary.content_type, binary.data[:1])
        for url in {address, f"Binary/{binary.id}", f"urn:uuid:{binary.id}"} - {"", "Binary/", "urn:uuid:"}:
            # Two systems may number their resources alike. Another patient's note is worse than none.
            if self._by_url.setdefault(url, binary).data != binary.data:
                self._by_url[url] = Attachment(url=url)

    def find(self, link: Attachment, note: Note, address: str) -> Attachment:
        """What the attachment's URL points to, or the attachment itself."""
        found: Attachment | None = next((one for one in note.contained if f"#{one.id}" == link.url), None)
        base = address.rsplit("/", 2)[0]
        tail = _BINARY.search(link.url[-200:])
        for url in (f"{base}/{link.url}", link.url, tail[1] if tail else ""):
            found = found or self._by_url.get(url)
        if found is None:
            return link
        # Of the two media types, the attachment's may be the one that has a character set.
        same = _format(found.content_type)[0] == _format(link.content_type)[0] and ";" in link.content_type
        return Attachment(
            link.content_type if same else found.content_type or link.content_type, found.data, link.url
        )


def note_text(note: Note, address: str, binaries: Binaries) -> str:
    if note.status == "entered-in-error" or note.doc_status == "entered-in-error":
        raise UnreadableNote("entered in error")
    best = _OTHER
    texts: list[tuple[bytes, str | None]] = []
    attachments = note.presented_form or [content.attachment for content in note.content]
    held = False
    for attachment in attachments:
        if attachment.url and not attachment.data:
            attachment = binaries.find(attachment, note, address)
        if attachment.data:
            held = True
            kind, charset = _format(attachment.content_type)
            if kind < best:
                best, texts = kind, []
            if kind == best:
                texts.append((attachment.data, charset))
    if not held:
        linked = any(attachment.url for attachment in attachments)
        raise UnreadableNote("only a link to the text, which is never followed" if linked else "no text")
    if best == _OTHER:
        raise UnreadableNote("not plain text, HTML, RTF or Word")
    try:
        if len(texts) == 1:
            return _text(best, *texts[0])
        return "\n".join(dict.fromkeys(_text(best, *text) for text in texts))
    except (ValueError, LookupError):
        raise UnreadableNote("damaged, or not in its stated character set") from None


def _text(kind: int, data: bytes, charset: str | None) -> str:
    if data is NOT_BASE64:
        raise ValueError
    if kind == _WORD:
        return word_text(data)
    text = decoded(data, charset)
    return text if kind == _PLAIN else html_text(text) if kind == _HTML else rtf_text(text)


@lru_cache(256)
def _format(content_type: str) -> tuple[int, str | None]:
    """The kind of text, and its character set if that is stated."""
    media_type, _, parameters = content_type.lower().partition(";")
    charset = re.search(r'charset\s*=\s*"?([\w-]+)', parameters)
    return _FORMATS.get(media_type.strip(), _OTHER), charset[1] if charset else None
