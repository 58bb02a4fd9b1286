"""Measure ENTM against its targets: python benchmarks/topics.py DATA PART...

DATA holds a folder for each set, with train.csv and test.csv. Times are CPU seconds of `Model.learn`, once
the libraries are loaded. Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1, since idle threads count too.
"""

import argparse
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np

import nosos
from nosos.methods.topics.analysis.quality import diversity
from nosos.methods.topics.knowledge import knowledge_of

TOPICS = {"mentaldx": 10, "tcga": 25, "ohsumed": 25, "haodf40": 40}
LONG_NOTES = ("mentaldx", "tcga")
# A small encoder and a short window, which makes the transformer far quicker than the paper's.
TRANSFORMER = {"encoder": "sentence-transformers/all-MiniLM-L6-v2", "window": 128}


def run(folder: Path, method: str, **settings: Any) -> dict[str, float]:
    train, test = (nosos.read_notes(folder / f"{part}.csv") for part in ("train", "test"))
    # A brief run loads the libraries and the compiled loops.
    brief, size = {"entm": ({"steps": 1}, 300), "transformer": ({"epochs": 1}, 16)}.get(
        method, ({"sweeps": 1}, 300)
    )
    nosos.Model(method, **settings | brief).learn(train.texts[:size], train.labels[:size])
    model, started = nosos.Model(method, **settings), time.process_time()
    model.learn(train.texts, train.labels)
    scores = {"seconds": time.process_time() - started}
    evaluation = nosos.evaluate(model, test.texts, test.labels)
    scores |= {name: evaluation[name] for name in ("accuracy", "macro_f1", "ece")}
    if method != "transformer":
        knowledge = knowledge_of(model)
        scores["npmi"] = np.mean([topic.coherence for topic in knowledge.topics])
        scores["test_npmi"] = np.mean(model.learner.coherence(model.sections.apply(test.texts)[0]))
        scores["diversity"] = diversity([topic.words for topic in knowledge.topics])
        scores["findings"] = len(knowledge.findings)
    return scores


def show(*names: object, **scores: float) -> None:
    print(*names, *(f"{name}={value:.3f}" for name, value in scores.items()), sep="  ", flush=True)


def quality(data: Path) -> None:
    """LDA gets the same vocabulary, and all the notes."""
    for name, sections in [*((name, "admission") for name in TOPICS), ("tcga", "all")]:
        shared = {"topics": TOPICS[name], "sections": sections}
        runs = [run(data / name, "entm", seed=seed, **shared) for seed in range(3)]
        means = {measure: np.mean([scores[measure] for scores in runs]) for measure in runs[0]}
        show(name, sections, "entm", [round(scores["accuracy"], 3) for scores in runs], **means)
        show(name, sections, "lda", **run(data / name, "lda", held_out=0, **shared))


def speed(data: Path) -> None:
    for name in LONG_NOTES:
        show(name, "entm", **(own := run(data / name, "entm", topics=TOPICS[name])))
        for method, settings in (
            ("slda", {"topics": TOPICS[name], "held_out": 0}),
            ("transformer", TRANSFORMER),
        ):
            peer = run(data / name, method, **settings)
            show(name, method, **peer, times_slower=peer["seconds"] / own["seconds"])


def stages(data: Path) -> None:
    """Five stages that each bring new diseases, in three orders, and five that each bring more of all."""
    train, test = (nosos.read_notes(data / "tcga" / f"{part}.csv") for part in ("train", "test"))
    texts, labels = np.array(train.texts, object), np.array(train.labels, object)
    plans = {"one batch": [np.full(len(texts), True)]}
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(np.unique(labels))
        plans[f"order {seed}"] = [np.isin(labels, part) for part in np.array_split(order, 5)]
    plans["all diseases each time"] = [np.arange(len(texts)) % 5 == stage for stage in range(5)]
    for name, plan in plans.items():
        model, first_words = nosos.Model("entm"), {}
        for rows in plan:
            model.learn(texts[rows], labels[rows])
            words = {topic.id: set(topic.words[:10]) for topic in knowledge_of(model).topics}
            first_words = words | first_words
        kept = min(len(words[topic] & first_words[topic]) for topic in words)
        accuracy = nosos.evaluate(model, test.texts, test.labels)["accuracy"]
        show("tcga", name, accuracy=accuracy, topics=len(words), fewest_words_kept=kept)


def shuffled(data: Path) -> None:
    for name, runs in (("mentaldx", 20), ("tcga", 10)):
        train, alarms = nosos.read_notes(data / name / "train.csv"), 0
        for seed in range(runs):
            model = nosos.Model("entm", topics=TOPICS[name], seed=seed)
            model.learn(train.texts, np.random.default_rng(seed).permutation(train.labels))
            alarms += bool(knowledge_of(model).findings)
        show(name, f"{alarms} of {runs} runs with shuffled labels have a finding")


def memory(data: Path) -> None:
    """100,000 reports, each less a random tenth of its words. Run it alone: the peak is the process's."""
    train, random = nosos.read_notes(data / "tcga" / "train.csv"), np.random.default_rng(0)
    words, rows = (
        [np.array(text.split(" "), object) for text in train.texts],
        random.integers(len(train), size=100_000),
    )
    texts = [" ".join(words[row][random.random(len(words[row])) > 0.1]) for row in rows]
    labels = [train.labels[row] for row in rows]
    started = time.process_time()
    nosos.Model("entm", topics=25).learn(texts, labels)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    show(
        f"{len(texts):,} notes",
        characters=np.mean([*map(len, texts)]),
        seconds=time.process_time() - started,
        peak_gb=peak,
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, speed, stages, shuffled, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part](arguments.data)
