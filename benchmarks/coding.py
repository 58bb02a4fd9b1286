"""Several diagnoses a note, beside tuned peers: python benchmarks/coding.py DATA [PART...] --results FOLDER

Needs `pip install fasttext-wheel omikuji`.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from coding_peers import Omikuji, OneVsAllFastText, OneVsRestSvm
from peers import Nosos
from processes import NOSOS, apart, cost, post, run_parts, serving, timed
from sets import coded, write
from tuning import FOLDS, Trials, as_nosos_reads, climb, described, digest, folds

import nosos
from nosos.analysis.answers import Answers, Diagnoses
from nosos.analysis.metrics import f1
from nosos.cli.output import print_table
from nosos.notes.labels import disease_key

# Each task's folder, its column of text, and its code table.
TASKS = {
    "codiesp": ("codiesp", "text", "icd10cm"),
    "codiesp_es": ("codiesp", "text_es", "icd10cm"),
    "chip_cdn": ("chip_cdn", "text", "codes.csv"),
    "vaers": ("vaers", "text", None),
    "ohsumed_ml": ("ohsumed_ml", "text", None),
}
# Each peer, the values of its settings, and where the search starts.
PEERS = {
    "SVM": (
        OneVsRestSvm,
        {"balanced": [False, True], "c": [0.1, 0.3, 1, 10]},
        {"balanced": False, "c": 1},
    ),
    "omikuji": (Omikuji, {"c": [0.3, 1, 10]}, {"c": 1}),
    "fastText": (OneVsAllFastText, {"updates": [60_000, 200_000]}, {"updates": 60_000}),
}
MOST_FOR_TUNING = 7_500


def read(data, task):
    folder, text, _ = TASKS[task]
    return [
        nosos.read_notes(data / folder / f"{part}.csv", text=text, separator="|")
        for part in ("train", "test")
    ]


def for_peers(*batches):
    """The text that nosos reads, and a number for each disease."""
    numbers = {}

    def numbered(labels):
        return sorted({numbers.setdefault(disease_key(label), len(numbers)) for label in labels})

    return [replace(as_nosos_reads(own), diagnoses=[*map(numbered, own.diagnoses)]) for own in batches]


def answers_of(diagnoses, ranked, selected):
    notes = np.repeat(np.arange(len(diagnoses)), [*map(len, diagnoses)])
    true = Diagnoses(notes, np.concatenate(diagnoses))
    return Answers(true, Diagnoses(np.nonzero(selected)[0], ranked[selected]), ranked)


def micro_f1(diagnoses, ranked, scores, rule):
    """Of the diseases that reach a threshold and, if the rule says so, of each note's first as well."""
    threshold, first = rule
    answers = answers_of(diagnoses, ranked, (scores >= threshold) | (np.arange(ranked.shape[1]) < first))
    return float(f1(answers.found.sum(), len(answers.true.notes), len(answers.selected.notes)))


