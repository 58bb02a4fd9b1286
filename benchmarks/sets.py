"""The labelled sets in the data folder, and the inputs that are made from them."""

import csv
import random
from collections import Counter, defaultdict
from itertools import accumulate, pairwise, product
from pathlib import Path

import numpy as np
from peers import TOKEN

import nosos
from nosos.codes import open_codes

SETS = ("haodf40", "neiss", "rumedtop3", "mentaldx", "tcga", "ohsumed")
MISSPELT = 0.05  # of the tokens in a made note


def read(data: Path, name: str, part: str = "train") -> tuple[list[str], list[str]]:
    notes = nosos.read_notes(data / name / f"{part}.csv")
    return notes.texts, notes.labels


def write(path, parts):
    """A CSV file of these parts, each a pair of texts and labels. A note may have a list of labels."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        for number, (text, label) in enumerate(row for part in parts for row in zip(*part, strict=True)):
            writer.writerow([number, text, label if isinstance(label, str) else "|".join(label)])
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


def spliced(texts, labels, count, diseases=None, seed=0):
    """New notes, each half of one real note and half of another, and `misspelt`.

    Without `diseases`, they have the real ones in their real shares. Past the real ones, a pair is one.
    """
    rng, notes = random.Random(seed), defaultdict(list)
    for text, label in zip(texts, labels, strict=True):
        notes[label].append(text)
    if diseases:
        real = [label for label, _ in Counter(labels).most_common()]
        pairs = sorted(product(real, repeat=2), key=lambda pair: pair[0] != pair[1])[:diseases]
    else:
        pairs = [(label, label) for label in labels]
    drawn = rng.choices(pairs, k=count)
    halves = ((rng.choice(notes[first]), rng.choice(notes[second])) for first, second in drawn)
    made = misspelt([a[: len(a) // 2] + b[len(b) // 2 :] for a, b in halves], seed)
    return made, [first if first == second else f"{first} + {second}" for first, second in drawn]


def misspelt(texts, seed):
    """With some letters replaced by others, so that new words and pairs keep coming, as in real notes.

    Copies alone have a fixed vocabulary, which flatters a learner that counts features.
    """
    rng, sample = np.random.default_rng(seed), "".join(texts[:1_000])
    letters = Counter(filter(str.isalpha, sample))
    points, weights = np.array([*map(ord, letters)]), np.sqrt([*letters.values()])
    rate = MISSPELT * len(TOKEN.findall(sample)) / letters.total()
    whole = np.frombuffer(bytearray("".join(texts), "utf-32-le"), "<u4")
    places = rng.integers(len(whole), size=int(rate * len(whole)))
    places = places[np.isin(whole[places], points)]
    whole[places] = rng.choice(points, len(places), p=weights / weights.sum())
    joined, ends = whole.tobytes().decode("utf-32-le"), accumulate(map(len, texts), initial=0)
    return [joined[start:end] for start, end in pairwise(ends)]


def in_parts(source, count, diseases=None):
    """`spliced` notes for `write`, made a part at a time to bound memory."""
    return (spliced(*source, 10_000, diseases, seed) for seed in range(count // 10_000))


def coded(count, codes, seed=0):
    """Records with 10 of so many ICD-10-CM codes, whose frequencies fall as 1 / rank.

    A record's text has a sentence for each code: its title less a third of its words, and `misspelt`.
    """
    rng, table = random.Random(seed), open_codes("icd10cm")
    entries = random.Random(0).sample([entry for entry in table if len(entry.code) in (5, 6)], codes)
    weights, texts, labels = [*accumulate(1 / rank for rank in range(1, codes + 1))], [], []
    for _ in range(count):
        own = {}
        while len(own) < 10:
            own |= {
                entry.code: entry.name for entry in rng.choices(entries, cum_weights=weights, k=10 - len(own))
            }
        sentences = (" ".join(word for word in name.split() if rng.random() > 1 / 3) for name in own.values())
        texts.append(". ".join(sentences))
        labels.append([*own])
    return misspelt(texts, seed), labels
