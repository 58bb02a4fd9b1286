import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from nosos import NososError
from nosos.sklearn import DiagnosisClassifier

NOTES = ["wheeze", "hot toe", "blisters"]


def test_the_estimator_works_in_scikit_learns_searches(english):
    texts, labels = english.texts[:80], np.repeat([7, 2, 10, 5], 20)
    assert cross_val_score(DiagnosisClassifier(), texts, labels, cv=2).mean() > 0.6
    search = GridSearchCV(
        DiagnosisClassifier(), {"sections": ["admission", "all"]}, cv=2, scoring="neg_log_loss"
    )
    assert search.fit(np.array(texts)[:, None], labels).predict(["wheeze, inhaler"]).tolist() == [7]


def test_the_estimator_learns_in_stages_and_fit_starts_afresh():
    estimator = (
        DiagnosisClassifier().partial_fit(["blisters"], ["zoster"]).partial_fit(["wheeze"], ["Asthma"])
    )
    assert estimator.classes_.tolist() == ["Asthma", "zoster"]
    assert estimator.predict_proba(["wheeze", "blisters"]).argmax(axis=1).tolist() == [0, 1]
    assert estimator.fit(["toe", "itch"], ["gout", "eczema"]).classes_.tolist() == ["eczema", "gout"]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_one_column_needs_no_usual_name(frame):
    notes, labels = frame({"what they said": NOTES}), frame({"y": ["a", "b", "c"]})
    assert DiagnosisClassifier().fit(notes, labels).predict(notes).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "b", np.nan],
        np.array([1, 2, np.nan]),
        pd.Series(["a", "b", None], dtype="string"),
        pd.Series([1, 2, None], dtype="Int64"),
        pl.Series(["a", "b", None]),
    ],
)
def test_missing_labels_are_left_out(labels):
    estimator = DiagnosisClassifier().fit(NOTES, labels)
    assert estimator.classes_.tolist() == list(labels)[:2] and len(estimator.model_.diseases) == 2
    assert estimator.score(NOTES, labels) == 1


def test_settings_can_be_searched(english):
    pipeline = make_pipeline(DiagnosisClassifier(settings={"seed": 1}))
    for name in "bf16", "settings__bf16":
        search = GridSearchCV(pipeline, {f"diagnosisclassifier__{name}": [True]}, cv=2)
        best = search.fit(NOTES * 2, [1, 2, 3] * 2).best_estimator_[0]
        assert best.model_.settings.bf16 and clone(best).get_params()["settings__seed"] == 1
    assert pipeline[0].settings == {"seed": 1}
    with pytest.raises(NososError, match="topcis"):
        DiagnosisClassifier().set_params(topcis=3).fit(NOTES, [1, 2, 3])


@pytest.mark.parametrize("form", [np.array, csr_array, list, pd.DataFrame])
def test_an_indicator_matrix_is_answered_with_one(form):
    matrix = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    estimator = DiagnosisClassifier().fit(NOTES, form(matrix))
    assert estimator.predict(NOTES).tolist() == matrix and estimator.score(NOTES, form(matrix)) == 1
    assert estimator.predict_proba(NOTES)[:, 2].tolist() == [0, 0, 0]
    with pytest.raises(NososError, match="indicator matrix"):
        estimator.partial_fit(NOTES, [1, 2, 3])
