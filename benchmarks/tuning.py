"""Choose a peer's settings on training notes, and keep each trial so that a run can resume."""

import hashlib
import json
import sys
from dataclasses import replace

import numpy as np

from nosos.notes.sections import Sections

FOLDS = 5


def as_nosos_reads(records):
    """Without the sections that state the diagnosis, so that a peer is given the same text."""
    return replace(records, texts=Sections().apply(records.texts)[0])


def folds(records, held_out):
    """Pairs of notes to learn and a fifth to score: as many pairs as it takes to score `held_out` notes."""
    fold = np.random.default_rng(0).permutation(len(records)) % FOLDS
    count = min(FOLDS, -(-held_out * FOLDS // len(records)))
    return [(records.where(fold != number), records.where(fold == number)) for number in range(count)]


def climb(ladders, start, score):
    """Coordinate ascent: each setting in turn moves along its list of values while the score rises."""
    best = dict(start)
    for name, values in ladders.items():
        first = values.index(best[name])
        for onward in (values[first + 1 :], values[:first][::-1]):
            for value in onward:
                if score(best | {name: value}) <= score(best):
                    break
                best[name] = value
            if best[name] != values[first]:
                break
    return best


def digest(*batches):
    return hashlib.sha256(repr([(own.texts, own.diagnoses) for own in batches]).encode()).hexdigest()[:8]


class Trials:
    """One peer's results on one set, in a JSON file."""

    def __init__(self, folder, *names):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{'-'.join(names)}.json"
        self.known = json.loads(self.path.read_text("utf-8")) if self.path.exists() else {}

    def result(self, purpose, settings, compute):
        """`compute(settings)`, unless an earlier run has it."""
        if (key := f"{purpose} {described(settings)}") not in self.known:
            self.known[key] = compute(settings)
            self.path.write_text(json.dumps(self.known, indent=1), "utf-8")
            print(self.path.stem, key, self.known[key], file=sys.stderr, flush=True)
        return self.known[key]


def described(settings):
    return " ".join(f"{name}={value}" for name, value in sorted(settings.items()))
