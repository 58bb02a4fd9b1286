"""A code table as a model carries it: compressed, and searchable without being unpacked."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, Self

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from nosos.codes.hierarchy import CATEGORY_LENGTH, Entry, complete, depths, stem, truncated
from nosos.notes.labels import disease_key
from nosos.runtime.arrays import Array, State

_BLOCK = 128  # entries that are compressed together
_ROW_BITS = 20  # an item of the index is a spelling's hash, with the row in these lowest bits
_ROW_MASK = (1 << _ROW_BITS) - 1
_CODE_THEN_NAME = re.compile(r"([!-~]+?)[\s:：,-]*((?<=\s).+|[^\x00-\x7f].*)", re.DOTALL)
_NAME_THEN_CODE = re.compile(r"(.+?)\s*[(\[（]([^()\[\]（）]+)[)\]）]", re.DOTALL)
_ICD_KEY = re.compile(r"(icd9:|icd10:|(?=[a-z]\d\d))(\w+)")


class CodeTable:
    """Entries in order of code, each known by its row. `open_codes` makes one, and `state()` saves it.

    Every row is a disease of its own, even where rows share a code.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._blocks: dict[int, list[Entry]] = {}
        self.name: str = state.facts["name"]
        self.digest: str = state.facts["digest"]  # equal for tables of the same entries

    @classmethod
    def of(cls, given: Iterable[Entry], name: str = "") -> Self:
        entries, parents = complete(given)
        encoded = [msgspec.json.encode(entries[at : at + _BLOCK]) for at in range(0, len(entries), _BLOCK)]
        blocks = [zlib.compress(block) for block in encoded]
        nested = [stem(entry.code).startswith(stem(entry.parent)) for entry in entries if entry.parent]
        facts = {
            "name": name,
            "digest": xxh3_128_hexdigest(b"".join(encoded)),
            "size": len(entries),
            "codes_nest": 2 * sum(nested) >= len(nested),
        }
        tensors = {
            "entries": np.frombuffer(b"".join(blocks), np.uint8),
            "offsets": np.cumsum([0, *map(len, blocks)]),
            "parents": np.array(parents, np.int32),
            "index": _index(entries, depths(entries, parents)),
        }
        return cls(State(facts, tensors))

    def state(self) -> State:
        return self._state

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (State(self._state.facts, dict(self._state.tensors)),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CodeTable) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<code table {self.name}: {len(self):,} codes>"

    def __len__(self) -> int:
        return int(self._state.facts["size"])

    def __getitem__(self, row: int) -> Entry:
        block, place = divmod(range(len(self))[row], _BLOCK)
        if block not in self._blocks:
            start, end = self._state.tensors["offsets"][block : block + 2]
            packed = self._state.tensors["entries"][start:end].tobytes()
            self._blocks[block] = msgspec.json.decode(zlib.decompress(packed), type=list[Entry])
        return self._blocks[block][place]

    def __iter__(self) -> Iterator[Entry]:
        return map(self.__getitem__, range(len(self)))

    @property
    def parents(self) -> Array:
        """The row of each entry's parent, or -1."""
        return self._state.tensors["parents"]

    def find(self, label: str) -> int | None:
        """The row of a key, a code in any usual spelling, a name, or a code beside a name.

        Of several entries with one name, the name means the most specific.
        """
        label = label.strip()
        for spelling in _spellings(label):
            if (row := self._lookup(spelling)) is not None:
                return self._named_in(label, row)
        for pattern, order in (_CODE_THEN_NAME, (1, 2)), (_NAME_THEN_CODE, (2, 1)):
            if match := pattern.fullmatch(label):
                code, name = match.group(*order)
                row = self._lookup(_bare(code))
                # Alone, a short code is no proof: "T10 fracture" names a vertebra.
                if row is not None and (
                    disease_key(name) == disease_key(self[row].name)
                    or (len(code) > CATEGORY_LENGTH and _bare(code) == _bare(self[row].code))
                ):
                    return self._named_in(label, row)
        return None

    def nearest(self, label: str) -> int | None:
        """As `find`; for an ICD code that the table lacks, the row of its nearest ancestor."""
        row = self.find(label)
        if row is None and (coded := _ICD_KEY.fullmatch(disease_key(label).replace(".", ""))):
            prefixes = (coded[2][:end] for end in range(len(coded[2]) - 1, CATEGORY_LENGTH - 1, -1))
            return next((row for code in prefixes if (row := self._lookup(_bare(code))) is not None), None)
        return row

    def key(self, label: str) -> str:
        """Equal for labels of one entry. A label that the table lacks keeps its `disease_key`."""
        row = self.find(label)
        return disease_key(label) if row is None else self.key_of(row)

    def key_of(self, row: int) -> str:
        entry = self[row]
        own = disease_key(entry.code)
        return own if self._lookup(own) == row else _key_among_namesakes(entry)

    def at_level(self, label: str, level: int) -> str:
        """The code of a label's ancestor, or the label itself if it is no deeper than `level`.

        A level is a number of characters, as 3 is for ICD's categories. Where codes do not start with their
        parents' codes, it is a depth in the tree, and 1 is the top.
        """
        row = self.find(label)
        if row is None:
            coded = _ICD_KEY.fullmatch(disease_key(label).replace(".", ""))
            if not coded or len(coded[2]) <= level:
                return label
            code = truncated(f"{coded[2][:CATEGORY_LENGTH]}.{coded[2][CATEGORY_LENGTH:]}".upper(), level)
            return self._as_listed(f"ICD9:{code}" if coded[1] == "icd9:" else code)
        if not self._state.facts["codes_nest"]:
            path = [row]
            while (parent := int(self.parents[path[-1]])) >= 0:
                path.append(parent)
            return self[path[-level]].code if level < len(path) else label
        entry = self[row]
        code = truncated(stem(entry.code), level)
        if code == stem(entry.code) or (not entry.parent and level >= CATEGORY_LENGTH):
            return label
        return self._as_listed(code.upper())

    def _as_listed(self, code: str) -> str:
        row = self.find(code)
        return code if row is None else self[row].code

    def _named_in(self, label: str, row: int) -> int:
        """Of the rows that share this row's code, the one whose name the label gives, or else this one."""
        code, label = self[row].code, label.casefold()
        named = {row: 0}
        for other in range(row, len(self)):
            if self[other].code != code:
                break
            if (name := self[other].name.casefold()) in label:
                named[other] = len(name)
        return max(named, key=named.__getitem__)

    def _lookup(self, spelling: str) -> int | None:
        index, wanted = self._state.tensors["index"], _hashed(spelling)
        place = index.searchsorted(np.uint64(wanted))
        item = int(index[place]) if place < len(index) else ~wanted
        return item & _ROW_MASK if item & ~_ROW_MASK == wanted else None


