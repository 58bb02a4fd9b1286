import json
import random
from dataclasses import replace

import numpy as np
import pytest

import nosos
from nosos import NososError
from nosos.model.training.sample import MOST_NOTES, Sample
from nosos.notes import Records


def mixed(records):
    return records.take(random.Random(0).sample(range(len(records)), len(records)))


def shifted(records):
    return replace(records, diagnoses=records.diagnoses[1:] + records.diagnoses[:1])


@pytest.fixture
def model(english):
    model = nosos.Model()
    assert model.learn(english[::2]).before is None
    return model


def test_a_stage_is_scored_on_known_diseases_before_it_is_learned(model, english):
    stage = Records.concatenate([english[1::2], Records.of(["earache"], ["Otitis"])])
    accuracy = nosos.evaluate(model, english[1::2])["accuracy"]
    before = model.learn(stage).before
    assert before == {"notes": 120, "accuracy": pytest.approx(accuracy, abs=1e-4)} and accuracy < 0.95
    assert [stage.get("before") for stage in model.info()["stages"]] == [None, before]


def test_shifted_labels_are_refused_unless_forced(model, english):
    stage = shifted(mixed(english[1::2]))
    with pytest.raises(NososError, match="unrelated"):
        model.learn(stage)
    assert model.info()["notes"] == 120
    assert model.learn(stage, force=True).before["accuracy"] < 0.2


@pytest.mark.parametrize("method", ["closed-form", "finetune"])
def test_shifted_labels_are_refused_in_a_first_stage(english, method):
    with pytest.raises(NososError, match="unrelated"):
        nosos.Model(method).learn(shifted(mixed(english)))


def test_a_file_that_comes_again_with_shifted_labels_is_no_correction(english):
    model = nosos.Model()
    model.learn(english)
    with pytest.raises(NososError, match="unrelated"):
        model.learn(shifted(mixed(english)))


def test_shifted_labels_are_refused_though_some_neighbours_are_alike(model, english):
    stage = mixed(english[1::2])
    stage = stage.take([*np.argsort(stage.labels[:24]).tolist(), *range(24, 120)])
    with pytest.raises(NososError, match="unrelated"):
        model.learn(shifted(stage))


def test_labels_that_are_all_recoded_are_refused(model, english):
    stage = english[1::2]
    with pytest.raises(NososError, match="unrelated"):
        model.learn(stage.texts, stage.labels[30:] + stage.labels[:30])


def test_a_new_language_new_diseases_a_small_stage_and_past_errors_are_learned(model, english, chinese):
    later = english[1::2]
    wrong = np.array(model.diseases)[model.probabilities(later.texts).argmax(axis=1)] != later.labels
    for texts, labels in (
        (chinese.texts, english.labels),
        (chinese.texts, chinese.labels),
        (later.texts[:20], later.labels[:20][::-1]),
        (later.where(wrong).texts, later.where(wrong).labels),
    ):
        assert nosos.merge([model]).learn(texts, labels).notes == len(texts)


def test_several_diagnoses_are_checked_too(english):
    first, second = mixed(english), english[::-1]
    texts = [f"{one} {other}" for one, other in zip(first.texts, second.texts, strict=True)]
    labels = [list(pair) for pair in zip(first.labels, second.labels, strict=True)]
    model = nosos.Model()
    model.learn(texts[:180], labels[:180])
    with pytest.raises(NososError, match="unrelated"):
        model.learn(texts[180:], labels[60:120])
    assert model.learn(texts[180:], labels[180:]).before["accuracy"] > 0.6


def test_the_sample_is_bounded_spread_and_keeps_patients_whole():
    sample = Sample()
    for first in range(0, 9000, 3000):
        rows = range(first, first + 3000)
        sample.add(Records.of(map(str, rows), ["x"] * 3000, patients=[f"p{row % 4500}" for row in rows]))
    rows = np.array(sample.records.texts, int)
    assert (sample.notes, len(rows), len(set(sample.records.patients))) == (9000, MOST_NOTES, MOST_NOTES // 2)
    assert np.bincount(rows // 3000).min() > 250


def test_learn_and_info_show_the_trend(cli, table, english):
    for stage in range(3):
        own = english[stage::3]
        ran = cli(
            "learn", "m.nosos", table(f"{stage}.csv", zip(own.texts, own.labels, strict=True)), "--json"
        )
    before = json.loads(ran.out)["before"]
    assert f"right on {before['accuracy']:.0%} of 80 notes" in ran.err and "% at stage 2" in ran.err
    assert cli("info", "m.nosos").out.count("% of 80") == 2
