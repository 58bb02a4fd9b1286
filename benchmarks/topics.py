"""Measure ENTM against its targets: python benchmarks/topics.py DATA PART... [--results FOLDER]

DATA holds a folder for each set, with train.csv and test.csv. Each run is kept in FOLDER, and not repeated.
Times are CPU seconds of `Model.learn`. Set OMP_NUM_THREADS=1 and OPENBLAS_NUM_THREADS=1, since idle threads
count too.
"""

import argparse
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from processes import own_peak
from sklearn.metrics import normalized_mutual_info_score

import nosos
from nosos.analysis.metrics import accuracy
from nosos.methods.topics.analysis.quality import diversity
from nosos.studies.runner import Job, run_jobs

SETS = {"mentaldx": 10, "tcga": 23, "ohsumed": 23, "haodf40": 40}  # with their numbers of diseases
Notes = tuple[np.ndarray, np.ndarray]


@cache
def notes(name: str, part: str) -> Notes:
    records = nosos.read_notes(ARGUMENTS.data / name / f"{part}.csv")
    return np.array(records.texts, object), np.array(records.labels, object)


def kept(measure: Callable[..., Any]) -> Callable[..., Any]:
    """Keep each result in the results folder, by the arguments that gave it."""

    def cached(*arguments: Any, **settings: Any) -> Any:
        job = Job(
            measure.__name__,
            [measure.__name__, arguments, settings],
            partial(measure, *arguments, **settings),
        )
        return run_jobs([job], ARGUMENTS.results)[0]

    return cached


def scored(train: Notes, test: Notes, method: str, **settings: Any) -> dict[str, Any]:
    load_libraries()
    model, started = nosos.Model(method, **settings), time.process_time()
    model.learn(*train, force=True)
    seconds, found = time.process_time() - started, nosos.topics(model)
    return {
        "accuracy": accuracy(test[1], np.array(model.diseases)[model.probabilities(test[0]).argmax(axis=1)]),
        "npmi": float(np.mean(model.learner.coherence(model.sections.apply(list(test[0]))[0]))),
        "diversity": diversity([topic["words"] for topic in found["topics"]]),
        "topics": len(found["topics"]),
        "findings": len(found["findings"]),
        "seconds": seconds,
        "largest_topics": nosos.mixtures(model, test[0]).argmax(axis=1).tolist(),
    }


@cache
def load_libraries() -> None:
    nosos.Model("entm", steps=1).learn(["cough and wheeze", "咳嗽伴发热"], ["asthma", "pneumonia"])


@kept
def on_test_notes(name: str, method: str, **settings: Any) -> dict[str, Any]:
    return scored(notes(name, "train"), notes(name, "test"), method, **settings)


@kept
def on_half(name: str, method: str, **settings: Any) -> dict[str, Any]:
    """Learned from half of the training notes, and scored on the other half with the test notes."""
    train, test = notes(name, "train"), notes(name, "test")
    learned = np.random.default_rng(0).random(len(train[0])) < 0.5
    rest = [np.append(own[~learned], more) for own, more in zip(train, test, strict=True)]
    return scored((train[0][learned], train[1][learned]), (rest[0], rest[1]), method, **settings)


def in_threes(name: str, part: str, seed: int) -> Notes:
    """The diseases shuffled, and joined in threes under one label."""
    order = np.random.default_rng(seed).permutation(np.unique(notes(name, "train")[1])).tolist()
    texts, labels = notes(name, part)
    return texts, np.array([f"group {order.index(label) // 3}" for label in labels], object)


@kept
def on_groups(name: str, grouping: int, **settings: Any) -> dict[str, Any]:
    return scored(in_threes(name, "train", grouping), in_threes(name, "test", grouping), "entm", **settings)


def subtype_nmi(name: str, grouping: int, run: dict[str, Any]) -> float:
    """How well the test notes' largest topic tells apart the diseases inside a label, on average."""
    diseases, groups = notes(name, "test")[1], in_threes(name, "test", grouping)[1]
    inside = [groups == group for group in set(groups) if len(set(diseases[groups == group])) > 1]
    largest = np.array(run["largest_topics"])
    return float(np.mean([normalized_mutual_info_score(diseases[rows], largest[rows]) for rows in inside]))


