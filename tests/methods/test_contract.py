"""What every method owes its users. A new method adds its tiny settings below, and nothing else."""

import json
import random

import numpy as np
import pytest

import nosos
from nosos.methods import METHODS

# Settings that train in a moment. "encoder": True stands for the tiny encoder.
LIFELONG = {"dimensions": 16, "hidden": 16, "min_steps": 25, "learning_rate": 0.03, "embedding_rate": 0.03}
TINY = {
    "closed-form": {},
    **dict.fromkeys(("e2mc", "replay", "ewc", "gem", "agem", "mbpa", "finetune", "joint"), LIFELONG),
    "entm": {"steps": 20},
    **{name: {"steps": 120, "held_out": 0} for name in ("ntm", "nvdm")},
    **{name: {"sweeps": 100, "topics": 6, "held_out": 0} for name in ("lda", "slda")},
    "transformer": {"encoder": True, "epochs": 25, "learning_rate": 0.01},
}
ONE_STAGE_ONLY = {"ntm", "nvdm", "lda", "slda", "transformer"}
FORGETFUL = {"finetune", "ewc", "agem"}  # these take more stages, and are expected to lose the earlier ones
NEEDS_ITS_NOTES = {"mbpa"}  # so it cannot be exported

FINDINGS = {
    "zoster": ["blisters", "burning", "rash", "tingling"],
    "asthma": ["wheeze", "inhaler", "cough", "breathlessness"],
    "痛风": ["脚趾", "红肿", "尿酸", "啤酒"],
    "migraine": ["headache", "aura", "photophobia", "throbbing"],
    "cystitis": ["dysuria", "urgency", "haematuria", "nitrites"],
    "otitis": ["earache", "discharge", "deafness", "eardrum"],
    "angina": ["exertion", "palpitations", "tightness", "aspirin"],
    "colitis": ["diarrhoea", "cramps", "mucus", "bloating"],
}
FILLER = ["patient", "today", "seen", "clinic", "came", "reports", "week", "evening"]
FIRST = list(FINDINGS)[:3]


def notes_of(diseases, each=16, seed=0):
    rng = random.Random(seed)
    labels = [disease for _ in range(each) for disease in diseases]
    words = (rng.sample(FINDINGS[label], 3) + rng.sample(FILLER, 3) for label in labels)
    return [" ".join(rng.sample(note, 6)) for note in words], labels


def accuracy(model, diseases):
    texts, labels = notes_of(diseases, 6, seed=1)
    return np.mean(np.array(model.diseases)[model.probabilities(texts).argmax(axis=1)] == labels)


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def new(method, request):
    settings = dict(TINY[method])
    if settings.get("encoder"):
        settings["encoder"] = str(request.getfixturevalue("tiny_encoder"))
    return lambda: nosos.Model(method, **settings)


@pytest.fixture(scope="module")
def taught(new):
    model = new()
    model.learn(*notes_of(FIRST))
    return model


def reloaded(model, folder):
    model.save(folder / "model.nosos")
    return nosos.load(folder / "model.nosos")


def test_each_probability_belongs_to_its_label(taught):
    assert sorted(taught.diseases) == sorted(FIRST)
    assert accuracy(taught, FIRST) >= 0.85


def test_odd_notes_get_probabilities_that_sum_to_one(taught):
    probabilities = taught.probabilities(
        ["", " ", "rash", "the of and", "?!", "😀", "жалобы", "cough " * 5000]
    )
    assert (probabilities >= 0).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_a_note_with_nothing_to_go_on_gets_no_diagnosis(taught):
    for result in taught.diagnose(["", "жалобы на головную боль"]):
        assert result.diagnoses == [] and result.uncertain and result.reason


def test_an_answer_does_not_depend_on_the_other_notes(taught):
    note, others = "rash and cough today", notes_of(FIRST, 33, seed=2)[0]
    alone = taught.probabilities([note])[0]
    np.testing.assert_allclose(taught.probabilities([*others, note])[-1], alone, atol=1e-5)
    np.testing.assert_allclose(taught.probabilities([note, "wheeze today " * 3000])[0], alone, atol=1e-5)


def test_a_saved_model_answers_alike(taught, tmp_path):
    texts, loaded = notes_of(FIRST, 2, seed=3)[0], reloaded(taught, tmp_path)
    np.testing.assert_array_equal(loaded.probabilities(texts), taught.probabilities(texts))
    assert json.dumps(loaded.info()) == json.dumps(taught.info())


def test_the_same_seed_gives_the_same_model(taught, new):
    again, texts = new(), notes_of(FIRST, 2, seed=3)[0]
    again.learn(*notes_of(FIRST))
    np.testing.assert_array_equal(again.probabilities(texts), taught.probabilities(texts))


def test_stages_of_three_one_and_four_diseases(method, taught, tmp_path):
    model, diseases = reloaded(taught, tmp_path), list(FINDINGS)
    if method in ONE_STAGE_ONLY:
        with pytest.raises(nosos.NososError, match="stage"):
            model.learn(*notes_of(diseases[3:4]))
        assert model.info() == taught.info() and accuracy(model, FIRST) >= 0.85
        return
    for stage in (diseases[3:4], diseases[4:]):
        model.learn(*notes_of(stage))
        model = reloaded(model, tmp_path)
    assert sorted(model.diseases) == sorted(diseases)
    assert accuracy(model, diseases[4:] if method in FORGETFUL else diseases) >= 0.6
    model.learn(*notes_of(FIRST, 4, seed=4))
    assert sorted(model.diseases) == sorted(diseases)


def test_one_disease_with_one_note_is_never_certain(new):
    model = new()
    model.learn(["wheeze"], ["asthma"])
    result = model.diagnose("wheeze")
    assert result.uncertain and all(diagnosis.probability <= 0.5 for diagnosis in result.diagnoses)


def test_rare_diseases_and_bare_notes_give_no_nan(new):
    model = new()
    texts, labels = notes_of(FIRST[:2], 4)
    model.learn([*texts, "gout", "the of and", "?"], [*labels, "gout", "other", "other"])
    assert np.isfinite(model.probabilities(["gout", "the of and", *texts])).all()


def test_evidence_quotes_the_note_and_finds_its_findings(taught):
    note = "😀 seen today,\r\nburning  rash with blisters; came to clinic"
    (diagnosis,) = taught.diagnose(note, top=1, explain=True).diagnoses
    assert all(note[span.start : span.end] == span.text for span in diagnosis.evidence)
    strongest = max(diagnosis.evidence, key=lambda span: span.weight)
    assert diagnosis.label == "zoster" and any(word in strongest.text for word in FINDINGS["zoster"])


def test_an_export_diagnoses_and_holds_no_note(method, taught, tmp_path):
    if method in NEEDS_ITS_NOTES:
        with pytest.raises(nosos.NososError):
            taught.export()
        return
    small = reloaded(taught.export(), tmp_path)
    assert small.info()["notes_kept"] == 0 and accuracy(small, FIRST) >= 0.85
    with pytest.raises(nosos.NososError, match="only diagnose"):
        small.learn(["rash"], ["zoster"])


def test_a_file_holds_note_text_only_if_it_says_so(taught, tmp_path):
    saved = reloaded(taught, tmp_path)
    held = sum(text.encode() in (tmp_path / "model.nosos").read_bytes() for text in set(notes_of(FIRST)[0]))
    assert held <= saved.info()["notes_kept"]
