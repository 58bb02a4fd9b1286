"""What a model of sums has learned about each disease, told from its counts alone."""

from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from nosos.analysis.associations import associations
from nosos.analysis.frames import library_for
from nosos.analysis.grouping import bands
from nosos.analysis.outcomes import title_of
from nosos.analysis.term_counts import FINDING_TYPES, SMALLEST_COUNT, TermCounts
from nosos.methods import DEFAULT_METHOD
from nosos.methods.protocol import Counting
from nosos.model import Model, snapshot_of
from nosos.model.training.snapshot import Snapshot
from nosos.notes.frames import make_frame
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError
from nosos.runtime.progress import track
from nosos.runtime.wording import counted, listed

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LOOK_ALIKES, _LEAST_SIMILARITY, _TERMS_A_LOOK_ALIKE = 3, 0.25, 5
_MOST_SHARED_NOTES = 0.2  # diseases that are recorded together more often are companions, not rivals
_MOST_NUMBERS = 10  # a field with more distinct numbers is shown in bands
_cache: "WeakKeyDictionary[Snapshot, Profiles]" = WeakKeyDictionary()


def has_profiles(model: Model) -> bool:
    snapshot = snapshot_of(model)
    return isinstance(snapshot.learner, Counting) and snapshot.export != "diagnosing"


def profile(model: Model, disease: str | None = None, *, frame: bool | str = False) -> Any:
    """What `nosos profile --json` prints: for one disease, or for all, the commonest first.

    With `frame`, it is a data frame with a row for each term, field and companion of each disease.
    """
    snapshot = snapshot_of(model)
    if snapshot.export == "diagnosing":
        raise NososError("An export holds no counts, so it has no profiles. Use the model that it came from.")
    if not has_profiles(model):
        raise NososError(
            f"The method {model.method} holds no counts, so it has no profiles. Use {DEFAULT_METHOD}."
        )
    if not model.diseases:
        raise NososError("This model knows no disease yet. Teach it some notes first.")
    columns = None if disease is None else [_column(snapshot, disease)]
    if snapshot not in _cache:
        _cache[snapshot] = Profiles(snapshot)
    profiles = _cache[snapshot]
    columns = columns or np.argsort(-profiles.sizes, kind="stable").tolist()
    diseases = [profiles.of(column) for column in track(columns, "Describing diseases")]
    if frame:
        return make_frame(_as_columns(diseases), library_for(frame))
    return {"notes": profiles.notes, "diseases": diseases, "warnings": list(_warnings(diseases))}


class Profiles:
    """Each disease's notes are set against all the other notes."""

    def __init__(self, snapshot: Snapshot) -> None:
        learner = snapshot.learner
        assert isinstance(learner, Counting)
        self._labels, self._codes = snapshot.diseases, snapshot.labels.table
        self.notes, (self.sizes, self._together) = learner.note_count(), learner.disease_counts()
        self._terms = TermCounts(learner, snapshot.reader)
        self._field_values, self._fields = _banded_fields(learner)

    def of(self, disease: int) -> dict[str, Any]:
        size, rows = int(self.sizes[disease]), self._terms.credible(disease)
        counts = self._terms.of(disease)[rows]
        found = associations(counts, size, self._terms.notes[rows] - counts, self.notes - size, len(rows))
        terms = self._described(rows, found)
        return self._named(disease) | {
            "notes": size,
            "other_notes": self.notes - size,
            "findings": [term for term in terms if term["type"] in FINDING_TYPES],
            "other_terms": [term for term in terms if term["type"] not in FINDING_TYPES],
            "fields": self._of_fields(disease),
            "look_alikes": list(self._look_alikes(disease, rows)),
            "recorded_with": self._recorded_with(disease),
        }

    def _named(self, disease: int) -> dict[str, Any]:
        title = title_of(label := self._labels[disease], self._codes)
        return {"label": label} | ({"title": title} if title else {})

    def _described(self, rows: Array, found: dict[int, Any]) -> list[dict[str, Any]]:
        terms = (self._terms.terms[rows[place]] for place in found)
        return [
            {"term": term.text, "type": term.type, "assertion": term.assertion, **counts, "exact": term.exact}
            for term, counts in zip(terms, found.values(), strict=True)
        ]

    def _of_fields(self, disease: int) -> list[dict[str, Any]]:
        """Only notes that have the field count, on both sides."""
        counts = self._fields[:, [disease, -1]].toarray()
        own, others = counts[:, 0], counts[:, 1] - counts[:, 0]
        fields = np.unique([name for name, _ in self._field_values], return_inverse=True)[1]
        notes, other_notes = (np.bincount(fields, side)[fields].astype(int) for side in (own, others))
        found = associations(own, notes, others, other_notes, (own >= SMALLEST_COUNT).sum())
        return [
            dict(zip(("field", "value"), self._field_values[place], strict=True))
            | counts
            | {"of": int(notes[place]), "other_of": int(other_notes[place])}
            for place, counts in found.items()
        ]

    def _recorded_with(self, disease: int) -> list[dict[str, Any]]:
        shared, size = self._shared_notes(disease), self.sizes[disease]
        others = np.flatnonzero((shared >= SMALLEST_COUNT) & (np.arange(len(shared)) != disease))
        hits = shared[others]
        found = associations(hits, size, self.sizes[others] - hits, self.notes - size, len(others))
        return [self._named(others[place]) | counts for place, counts in found.items()]

    def _look_alikes(self, disease: int, rows: Array) -> Iterator[dict[str, Any]]:
        if not len(rows):
            return
        own = self._signatures[[disease]].toarray()[0]
        similarity = self._signatures @ own
        similarity[self._shared_notes(disease) > _MOST_SHARED_NOTES * self.sizes[disease]] = 0
        similarity[disease], counts = 0, self._terms.of(disease)[rows]
        for other in np.argsort(-similarity, kind="stable")[:_LOOK_ALIKES].tolist():
            overlap = (self._signatures[[other]].toarray()[0] * own)[rows]
            shared = [place for place in np.argsort(-overlap)[:_TERMS_A_LOOK_ALIKE] if overlap[place] > 0]
            if similarity[other] < _LEAST_SIMILARITY or not shared:
                continue
            theirs = self._terms.of(other)[rows]
            found = associations(counts, self.sizes[disease], theirs, self.sizes[other], len(rows))
            yield self._named(other) | {
                "notes": int(self.sizes[other]),
                "similarity": round(float(similarity[other]), 2),
                "shared": [
                    {"term": term.text, "assertion": term.assertion, "exact": term.exact}
                    | {"notes": int(counts[place]), "other_notes": int(theirs[place])}
                    for place in shared
                    for term in [self._terms.terms[rows[place]]]
                ],
                "telling_apart": self._described(rows, found)[:_TERMS_A_LOOK_ALIKE],
            }

    def _shared_notes(self, disease: int) -> Array:
        return np.asarray(self._together[[disease]].toarray()[0])

    @cached_property
    def _signatures(self) -> "csr_array":
        """A unit row for each disease: how far the root of each term's rate exceeds its root in all notes."""
        from scipy.sparse import csr_array

        cells = self._terms.by_disease.tocoo()
        (terms, diseases), counts = cells.coords, cells.data
        excess = np.sqrt(counts / self.sizes[diseases]) - np.sqrt(self._terms.notes[terms] / self.notes)
        excess = np.where(counts >= SMALLEST_COUNT, excess.clip(0), 0)
        lengths = np.sqrt(np.bincount(diseases, excess**2, len(self.sizes))) + 1e-12
        return csr_array((excess / lengths[diseases], (diseases, terms)), cells.shape[::-1])