def lda(measure: Callable[..., Any], name: str, **settings: Any) -> Any:
    """With the same vocabulary, a topic a disease, and no note held out. It never sees a label."""
    return measure(name, "lda", topics=SETS[name], held_out=0, **settings)


def show(*names: object, **scores: Any) -> None:
    numbers = (f"{name}={value:.3f}" for name, value in scores.items() if not isinstance(value, list))
    print(*names, *numbers, sep="  ", flush=True)


def subtypes() -> None:
    for name, diseases in SETS.items():
        runs = [on_groups(name, grouping, topics=diseases) for grouping in range(3)]
        scores = [subtype_nmi(name, grouping, run) for grouping, run in enumerate(runs)]
        plain = [on_groups(name, grouping, subtypes=1) for grouping in range(3)]
        show(
            name,
            np.round(scores, 3),
            nmi=np.mean(scores),
            lda_nmi=np.mean([subtype_nmi(name, grouping, lda(on_test_notes, name)) for grouping in range(3)]),
            accuracy=np.mean([run["accuracy"] for run in runs]),
            accuracy_without_subtypes=np.mean([run["accuracy"] for run in plain]),
        )


def coherence() -> None:
    for name, diseases in SETS.items():
        for measure, reference in (on_half, "half and test"), (on_test_notes, "test"):
            show(name, reference, "entm", **measure(name, "entm", topics=diseases))
            show(name, reference, "lda", **lda(measure, name))
            show(name, reference, "lda with our top words", **lda(measure, name, coherence=0.7))


def accuracy_by_part() -> None:
    for name in SETS:
        for settings in ({}, {"steps": 1}, {"contrastive": 0, "diversity": 0}, {"subtypes": 1}):
            show(name, settings, **on_test_notes(name, "entm", **settings))


@kept
def in_stages(by_disease: bool) -> float:
    (texts, labels), test, model = notes("tcga", "train"), notes("tcga", "test"), nosos.Model("entm")
    parts = np.array_split(np.random.default_rng(0).permutation(np.unique(labels)), 5)
    for stage, diseases in enumerate(parts):
        rows = np.isin(labels, diseases) if by_disease else np.arange(len(texts)) % 5 == stage
        model.learn(texts[rows], labels[rows])
    return float(nosos.evaluate(model, *test)["accuracy"])


def stages() -> None:
    show(
        "tcga in five stages", new_diseases_each_time=in_stages(True), all_diseases_each_time=in_stages(False)
    )


@kept
def with_shuffled_labels(name: str, seed: int) -> int:
    texts, labels = notes(name, "train")
    model = nosos.Model("entm", seed=seed)
    model.learn(texts, np.random.default_rng(seed).permutation(labels), force=True)
    return len(nosos.topics(model)["findings"])


def shuffled() -> None:
    for name, runs in ("mentaldx", 20), ("tcga", 5):
        alarms = sum(bool(with_shuffled_labels(name, seed)) for seed in range(runs))
        show(name, f"{alarms} of {runs} runs with shuffled labels have a finding")


def memory() -> None:
    """100,000 reports, each less a random tenth of its words. Run it alone: the peak is the process's."""
    (reports, labels), random = notes("tcga", "train"), np.random.default_rng(0)
    words, rows = (
        [np.array(text.split(" "), object) for text in reports],
        random.integers(len(reports), size=100_000),
    )
    texts = [" ".join(words[row][random.random(len(words[row])) > 0.1]) for row in rows]
    started = time.process_time()
    nosos.Model("entm").learn(texts, labels[rows])
    peak = own_peak() / 1e3
    show(f"{len(texts):,} notes", seconds=time.process_time() - started, peak_gb=peak)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (subtypes, coherence, stages, shuffled, memory)}
    parts["accuracy"] = accuracy_by_part
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--results", type=Path, default=Path("topic-benchmark"))
    ARGUMENTS = parser.parse_args()
    for part in ARGUMENTS.parts:
        parts[part]()
