"""One diagnosis a note, beside tuned peers: python benchmarks/accuracy.py DATA [PART...] --results FOLDER

Needs `pip install fasttext-wheel`.
"""

import time
from functools import partial

import numpy as np
from peers import FastText, Svm
from processes import run_parts
from sets import SETS, read, stages
from tuning import Trials, as_nosos_reads, climb, described, digest, folds

import nosos
from nosos.analysis.metrics import accuracy, macro_f1
from nosos.cli.output import print_table

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"
METRICS = {"accuracy": accuracy, "macro_f1": macro_f1}
# Each peer, the values of its settings, where searches start, and the fewest notes that score a trial.
PEERS = {
    "SVM": (
        Svm,
        {"balanced": [False, True], "c": [0.03, 0.1, 0.25, 0.5, 1, 2, 5, 15]},
        [{"balanced": False, "c": 0.5}],
        1_500,
    ),
    "fastText": (
        partial(FastText, dim=50, bucket=500_000),
        {"epoch": [5, 15, 50, 150, 500]},
        [{"epoch": 5}, {"epoch": 50}],
        400,
    ),
}


def scores_of(make, splits, settings):
    truth, guesses = [], []
    for train, test in splits:
        peer = make(**settings)
        peer.learn(train.texts, train.labels)
        truth += test.labels
        guesses += [ranked[0] if ranked else "" for ranked in peer.diagnose(test.texts)]
    return {name: metric(truth, guesses) for name, metric in METRICS.items()}


def tuned(folders, name, peer, metric):
    """The settings that are best for this metric on training notes, and their score on the test notes."""
    make, ladders, starts, held_out = PEERS[peer]
    train, test = (
        as_nosos_reads(nosos.read_notes(folders.data / name / f"{part}.csv")) for part in ("train", "test")
    )
    trials, trial = Trials(folders.results, name, peer), partial(scores_of, make, folds(train, held_out))

    def score(settings):
        return trials.result("trial", settings, trial)[metric]

    best = max((climb(ladders, start, score) for start in starts), key=score)
    scores = trials.result(f"test {digest(train, test)}", best, partial(scores_of, make, [(train, test)]))
    return best, scores[metric]


def peers(folders):
    """The peers, learning each set at once, and tuned once for each of the two scores."""
    for peer in PEERS:
        found = [[tuned(folders, name, peer, metric) for metric in METRICS] for name in SETS]
        _print_with_mean([f"{peer} accuracy", "macro-F1"], [[score for _, score in row] for row in found])
        settings = ([described(best) for best, _ in row] for row in found)
        print_table(["notes", "best for accuracy", "for macro-F1"], map(_named, SETS, settings))


def learned_in_stages(data, name, **choices):
    model = nosos.Model(**choices)
    for stage in stages(*read(data, name), 5):
        model.learn(*stage)
    return model


def staged(folders):
    """In five stages. The differential is calibrated on half the test notes and scored on the rest."""
    rows = []
    for name in SETS:
        model, (texts, labels) = learned_in_stages(folders.data, name), read(folders.data, name, "test")
        scores, small = nosos.evaluate(model, texts, labels), model.export()
        row = {key: scores[key] for key in (*METRICS, "top3_accuracy", "ece")}
        for kind, own in (("model", model), ("export", small)):
            own.save(path := folders.scratch / f"{kind}.nosos")
            row[f"{kind} MB"] = path.stat().st_size / 1e6
        row["export accuracy"] = nosos.evaluate(small, texts, labels)["accuracy"]
        model.calibrate(texts[::2], labels[::2])
        held = nosos.evaluate(model, texts[1::2], labels[1::2])["differential"]
        rows.append(row | {"90% covers": held["coverage"], "its size": held["mean_size"]})
    _print_with_mean(rows[0], [[*row.values()] for row in rows])


def encoder(folders):
    """In five stages, with a sentence encoder as the second channel."""
    rows = []
    for name in SETS:
        chosen, started = MULTILINGUAL if name in ("haodf40", "rumedtop3") else ENGLISH, time.process_time()
        model = learned_in_stages(folders.data, name, encoder=f"sentence-transformers/{chosen}", bf16=True)
        learning = time.process_time() - started
        scores = nosos.evaluate(model, *read(folders.data, name, "test"))
        rows.append([scores["accuracy"], scores["macro_f1"], scores["ece"], learning])
    _print_with_mean(["accuracy", "macro-F1", "ECE", "learn CPU s"], rows)


def _named(name, cells):
    return [name, *cells]


def _print_with_mean(header, rows):
    cells = ([f"{value:.3f}" for value in row] for row in [*rows, np.mean(rows, axis=0)])
    print_table(["notes", *header], map(_named, [*SETS, "mean"], cells))


if __name__ == "__main__":
    run_parts(__doc__, peers, staged, encoder)
