"""Score assertion against gold spans: python benchmarks/negation.py DATA

DATA holds negex/sentences.csv, maccrobat/{train,test}/ and cmdd/statements.csv. The rules were revised after
reading their errors on the NegEx sentences, MACCROBAT's training reports and half of CMDD.
"""

import argparse
import csv
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nosos.entities.assertion import Cues
from nosos.entities.entity import ASSERTIONS
from nosos.text.tokens import tokenize


class Example(NamedTuple):
    text: str
    start: int
    end: int
    gold: str


def negex(path: Path) -> Iterator[Example]:
    """The kit marks negation, experiencer and time apart. Of several marks, the first counts."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["negation"] == "negated":
                gold = "negated"
            elif row["experiencer"] != "patient":
                gold = "family"
            else:
                gold = {"recent": "present", "historical": "historical"}.get(
                    row["temporality"], "hypothetical"
                )
            yield Example(row["text"], int(row["start"]), int(row["end"]), gold)


def maccrobat(folder: Path) -> Iterator[Example]:
    """Symptoms and diseases, negated where their event has negative polarity."""
    for path in sorted(folder.glob("*.ann")):
        text = path.with_suffix(".txt").read_text("utf-8")
        lines = [line.split("\t") for line in path.read_text("utf-8").splitlines() if "\t" in line]
        marks = {line[0]: line[1].split() for line in lines}
        negated = {mark[1] for mark in marks.values() if mark[0] == "POLARITY" and mark[-1] == "NEG"}
        for name, mark in marks.items():
            kind, _, span = mark[0].partition(":")
            if name.startswith("E") and kind in ("Sign_symptom", "Disease_disorder"):
                gold = "negated" if name in negated else "present"
                yield Example(text, int(marks[span][1]), int(marks[span][-1]), gold)


def cmdd(path: Path, held_out: bool) -> Iterator[Example]:
    """A mention may take in its cue, as 不咳 does, so it is judged by its last character."""
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if hashlib.sha256(row["text"].encode()).digest()[-1] % 2 == held_out:
                yield Example(row["text"], int(row["end"]) - 1, int(row["end"]), row["status"])


def predict(examples: list[Example]) -> list[str]:
    rows = {text: row for row, text in enumerate(dict.fromkeys(example.text for example in examples))}
    tokens = tokenize(list(rows))
    scopes = Cues().scopes(tokens)
    predicted = []
    for text, start, end, _ in examples:
        low, high = tokens.bounds[rows[text] :][:2]
        first = low + np.searchsorted(tokens.ends[low:high], [start], "right")
        stop = low + np.searchsorted(tokens.starts[low:high], [end])
        predicted.append(ASSERTIONS[scopes.of(tokens, first, stop).assertions[0]])
    return predicted


def report(name: str, examples: list[Example]) -> None:
    gold, predicted = np.array([example.gold for example in examples]), np.array(predict(examples))
    for assertion in ASSERTIONS[1:]:
        if wanted := np.sum(gold == assertion):
            right, given = (
                np.sum((gold == assertion) & (predicted == assertion)),
                np.sum(predicted == assertion),
            )
            print(
                f"{name:20}{assertion:14}{wanted:5} of {len(gold):<6} precision {right / max(given, 1):.3f}"
                f"  recall {right / wanted:.3f}  F1 {2 * right / (given + wanted):.3f}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    report("negex", list(negex(data / "negex" / "sentences.csv")))
    for split in ("train", "test"):
        report(f"maccrobat {split}", list(maccrobat(data / "maccrobat" / split)))
    for name, held_out in (("cmdd revised on", False), ("cmdd held out", True)):
        report(name, list(cmdd(data / "cmdd" / "statements.csv", held_out)))


if __name__ == "__main__":
    main()
