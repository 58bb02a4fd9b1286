"""The resources in files of FHIR JSON: bundles, lists, or one resource a line."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, BinaryIO

import msgspec

from nosos.notes.encodings import decoded
from nosos.notes.file import File
from nosos.notes.json_values import json_values
from nosos.notes.records import fhir_types as types
from nosos.notes.records.fhir_resources import first
from nosos.runtime.errors import NososError

_TYPES: dict[str, type[types.Element]] = {
    "Bundle": types.Bundle,
    "Patient": types.Patient,
    "Encounter": types.Encounter,
    "Condition": types.Condition,
    "Binary": types.Binary,
    "DocumentReference": types.Note,
    "DiagnosticReport": types.Note,
    "": types.AnyResource,
}
_DECODERS = {name: msgspec.json.Decoder(kind).decode for name, kind in _TYPES.items()}
_VALUES = msgspec.json.Decoder(msgspec.Raw)
# The type nearly always comes first, so most resources can be passed over unparsed.
_TYPE_FIRST = re.compile(rb'\s*\{\s*"resourceType"\s*:\s*"(\w+)"')
_BOM = "\ufeff".encode()
_BLOCK_BYTES = 1 << 18

Json = bytes | msgspec.Raw


def holds_fhir(file: File) -> bool:
    head = file.text_head()
    if _TYPE_FIRST.match(head[:200].encode()):
        return True
    return '"resourceType"' in head and bool(first(next(json_values(file), None), "resourceType"))


class FhirFile:
    def __init__(self, file: File) -> None:
        self._file = file
        self.resource_types: set[str] = set()  # complete after a pass

    def resources(self, wanted: Collection[str]) -> Iterator[tuple[str, Any, str]]:
        """The resources of these types, each with its type and its address in its bundle."""
        done = 0
        try:
            for values in self._values():
                for resource in self._unbundled(values, "", wanted):
                    yield resource
                    done += 1
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            # The slower parser names the line that is broken, and passes what is only lax, such as NaN.
            lax = (json.dumps(value).encode() for value in json_values(self._file))
            try:
                yield from islice(self._unbundled(lax, "", wanted), done, None)
            except (msgspec.DecodeError, RecursionError):
                raise NososError(f"{self._file.name} is not valid JSON. Export it again.") from None

    def _unbundled(
        self, values: Iterable[Json], address: str, wanted: Collection[str]
    ) -> Iterator[tuple[str, Any, str]]:
        for value in values:
            if found := _TYPE_FIRST.match(value):
                kind = found[1].decode()
            elif not (value := bytes(value).removeprefix(_BOM).strip()):
                continue
            elif value.startswith(b"["):
                yield from self._unbundled(
                    msgspec.json.decode(value, type=list[msgspec.Raw]), address, wanted
                )
                continue
            else:
                kind = _parsed(value, "").resource_type
            self.resource_types.add(kind)
            if kind in wanted:
                yield kind, _parsed(value, kind), address
            elif kind == "Bundle":
                for entry in _parsed(value, kind).entry:
                    if entry.resource:
                        yield from self._unbundled([entry.resource], entry.full_url, wanted)

    def _values(self) -> Iterator[Sequence[Json]]:
        """The top-level values, unparsed. Only a file of one value a line is read a block at a time."""
        file = self._file
        if not file.encoding.lower().replace("-", "").startswith("utf8"):
            yield _VALUES.decode_lines(decoded(file.whole(), file.encoding))
            return
        with file.binary() as stream:
            lines = self._lines(stream)
            if _is_json(start := next(lines, b"").removeprefix(_BOM)):
                for block in chain([start], lines):
                    yield block.split(b"\n")
                return
        yield _VALUES.decode_lines(file.whole().removeprefix(_BOM))

    def _lines(self, stream: BinaryIO) -> Iterator[bytes]:
        """The first line, and then blocks of whole lines."""
        size = 0
        while block := stream.read(size) + stream.readline(self._file.max_held + 1):
            self._file.check_held(len(block) - size)
            yield block
            size = _BLOCK_BYTES


def _is_json(line: bytes) -> bool:
    try:
        return len(_VALUES.decode_lines(line)) == 1
    except msgspec.DecodeError:
        return False


def _parsed(value: Json, kind: str) -> Any:
    try:
        return _DECODERS[kind](value)
    except msgspec.ValidationError:
        return types.coerced(msgspec.json.decode(value), _TYPES[kind])
