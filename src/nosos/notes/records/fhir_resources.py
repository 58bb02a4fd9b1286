"""FHIR R4 resources that are already parsed, and the text of the notes among them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from nosos.notes.records.fhir_attachments import (
    NOTE_TYPES,
    REPEATED_REPORT,
    Binaries,
    UnreadableNote,
    note_text,
)
from nosos.notes.records.fhir_types import Binary, Note, coerced

Resource = dict[str, Any]


def note_texts(resources: Iterable[Any], left_out: Counter[str] | None = None) -> list[str]:
    """The text of each readable note, inside bundles too. Nothing is ever fetched."""
    left_out = Counter() if left_out is None else left_out
    return [text for _, _, text in documents(resources, left_out)]


def documents(resources: Iterable[Any], left_out: Counter[str]) -> Iterator[tuple[Resource, str, str]]:
    """Each readable note, documents before reports, with its address in its bundle and its text."""
    by_type: dict[str, list[tuple[Resource, str]]] = {kind: [] for kind in (*NOTE_TYPES, "Binary")}
    for resource, address in unbundled(resources):
        by_type.get(first(resource, "resourceType"), []).append((resource, address))
    binaries = Binaries((coerced(resource, Binary), address) for resource, address in by_type["Binary"])
    texts = set()
    for kind in NOTE_TYPES:
        for resource, address in by_type[kind]:
            note = coerced(resource, Note)
            if kind == "DiagnosticReport" and not note.presented_form:  # a panel of results, and no note
                continue
            try:
                text = note_text(note, address, binaries)
            except UnreadableNote as reason:
                left_out[str(reason)] += 1
                continue
            if kind == "DiagnosticReport" and text in texts:
                left_out[REPEATED_REPORT] += 1
            else:
                texts.add(text)
                yield resource, address, text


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
