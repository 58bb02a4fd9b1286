import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

import nosos
from nosos import NososError
from nosos.analysis import metrics
from nosos.model.inference.conformal import Calibration, Scores


def halves(notes):
    return (notes.texts[::2], notes.labels[::2]), (notes.texts[1::2], notes.labels[1::2])


@pytest.fixture(scope="module")
def models(english, chinese):
    models = {"en": nosos.Model(), "zh": nosos.Model()}
    models["en"].learn(*halves(english)[0])
    models["zh"].learn(*halves(chinese)[0])
    return models


@pytest.mark.parametrize(
    ("language", "note", "cause"),
    [
        ("en", " \n", "empty"),
        ("en", "Discharge diagnosis: asthma", "give the answer away"),
        ("en", "咳嗽三天", "another language"),
        ("zh", "Боли в шейном отделе, 3 дня", "another language"),
        ("en", "It is a good day to go to the shops with my wife and the dog.", "names no symptom"),
        ("zh", "今天天气不错，我们一起去公园看花吧。", "names no symptom"),
    ],
)
def test_it_says_why_it_does_not_know(models, language, note, cause):
    result = models[language].diagnose(note)
    assert result.uncertain and cause in result.reason


def test_most_real_notes_are_not_doubted(models, english, chinese):
    for language, notes in (("en", english), ("zh", chinese)):
        assert np.mean([result.uncertain for result in models[language].diagnose(halves(notes)[1][0])]) < 0.25


def test_removing_the_top_evidence_hurts_more_than_removing_other_words(models, english):
    model, rng, drops = models["en"], random.Random(0), []
    for note in english.texts[1:120:4]:
        (best,) = model.diagnose(note, top=1, explain=True).diagnoses
        top = max(best.evidence, key=lambda span: span.weight)
        words = note.split(" ")
        for _ in re.findall(r"\S+", top.text):
            words.pop(rng.randrange(len(words)))
        edited = [note[: top.start] + note[top.end :], " ".join(words)]
        drops.append(best.probability - model.probabilities(edited)[:, model.diseases.index(best.label)])
    by_evidence, by_chance = np.mean(drops, axis=0)
    assert by_evidence > 3 * abs(by_chance)


def test_evidence_is_whole_words_and_tells_what_is_denied(models):
    note = "𠀀右下腹疼痛两天，无发热。\n诊断：阑尾炎"
    spans = [
        span
        for diagnosis in models["zh"].diagnose(note, top=12, explain=True).diagnoses
        for span in diagnosis.evidence
    ]
    assert all(note[span.start : span.end] == span.text and "阑尾" not in span.text for span in spans)
    assert any("右下腹疼痛" in span.text for span in spans)
    assert {span.assertion for span in spans if "发热" in span.text} == {"negated"}


def alone(values):
    return Scores(np.array(values, float), np.ones(len(values)))


def test_the_differential_covers_at_the_stated_rate():
    values = np.random.default_rng(0).beta(0.5, 2, 8000)
    threshold = Calibration.of([alone(values[:4000])], 0.9).threshold
    assert np.mean(values[4000:] >= threshold) == pytest.approx(0.9, abs=0.02)


def test_the_threshold_is_split_conformal_predictions():
    values = np.arange(1, 30) / 30
    assert 0.99 * values[2] < Calibration.of([alone(values)], 0.9).threshold <= values[2]


def test_each_note_counts_alike_however_many_diagnoses_it_has():
    crowded = Scores(np.full(100, 0.001), np.full(100, 0.01))
    assert Calibration.of([alone([0.5] * 30), crowded], 0.9).threshold == pytest.approx(0.5, rel=0.01)


def test_later_notes_widen_a_differential_never_narrow_it_and_can_be_taken_out():
    held_out = Calibration.of([alone(np.arange(1, 30) / 30)], 0.9)
    assert held_out.including(alone([1] * 500)).threshold == held_out.threshold
    hard = alone([0.01] * 5)
    wider = held_out.including(hard)
    assert 0.009 < wider.threshold <= 0.01 and wider.notes == 34
    assert wider.including(Scores(hard.values, -hard.weights)).summary() == held_out.summary()
    assert held_out.including(alone([-1] * 50)).threshold == pytest.approx(1 / 30, rel=0.01)


def test_a_calibration_without_its_scores_still_takes_in_notes():
    old = Calibration(0.9, 0.2, 100)
    assert old.including(alone([0.01])).threshold == 0.2
    assert old.including(alone([0.01] * 9)).threshold <= 0.01


def test_calibration_needs_unseen_notes_and_ends_with_any_change(english):
    (learned, held_out), model = halves(english), nosos.Model()
    model.learn(*learned)
    with pytest.raises(NososError, match="has not learned"):
        model.calibrate(*learned)
    with pytest.raises(NososError, match="never learned"):
        model.calibrate(held_out[0], ["Scurvy"] * 120)
    model.calibrate(*held_out, coverage=0.95)
    results = model.diagnose(held_out[0])
    covered = np.mean(
        [label in result.differential for label, result in zip(held_out[1], results, strict=True)]
    )
    assert 0.95 <= covered == nosos.evaluate(model, *held_out)["differential"]["coverage"] < 1
    assert model.export().calibration is None
    model.learn(["itch"], ["Scabies"])
    assert model.diagnose("itch").differential is None


def test_an_unknown_disease_and_an_unanswered_note_are_misses():
    model = nosos.Model()
    model.learn(["wheeze", "blisters"], ["asthma", "zoster"])
    scores = nosos.evaluate(
        model, ["wheeze", "blisters", "wheeze", "???"], ["Asthma", "zoster", "Croup", "zoster"]
    )
    assert (scores["accuracy"], scores["top3_accuracy"], scores["unknown_diseases"]) == (0.5, 0.5, ["Croup"])
    assert scores["macro_f1"] == pytest.approx((2 / 3 + 2 / 3 + 0) / 3)
    assert scores["confusions"] == [{"label": "Croup", "taken_for": "asthma", "notes": 1}]
    assert scores["already_learned"] == 2 and scores["stages"][0]["accuracy"] == pytest.approx(2 / 3)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcde")), min_size=1))
def test_macro_f1_is_scikit_learns(pairs):
    truth, guesses = zip(*pairs, strict=True)
    assert metrics.macro_f1(truth, guesses) == pytest.approx(f1_score(truth, guesses, average="macro"))


def test_intervals_and_calibration_error_match_worked_examples():
    assert metrics.proportion_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert metrics.calibration_error(np.repeat([0.6, 0.9], 50), np.tile([True, False], 50)) == pytest.approx(
        0.25
    )
    low, high = metrics.macro_f1_interval([0, 1] * 200, [0, 1, 0, 1, 0, 1, 1, 0] * 50)
    assert (low, high) == pytest.approx((0.708, 0.792), abs=0.01)
