"""What is in a file of notes, before anything is learned from it."""

import re
from collections import Counter
from itertools import compress
from typing import Any

import numpy as np

from nosos.model.training.dataset import NO_LABEL, NO_TEXT
from nosos.model.training.fingerprints import labels_digest
from nosos.notes import Source
from nosos.notes.labels import disease_key
from nosos.notes.sections import Sections
from nosos.runtime.progress import track

_CODE = re.compile(r"^\w+:\S+ | \((disorder|finding)\)$")  # around the title of a coded label


def check(source: Source, sections: Sections) -> dict[str, Any]:
    """What `nosos check --json` prints. It quotes no note."""
    counts, naming, headings, gaps = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    spellings: dict[str, dict[str, None]] = {}
    rows = [np.empty((0, 3), np.uint64)]  # a note's length, and the digests of its text and of its disease
    for notes in track(source, "Checking notes", size=len):
        written = [bool(text.strip()) for text in notes.texts]
        gaps[NO_TEXT] += written.count(False)
        texts, labels = (
            list(compress(column, written)) for column in (notes.texts, notes.labels or [""] * len(notes))
        )
        keys = {label: disease_key(label) for label in dict.fromkeys(labels)}
        for label, key in keys.items():
            spellings.setdefault(key, {})[label.strip()] = None
        read, left_out = sections.apply(texts)
        headings += left_out
        counts.update(keys[label] for label in labels)
        naming.update(keys[label] for label, text in zip(labels, read, strict=True) if _names(text, label))
        marks = [
            (len(text), labels_digest([text.strip()]), labels_digest([keys[label]]))
            for text, label in zip(texts, labels, strict=True)
        ]
        rows.append(np.array(marks, np.uint64).reshape(-1, 3))
    unlabelled, table = counts.pop("", 0), np.concatenate(rows)
    gaps[NO_LABEL] = unlabelled if counts else 0
    distinct = np.unique(table[:, 1:], axis=0)
    labelled = distinct[distinct[:, 1] != np.uint64(labels_digest([""])), 0]
    return {
        "read": source.description,
        "notes": len(table),
        "left_out": dict(gaps + source.left_out),
        "median_characters": int(np.median(table[:, 0])) if len(table) else 0,
        "most_characters": int(table[:, 0].max(initial=0)),
        "duplicates": len(table) - len(distinct),
        "conflicting": int((np.unique(labelled, return_counts=True)[1] > 1).sum()),
        "sections_left_out": dict(headings.most_common()),
        "naming_their_diagnosis": naming.total(),
        "diseases": [
            {
                "label": next(iter(spellings[key])),
                "notes": count,
                "naming_it": naming[key],
                "spellings": [*spellings[key]],
            }
            for key, count in counts.most_common()
        ],
    }


def _names(text: str, label: str) -> bool:
    """Whether the text has the label's words, not as part of a longer word or number."""
    name, text = _CODE.sub("", label.strip()).lower(), text.lower()
    if len(name) < 2 or name not in text:
        return False
    return not name.isascii() or bool(re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", text))
