"""Formats that hospitals have and nosos does not read. Each is refused by its name."""

import re

from nosos.runtime.errors import NososError

_AS_TABLE = "Export the notes as a table, as text files or as FHIR JSON"
_XML = rb"(?:<\?xml[^>]*>\s*|<\?[^>]*>\s*|<!--.{0,5000}?-->\s*){0,20}"
_FORMATS = {
    rb"\x0b?(?:MSH|FHS|BHS)\|\^": f"an HL7 v2 message. {_AS_TABLE}",
    _XML + rb"<(?:\w+:)?ClinicalDocument\b": f"a C-CDA document. {_AS_TABLE}",
    _XML + rb"<\w+[^>]*hl7\.org/fhir": "FHIR in XML. Export it as JSON",
    rb"<\?xml(?!.{0,5000}?<html)": f"XML. {_AS_TABLE}",
    rb"%PDF-": "a PDF. Save it as text or as a Word file",
}
_ANY = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:" + b"|".join(b"(" + pattern + b")" for pattern in _FORMATS) + b")", re.DOTALL
)


def refuse_unsupported(name: str, head: bytes) -> None:
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16, in which these marks are ASCII between zeros
        head = head[2:20_000].replace(b"\0", b"")
    if (found := _ANY.match(head)) and found.lastindex:
        format, _, advice = list(_FORMATS.values())[found.lastindex - 1].partition(". ")
        raise NososError(f"{name} is {format}, which nosos does not read. {advice}.")
    if name.lower().endswith(".doc") and head.startswith(b"\xd0\xcf"):
        raise NososError(f"{name} is in Word's old format, which nosos does not read. Save it as .docx.")
