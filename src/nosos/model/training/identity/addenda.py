"""The texts that a note had before it gained an addendum."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64, xxh3_64_intdigest

from nosos.model.training.identity.fingerprints import Fingerprints, marked_long, normal_form
from nosos.model.training.identity.matching import named_records
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.notes import Records
from nosos.runtime.arrays import Array

# An earlier text can end after any word, mark or Chinese character. These patterns read UTF-8.
_PIECE = re.compile(rb"\s*(?:\w+|\S[\x80-\xbf]*)")
_LINE_START = re.compile(rb"\n\s*")
_LONGEST_ON_TOP = 50  # lines of an addendum that stands above the note


class Versions(NamedTuple):
    rows: Array  # the record that each is a version of
    records: Records
    partners: Array  # among the held records


def earlier_versions(batches: Iterable[Records], chosen: Array, held: Fingerprints) -> Versions:
    """The held records that a chosen record begins or ends with, and that nothing tells apart from it.

    A short note can open another by chance, so it needs the same id or patient.
    """
    wanted, rows, parts, first = np.unique(held.text), [], [Records([])], 0
    for records in batches if len(held) else ():
        found = [
            (row, text)
            for row in np.flatnonzero(chosen[first : first + len(records)]).tolist()
            for text in _parts(normal_form(records.texts[row]), wanted)
        ]
        if found:
            parts.append(replace(records.take([row for row, _ in found]), texts=[text for _, text in found]))
            rows += [first + row for row, _ in found]
        first += len(records)
    versions = Fingerprints.of(records := Records.concatenate(parts))
    partners = named_records(versions, held)
    sure = partners != UNPAIRED
    own, theirs = versions[sure], held[partners[sure]]
    sure[sure] = own.long | own.agrees(theirs, "id") | own.agrees(theirs, "patient")
    return Versions(np.array(rows, np.intp)[sure], records.where(sure.tolist()), partners[sure])


def _parts(text: bytes, wanted: Array) -> list[str]:
    """The beginnings and ends of a text whose digests are among the wanted, which are sorted."""
    parts = np.array([*_beginnings(text), *_ends(text)], np.uint64).reshape(-1, 3)
    digests = marked_long(parts[:, 2], parts[:, 1] - parts[:, 0])
    parts = parts[wanted[np.searchsorted(wanted[:-1], digests)] == digests]
    return [text[start:end].decode("utf-8", "surrogatepass") for start, end, _ in parts.tolist()]


def with_earlier_texts(records: Records) -> Records:
    """Each record again for every text that it may have had."""
    texts = list(map(normal_form, records.texts))
    parts = [
        (row, text[start:end])
        for row, text in enumerate(texts)
        for start, end, _ in (*_beginnings(text), *_ends(text))
    ]
    return replace(
        records.take([row for row, _ in parts]),
        texts=[text.decode("utf-8", "surrogatepass") for _, text in parts],
    )


def _beginnings(text: bytes) -> Iterator[tuple[int, int, int]]:
    digest, end = xxh3_64(), 0
    for piece in _PIECE.findall(text)[:-1]:
        digest.update(piece)
        end += len(piece)
        yield 0, end, digest.intdigest()


def _ends(text: bytes) -> Iterator[tuple[int, int, int]]:
    for line in islice(_LINE_START.finditer(text), _LONGEST_ON_TOP):
        yield line.end(), len(text), xxh3_64_intdigest(text[line.end() :])
