import random

import numpy as np
import pytest

import nosos
from nosos.model import snapshot_of
from nosos.model.inference.abstention import are_one_word
from nosos.model.inference.novelty import Reference, centroids

SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
WORDS = random.Random(0).sample([a + b + c for a in SYLLABLES for b in SYLLABLES for c in "mnr"], 3000)


def notes_of(diseases, each, seed):
    """A disease has 30 words of its own, and a note has a varying few of them among words common to all."""
    rng, labels = random.Random(seed), [disease for _ in range(each) for disease in diseases]
    own = (rng.sample(WORDS[30 * label : 30 * label + 30], rng.randint(2, 7)) for label in labels)
    texts = [" ".join(rng.sample(words + rng.sample(WORDS[-200:], 12), len(words) + 12)) for words in own]
    return texts, [f"disease {label}" for label in labels]


def taught(*stages, **settings):
    model = nosos.Model(**settings)
    for stage in stages:
        model.learn(*stage)
    return model


def unsure(model, diseases):
    return np.mean([result.uncertain for result in model.diagnose(notes_of(diseases, 80, seed=99)[0])])


def at_once():
    return taught(notes_of(range(8), 120, 1))


def forgetful():
    model = taught(notes_of(range(8), 60, 1), later := notes_of(range(4, 12), 60, 2))
    model.forget(*later)
    return model


@pytest.mark.parametrize(
    "make",
    [
        at_once,
        lambda: at_once().export(),
        lambda: taught(notes_of(range(3), 120, 1), notes_of(range(3, 8), 120, 2)),
        lambda: nosos.merge([taught(notes_of(range(8), 60, seed)) for seed in (1, 2)]),
        forgetful,
    ],
    ids=["at once", "exported", "in stages", "merged", "after forgetting"],
)
def test_a_tenth_of_learned_diseases_notes_are_novel_and_most_of_others(make):
    model = make()
    assert 0.03 < unsure(model, range(8)) < 0.2
    assert unsure(model, range(8, 12)) > 0.8


def test_the_first_record_with_two_diagnoses_leaves_novelty_working():
    model = at_once()
    model.learn(notes_of([0], 1, seed=5)[0], [["disease 0", "disease 1"]])
    assert unsure(model, range(8)) < 0.25 and unsure(model, range(8, 12)) > 0.8


def test_forgetting_a_stage_restores_novelty_and_saving_keeps_it(tmp_path):
    texts = notes_of(range(12), 2, seed=3)[0]
    forgetful().save(tmp_path / "model.nosos")
    assert nosos.load(tmp_path / "model.nosos").diagnose(texts) == taught(notes_of(range(8), 60, 1)).diagnose(
        texts
    )


def test_the_sums_alone_give_a_usable_reference():
    snapshot = snapshot_of(at_once())
    prediction = snapshot.learner.predict(nosos.notes.Records(notes_of(range(12), 40, seed=4)[0]))
    novel = (Reference.of([]).novelty(prediction.fit - prediction.low_fit) > 0.9).reshape(40, 12)
    assert novel[:, :8].mean() < 0.3 and novel[:, 8:].mean() > 0.8


def test_a_method_without_sums_measures_on_its_held_out_notes():
    pytest.importorskip("gensim")
    model = taught(notes_of(range(4), 100, 1), method="lda", topics=6, sweeps=60)
    assert snapshot_of(model).history.stages[0].summary["held_out"] > 20
    assert 1.5 * unsure(model, range(4)) < min(0.25, unsure(model, range(4, 8)))


def test_novelty_is_the_share_of_notes_that_fit_better():
    margins = np.random.default_rng(0).normal(0.5, 0.3, 1000)
    reference = Reference.of([(5000, {"held_out": 1000, "model_notes": 5000, "margins": centroids(margins)})])
    levels = np.array([0.1, 0.5, 0.9])
    assert reference.novelty(np.quantile(margins, levels)) == pytest.approx(1 - levels, abs=0.02)


def test_no_summary_holds_a_single_notes_score():
    model = taught(notes_of(range(4), 12, 1), notes_of(range(4), 2, 2), notes_of(range(4), 5, 3))
    first, small, last = (stage.summary for stage in snapshot_of(model).history.stages)
    assert small is None and all(3 * len(own["margins"]) <= own["held_out"] for own in (first, last))


@pytest.fixture(scope="module")
def models(english, chinese):
    return {"en": taught((english,)), "zh": taught((chinese,))}


@pytest.mark.parametrize(
    ("language", "note", "unexplained"),
    [
        ("en", "Right lower abdominal pain and vaginal bleeding. Missed her period.", "vaginal bleeding"),
        ("en", "Fell on the ice. Wrist is swollen, painful and deformed.", "deformed"),
        ("en", "Severe headache, vomiting, photophobia and a stiff neck.", "stiff neck"),
        ("en", "Wheeze and chest tightness after peanuts, with stridor.", "stridor"),
        ("zh", "停经七周，右下腹痛伴阴道流血，有压痛。", "阴道流血"),
    ],
)
def test_a_look_alike_with_a_red_flag_is_doubted(models, language, note, unexplained):
    for model in (models[language], models[language].export()):
        result = model.diagnose(note, explain=True)
        assert result.uncertain and unexplained in [finding.text for finding in result.unexplained]
        assert all(note[finding.start : finding.end] == finding.text for finding in result.unexplained)


def test_what_is_denied_or_usual_is_not_unexplained(models):
    result = models["en"].diagnose("Right lower abdominal pain, vomiting. No vaginal bleeding.", explain=True)
    assert (result.diagnoses[0].label, result.uncertain, result.unexplained) == ("Appendicitis", False, [])


def test_a_red_flag_is_explained_once_the_disease_has_had_it(english):
    note, model = "Wheeze and chest tightness, needs inhaler. Stridor.", taught((english,))
    assert "red flag" in model.diagnose(note).reason
    model.learn(["Wheeze, stridor at rest", "Stridor and cough at night"], ["Asthma"] * 2)
    assert not model.diagnose(note).uncertain


@pytest.mark.parametrize(
    "note", ["wheeze", "Cough!", "gout gout gout", "Whisk three eggs with milk, then fry."]
)
def test_too_little_gives_no_confidence(models, note):
    assert models["en"].diagnose(note).uncertain


def test_one_word_is_enough_where_the_learned_notes_were_one_word():
    model = taught((["cough", "dysuria", "rash"] * 20, ["URI", "UTI", "Eczema"] * 20))
    assert not model.diagnose("dysuria").uncertain
    assert are_one_word(["咳嗽。", "chest pain", "咳嗽咳痰三天", ""]).tolist() == [True, False, False, False]


def test_a_model_of_two_diseases_doubts_the_others(english):
    results = taught((english[:40],)).diagnose(english.texts[40:])
    assert np.mean([result.uncertain for result in results]) > 0.85
