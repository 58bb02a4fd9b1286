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
LABEL = "__label__"


def features(text):
    """Tokens, neighbouring pairs, and each word's first 4 and 6 letters, as nosos has."""
    tokens = TOKEN.findall(text.lower())
    return [*tokens, *map(" ".join, pairwise(tokens)), *stems_of(tokens)]


def stems_of(tokens):
    return [f"{token[:size]}*" for size in (4, 6) for token in tokens if len(token) >= size]


def tf_idf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=features, sublinear_tf=True, min_df=2)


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

    def __init__(self, c=0.5, balanced=False):
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        svm = LinearSVC(C=c, class_weight="balanced" if balanced else None, random_state=0)
        self.model = make_pipeline(tf_idf(), svm)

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
    """On all cores. The defaults suit 200,000 notes, and `settings` are those of `train_supervised`."""

    def __init__(self, stems=False, **settings):
        import fasttext

        self.fasttext, self.stems = fasttext, stems
        self.settings = {"epoch": 5, "lr": 1.0, "wordNgrams": 2} | settings

    def learn(self, texts, labels):
        self.train(texts, ([label.replace(" ", "~")] for label in labels))

    def train(self, texts, diagnoses):
        """Each note has a list of labels, which hold no spaces."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            for text, labels in zip(texts, diagnoses, strict=True):
                file.write(f"{' '.join(f'{LABEL}{label}' for label in labels)} {self._words(text)}\n")
            file.flush()
            self.model = self.fasttext.train_supervised(
                file.name, thread=os.cpu_count(), verbose=0, **self.settings
            )

    def predict(self, texts, top):
        return self.model.predict([self._words(text) for text in texts], k=top)

    def diagnose(self, texts):
        ranked, _ = self.predict(texts, 3)
        return [[label.removeprefix(LABEL).replace("~", " ") for label in labels] for labels in ranked]

    def save(self, path):
        self.model.save_model(path)

    def load(self, path):
        self.model = self.fasttext.load_model(path)

    def _words(self, text):
        tokens = TOKEN.findall(text.lower())
        return " ".join(tokens + stems_of(tokens) if self.stems else tokens)


CONTENDERS = {"nosos": Nosos, "SVM": Svm, "fastText": FastText}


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
