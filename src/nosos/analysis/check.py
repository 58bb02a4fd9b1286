"""What is in a file of notes, before anything is learned from it."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from nosos.model.labels import Labels
from nosos.model.training.dataset import DUPLICATE, NO_LABEL, Dataset
from nosos.model.training.identity.fingerprints import IDENTIFIERS, Fingerprints, labels_digest
from nosos.notes import Records, Source
from nosos.notes.leakage import names_diagnosis
from nosos.notes.sections import Sections
from nosos.runtime.progress import track


def check(source: Source, sections: Sections) -> dict[str, Any]:
    """What `nosos check --json` prints. Records are counted as `learn` counts them. It quotes no note."""
    dataset = Dataset(source, Labels(), labelled=False)
    summary = _Summary(sections, _spellings(source))
    for records in track(dataset, "Checking notes", size=len):
        summary.add(records)
    lengths, unlabelled = summary.lengths, summary.diagnoses_a_record[0] if summary.diseases else 0
    return {
        "read": source.description,
        "notes": len(lengths),
        "left_out": dict(dataset.left_out + Counter({NO_LABEL: unlabelled})),
        "median_characters": int(np.median(lengths or [0])),
        "most_characters": max(lengths, default=0),
        **_repeats(dataset.survey.fingerprints, dataset.left_out[DUPLICATE]),
        "several_diagnoses": sum(count for size, count in summary.diagnoses_a_record.items() if size > 1),
        "dates": summary.period(),
        "patients": len(summary.patients - {""}),
        "sites": len(summary.sites - {""}),
        "fields": {name: {"missing": len(lengths) - filled} for name, filled in summary.filled.items()},
        "sections_left_out": dict(summary.headings.most_common()),
        "naming_their_diagnosis": summary.notes_naming,
        "diseases": [
            {
                "label": summary.spellings[key][0],
                "notes": count,
                "naming_it": summary.naming[key],
                "spellings": summary.spellings[key],
            }
            for key, count in summary.diseases.most_common()
        ],
    }


class _Summary:
    def __init__(self, sections: Sections, spellings: dict[str, list[str]]) -> None:
        self._sections, self.spellings = sections, spellings
        self.lengths: list[int] = []
        self.diagnoses_a_record = Counter[int]()
        self.diseases, self.naming, self.notes_naming = Counter[str](), Counter[str](), 0
        self.headings, self.dates, self.filled = Counter[str](), Counter[str](), Counter[str]()
        self.patients, self.sites = set[str](), set[str]()

    def add(self, records: Records) -> None:
        texts, headings = self._sections.apply(records.texts)
        self.headings += headings
        self.lengths += map(len, texts)
        self.dates.update(filter(None, records.dates or ()))
        self.patients.update(records.patients or ())
        self.sites.update(records.sites or ())
        self.filled.update({name: sum(map(bool, values)) for name, values in records.fields.items()})
        for text, keys in zip(texts, records.diagnoses or (), strict=True):
            named = [
                key for key in keys if any(names_diagnosis(text, label) for label in self.spellings[key])
            ]
            self.diagnoses_a_record[len(keys)] += 1
            self.diseases.update(keys)
            self.naming.update(named)
            self.notes_naming += bool(named)

    def period(self) -> dict[str, Any] | None:
        if not self.dates:
            return None
        return {
            "first": min(self.dates),
            "last": max(self.dates),
            "missing": len(self.lengths) - self.dates.total(),
        }


def _spellings(source: Source) -> dict[str, list[str]]:
    """Every spelling of each disease, by its key."""
    written: dict[str, None] = {}
    for records in source:
        written |= dict.fromkeys(map(str.strip, chain.from_iterable(records.diagnoses or ())))
    spellings: dict[str, list[str]] = {}
    for key, label in zip(map(Labels().key, written), written, strict=True):
        spellings.setdefault(key, []).append(label)
    return spellings


def _repeats(records: Fingerprints, second_copies: int) -> dict[str, int]:
    """A duplicate has the text and diagnoses of an earlier row, and no other id, patient or date."""
    distinct = len(np.unique(records.keys(*IDENTIFIERS, "labels")))
    labelled = records[records.labels != labels_digest(())]
    _, firsts = np.unique(labelled.keys("labels"), return_index=True)
    _, versions = np.unique(labelled.text[firsts], return_counts=True)
    return {"duplicates": second_copies + len(records) - distinct, "conflicting": int((versions > 1).sum())}
