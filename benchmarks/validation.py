"""How true `validate` is, and its worklist beside cleanlab's: python benchmarks/validation.py DATA [SET...]

One training label in twenty is replaced by another note's. cleanlab judges out-of-fold probabilities from
TF-IDF and logistic regression. Its C is tuned by log loss on a fifth of the notes, which is not timed, and
it is given the better of its two rankings. Times are CPU seconds on one thread, after the imports.
"""

import os
import sys
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from peers import TOKEN, features
from sets import read
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import nosos

ANALYZERS = {"words": lambda text: TOKEN.findall(text.lower()), "words, pairs and stems": features}
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def next_year(data):
    train, test = (nosos.open_notes(data / "neiss_dated" / f"{part}.csv") for part in ("train", "test"))
    model = nosos.Model()
    model.learn(train)
    estimate, later = nosos.validate(train)["accuracy"], nosos.evaluate(model, test)["accuracy"]
    print(f"neiss_dated: validate gives {estimate:.3f}, and the next year {later:.3f}.\n")


def bounds(data):
    """How near the counts of long terms lie to those of a plain search of the notes."""
    texts, labels = read(data, "haodf40")
    model, near = nosos.Model(), []
    model.learn(texts, labels)
    for disease in nosos.profile(model)["diseases"]:
        own = [text.lower() for text, label in zip(texts, labels, strict=True) if label == disease["label"]]
        for entry in disease["findings"] + disease["other_terms"]:
            if not entry["exact"] and entry["assertion"] == "present":
                near.append(sum(entry["term"] in text for text in own) >= 0.8 * entry["notes"])
    print(f"haodf40: {np.mean(near):.0%} of {len(near)} bounds in profiles are near the true count.\n")


def spoiled(labels):
    rng, changed = np.random.default_rng(0), labels.copy()
    for row in rng.choice(len(labels), len(labels) // 20, replace=False):
        changed[row] = rng.choice(labels[labels != labels[row]])
    return changed


def by_nosos(texts, labels):
    """The ranked rows, how many of them it lists, and the seconds."""
    nosos.worklist(texts[:300], labels[:300])  # loads the compiled loops
    started = time.process_time()
    rows = [int(number) - 1 for number in nosos.worklist(texts, labels)["id"]]
    return [rows], rows, time.process_time() - started


def by_cleanlab(texts, labels, analyzer):
    vectorizer = TfidfVectorizer(analyzer=analyzer, sublinear_tf=True, min_df=2)
    numbers = np.unique(labels, return_inverse=True)[1]
    classifier = tuned(vectorizer.fit_transform(texts), numbers)
    started = time.process_time()
    vectors = vectorizer.fit_transform(texts)
    shares = cross_val_predict(classifier, vectors, numbers, cv=FOLDS, method="predict_proba")
    listed = np.flatnonzero(find_label_issues(numbers, shares, n_jobs=1))
    seconds = time.process_time() - started
    rankings = [
        np.argsort(get_label_quality_scores(numbers, shares, method=method))
        for method in ("self_confidence", "normalized_margin")
    ]
    return rankings, listed, seconds


def tuned(vectors, numbers):
    """C is raised for as long as the loss falls."""
    train, test = next(FOLDS.split(vectors, numbers))
    test, best = test[np.isin(numbers[test], numbers[train])], (np.inf, None)
    for strength in (1, 3, 10, 30, 100):
        model = LogisticRegression(C=strength, max_iter=300).fit(vectors[train], numbers[train])
        loss = log_loss(numbers[test], model.predict_proba(vectors[test]), labels=model.classes_)
        if loss > best[0]:
            break
        best = loss, model
    return best[1]


def worklists(data, name):
    texts, true = read(data, name)
    labels = spoiled(np.array(true))
    wrong = labels != true
    lists = {"nosos": by_nosos(texts, labels.tolist())}
    lists |= {f"cleanlab, {kind}": by_cleanlab(texts, labels, own) for kind, own in ANALYZERS.items()}
    for tool, (rankings, listed, seconds) in lists.items():
        found = [max(wrong[own[: times * wrong.sum()]].sum() for own in rankings) for times in (1, 2, 4)]
        cells = [
            name,
            wrong.sum(),
            tool,
            *found,
            f"{wrong[listed].sum()} of {len(listed):,}",
            f"{seconds:.1f}",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    next_year(folder)
    bounds(folder)
    print("| Set | Spoiled | Tool | In the first 5% | 10% | 20% | In its whole list | Seconds |")
    for set_name in sys.argv[2:] or ["neiss_dated"]:
        worklists(folder, set_name)
