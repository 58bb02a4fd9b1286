"""What a model keeps of each record: enough to know it again when its text is at hand, and no more.

Record numbers can be enumerated, so an id, a patient or a date is only ever hashed together with the note's
text, and a record's fields are encrypted with it. Saved models hold these digests, so the formulas are fixed.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b, shake_128
from itertools import pairwise
from typing import Self

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from nosos.notes import Records
from nosos.runtime.arrays import Array, State, as_tensor, from_tensor

IDENTIFIERS = ("id", "patient", "date")
LONG_BYTES = 80  # two patients seldom have so long a note in common
_DIGESTS = ("text", *IDENTIFIERS, "labels", "source", "rules")
_COLUMNS = (*_DIGESTS, "salted", "fields")


@dataclass(frozen=True, eq=False, repr=False)
class Fingerprints:
    """A row for each record. A digest of 0 stands for a value that the record lacks."""

    text: Array  # its lowest bit tells whether the note is long
    id: Array
    patient: Array
    date: Array
    labels: Array  # of its diagnoses, in any order
    source: Array  # the number of the file, or the call, that brought it
    rules: Array  # the digest of the `Rules` that read it, if they are not the model's own
    salted: Array  # whether `text` is a digest of the disease and the text together: see `salted_digests`
    fields: Array  # encrypted bytes
    diagnoses: dict[int, tuple[str, ...]]  # what each digest in `labels` stands for

    @classmethod
    def of(cls, records: Records) -> Self:
        texts = list(map(normal_form, records.texts))
        diagnoses = records.diagnoses or [()] * len(texts)
        digests = {own: labels_digest(own) for own in dict.fromkeys(diagnoses)}
        columns = {
            "text": text_digests(texts),
            "labels": np.fromiter(map(digests.__getitem__, diagnoses), np.uint64, len(texts)),
        }
        given = (None if records.numbered else records.ids, records.patients, records.dates)
        secrets = list(map(xxh3_128_digest, texts)) if any(given) or records.fields else []
        for name, values in zip(IDENTIFIERS, given, strict=True):
            if values:
                columns[name] = identifier_digests(name, values, secrets)
        if records.fields:
            rows = zip(secrets, *(records.fields[name] for name in sorted(records.fields)), strict=True)
            names = sorted(records.fields)
            columns["fields"] = np.array([_sealed(names, values, secret) for secret, *values in rows], object)
        return cls.filled(
            len(texts), columns, {digest: tuple(sorted(own)) for own, digest in digests.items()}
        )

    @classmethod
    def filled(cls, count: int, columns: Mapping[str, Array], diagnoses: dict[int, tuple[str, ...]]) -> Self:
        """With blanks for the columns that are not given."""
        blanks = {name: np.zeros(count, np.uint64) for name in _DIGESTS}
        blanks |= {"salted": np.zeros(count, bool), "fields": np.full(count, b"", object)}
        return cls(**{**blanks, **columns}, diagnoses=diagnoses)

    @classmethod
    def concatenate(cls, parts: Sequence["Fingerprints"]) -> Self:
        if not parts:
            return cls.filled(0, {}, {})
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in _COLUMNS}
        return cls(**columns, diagnoses={key: own for part in parts for key, own in part.diagnoses.items()})

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    @property
    def long(self) -> Array:
        return (self.text & 1).astype(bool)

    @property
    def identified(self) -> Array:
        return np.asarray((self.id | self.patient) != 0)

    def agrees(self, other: "Fingerprints", name: str) -> Array:
        """Row by row, whether both have this identifier, and it is the same."""
        return np.asarray((getattr(self, name) != 0) & (getattr(self, name) == getattr(other, name)))

    def keys(self, *names: str) -> Array:
        """A number for each row, equal where these columns are."""
        keys = self.text
        for name in names:
            column = getattr(self, name)
            if name == "fields":
                column = np.fromiter(map(xxh3_64_intdigest, column), np.uint64, len(column))
            keys = combined(keys, column)
        return keys

    def updated(self, rows: Array, **values: Array) -> Self:
        """A copy in which these rows have other values in some columns."""
        columns = {name: getattr(self, name).copy() for name in values}
        for name, column in columns.items():
            column[rows] = values[name]
        return replace(self, **columns)

    def with_diagnoses(self, changed: Mapping[int, Iterable[str]]) -> Self:
        """A copy in which the rows with each of these digests in `labels` have other diagnoses."""
        diagnoses = {
            digest: tuple(sorted(changed.get(digest, own))) for digest, own in self.diagnoses.items()
        }
        digests, rows = np.unique(self.labels, return_inverse=True)
        labels = np.array([labels_digest(diagnoses[digest]) for digest in digests.tolist()], np.uint64)
        return replace(
            self, labels=labels[rows], diagnoses={labels_digest(own): own for own in diagnoses.values()}
        )

    def as_learned(self, records: Records) -> Records:
        """These rows' records, given their texts, with the diagnoses and fields that were learned."""
        rows: list[dict[str, str]] = [
            msgspec.msgpack.decode(_crypt(sealed, xxh3_128_digest(normal_form(text)))) if sealed else {}
            for sealed, text in zip(self.fields, records.texts, strict=True)
        ]
        fields = {name: [row.get(name, "") for row in rows] for name in sorted(set().union(*rows))}
        return replace(
            records, diagnoses=[self.diagnoses[own] for own in self.labels.tolist()], fields=fields
        )

    def state(self) -> State:
        tensors = {name: column for name in (*_DIGESTS, "salted") if (column := getattr(self, name)).any()}
        if sealed := b"".join(self.fields):
            tensors["fields"] = np.frombuffer(sealed, np.uint8)
            tensors["field_lengths"] = np.fromiter(map(len, self.fields), np.uint32, len(self))
        tensors["diagnoses"] = as_tensor([self.diagnoses[own] for own in np.unique(self.labels).tolist()])
        return State({"rows": len(self)}, tensors)

    @classmethod
    def restore(cls, state: State) -> Self:
        columns = dict(state.tensors)
        diagnoses = {labels_digest(own): tuple(own) for own in from_tensor(columns.pop("diagnoses"))}
        if "fields" in columns:
            sealed, ends = columns["fields"].tobytes(), columns.pop("field_lengths").cumsum().tolist()
            columns["fields"] = np.array([sealed[start:end] for start, end in pairwise([0, *ends])], object)
        return cls.filled(state.facts["rows"], columns, diagnoses)


