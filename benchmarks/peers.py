"""The contenders, behind one interface. Each one's tokenising is part of its time.

As a script, a contender works from file to file, as a user's own program would:
    python benchmarks/peers.py NAME learn MODEL FILE
    python benchmarks/peers.py NAME diagnose MODEL (FILE | --note TEXT)
"""

import csv
import json
import os
import re
import sys
import tempfile
from itertools import pairwise

TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+|\d+")


def features(text):
    """Tokens, neighbouring pairs, and each word's first 4 and 6 letters, as nosos has."""
    tokens = TOKEN.findall(text.lower())
    stems = [f"{token[:size]}*" for size in (4, 6) for token in tokens if len(token) >= size]
    return [*tokens, *map(" ".join, pairwise(tokens)), *stems]


class Nosos:
    def __init__(self, **choices):
        import scipy.linalg  # noqa: F401 (imports are not timed, for any contender)

        import nosos

        self.model = nosos.Model(**choices)

    def learn(self, texts, labels):
        self.model.learn(texts, labels)
        self.model.diagnose(texts[0])  # the sums are solved when the first answer is asked for

    def diagnose(self, texts):
        return [[diagnosis.label for diagnosis in result.diagnoses] for result in self.model.diagnose(texts)]


class Svm:
    """TF-IDF and LinearSVC."""

    def __init__(self):
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        self.model = make_pipeline(
            TfidfVectorizer(analyzer=features, sublinear_tf=True, min_df=2), LinearSVC(C=0.5)
        )

    def learn(self, texts, labels):
        self.model.fit(texts, labels)

    def diagnose(self, texts):
        return self.model.classes_[(-self.model.decision_function(texts)).argsort(axis=1)[:, :3]].tolist()

    def save(self, path):
        import joblib

        joblib.dump(self.model, path)

    def load(self, path):
        import joblib

        self.model = joblib.load(path)


class FastText:
    """With word pairs, on all cores. Small sets need more epochs than the 5 that suit large ones."""

    def __init__(self):
        import fasttext

        self.fasttext = fasttext

    def learn(self, texts, labels):
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for text, label in zip(texts, labels, strict=True):
                file.write(f"__label__{label.replace(' ', '~')} {self._words(text)}\n")
            file.flush()
            epochs = 5 if len(texts) >= 100_000 else 25
            self.model = self.fasttext.train_supervised(
                file.name, epoch=epochs, lr=1.0, wordNgrams=2, thread=os.cpu_count(), verbose=0
            )

    def diagnose(self, texts):
        ranked, _ = self.model.predict([self._words(text) for text in texts], k=3)
        return [[label.removeprefix("__label__").replace("~", " ") for label in labels] for labels in ranked]

    def save(self, path):
        self.model.save_model(path)

    def load(self, path):
        self.model = self.fasttext.load_model(path)

    def _words(self, text):
        return " ".join(TOKEN.findall(text.lower()))


CONTENDERS = {"nosos": Nosos, "scikit-learn": Svm, "fastText": FastText}


def main(name, action, model, *given):
    contender = CONTENDERS[name]()
    if given[0] == "--note":
        rows = [{"id": "1", "text": given[1]}]
    else:
        csv.field_size_limit(1_000_000)
        with open(given[0], encoding="utf-8", newline="") as file:  # noqa: PTH123
            rows = list(csv.DictReader(file))
    texts = [row["text"] for row in rows]
    if action == "learn":
        contender.learn(texts, [row["label"] for row in rows])
        contender.save(model)
    else:
        contender.load(model)
        for row, labels in zip(rows, contender.diagnose(texts), strict=True):
            print(json.dumps({"id": row["id"], "diagnoses": labels}, ensure_ascii=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
