"""How soon a new disease is of use: python benchmarks/few_notes.py DATA

Each disease of haodf40 in turn is learned from 5 notes, beside all the training notes of the others.
"""

import sys
from pathlib import Path

import numpy as np
from sets import read

from nosos.entities.reader import Reader
from nosos.methods.closed_form.learner import ClosedForm, ClosedFormSettings
from nosos.notes.batch import Records
from nosos.notes.sections import Sections


def records_of(data, part):
    texts, labels = read(data, "haodf40", part)
    return Records.of(Sections().apply(texts)[0], labels), np.array(labels)


def ranks(learner, records):
    """Of each note's true disease, from 0. A disease that is not learned comes last."""
    order = np.argsort(-learner.predict(records).probabilities, axis=1)
    right = np.array(learner.diseases)[order] == np.array(records.principal)[:, None]
    return np.where(right.any(axis=1), right.argmax(axis=1), len(learner.diseases))


if __name__ == "__main__":
    (train, labels), (test, truth) = (records_of(Path(sys.argv[1]), part) for part in ("train", "test"))
    blank, rng, rows = ClosedForm(ClosedFormSettings(), Reader()), np.random.default_rng(0), []
    whole = blank.learn([train])
    for disease in whole.diseases:
        others, own = whole.minus(blank.learn([train.where(labels == disease)])), truth == disease
        few = train.take(rng.choice(np.flatnonzero(labels == disease), 5, replace=False))
        before, after = ranks(others, test), ranks(others.learn([few]), test)
        rows.append([(after[own] < 3).mean(), (before[~own] == 0).mean() - (after[~own] == 0).mean()])
    top_three, cost = np.mean(rows, axis=0)
    print(f"In the top three for {top_three:.1%} of its notes. The others lose {100 * cost:.2f} points.")