def _banded_fields(learner: Counting) -> tuple[list[tuple[str, str]], Any]:
    """Each field and value or band, and its notes by disease. A last column counts all notes."""
    from scipy.sparse import csr_array, hstack

    values, (totals, by_disease) = learner.field_counts()
    counts: dict[str, Counter[str]] = {}
    for (name, value), notes in zip(values, totals.tolist(), strict=True):
        counts.setdefault(name, Counter())[value] = notes
    band_of = {name: bands(name, own, _MOST_NUMBERS) for name, own in counts.items()}
    places: dict[tuple[str, str], int] = {}
    rows = [places.setdefault((name, band_of[name].get(value, value)), len(places)) for name, value in values]
    joining = csr_array((np.ones(len(rows), int), (rows, np.arange(len(rows)))), (len(places), len(rows)))
    return list(places), (joining @ hstack([by_disease, csr_array(totals[:, None])])).tocsc()


def _column(snapshot: Snapshot, label: str) -> int:
    keys = list(snapshot.learner.diseases)
    if (key := snapshot.labels.key(str(label))) in keys:
        return keys.index(key)
    near = get_close_matches(str(label), snapshot.diseases)
    advice = f"Did you mean {listed(near)}?" if near else "Its info lists its diseases."
    raise NososError(f"The model does not know that disease. {advice}")


def _warnings(diseases: list[dict[str, Any]]) -> Iterator[str]:
    if rare := sum(disease["notes"] < SMALLEST_COUNT for disease in diseases):
        yield f"Not described, for having under {SMALLEST_COUNT} notes: {counted(rare, 'disease')}."
    if len(diseases) > max(rare, 1) and not any(one["findings"] or one["other_terms"] for one in diseases):
        yield (
            "No term stands out. The notes may be too few, or in words that the lexicon lacks: "
            "it is Chinese and English, and a model can be learned with a lexicon of your own."
        )


def _as_columns(diseases: list[dict[str, Any]]) -> dict[str, list[Any]]:
    rows = [
        {"label": disease["label"], "kind": entry.get("type", kind), "term": term}
        | entry
        | {"label": disease["label"]}
        for disease in diseases
        for kind, entries in (
            ("", disease["findings"] + disease["other_terms"]),
            ("field", disease["fields"]),
            ("recorded with", disease["recorded_with"]),
        )
        for entry in entries
        for term in [f"{entry['field']} = {entry['value']}" if kind == "field" else entry.get("label")]
    ]
    names = "label", "kind", "term", "assertion", "notes", "other_notes", "odds_ratio", "low", "high", "exact"
    return {name: [row.get(name, True if name == "exact" else None) for row in rows] for name in names}
