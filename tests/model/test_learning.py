import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nosos
from nosos import NososError

NOTES = ["wheeze at night", "burning blisters", "hot swollen toe"], ["Asthma", "Zoster", "Gout"]


def taught(*stages, **choices):
    model = nosos.Model(**choices)
    for stage in stages:
        model.learn(*stage)
    return model


def counts(model):
    return {disease["label"]: disease["notes"] for disease in model.info()["diseases"]}


def rows_of(notes, rows):
    return [notes.texts[row] for row in rows], [notes.labels[row] for row in rows]


def test_codes_are_spelled_as_given():
    assert sorted(taught((list("abcd"), ["0389", "389", "250.00", "250.0"])).diseases) == [
        "0389",
        "250.0",
        "250.00",
        "389",
    ]


def test_spellings_of_a_label_are_one_disease_across_stages():
    assert counts(taught((["a", "b"], ["Asthma", "asthma "]), (["c"], ["ASTHMA"]))) == {"Asthma": 3}


def test_rows_with_no_text_or_label_are_left_out_and_counted():
    model = nosos.Model()
    lesson = model.learn(
        ["NA", " ", None, "rash", float("nan"), "Diagnosis: gout"], ["None", "a", "a", "", 1, "gout"]
    )
    assert counts(model) == {"None": 1}
    assert sorted(lesson.left_out.values()) == [1, 1, 3]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("fever", "flu"), "must be a list"),
        ((["a", "b"], ["x"]), "one label a note"),
        (([b"a"], ["x"]), "not text"),
        (([], []), "No row has both"),
        ((["a"],), "with their labels"),
        ((["a" * 1_000_001], ["x"]), "1,000,000"),
        ((["fever"] * 20_000, range(20_000)), "20,000"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(arguments, cause):
    model = taught(NOTES)
    with pytest.raises(NososError, match=cause):
        model.learn(*arguments)
    assert counts(model) == dict.fromkeys(NOTES[1], 1)


def test_notes_learned_before_are_not_counted_twice():
    model, (texts, labels) = taught(NOTES), NOTES
    assert model.learn(texts[::-1], labels[::-1]).notes == 0
    assert model.learn(texts[:2], labels[:2]).left_out == {"already learned": 2}
    grown = model.learn([*texts, "cough", texts[0]], [*labels, "Asthma", "Asthma"])
    assert (grown.notes, grown.identical) == (2, 1)
    assert counts(model) == {"Asthma": 3, "Gout": 1, "Zoster": 1} and len(model.info()["stages"]) == 2


@pytest.mark.parametrize("resorted", [False, True])
def test_exports_that_overlap_count_once_and_are_not_merged(english, resorted):
    """Short notes tell by their order, and long ones by their length."""
    texts = english.texts if resorted else [f"cough {row}" for row in range(240)]
    rows = range(159, 59, -1) if resorted else range(60, 160)
    january = texts[:100], english.labels[:100]
    february = [texts[row] for row in rows], [english.labels[row] for row in rows]
    long_enough = sum(len(text) >= 80 for text in texts[60:100]) if resorted else 40
    assert 30 < long_enough <= taught(january).learn(*february).left_out["already learned"] <= 40
    with pytest.raises(NososError, match="count twice"):
        nosos.merge([taught(january), taught(february)])


def test_notes_from_templates_are_no_overlap(english):
    random = np.random.default_rng(0)
    east, west = (rows_of(english, random.integers(240, size=200)) for _ in range(2))
    assert (
        nosos.merge([taught(east), taught(west)]).info()["notes"] == taught(east, west).info()["notes"] == 400
    )


def test_notes_never_pass_for_labels(english):
    with pytest.raises(NososError, match="look like notes"):
        taught((english.labels, english.texts))


def test_forgetting_tells_of_identical_notes_that_stay():
    assert taught((["fever"] * 3, ["flu"] * 3)).forget(["fever"], ["flu"]).identical == 2


def test_two_patients_may_have_the_same_note():
    assert counts(taught((["fever", "fever", "chills"], ["f"] * 3), (["fever", "ache"], ["f", "f"]))) == {
        "f": 5
    }


def test_settings_are_checked_and_remembered(tmp_path):
    nosos.Model(seed="3", sections="all").save(file := tmp_path / "m.nosos")
    nosos.load(file, method="closed-form", seed=3, sections="all")
    for choices, cause in [
        ({"seed": 4}, "seed 3, not 4"),
        ({"method": "e2mc"}, "closed-form"),
        ({"topics": 3}, "no setting"),
    ]:
        with pytest.raises(NososError, match=cause):
            nosos.load(file, **choices)
    with pytest.raises(NososError, match="seed cannot be"):
        nosos.Model(seed="many")


def test_sections_that_give_the_answer_away_are_not_read():
    notes = ["cough\nAssessment: zebra", "rash\nAssessment: okapi"], ["a", "b"]
    assert not taught(notes).diagnose("zebra").diagnoses
    assert taught(notes, sections="all").diagnose("zebra").diagnoses[0].label == "a"
    stated, unstated = taught(NOTES).diagnose(["wheeze\nDiagnosis: burning blisters", "wheeze\n"])
    assert stated.diagnoses == unstated.diagnoses


@settings(max_examples=4)
@given(st.randoms(use_true_random=False))
def test_merging_equals_learning_together_and_forgetting_equals_never_learning(english, random):
    rows = random.sample(range(240), 60)
    cut, test = random.randint(1, 59), english.texts[::12]
    first, second, together = (taught(rows_of(english, part)) for part in (rows[:cut], rows[cut:], rows))
    merged = nosos.merge([first, second])

    def ranked(model):
        return [result.diagnoses for result in model.diagnose(test, top=12)]

    assert ranked(merged) == ranked(together) and counts(merged) == counts(together)
    together.forget(*rows_of(english, rows[cut:]))
    assert ranked(together) == ranked(first) and counts(together) == counts(first)
    assert together.learn(*rows_of(english, rows)).notes == 60 - cut


def test_a_shared_stage_is_counted_once_or_refused_by_name():
    base, more, other = (
        taught(NOTES),
        taught(NOTES, (["cough"], ["Asthma"])),
        taught(NOTES, (["itch"], ["Zoster"])),
    )
    assert counts(nosos.merge([base, more, base])) == counts(more)
    with pytest.raises(NososError, match=r"Stage 1 of b\.nosos"):
        nosos.merge([more, other], ["a.nosos", "b.nosos"])
    with pytest.raises(NososError, match="count twice"):
        nosos.merge([taught(([*NOTES[0], "cough"], [*NOTES[1], "Asthma"])), base])


def test_merging_does_not_bring_back_what_one_copy_forgot():
    forgetful = taught(NOTES)
    forgetful.forget(NOTES[0][:1], NOTES[1][:1])
    with pytest.raises(NososError, match="count twice"):
        nosos.merge([forgetful, taught(NOTES)])


def test_models_with_other_settings_are_not_merged():
    with pytest.raises(NososError, match=r"sections \(admission and all\)"):
        nosos.merge([taught(NOTES), taught((["a"], ["b"]), sections="all")])


@pytest.mark.parametrize(
    "notes",
    [
        (["wheeze at night", "never seen"], ["Asthma"] * 2),
        (NOTES[0][:1], ["Gout"]),
        (NOTES[0][:1] * 2, ["Asthma"] * 2),
    ],
)
def test_notes_that_were_never_learned_are_not_forgotten(notes):
    model = taught(NOTES)
    with pytest.raises(NososError, match="never learned 1 of"):
        model.forget(*notes)
    assert counts(model) == dict.fromkeys(NOTES[1], 1)


def test_a_retired_disease_is_never_suggested_and_the_rest_still_are(english):
    model = taught((english.texts, english.labels))
    model.forget_disease(" gout")
    assert "Gout" not in model.diseases and "Gout" not in counts(model)
    assert nosos.evaluate(model, english.texts[:220], english.labels[:220])["accuracy"] > 0.9
    with pytest.raises(NososError, match="never learned"):
        model.forget(english.texts[-1:], english.labels[-1:])


def test_a_model_can_forget_everything_and_learn_again(tmp_path):
    model = taught(NOTES)
    model.forget(*NOTES)
    model.save(tmp_path / "empty.nosos")
    model = nosos.load(tmp_path / "empty.nosos")
    with pytest.raises(NososError, match="no disease yet"):
        model.diagnose("wheeze")
    model.learn(*NOTES)
    assert np.array_equal(
        pickle.loads(pickle.dumps(model)).probabilities(["toe"]), taught(NOTES).probabilities(["toe"])
    )
