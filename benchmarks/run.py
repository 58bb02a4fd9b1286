"""nosos beside scikit-learn and fastText, in one run: python benchmarks/run.py DATA [PART...]

Every measurement has a process of its own, for its peak memory. Needs `pip install fasttext-wheel`.
"""

import argparse
import csv
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from peers import CONTENDERS
from sets import SETS, read, recombined, stages

import nosos
from nosos.cli.output import print_table
from nosos.metrics import accuracy, macro_f1

PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
NOSOS = [sys.executable, "-m", "nosos"]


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
    return (
        accuracy(test[1], guesses),
        macro_f1(test[1], guesses),
        *seconds,
        megabytes(resource.getrusage(resource.RUSAGE_SELF)),
    )


def megabytes(usage):
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def compare(data, cases):
    rows = []
    for case, inputs in cases.items():
        for name in CONTENDERS:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                right, f1, learning, diagnosing, memory = pool.submit(measure, name, data, inputs).result()
            rows.append(
                [
                    case,
                    name,
                    f"{right:.3f}",
                    f"{f1:.3f}",
                    f"{learning:.2f}",
                    f"{diagnosing:.2f}",
                    f"{memory:.0f}",
                ]
            )
    print_table(["notes", "learner", "accuracy", "macro-F1", "learn s", "diagnose s", "peak MB"], rows)


def sets(data, _):
    """The six sets, each learned at once."""
    compare(data, {name: name for name in SETS})


def scale(data, _):
    """Many short notes, and many long ones."""
    compare(data, {"200,000 short": short_notes, "10,705 long": long_notes})


def staged(data, scratch, **choices):
    """In five stages. The differential is calibrated on half the test notes and scored on the rest."""
    rows = []
    for name in SETS:
        model, (texts, labels) = nosos.Model(**choices), read(data, name, "test")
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
    named = zip([*SETS, "mean"], [*rows, np.mean(rows, axis=0)], strict=True)
    print_table(["notes", *header], ([name, *(f"{value:.3f}" for value in row)] for name, row in named))


def timed(*command):
    """Seconds and peak megabytes of a whole process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [str(word) for word in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - started, megabytes(usage)


def write(path, parts):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for part in parts:
            writer.writerows(zip(range(len(part[0])), *part, strict=True))
    return path


def commands(data, scratch):
    """Whole processes, from file to file, on haodf40. One note is the best of five."""
    train, test = (data / "haodf40" / f"{part}.csv" for part in ("train", "test"))
    rows = []
    for name in CONTENDERS:
        program, model = NOSOS if name == "nosos" else [*PEERS, name], scratch / name
        runs = [timed(*program, "learn", model, train), timed(*program, "diagnose", model, test)]
        runs.append(
            min(timed(*program, "diagnose", model, "--note", "咳嗽三天，喉咙痛，无发热") for _ in range(5))
        )
        rows.append([name, *(f"{seconds:.2f}" for seconds, _ in runs), f"{runs[-1][1]:.0f}"])
    print_table(["learner", "learn s", "diagnose s", "one note s", "its peak MB"], rows)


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


PARTS = {part.__name__: part for part in (sets, staged, scale, commands, growth)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds a folder for each set, with train.csv and test.csv")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        print(f"\n{PARTS[part].__doc__}\n", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](arguments.data, Path(folder))
