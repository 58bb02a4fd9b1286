"""The peers for several diagnoses a note. Diseases are numbers, and tokenising is part of the time.

`rank` gives two arrays with a row for each note: its first `RANKED` diseases, and their scores.
"""

import tempfile
import warnings
from itertools import pairwise

import numpy as np
from peers import LABEL, FastText, tf_idf
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from nosos.analysis.metrics import NO_ANSWER
from nosos.analysis.outcomes import RANKED


class OneVsRestSvm:
    """TF-IDF and a LinearSVC for each disease, at liblinear's own tolerance."""

    def __init__(self, c=1, balanced=False):
        weights = "balanced" if balanced else None
        self.svm = LinearSVC(C=c, class_weight=weights, dual=True, tol=0.1, max_iter=50, random_state=0)

    def learn(self, texts, diagnoses):
        self.vectorizer, binarizer = tf_idf(), MultiLabelBinarizer()
        features, targets = self.vectorizer.fit_transform(texts), binarizer.fit_transform(diagnoses)
        self.diseases = binarizer.classes_
        self.weights = np.empty((len(self.diseases), features.shape[1] + 1), np.float32)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for row, target in zip(self.weights, targets.T, strict=True):
                self.svm.fit(features, target)
                row[:] = np.append(self.svm.coef_, self.svm.intercept_)

    def rank(self, texts):
        features = self.vectorizer.transform(texts).astype(np.float32)
        scores = np.stack([features @ row[:-1] + row[-1] for row in self.weights], axis=1)
        order = np.argsort(-scores, axis=1)[:, :RANKED]
        return self.diseases[order], np.take_along_axis(scores, order, axis=1)


class Omikuji:
    """TF-IDF and trees of linear classifiers, as in Parabel, on all cores."""

    def __init__(self, c=1):
        import omikuji

        self.omikuji, self.settings = omikuji, omikuji.Model.default_hyper_param()
        self.settings.linear_c = c

    def learn(self, texts, diagnoses):
        self.vectorizer = tf_idf()
        features = self.vectorizer.fit_transform(texts)
        with tempfile.NamedTemporaryFile("w") as file:
            print(*features.shape, max(map(max, diagnoses)) + 1, file=file)
            for labels, row in zip(diagnoses, _rows(features), strict=True):
                print(",".join(map(str, labels)), *(f"{at}:{x:.5f}" for at, x in row), file=file)
            file.flush()
            self.model = self.omikuji.Model.train_on_data(file.name, self.settings)
        self.model.densify_weights(0.05)  # as its manual advises, for faster answers

    def rank(self, texts):
        rows = _rows(self.vectorizer.transform(texts))
        return _padded([self.model.predict(row, top_k=RANKED) for row in rows])


class OneVsAllFastText(FastText):
    """Its epochs are as many as make so many `updates`, a setting that carries over from a subsample."""

    def __init__(self, updates, **settings):
        super().__init__(loss="ova", lr=0.3, dim=50, bucket=500_000, **settings)  # lr=1 diverges
        self.updates = updates

    def learn(self, texts, diagnoses):
        self.settings["epoch"] = -(-self.updates // len(texts))
        short = np.mean([*map(len, texts)]) < 500
        self.settings["wordNgrams"] = 2 if short else 1  # on long notes, pairs need many more updates
        self.train(texts, diagnoses)

    def rank(self, texts):
        ranked, scores = self.predict(texts, RANKED)
        diseases = ([int(label.removeprefix(LABEL)) for label in labels] for labels in ranked)
        return _padded([[*zip(*own, strict=True)] for own in zip(diseases, scores, strict=True)])


def _rows(matrix):
    """Each row's columns and values, in pairs."""
    matrix.sort_indices()
    for start, end in pairwise(matrix.indptr):
        yield zip(matrix.indices[start:end].tolist(), matrix.data[start:end].tolist(), strict=True)


def _padded(rankings):
    table = np.array([ranking + [(NO_ANSWER, -np.inf)] * (RANKED - len(ranking)) for ranking in rankings])
    return table[..., 0].astype(int), table[..., 1]
