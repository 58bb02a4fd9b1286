"""Which notes a model learns and which it is tested on. No patient or repeated note is ever on both sides."""

import heapq
import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from nosos.model.training.identity.fingerprints import LONG_BYTES
from nosos.notes import Records
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.wording import counted

_TESTED_SHARE = 0.2  # in a split by time
_PICK_LIST_COPIES = 5  # a short text that is this common is a complaint from a list, not one note repeated


class Fold(NamedTuple):
    """Truth values for all records."""

    removed: Array  # from what the split learns. No record is removed in two folds
    tested: Array


@dataclass(frozen=True, repr=False)
class Split:
    learned: Array
    folds: list[Fold]
    facts: dict[str, Any]  # the `split` field of the scores


class Groups:
    """Records that must stay on one side: those that a patient, an id or a repeated text connects."""

    def __init__(self, records: Records, files: Array) -> None:
        """`files` numbers the file of each record, since ids restart from file to file."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        self._records = records
        texts = [" ".join(text.casefold().split()).encode(errors="replace") for text in records.texts]
        self._digests = np.fromiter(map(xxh3_64_intdigest, texts), np.uint64, len(texts))
        firsts: dict[Hashable, int] = {}
        links = [(row, firsts.setdefault(key, row)) for row, key in _links(records, texts, files.tolist())]
        graph = coo_array((np.ones(len(links)), np.array(links, np.intp).reshape(-1, 2).T), (len(texts),) * 2)
        self.count, self.numbers = connected_components(graph, directed=False)

    def by_folds(self, count: int) -> Split:
        """Grouped, stratified cross-validation: every record is tested once."""
        if self.count < 2:
            raise NososError(
                "All these notes are one patient's or one note's copies, so none can be held out."
            )
        everything = np.ones(len(self.numbers), bool)
        dealt = self._dealt(everything, count := min(count, self.count))
        folds = [Fold(dealt == fold, dealt == fold) for fold in range(count)]
        return Split(everything, folds, self._facts("folds", folds))

    def by_time(self, most_folds: int) -> Split | None:
        """The latest notes are tested, and the earlier ones learned. None if the dates do not allow it.

        A returning patient's late notes are tested by a model without that patient's early ones. If such
        patients are many, they are taken out in turns, so that each model still has most of the past.
        """
        dates = np.array(self._records.dates or [""])
        days, notes = np.unique(dates[dates != ""], return_counts=True)
        if len(days) < 2 or 2 * notes.sum() < len(self.numbers):
            return None
        later = 1 - np.cumsum(notes)[:-1] / notes.sum()
        last = int(np.argmin(abs(later - _TESTED_SHARE)))
        if not _TESTED_SHARE / 4 <= later[last] <= 3 * _TESTED_SHARE:
            return None
        tested = dates > days[last]
        returning = ~tested & np.isin(self.numbers, self.numbers[tested])
        count = max(1, math.ceil(most_folds * returning.sum() / (~tested).sum()))
        dealt = self._dealt(returning, count)
        folds = [Fold(returning & (dealt == fold), tested & (dealt == fold)) for fold in range(count)]
        folds = [fold for fold in folds if fold.tested.any()]
        if any(fold.removed.sum() == (~tested).sum() for fold in folds):
            return None
        facts = {
            "learned": {"notes": int((~tested).sum()), "from": str(days[0]), "to": str(days[last])},
            "tested": {"notes": int(tested.sum()), "from": str(days[last + 1]), "to": str(days[-1])},
            "undated": int((dates == "").sum()),
            "returning": int(returning.sum()),
        }
        return Split(~tested, folds, self._facts("time", folds) | facts)

    def _dealt(self, weighed: Array, count: int) -> Array:
        """Each record's fold. Groups go to the smallest fold: large ones first, then disease by disease."""
        sizes = np.bincount(self.numbers, weighed).astype(int)
        by_text = np.argsort(self._digests, kind="stable")  # so that the order of the rows does not matter
        leaders = by_text[np.unique(self.numbers[by_text], return_index=True)[1]]
        diseases = np.unique(self._records.principal, return_inverse=True)[1]
        folds, smallest = np.empty(self.count, np.intp), [(0, fold) for fold in range(count)]
        for group in np.lexsort((self._digests[leaders], diseases[leaders], -sizes)).tolist():
            size, fold = smallest[0]
            folds[group] = fold
            heapq.heapreplace(smallest, (size + int(sizes[group]), fold))
        return np.asarray(folds[self.numbers])

    def _facts(self, kind: str, folds: Sequence[Fold]) -> dict[str, Any]:
        patients = len(set(self._records.patients or ()) - {""})
        return {"by": kind, "folds": len(folds), "notes": len(self.numbers), "patients": patients or None}


def described_split(facts: dict[str, Any]) -> str:
    """The `split` field in words."""
    kept = "No patient or repeated note" if facts["patients"] else "No repeated note"
    if facts["by"] == "folds":
        return (
            f"Split into {facts['folds']} folds, each tested by a model of the others. "
            f"{kept} is in two folds."
        )
    learned, tested = (
        f"{counted(side['notes'], 'note')} from {side['from']} to {side['to']}"
        for side in (facts["learned"], facts["tested"])
    )
    return f"Split by time: learned {learned}, and tested {tested}. {kept} is on both sides."


def _links(records: Records, texts: list[bytes], files: list[int]) -> Iterator[tuple[int, Hashable]]:
    """Rows with a key in common belong together."""
    copies, blank = Counter(texts), [""] * len(texts)
    ids = blank if records.numbered or not records.ids else records.ids
    if 10 * len(set(ids)) < len(ids):  # they restart too often to identify anything
        ids = blank
    patients = records.patients or blank
    for row, (text, patient, id_, file) in enumerate(zip(texts, patients, ids, files, strict=True)):
        if patient:
            yield row, patient
        elif id_:
            yield row, (file, id_)
        if copies[text] > 1 and (
            len(text) >= LONG_BYTES or (not patient and copies[text] < _PICK_LIST_COPIES)
        ):
            yield row, text
