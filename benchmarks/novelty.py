"""How well novelty and `watch` notice diseases that were held out of training.

python benchmarks/novelty.py DATA [notes|stages|groups|labels|vaers]... [--tuning]

With --tuning, a quarter of the training notes stand in for the test notes.
"""

import argparse
import random
from collections import Counter
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import nosos
from nosos.notes import Records

BATCH, NEW, TRIALS = 400, 20, 10


def split(options, name):
    train = nosos.read_notes(options.data / name / "train.csv")
    if not options.tuning:
        return train, nosos.read_notes(options.data / name / "test.csv")
    tested = np.random.default_rng(0).random(len(train)) < 0.25
    return train.where(~tested), train.where(tested)


def taught(*stages):
    model = nosos.Model()
    for stage in stages:
        model.learn(stage)
    return model


def quarters(records):
    diseases = sorted(set(records.principal))
    random.Random(0).shuffle(diseases)
    return [diseases[first::4] for first in range(4)]


def of(records, diseases, wanted=True):
    return records.where(np.isin(records.principal, diseases) == wanted)


def unsure(model, records):
    return np.mean([result.uncertain for result in model.diagnose(records.texts)])


def show(name, values):
    print(f"{name:<12}", *(f"{value:7.3f}" for value in values), flush=True)


def notes(options):
    print("Each quarter of the diseases held out: unlearned unsure, learned unsure, AUROC")
    means = []
    for name in options.sets or ("haodf40", "mentaldx", "tcga", "ohsumed"):
        (train, test), rows = split(options, name), []
        for held_out in quarters(train):
            results = taught(of(train, held_out, False)).diagnose(test.texts)
            new, doubted = np.isin(test.principal, held_out), np.array([own.uncertain for own in results])
            auroc = roc_auc_score(new, [own.novelty for own in results])
            rows.append((doubted[new].mean(), doubted[~new].mean(), auroc))
        means.append(np.mean(rows, axis=0))
        show(name, means[-1])
    show("mean", np.mean(means, axis=0))
    reports = nosos.read_notes(options.data.parent / "formats/transcriptions.csv", labelled=False)
    print(f"Transcriptions, by mentaldx: {unsure(taught(split(options, 'mentaldx')[0]), reports):.1%}")


def stages(options):
    print(
        "Unsure of learned diseases' notes: at once, by disease, by notes, merged, half forgotten, exported"
    )
    for name in options.sets or ("haodf40", "mentaldx", "tcga", "ohsumed"):
        train, test = split(options, name)
        parts = [train[first::4] for first in range(4)]
        whole, halved = taught(train), taught(train)
        halved.forget(train[::2])
        by_disease = taught(*(of(train, diseases) for diseases in quarters(train)))
        models = whole, by_disease, taught(*parts), nosos.merge(map(taught, parts)), halved, whole.export()
        show(name, [unsure(model, test[:1500]) for model in models])


def groups(options):
    """A disease is found if a group is mostly of its notes, and has at least five of them."""
    print(f"{NEW} notes among {BATCH}: found, false alarms, and the found groups' precision and recall")
    rng, means = np.random.default_rng(0), []
    for name in options.sets or ("haodf40", "tcga", "ohsumed"):
        (train, test), found, alarms, quality = split(options, name), [], [], []
        for held_out in quarters(train):
            model, known = taught(of(train, held_out, False)), of(test, held_out, False)
            unlearned = of(Records.concatenate([train, test]), held_out)
            diseases = [disease for disease, count in Counter(unlearned.principal).items() if count >= NEW]
            for trial in range(TRIALS):
                ordinary = rng.permutation(np.array(known.texts, object))[:BATCH].tolist()
                alarms.append(bool(nosos.watch(model, ordinary)["clusters"]))
                new = rng.permutation(np.array(of(unlearned, diseases[trial % len(diseases)]).texts, object))
                clusters = nosos.watch(model, [*new[:NEW], *ordinary])["clusters"]
                hits = [(sum(row < NEW for row in own["rows"]), own["notes"]) for own in clusters]
                good = [(hit / size, hit / NEW) for hit, size in hits if hit >= max(5, size / 2)]
                found.append(bool(good))
                quality += good[:1]
        means.append((np.mean(found), np.mean(alarms), *np.mean(quality or [(0, 0)], axis=0)))
        show(name, means[-1])
    show("mean", np.mean(means, axis=0))


def labels(options):
    print("Refused, of 5 stages of 200 notes: true and shifted as a first stage, then as a later one")
    for name in options.sets or ("haodf40", "neiss", "rumedtop3", "ohsumed", "ohsumed_ml"):
        train, refused = split(options, name)[0], np.zeros(4)
        train = train.take(np.random.default_rng(0).permutation(len(train)).tolist())
        base = taught(train[1000:3000])
        for first in range(0, 1000, 200):
            stage = train[first : first + 200]
            shifted = stage.diagnoses[1:] + stage.diagnoses[:1]
            for place, diagnoses in enumerate([stage.diagnoses, shifted] * 2):
                try:
                    (nosos.merge([base]) if place > 1 else nosos.Model()).learn(stage.texts, diagnoses)
                except nosos.NososError:
                    refused[place] += 1
        show(name, refused)


def vaers(options):
    print("Each year of vaers, watched by the model of the years before it")
    records = Records.concatenate(
        nosos.read_notes(options.data / f"vaers/{part}.csv") for part in ("train", "test")
    )
    years, model = np.array([date[:4] for date in records.dates]), nosos.Model()
    for year in sorted(set(years)):
        own = records.where(years == year)
        if model.diseases:
            found = nosos.watch(model, own)
            print(
                year,
                len(own),
                "notes,",
                len(found["clusters"]),
                "groups, novel",
                found["drift"]["novelty"]["share"],
            )
            for cluster in found["clusters"]:
                recorded = [(each["label"], each["notes"]) for each in cluster["recorded"][:2]]
                print("   ", cluster["notes"], cluster["words"][:4], recorded, flush=True)
        model.learn(own)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (notes, stages, groups, labels, vaers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--sets", nargs="+")
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        parts[part](options)