def _spellings(label: str) -> Iterator[str]:
    """What a label may stand under in the index, the most exact first."""
    yield label
    yield (key := disease_key(label))
    yield _bare(label)
    if _ICD_KEY.fullmatch(key.replace(".", "")):
        yield _bare(key.rstrip("x"))  # X only fills a place, as in I10X and T81.4XX


def _bare(code: str) -> str:
    return disease_key(stem(code).replace(".", ""))


def _key_among_namesakes(entry: Entry) -> str:
    return f"{disease_key(entry.code)} = {' '.join(entry.name.casefold().split())}"


def _hashed(spelling: str) -> int:
    return xxh3_64_intdigest(spelling.encode(errors="replace")) & ~_ROW_MASK


def _index(entries: list[Entry], depth: list[int]) -> Array:
    rows: dict[str, int] = {}
    for row, entry in enumerate(entries):
        if rows.setdefault(disease_key(entry.code), row) != row:
            rows[_key_among_namesakes(entry)] = row
    for row, entry in enumerate(entries):
        rows.setdefault(_bare(entry.code), row)
    for row in sorted(range(len(entries)), key=lambda row: -depth[row]):
        rows.setdefault(disease_key(entries[row].name), row)
    rows.pop("", None)
    return np.sort(np.array([_hashed(spelling) | row for spelling, row in rows.items()], np.uint64))
