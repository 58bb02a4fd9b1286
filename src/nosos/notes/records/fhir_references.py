"""What FHIR references point to."""

import re
from urllib.parse import unquote

from nosos.notes.records.fhir_types import Identified, Identifier, Reference

_TAIL = re.compile(r"[A-Z]\w+\?.*|[A-Z]\w+/[^/?]+(?=(/_history/[^/]+)?$)")


class References:
    """References to one type of resource: relative, absolute, urn:uuid, conditional or by identifier."""

    def __init__(self, kind: str) -> None:
        self._kind, self._prefix = kind, f"{kind}/"
        self._ids: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._identifiers: list[tuple[tuple[Identifier, ...], str]] = []  # few exports refer by them

    def add(self, resource: Identified, address: str) -> str:
        """The key by which the resource is known: its id, if it has one."""
        key = resource.id or address or f"#{len(self._ids)}"
        self._ids.add(key)
        if address:
            self._aliases[address] = key
        if resource.identifier:
            self._identifiers.append((resource.identifier, key))
        return key

    def key(self, reference: Reference) -> str:
        """Call this once every resource is added. References to one absent resource agree too."""
        pointer = reference.reference
        head, _, id = pointer.rpartition("/")
        if head == self._kind and "%" not in id:
            return id
        pointer = unquote(pointer)
        if not pointer and reference.identifier.value:  # written as the search that would find it
            pointer = f"{self._kind}?identifier={reference.identifier.system}|{reference.identifier.value}"
        if "?" in pointer:
            self._add_searches()
        if pointer in self._aliases:
            return self._aliases[pointer]
        if pointer.startswith("urn:uuid:") and (id := pointer.removeprefix("urn:uuid:")) in self._ids:
            return id
        tail = _TAIL.search(pointer[-2000:])
        return self._aliases.get(tail[0], tail[0].removeprefix(self._prefix)) if tail else pointer

    def _add_searches(self) -> None:
        for identifiers, key in self._identifiers:
            for one in identifiers:
                self._aliases[f"{self._kind}?identifier={one.system}|{one.value}"] = key
                self._aliases[f"{self._kind}?identifier={one.value}"] = key
        self._identifiers.clear()
