"""FHIR R4 resources that are already parsed, and the text of the notes among them."""

import base64
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import Any

from nosos.notes.file import encoding_of

Resource = dict[str, Any]


def note_texts(resources: Iterable[Any], left_out: Counter[str] | None = None) -> list[str]:
    """The text of each readable DocumentReference, inside bundles too. Nothing is ever fetched."""
    left_out = Counter() if left_out is None else left_out
    return [text for _, _, text in documents(resources, left_out)]


def documents(resources: Iterable[Any], left_out: Counter[str]) -> Iterator[tuple[Resource, str, str]]:
    """Each readable DocumentReference, with its address in its bundle and its text."""
    for resource, address in unbundled(resources):
        if resource.get("resourceType") != "DocumentReference":
            continue
        attachments = list(each(resource, "content", "attachment"))
        if "entered-in-error" in (first(resource, "status"), first(resource, "docStatus")):
            left_out["entered in error"] += 1
        elif not any(first(attachment, "data") for attachment in attachments):
            linked = any(first(attachment, "url") for attachment in attachments)
            left_out["only a link to the text, which is never followed" if linked else "no text"] += 1
        else:
            try:
                texts = _texts(attachments, "text/plain", "text/markdown", "")
                texts = texts or list(map(_without_tags, _texts(attachments, "text/html")))
            except (ValueError, LookupError, AssertionError):  # the last is how HTMLParser gives up
                left_out["damaged, or not in its stated character set"] += 1
                continue
            if texts:
                yield resource, address, "\n".join(texts)
            else:
                left_out["not plain text or HTML"] += 1


def unbundled(resources: Iterable[Any], address: str = "") -> Iterator[tuple[Resource, str]]:
    for resource in resources:
        if first(resource, "resourceType") == "Bundle":
            for entry in each(resource, "entry"):
                yield from unbundled(each(entry, "resource"), first(entry, "fullUrl"))
        elif isinstance(resource, dict):
            yield resource, address


def each(node: Any, *path: str) -> Iterator[Any]:
    """Everything at the end of a path, through lists, as in FHIRPath. A missing step gives nothing."""
    if isinstance(node, list):
        for item in node:
            yield from each(item, *path)
    elif not path:
        if node is not None:
            yield node
    elif isinstance(node, dict):
        yield from each(node.get(path[0]), *path[1:])


def first(node: Any, *path: str) -> str:
    for step, name in enumerate(path):  # most paths meet no list, and need no generator
        if not isinstance(node, dict):
            return _first_text(each(node, *path[step:])) if node else ""
        node = node.get(name)
    return node if isinstance(node, str) else _first_text(each(node)) if node else ""


def _first_text(values: Iterable[Any]) -> str:
    return next((value for value in values if isinstance(value, str)), "")


def _texts(attachments: list[Any], *media_types: str) -> list[str]:
    texts = []
    for attachment in attachments:
        media_type, _, parameters = first(attachment, "contentType").lower().partition(";")
        if media_type.strip() in media_types and (data := first(attachment, "data")):
            raw = base64.b64decode("".join(data.split()), validate=True)
            charset = re.search(r'charset\s*=\s*"?([\w-]+)', parameters)
            texts.append(raw.decode(charset[1] if charset else encoding_of(raw) or "ascii").lstrip("\ufeff"))
    return list(dict.fromkeys(texts))


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag not in ("a", "b", "em", "font", "i", "span", "strong", "sub", "sup", "u"):
            self.parts.append(" " if tag in ("td", "th") else "\n")

    def handle_data(self, data: str) -> None:
        if not self.cdata_elem:  # a script or a style sheet
            self.parts.append(data)


def _without_tags(html: str) -> str:
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.parts).splitlines())))
