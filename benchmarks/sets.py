"""The labelled sets in the data folder, and the inputs that are made from them."""

import random
import re
from collections import defaultdict
from pathlib import Path

import nosos

SETS = ("haodf40", "neiss", "rumedtop3", "mentaldx", "tcga", "ohsumed")


def read(data: Path, name: str, part: str = "train") -> tuple[list[str], list[str]]:
    notes = nosos.read_notes(data / name / f"{part}.csv")
    return notes.texts, notes.labels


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
