"""Answers with several diagnoses, a code table and fields."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest

import nosos
from nosos import NososError
from nosos.codes import CodeTable, Entry
from nosos.notes import Records
from nosos.sklearn import DiagnosisClassifier

SIGNS = {"J45.9": "wheeze", "M10.9": "podagra", "B02.9": "blisters", "I10": "headache", "D64.9": "pallor"}
NAMES = {"J45.9": "Asthma", "M10.9": "Gout", "B02.9": "Zoster", "I10": "Hypertension", "D64.9": "Anaemia"}
TABLE = CodeTable.of(
    [*map(Entry, NAMES, NAMES.values()), Entry("A00.9", "Cholera", terms=("rice water stool",))]
)


def admissions(count, seed, shown=1.0):
    """Each diagnosis shows its sign in this share of its notes."""
    rng = random.Random(seed)
    codes = [rng.sample(list(SIGNS), rng.randint(1, 3)) for _ in range(count)]
    signs = [[SIGNS[code] for code in own if rng.random() < shown] for own in codes]
    return [", ".join([*own, f"pain on day {rng.randrange(10**6)}"]) for own in signs], codes


def coder(spell=str, **arguments):
    notes, codes = admissions(120, 0)
    model = nosos.Model(codes=TABLE, **arguments)
    model.learn(notes, [list(map(spell, own)) for own in codes])
    return model


@pytest.fixture(scope="module")
def model():
    return coder()


@pytest.fixture(scope="module")
def by_age():
    ages = [2, 3, 4, 70, 75, 80] * 10
    frame = pl.DataFrame({"text": ["cough and fever"] * 60, "id": range(60), "Age": ages})
    model = nosos.Model(fields="age")
    model.learn(frame, ["Croup" if age < 10 else "Pneumonia" for age in ages])
    return model


def test_every_selected_diagnosis_is_listed_whatever_top(model):
    few, many = (model.diagnose("wheeze, podagra, pallor", top=top).diagnoses for top in (1, 50))
    assert {(one.label, one.code, one.title) for one in few} == {
        (code, code, NAMES[code]) for code in ("J45.9", "M10.9", "D64.9")
    }
    assert few == many[:3] and [one.selected for one in many] == [True] * 3 + [False] * (len(many) - 3)
    assert [one.probability for one in many] == sorted((one.probability for one in many), reverse=True)


def test_a_notes_answer_does_not_depend_on_its_neighbours(model):
    notes = ["wheeze, pallor", "", "pain, rice water stool", "blisters\nPlan: rest"]
    assert model.diagnose(notes, explain=True) == [model.diagnose(note, explain=True) for note in notes]


@pytest.mark.parametrize(
    ("spell", "label"),
    [(str, "A00.9"), (NAMES.get, "Cholera"), (lambda code: f"{code} {NAMES[code]}", "A00.9 Cholera")],
)
def test_a_code_with_no_learned_note_is_marked_and_spelled_like_the_others(spell, label):
    listed = coder(spell).diagnose("pain, wheeze, rice water stool", top=6, explain=True).diagnoses
    (unlearned,) = (one for one in listed if one.unlearned)
    assert (unlearned.label, unlearned.code, unlearned.title) == (label, "A00.9", "Cholera")
    assert "rice" in " ".join(piece.text for piece in unlearned.evidence)
    assert spell("J45.9") in [one.label for one in listed]


def test_at_a_level_every_suggestion_is_a_category():
    listed = coder(level=3).diagnose("pain, wheeze, cholera", top=10).diagnoses
    assert {len(one.label) for one in listed} == {3}


def test_the_differential_holds_the_stated_share_of_several_diagnoses():
    model = nosos.Model()
    model.learn(*admissions(200, 1, shown=0.6))
    model.calibrate(*admissions(600, 2, shown=0.6), coverage=0.85)
    notes, codes = admissions(600, 3, shown=0.6)
    lists = [set(result.differential) for result in model.diagnose(notes)]
    recall = np.mean([len(held & set(true)) / len(true) for held, true in zip(lists, codes, strict=True)])
    assert recall == pytest.approx(0.85, abs=0.04)
    assert list(model.info()["calibration"]) == ["coverage", "threshold", "notes"]


def test_fields_change_the_answer_and_appear_in_its_evidence(by_age):
    (first,) = by_age.diagnose("cough and fever", 1, True, fields={"年龄": "3岁"}).diagnoses
    (piece,) = (piece.to_dict() for piece in first.evidence if hasattr(piece, "field"))
    assert first.label == "Croup" and piece == {"field": "age", "text": "3", "weight": piece["weight"]}
    results = by_age.diagnose(["cough and fever"] * 2, fields={"age": pd.Series([3, 75])})
    assert [result.diagnoses[0].label for result in results] == ["Croup", "Pneumonia"]
    for ages in [3], [3, 4, 5]:
        with pytest.raises(NososError, match="one a note"):
            by_age.diagnose(["cough", "fever"], fields={"age": ages})


def test_the_command_line_takes_fields(by_age, cli, table):
    by_age.save("ward.nosos")
    notes = table("notes.csv", [("cough and fever",)], ["text"])
    for age, disease in ("3", "Croup"), ("75", "Pneumonia"):
        ran = cli("diagnose", "ward.nosos", notes, "--with", f"age={age}", "--top", 1)
        assert disease in ran.out and not ran.err


def test_a_frame_is_answered_in_kind_and_lines_up(by_age, model):
    columns = {"text": ["cough and fever", "cough and fever", None], "age": [3, 75, None]}
    answers = by_age.diagnose(pd.DataFrame(columns, index=[7, 5, 6]), frame=True)
    assert answers["diagnosis_1"].dropna().to_dict() == {7: "Croup", 5: "Pneumonia"}
    assert by_age.diagnose(pl.DataFrame(columns), frame=True).columns == list(answers.columns)
    assert by_age.diagnose([], frame="polars").columns == list(answers.columns)
    wide, long = (
        model.diagnose(["wheeze, pallor"], 1, frame=True, per_diagnosis=way) for way in (False, True)
    )
    assert wide["selected"][0].split("; ") == long["code"].to_list() and set(long["code"]) == {
        "J45.9",
        "D64.9",
    }


def test_the_estimator_answers_lists_with_lists():
    estimator = DiagnosisClassifier().fit(*admissions(120, 0))
    assert estimator.predict(["wheeze, pallor", "podagra"]) == [["D64.9", "J45.9"], ["M10.9"]]
    assert estimator.score(*admissions(30, 1)) > 0.9


def test_the_estimator_takes_fields():
    frame = pd.DataFrame({"text": ["cough"] * 20, "age": [3, 75] * 10})
    estimator = DiagnosisClassifier(fields=["age"]).fit(frame, ["Croup", "Pneumonia"] * 10)
    assert estimator.predict(frame[:2]).tolist() == ["Croup", "Pneumonia"]


@pytest.mark.parametrize("second", [(), ("Smoker",)])
def test_an_answer_that_the_patients_sex_has_overturned_is_uncertain(english, second):
    """A few notes can all be of one sex by chance."""
    sexes = ["F" if label == "Asthma" else "MF"[row % 2] for row, label in enumerate(english.labels)]
    model = nosos.Model()
    diagnoses = [(label, *second[: row % 7 == 0]) for row, label in enumerate(english.labels)]
    model.learn(Records(english.texts, diagnoses, fields={"sex": sexes})[12:])
    woman, man = model.diagnose(english.texts[:1] * 2, fields={"sex": ["F", "M"]})
    assert woman.diagnoses[0].label == "Asthma" and "other sex" not in (woman.reason or "")
    assert man.uncertain and "other sex" in man.reason
