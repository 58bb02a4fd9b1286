"""Which held record each row is. Two rows are one if their texts match and no id, patient or date differs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from xxhash import xxh3_128_digest

from nosos.model.training.identity.fingerprints import (
    IDENTIFIERS,
    Fingerprints,
    identifier_digests,
    normal_form,
)
from nosos.model.training.identity.overlap import pair_repeats
from nosos.model.training.identity.pairing import UNPAIRED, Pairing
from nosos.notes import Records
from nosos.runtime.arrays import Array

_PROBED_ROWS, _PROBED_TEXTS = 256, 32


def repeated_records(new: Fingerprints, held: Fingerprints, probes: Array | None = None) -> Array:
    """For each row of an export with these `id_probes`, the held record that it repeats, or `UNPAIRED`."""
    held = without_restarted_ids(held, probes)
    pairing = Pairing(new, held)
    for columns, rows, candidates in _comparable(pairing):
        if _identify(columns):
            pairing.pair_closest(rows, candidates[np.isin(held.text[candidates], new.text)], *columns)
        else:
            pair_repeats(pairing, rows, candidates, columns)
    return pairing.partners


def named_records(new: Fingerprints, held: Fingerprints) -> Array:
    """For each row that is said to be learned, its held record, or `UNPAIRED`. Of equals, the latest."""
    alike = np.flatnonzero(np.isin(held.text, new.text))[::-1]
    pairing = Pairing(new, held[alike])
    for columns, rows, candidates in _comparable(pairing):
        if not _identify(columns):
            pairing.pair(rows, candidates, *columns, "labels", "fields")
            pairing.pair(rows, candidates, *columns, "labels")
            rows = rows[new.long[rows]]  # a short text with another diagnosis is another patient's
        pairing.pair_closest(rows, candidates, *columns)
    return np.asarray(np.append(alike, UNPAIRED)[pairing.partners])


def id_probes(records: Records) -> Array | None:
    """For some rows, the digest of the id with the row's own text, and then with each of the commonest texts.

    No id is kept by itself, so only such probes can show that an earlier file gave an id to another note.
    """
    if records.numbered or not records.ids or any(records.patients or ()) or any(records.dates or ()):
        return None
    ids, own = records.ids[:_PROBED_ROWS], records.texts[:_PROBED_ROWS]
    common = [text for text, _ in Counter(records.texts).most_common(_PROBED_TEXTS)]
    secrets = {text: xxh3_128_digest(normal_form(text)) for text in {*own, *common}}
    columns = [own, *([text] * len(ids) for text in common)]
    return np.stack(
        [identifier_digests("id", ids, [secrets[text] for text in texts]) for texts in columns], 1
    )


def without_restarted_ids(held: Fingerprints, probes: Array | None) -> Fingerprints:
    """Blanks the ids of each earlier file that gave the probed ids mostly to other notes."""
    if probes is None or not len(held):
        return held
    hits = held[np.isin(held.id, probes) & (held.id != 0)]
    found = {source: np.isin(probes, hits.id[hits.source == source]) for source in np.unique(hits.source)}
    restarted = [source for source, hit in found.items() if hit.any(axis=1).sum() > 2 * hit[:, 0].sum()]
    return replace(held, id=np.where(np.isin(held.source, restarted), 0, held.id))


def _comparable(pairing: Pairing) -> Iterator[tuple[tuple[str, ...], Array, Array]]:
    """Free rows and held records that share texts, and the identifiers that both have, surest first."""
    new, held = pairing.new, pairing.held
    if not np.isin(held.text, new.text).any():
        return
    groups = [
        (tuple(name for name in ours if name in theirs), len({*ours, *theirs}), rows, candidates)
        for (ours, rows), (theirs, candidates) in product(_by_identifiers(new), _by_identifiers(held))
    ]
    for columns, _, *sides in sorted(groups, key=lambda g: (not _identify(g[0]), -len(g[0]), g[1])):
        rows, candidates = pairing.free(*sides)
        if np.isin(held.text[candidates], new.text[rows]).any():
            yield columns, rows, candidates


def _by_identifiers(records: Fingerprints) -> list[tuple[tuple[str, ...], Array]]:
    """The rows, grouped by which identifiers they have."""
    kinds = np.packbits([getattr(records, name) != 0 for name in IDENTIFIERS], axis=0, bitorder="little")[0]
    return [
        (
            tuple(name for bit, name in enumerate(IDENTIFIERS) if kind >> bit & 1),
            np.flatnonzero(kinds == kind),
        )
        for kind in np.flatnonzero(np.bincount(kinds))
    ]


def _identify(columns: tuple[str, ...]) -> bool:
    """A date can tell two records apart, but many patients share one."""
    return "id" in columns or "patient" in columns
