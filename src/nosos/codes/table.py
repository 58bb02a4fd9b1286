"""A code table as a model carries it: compressed, and searchable without being unpacked."""

import re
import zlib
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import Any, Self

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from nosos.codes.hierarchy import CATEGORY_LENGTH, Entry, complete, depths, stem, truncated
from nosos.codes.index import bare_key, build_index, key_with_name, look_up
from nosos.codes.sexes import with_sexes
from nosos.notes.labels import disease_key, folded_label
from nosos.runtime.arrays import Array, State

_BLOCK = 128  # entries that are compressed together
_DEEPEST = 254  # levels are saved as bytes, and one more means never
_CODE_THEN_NAME = re.compile(r"(?P<code>[!-~]+?)[\s:：,-]*(?P<name>(?<=\s).+|[^\x00-\x7f].*)", re.DOTALL)
_NAME_THEN_CODE = re.compile(r"(?P<name>.+?)\s*[(\[（](?P<code>[^()\[\]（）]+)[)\]）]", re.DOTALL)
_ICD_KEY = re.compile(r"(icd9|icd10):(\w+)")
_SYSTEM = re.compile(r"(icd\d+|snomed|omop):")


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
        entries, depth = with_sexes(entries), depths(entries, parents)
        encoded = [msgspec.json.encode(entries[at : at + _BLOCK]) for at in range(0, len(entries), _BLOCK)]
        blocks = [zlib.compress(block) for block in encoded]
        nested = [stem(entry.code).startswith(stem(entry.parent)) for entry in entries if entry.parent]
        codes_nest = 2 * sum(nested) >= len(nested)
        levels = np.minimum(list(map(_length, entries)) if codes_nest else depth, _DEEPEST).astype(np.uint8)
        index, namesakes = build_index(entries, depth)
        # The level from which an entry's name means another entry. With no name, it is 0.
        shadowed_from = levels[namesakes] * (namesakes >= 0)
        shadowed_from[namesakes == np.arange(len(entries))] = _DEEPEST + 1
        facts = {
            "name": name,
            "digest": xxh3_128_hexdigest(b"".join(encoded)),
            "size": len(entries),
            "codes_nest": codes_nest,
            "system": mode(
                [_system(disease_key(entry.code)) for entry in entries[:: len(entries) // 1000 + 1]] or [""]
            ),
            "level": None,
        }
        tensors = {
            "entries": np.frombuffer(b"".join(blocks), np.uint8),
            "offsets": np.cumsum([0, *map(len, blocks)]),
            "parents": np.array(parents, np.int32),
            "index": index,
            "levels": levels,
            "shadowed_from": shadowed_from,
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

    @property
    def levels(self) -> list[int]:
        """The levels at which the table has codes, from the top."""
        return sorted(set(self._state.tensors["levels"].tolist()))

    @property
    def suggestible(self) -> Array:
        """Whether each row may be suggested with no learned note: within the level, with its own name."""
        level, tensors = self._level, self._state.tensors
        within: Array = (tensors["levels"] <= level) & (tensors["shadowed_from"] > level)
        return within

    @property
    def counted_as(self) -> Array:
        """Each row's nearest ancestor within the level, which its name and terms describe too, or itself."""
        levels, rows = self._state.tensors["levels"], np.arange(len(self))
        while (too_deep := (levels[rows] > self._level) & (self.parents[rows] >= 0)).any():
            rows[too_deep] = self.parents[rows[too_deep]]
        return rows

    @property
    def _level(self) -> int:
        return min(self._state.facts["level"] or _DEEPEST, _DEEPEST)

    def with_level(self, level: int | None) -> Self:
        """The same table for a model that learns codes at this level, and so suggests no deeper ones."""
        return type(self)(State(self._state.facts | {"level": level}, self._state.tensors))

    def find(self, label: str) -> int | None:
        """The row of a key, a code in any usual spelling, a name, or a code beside a name.

        Of several entries with one name, the name means the most specific.
        """
        for spelling in self._spellings(label.strip()):
            if (row := self._lookup(spelling)) is not None:
                return self._named_in(label, row)
        return None

    def nearest(self, label: str) -> int | None:
        """As `find`; for an ICD code that the table lacks, the row of its nearest ancestor."""
        row, coded = self.find(label), _ICD_KEY.fullmatch(disease_key(label))
        if row is not None or not coded or self._is_foreign(coded[0]):
            return row
        prefixes = (coded[2][:end] for end in range(len(coded[2]) - 1, CATEGORY_LENGTH - 1, -1))
        return next((row for code in prefixes if (row := self._lookup(bare_key(code))) is not None), None)

    def key(self, label: str) -> str:
        """Equal for labels of one entry. A label that the table lacks keeps its `disease_key`."""
        row = self.find(label)
        return disease_key(label) if row is None else self.key_of(row)

    def key_of(self, row: int) -> str:
        entry = self[row]
        own = disease_key(entry.code)
        return own if self._lookup(own) == row else key_with_name(entry)

    def at_level(self, label: str, level: int) -> str:
        """The code of a label's ancestor, or the label itself if it is no deeper than `level`.

        A level is a number of characters, as 3 is for ICD's categories. Where codes do not start with their
        parents' codes, it is a depth in the tree, and 1 is the top.
        """
        row = self.find(label)
        if row is None:
            coded = _ICD_KEY.fullmatch(disease_key(label))
            if not coded or len(coded[2]) <= level:
                return label
            code = truncated(f"{coded[2][:CATEGORY_LENGTH]}.{coded[2][CATEGORY_LENGTH:]}".upper(), level)
            return self._as_listed(f"ICD9:{code}" if coded[1] == "icd9" else code)
        if self._state.tensors["levels"][row] <= level:
            return label
        if not self._state.facts["codes_nest"]:
            path = [row]
            while (parent := int(self.parents[path[-1]])) >= 0:
                path.append(parent)
            return self[path[-level]].code
        return self._as_listed(truncated(stem(self[row].code), level).upper())

    def _spellings(self, label: str) -> Iterator[str]:
        """What a label may stand under in the index, the most exact first."""
        yield folded_label(label)
        yield (key := disease_key(label))
        if self._is_foreign(key):
            return
        yield bare_key(label)
        # X only fills a place, as in I10X and T81.4XX.
        yield bare_key(key.rstrip("x") if _ICD_KEY.fullmatch(key) else key)
        for match in filter(None, [_CODE_THEN_NAME.fullmatch(label), _NAME_THEN_CODE.fullmatch(label)]):
            if (row := self._lookup(code := bare_key(match["code"]))) is not None:
                # Alone, a short code is no proof: "T10 fracture" names a vertebra.
                surely_a_code = code == bare_key(self[row].code) and len(match["code"]) > CATEGORY_LENGTH
                if surely_a_code or folded_label(match["name"]) == folded_label(self[row].name):
                    yield code

    def _is_foreign(self, key: str) -> bool:
        """V10.3 is a breast cancer in ICD-9, and a cyclist's accident in ICD-10."""
        systems = {_system(key), self._state.facts["system"]}
        return len(systems - {""}) > 1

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
        return look_up(self._state.tensors["index"], spelling)


def _system(key: str) -> str:
    return found[1] if (found := _SYSTEM.match(key)) else ""


def _length(entry: Entry) -> int:
    """The lowest level at which a code is not cut short."""
    length = len(stem(entry.code).replace(".", ""))
    return length if entry.parent else min(length, CATEGORY_LENGTH)