def scores_of(make, train, test, settings, rule=None):
    """With the rule of selection that is best on `test`, and the micro-F1 of `rule` if one is given."""
    peer = make(**settings)
    peer.learn(train.texts, train.diagnoses)
    ranked, scores = peer.rank(test.texts)
    f1_of = partial(micro_f1, test.diagnoses, ranked, scores)
    likeliest = np.sort(scores, axis=None)[::-1][: 3 * sum(map(len, test.diagnoses))]
    thresholds = likeliest[:: len(likeliest) // 60].tolist()
    best = max(((threshold, first) for threshold in thresholds for first in (0, 1)), key=f1_of)
    precision = answers_of(test.diagnoses, ranked, scores > np.inf).average_precision
    found = {"map": float(precision.mean()), "best_f1": f1_of(best), "rule": best}
    return found | ({"micro_f1": f1_of(rule)} if rule else {})


def tuned(folders, task, peer, train):
    """The best settings on a fifth of the training notes, and their rule of selection."""
    make, ladders, start = PEERS[peer]
    if len(train) > MOST_FOR_TUNING:  # such a set is in order of date, and its test notes come after it
        cut = -MOST_FOR_TUNING // FOLDS
        split = train[-MOST_FOR_TUNING:cut], train[cut:]
    else:
        split = folds(train, 1)[0]
    trials = Trials(folders.results, task, peer)
    trial = partial(trials.result, "trial", compute=partial(scores_of, make, *split))
    best = climb(ladders, start, lambda settings: trial(settings)["map"] + trial(settings)["best_f1"])
    return best, trial(best)["rule"]


def peers(folders):
    """The peers, learning each set at once. The last score has a threshold chosen on the test notes."""
    rows = []
    for peer, (make, *_) in PEERS.items():
        for task in TASKS:
            train, test = for_peers(*read(folders.data, task))
            best, rule = tuned(folders, task, peer, train)
            scores = Trials(folders.results, task, peer).result(
                f"test {digest(train, test)}", best, partial(scores_of, make, train, test, rule=rule)
            )
            rows.append([task, peer, *_cells(scores, "map", "micro_f1", "best_f1"), described(best)])
    print_table(["notes", "peer", "MAP", "micro-F1", "at best", "settings"], rows)


def learned_in_stages(train, **choices):
    model, size = nosos.Model(**choices), -(-len(train) // 3)
    for first in range(0, len(train), size):
        model.learn(train[first : first + size])
    return model


def staged(folders):
    """nosos in three stages, with its defaults, with each set's code table and without."""
    rows = []
    for task, (folder, _, table) in TASKS.items():
        train, test = read(folders.data, task)
        for name in dict.fromkeys([table, None]):
            codes = folders.data / folder / name if name == "codes.csv" else name
            scores = nosos.evaluate(learned_in_stages(train, codes=codes), test)
            assert scores["notes"] == len(test), "the peers are scored on every test note"
            rows.append([task, name or "none", *_cells(scores, "map", "micro_f1")])
    print_table(["notes", "code table", "MAP", "micro-F1"], rows)


def fields(folders):
    """neiss_dated's principal diagnosis, in three stages, with age, sex and body part and without."""

    def notes(part, names):
        return nosos.read_notes(folders.data / "neiss_dated" / f"{part}.csv", text="text", fields=names)

    rows, every = [], ["age", "sex", "body_part"]
    for learned in ([], every[:2], every):
        model = learned_in_stages(notes("train", learned), fields=learned)
        for given in [learned, []] if learned == every else [learned]:
            scores = nosos.evaluate(model, notes("test", given))
            rows.append([" ".join(learned) or "none", " ".join(given) or "none", *_cells(scores, "accuracy")])
    print_table(["fields learned", "fields at diagnosis", "accuracy"], rows)


def _nosos_costs(train, test):
    warm = Nosos()  # loads its compiled loops, as omikuji loads its own on import
    warm.learn(train.texts[:3_000], train.diagnoses[:3_000])
    warm.diagnose(train.texts[:3_000])
    ours = Nosos()
    return cost(ours.learn, train.texts, train.diagnoses), cost(ours.diagnose, test.texts)


def _omikuji_costs(train, test):
    peer = Omikuji()
    return cost(peer.learn, train.texts, train.diagnoses), cost(peer.rank, test.texts)


def speed(folders):
    """vaers through Python, beside omikuji at its default settings. CPU seconds are in brackets."""
    notes = read(folders.data, "vaers")
    ours, theirs = apart(_nosos_costs, *notes), apart(_omikuji_costs, *for_peers(*notes))
    steps = zip(("learn", "diagnose"), ours, theirs, strict=True)
    print_table(["", "nosos", "omikuji", "ratio"], ([step, a, b, b.times(a)] for step, a, b in steps))


def growth(folders):
    """`nosos learn` on 200,000 made records of 10 codes each, with all of ICD-10-CM, and one note served."""
    rows = []
    for codes in (1_000, 10_000):
        file = write(folders.scratch / "records.csv", [coded(200_000, codes)])
        model = folders.scratch / f"{codes}.nosos"
        learning = timed(*NOSOS, "learn", model, file, "--codes", "icd10cm")
        with serving(model) as port:
            waits = [cost(post, port, "diagnose", [text]).wall for text in coded(200, codes, seed=1)[0]]
        rows.append([codes, learning, f"{model.stat().st_size / 1e6:.0f}", f"{np.median(waits) * 1e3:.1f}"])
    print_table(["codes", "learn (CPU s)", "model MB", "one note, median ms"], rows)


def _cells(scores, *names):
    return [f"{scores[name]:.3f}" for name in names]


if __name__ == "__main__":
    run_parts(__doc__, peers, staged, fields, speed, growth)
