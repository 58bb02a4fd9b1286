"""nosos beside scikit-learn and fastText, in one run: python benchmarks/run.py DATA [PART...]

Every measurement has a process of its own, for its peak memory. Needs `pip install fasttext-wheel`.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from peers import CONTENDERS
from processes import NOSOS, apart, run_parts, timed
from sets import SETS, read, recombined, stages, write

import nosos
from nosos.analysis.metrics import accuracy, macro_f1
from nosos.cli.output import print_table

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"


def short_notes(data, count=200_000):
    return recombined(*read(data, "haodf40"), count), recombined(
        *read(data, "haodf40", "test"), count, seed=1
    )


def long_notes(data):
    return ([column * 5 for column in read(data, "tcga", part)] for part in ("train", "test"))


def measure(name, data, inputs):
    """Accuracy, macro-F1, seconds to learn and to diagnose, and peak megabytes, through Python."""
    train, test = inputs(data) if callable(inputs) else (read(data, inputs), read(data, inputs, "test"))
    if name == "nosos":  # loads its compiled loops, as the others load theirs on import
        warm = CONTENDERS[name]()
        warm.learn(*recombined(*read(data, "haodf40"), 20_000))
    contender = CONTENDERS[name]()
    started = time.perf_counter()
    contender.learn(*train)
    learned = time.perf_counter()
    guesses = [ranked[0] if ranked else "" for ranked in contender.diagnose(test[0])]
    seconds = learned - started, time.perf_counter() - learned
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return accuracy(test[1], guesses), macro_f1(test[1], guesses), *seconds, peak


def compare(data, cases):
    rows = []
    for case, inputs in cases.items():
        for name in CONTENDERS:
            scores = apart(measure, name, data, inputs)
            rows.append([case, name, *map(format, scores, [".3f", ".3f", ".2f", ".2f", ".0f"])])
    print_table(["notes", "learner", "accuracy", "macro-F1", "learn s", "diagnose s", "peak MB"], rows)


def sets(data, _):
    """The six sets, each learned at once."""
    compare(data, {name: name for name in SETS})


def scale(data, _):
    """Many short notes, and many long ones."""
    compare(data, {"200,000 short": short_notes, "10,705 long": long_notes})


def staged(data, scratch):
    """In five stages. The differential is calibrated on half the test notes and scored on the rest."""
    rows = []
    for name in SETS:
        model, (texts, labels) = nosos.Model(), read(data, name, "test")
        for stage in stages(*read(data, name), 5):
            model.learn(*stage)
        scores, small = nosos.evaluate(model, texts, labels), model.export()
        model.save(scratch / "whole.nosos")
        small.save(scratch / "small.nosos")
        sizes = [(scratch / file).stat().st_size / 1e6 for file in ("whole.nosos", "small.nosos")]
        model.calibrate(texts[::2], labels[::2])
        held = nosos.evaluate(model, texts[1::2], labels[1::2])["differential"]
        figures = [scores[key] for key in ("accuracy", "macro_f1", "top3_accuracy", "ece")]
        rows.append(
            [
                *figures,
                held["coverage"],
                held["mean_size"],
                *sizes,
                nosos.evaluate(small, texts, labels)["accuracy"],
            ]
        )
    header = [
        "accuracy",
        "macro-F1",
        "top 3",
        "ECE",
        "90% covers",
        "its size",
        "MB",
        "export MB",
        "export accuracy",
    ]
    _print_with_mean(header, rows)


def doubt(data, _):
    """How many notes a model of the Chinese set calls uncertain."""
    model = nosos.Model()
    model.learn(*read(data, "haodf40"))
    results = {name: model.diagnose(read(data, name, "test")[0]) for name in SETS}
    shares = {name: np.mean([result.uncertain for result in own]) for name, own in results.items()}
    print_table(["notes", "uncertain"], ([name, f"{share:.1%}"] for name, share in shares.items()))


def encoder(data, _):
    """In five stages, with a sentence encoder as the second channel."""
    rows = []
    for name in SETS:
        chosen = MULTILINGUAL if name in ("haodf40", "rumedtop3") else ENGLISH
        model, started = (
            nosos.Model(encoder=f"sentence-transformers/{chosen}", bf16=True),
            time.process_time(),
        )
        for stage in stages(*read(data, name), 5):
            model.learn(*stage)
        learning, scores = time.process_time() - started, nosos.evaluate(model, *read(data, name, "test"))
        rows.append([scores["accuracy"], scores["macro_f1"], scores["ece"], learning])
    _print_with_mean(["accuracy", "macro-F1", "ECE", "learn CPU s"], rows)


def _print_with_mean(header, rows):
    named = zip([*SETS, "mean"], [*rows, np.mean(rows, axis=0)], strict=True)
    print_table(["notes", *header], ([name, *(f"{value:.3f}" for value in row)] for name, row in named))


def commands(data, scratch):
    """Whole processes, from file to file, on 200,000 short notes. The peers retrain to add notes."""
    notes, unseen = short_notes(data)
    more = recombined(*read(data, "haodf40"), 1_000, seed=2)
    train, test, added, both = (
        write(scratch / f"{number}.csv", parts)
        for number, parts in enumerate([[notes], [unseen], [more], [notes, more]])
    )
    rows = []
    for name in CONTENDERS:
        program, model = NOSOS if name == "nosos" else [*PEERS, name], scratch / name
        runs = [timed(*program, "learn", model, train), timed(*program, "diagnose", model, test)]
        runs.append(
            min(timed(*program, "diagnose", model, "--note", "咳嗽三天，喉咙痛，无发热") for _ in range(5))
        )
        runs.append(timed(*program, "learn", model, added if name == "nosos" else both))
        rows.append([name, *(f"{seconds:.2f} s, {peak:,.0f} MB" for seconds, peak in runs)])
    print_table(["learner", "learn", "diagnose", "one note, best of 5", "add 1,000 notes"], rows)


def growth(data, scratch):
    """`nosos learn` on ever more short notes."""
    rows, notes = [], read(data, "haodf40")
    for count in (200_000, 2_000_000):
        file = write(
            scratch / "notes.csv", (recombined(*notes, 20_000, seed) for seed in range(count // 20_000))
        )
        seconds, memory = timed(*NOSOS, "learn", scratch / f"{count}.nosos", file)
        rows.append([f"{count:,}", f"{seconds:.1f}", f"{memory:.0f}"])
    print_table(["notes", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    run_parts(__doc__, sets, staged, doubt, scale, commands, growth, encoder)
