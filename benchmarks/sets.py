"""The labelled sets in the data folder, and the inputs that are made from them."""

import csv
import random
import re
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import nosos

SETS = ("haodf40", "neiss", "rumedtop3", "mentaldx", "tcga", "ohsumed")


def read(data: Path, name: str, part: str = "train") -> tuple[list[str], list[str]]:
    notes = nosos.read_notes(data / name / f"{part}.csv")
    return notes.texts, notes.labels


def write(path, parts):
    """A CSV file of these parts, each a pair of texts and labels."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for part in parts:
            writer.writerows(zip(range(len(part[0])), *part, strict=True))
    return path


def stages(texts, labels, count):
    """The notes in `count` stages, each with diseases of its own."""
    diseases = sorted(set(labels))
    random.Random(0).shuffle(diseases)
    for first in range(count):
        own = set(diseases[first::count])
        yield tuple(
            zip(
                *((text, label) for text, label in zip(texts, labels, strict=True) if label in own),
                strict=True,
            )
        )


def recombined(texts, labels, count, seed=0):
    """New notes: each takes a real note's disease and number of clauses, and draws that disease's clauses."""
    rng, clauses, shapes = random.Random(seed), defaultdict(list), []
    for text, label in zip(texts, labels, strict=True):
        own = re.findall(r"[^，。！？；]+[，。！？；]?", text)
        clauses[label] += own
        shapes.append((label, len(own)))
    drawn = rng.choices(shapes, k=count)
    return ["".join(rng.choices(clauses[label], k=size)) for label, size in drawn], [
        label for label, _ in drawn
    ]


def spliced(texts, labels, count, diseases, seed=0):
    """New notes, each half of one real note and half of another. Past the real diseases, a pair is one."""
    rng, notes = random.Random(seed), defaultdict(list)
    for text, label in zip(texts, labels, strict=True):
        notes[label].append(text)
    real = [label for label, _ in Counter(labels).most_common()]
    pairs = sorted(product(real, repeat=2), key=lambda pair: pair[0] != pair[1])[:diseases]
    drawn = rng.choices(pairs, k=count)
    halves = ((rng.choice(notes[first]), rng.choice(notes[second])) for first, second in drawn)
    return [a[: len(a) // 2] + b[len(b) // 2 :] for a, b in halves], [" + ".join(pair) for pair in drawn]
