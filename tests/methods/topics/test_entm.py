import numpy as np
import pytest

import nosos
from nosos.methods.topics.analysis.sizing import best_count, candidates
from nosos.methods.topics.knowledge import knowledge_of
from nosos.model import snapshot_of
from nosos.notes import Records


@pytest.fixture(scope="module")
def few(planted):
    return planted[0][:80], planted[1][:80]


def mixtures(notes, method="entm", **settings):
    model = nosos.Model(method, steps=5, held_out=0, topics=4, **settings)
    model.learn(*notes)
    return model.learner.mixtures(notes[0])


@pytest.mark.parametrize("objective", ["anchored", "paper"])
def test_each_loss_has_an_effect_and_can_be_turned_off(few, objective, tiny_encoder):
    off = {"objective": objective, "contrastive": 0, "distillation": 0, "diversity": 0}
    plain = mixtures(few, **off)
    np.testing.assert_array_equal(mixtures(few, **off | {"distillation": 0.1}), plain)  # it has no teacher
    for loss in ("contrastive", "distillation", "diversity"):
        assert not np.array_equal(mixtures(few, **off | {loss: 0.1}, encoder=tiny_encoder), plain)


def test_ntm_is_the_papers_objective_with_no_auxiliary_loss(few):
    np.testing.assert_array_equal(
        mixtures(few, "ntm"), mixtures(few, objective="paper", contrastive=0, diversity=0)
    )


def test_the_preset_is_the_papers_objective(few):
    np.testing.assert_array_equal(mixtures(few, preset="paper"), mixtures(few, objective="paper"))


def test_the_distillation_weight_counts_only_with_a_teacher():
    assert nosos.Model("entm", contrastive=0.9, diversity=0.05).settings.document_weight == pytest.approx(
        0.05
    )
    with pytest.raises(nosos.NososError, match="distillation"):
        nosos.Model("entm", contrastive=0.9, diversity=0.05, encoder="any")


@pytest.mark.parametrize(
    "settings",
    [
        {"topics": 1},
        {"topics": "many"},
        {"contrastive": 0.9},
        {"diversity": -1},
        {"held_out": 0.9},
        {"steps": 0},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(nosos.NososError, match=next(iter(settings))):
        nosos.Model("entm", **settings)


def test_notes_with_no_words_are_refused():
    with pytest.raises(nosos.NososError, match="no words"):
        nosos.Model("entm").learn(["123", "the"], ["a", "b"])


def test_auto_takes_the_fewest_topics_that_are_good_enough(planted):
    assert best_count({5: 900, 10: 505, 20: 500, 40: 560}) == 10
    model = nosos.Model("entm", topics="auto", steps=10)
    model.learn(*planted)
    assert len(knowledge_of(model).topics) in candidates(3)[1:]  # three cannot hold six themes


def stages_of(notes):
    order = list(dict.fromkeys(notes.labels))
    rows = list(zip(notes.texts, notes.labels, strict=True))
    return [
        list(zip(*(row for row in rows if row[1] in part), strict=True)) for part in (order[::2], order[1::2])
    ]


def test_a_second_stage_adds_words_topics_and_diseases_and_keeps_the_old(chinese, tmp_path):
    first, second = stages_of(chinese)
    model = nosos.Model("entm", steps=20)
    model.learn(*first)
    model.save(tmp_path / "first.nosos")
    before, familiar = knowledge_of(model), model.learner.predict(Records(second[0])).familiarity.mean()
    reloaded = nosos.load(tmp_path / "first.nosos")
    for each in (model, reloaded):
        each.learn(*second)
    after = knowledge_of(model)
    assert after == knowledge_of(reloaded)
    assert len(after.topics) >= len(before.topics) + len(set(second[1]))
    assert all(old.words == new.words for old, new in zip(before.topics, after.topics, strict=False))
    assert model.learner.predict(Records(second[0])).familiarity.mean() > familiar
    for texts, labels in (first, second):
        assert np.mean(np.array(model.diseases)[model.probabilities(texts).argmax(axis=1)] == labels) > 0.8


def test_findings_outlast_a_small_later_stage_and_no_note_is_kept_alone(planted):
    model = nosos.Model("entm", steps=20)
    model.learn(planted[0][:600], planted[1][:600])
    before = knowledge_of(model)
    model.learn(planted[0][600:603], planted[1][600:603])
    after = knowledge_of(model)
    assert len(after.topics) == len(before.topics)
    assert len(set(before.findings) & set(after.findings)) >= 3
    groups = snapshot_of(model).state().tensors["learner.tally.notes"]
    assert groups.min() >= 10 and groups.sum() == 603


def test_the_papers_objective_takes_one_stage(few):
    model = nosos.Model("entm", objective="paper", steps=2)
    model.learn(*few)
    with pytest.raises(nosos.NososError, match="second stage"):
        model.learn(["rash"], ["zoster"])