def normal_form(text: str) -> bytes:
    """Blind to the ends of lines and of notes, which change when a file is saved again."""
    return text.strip().replace("\r\n", "\n").encode("utf-8", "surrogatepass")


def text_digests(texts: Sequence[bytes]) -> Array:
    digests = np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(texts))
    return marked_long(digests, np.fromiter(map(len, texts), np.int64, len(texts)))


def marked_long(digests: Array, lengths: Array) -> Array:
    return np.asarray(digests & ~np.uint64(1) | (lengths >= LONG_BYTES))


def salted_digests(disease: str, texts: Sequence[bytes]) -> Array:
    """The only digest that format 1 kept of a note."""
    salt = f"{disease}\n".encode("utf-8", "surrogatepass")
    return text_digests([salt + text for text in texts])


def labels_digest(diseases: Iterable[str]) -> int:
    joined = "\n".join(sorted(diseases))
    return xxh3_64_intdigest(joined.encode("utf-8", "surrogatepass")) if joined else 0


def identifier_digests(name: str, values: Sequence[str], secrets: Sequence[bytes]) -> Array:
    """One-way, and keyed by a secret that only the note's text gives."""
    values = [value.lstrip("0") or value for value in values]  # spreadsheets drop leading zeros
    digests = [
        blake2b(secret + f"{name}:{value}".encode("utf-8", "surrogatepass"), digest_size=8).digest()
        if value
        else bytes(8)
        for value, secret in zip(values, secrets, strict=True)
    ]
    return np.frombuffer(b"".join(digests), "<u8")


def combined(first: Array, second: Array) -> Array:
    """One digest for two, in order."""
    mixed = first * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed ^ (mixed >> np.uint64(29))) + second)


def _sealed(names: Sequence[str], values: Sequence[str], secret: bytes) -> bytes:
    given = {name: value for name, value in zip(names, values, strict=True) if value}
    return _crypt(msgspec.msgpack.encode(given), secret) if given else b""


def _crypt(message: bytes, secret: bytes) -> bytes:
    """A stream cipher, which is its own inverse."""
    stream = shake_128(secret).digest(len(message))
    return (int.from_bytes(message) ^ int.from_bytes(stream)).to_bytes(len(message))
