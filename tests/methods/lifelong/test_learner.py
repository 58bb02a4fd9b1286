import numpy as np
import pytest
from gensim.models.fasttext import FastText, save_facebook_model

import nosos
from nosos.methods.lifelong.vocabulary import UNKNOWN
from nosos.notes import Records


@pytest.mark.parametrize("method", ["e2mc", "ewc", "gem"])
def test_saving_between_stages_changes_nothing(taught, stages, tmp_path, method):
    model = taught(method, stages[0], min_steps=5)
    model.save(tmp_path / "model.nosos")
    loaded = nosos.load(tmp_path / "model.nosos")
    for each in (model, loaded):
        each.learn(*stages[1])
    np.testing.assert_array_equal(loaded.probabilities(stages[0][0]), model.probabilities(stages[0][0]))


def test_nothing_is_known_of_a_later_stage_and_learning_leaves_the_old_learner(taught, stages):
    model = taught("e2mc", stages[0], min_steps=5)
    first, before = model.learner, model.learner.predict(Records(["rash aura 7"]))
    model.learn(*stages[1])
    assert before.probabilities.shape == (1, 2) and before.familiarity == 0.5
    assert model.learner.predict(Records(["rash aura 7"])).familiarity == 1
    np.testing.assert_array_equal(first.predict(Records(["rash aura 7"])).probabilities, before.probabilities)


def test_an_export_drops_words_that_one_note_had(taught, stages):
    texts, labels = stages[0]
    model = taught(
        "e2mc",
        ([*texts, *["Okonkwo Okonkwo rash"] * 2], [*labels, "zoster", "zoster"]),
        fit_temperature=False,
    )
    small = model.export()
    assert model.learner.encoder.tokens.rows(["okonkwo"]) != UNKNOWN
    assert small.learner.encoder.tokens.rows(["okonkwo"]) == UNKNOWN
    np.testing.assert_array_equal(small.probabilities(["rash today"]), model.probabilities(["rash today"]))


@pytest.mark.parametrize("entities", [True, False])
def test_evidence_is_signed_for_the_disease_asked_about(taught, stages, entities):
    learner, note = taught("e2mc", stages[0], entities=entities).learner, "wheeze seen, blisters today"
    for clues, expected in zip(learner.explain(Records([note]), [0, 1]), ["wheeze", "blisters"], strict=True):
        ranked = [note[clue.start : clue.end] for clue in sorted(clues, key=lambda clue: -clue.weight)]
        assert ranked[0] == expected and {ranked[0], ranked[-1]} == {"wheeze", "blisters"}
    assert learner.explain(Records([""]), [0]) == [[]]


def test_the_end_of_a_long_note_counts(taught, stages):
    model, filler = taught("e2mc", stages[0], passage=8), "seen today " * 400
    asthma, zoster = model.probabilities([filler + "wheeze inhaler", filler + "blisters rash"])[:, 0]
    assert asthma > zoster
    assert model.learner.explain(Records([filler + "wheeze"]), [0])[0][-1][:2] == (
        len(filler),
        len(filler) + 6,
    )


def test_embeddings_start_from_a_vec_file_at_every_stage(taught, stages, tmp_path):
    path = tmp_path / "words.vec"
    path.write_text("4 2\nRash 1 0\nwheeze -1 0 \naura 0 2\n脚 0 -2\n", "utf-8")
    model = taught("replay", *stages, vectors=path, min_steps=1, embedding_rate=1e-9)
    encoder = model.learner.encoder
    table = encoder.network.context.embeddings.detach().numpy()[encoder.tokens.rows(["rash", "aura"])]
    np.testing.assert_allclose(table, 2**0.5 * np.eye(2), atol=1e-5)
    path.write_text("1 3\nrash 1 0 0\n")
    with pytest.raises(nosos.NososError, match="has changed"):
        model.learn(["itch"], ["scabies"])
    path.unlink()
    with pytest.raises(nosos.NososError, match="Cannot open"):
        model.learn(["itch"], ["scabies"])


@pytest.mark.parametrize("refresh", [True, False])
def test_a_larger_stage_mends_the_vectors_of_a_small_first_one(taught, refresh):
    random = np.random.default_rng(0)
    topics = [["wheeze", "inhaler", "cough", "phlegm"], ["blisters", "burning", "rash", "itch"]]
    large = (
        [" ".join(random.choice(topics[n % 2], 6)) + f" {n}" for n in range(300)],
        ["asthma", "zoster"] * 150,
    )
    small = ["wheeze rash", "cough itch"], ["asthma", "zoster"]
    model = taught(
        "finetune", small, large, refresh_vectors=refresh, epochs=1, min_steps=1, embedding_rate=1e-9
    )
    encoder = model.learner.encoder
    table = encoder.network.context.embeddings.detach().numpy()[encoder.tokens.rows(topics[0] + topics[1])]
    nearest = np.corrcoef(table).argsort(1)[:, -4:]
    assert (nearest // 4 == np.arange(8)[:, None] // 4).all() == refresh


def test_the_papers_preset_is_one_setting_that_others_override(taught, stages, tmp_path):
    settings = nosos.Model("e2mc", preset="paper").settings
    assert (settings.dimensions, settings.hidden, settings.learning_rate, settings.batch) == (
        300,
        200,
        1e-3,
        50,
    )
    assert (settings.context_rate, settings.entity_rate, settings.alignment_batch) == (1e-4, 2e-5, 32)
    additions = (
        "herding",
        "retention",
        "correct_sampling",
        "refit",
        "keep_means",
        "refresh_vectors",
        "dropout",
    )
    assert not any(getattr(settings, name) for name in additions)
    taught("e2mc", *stages, preset="paper", min_steps=2, herding=True).save(tmp_path / "paper.nosos")
    loaded = nosos.load(tmp_path / "paper.nosos", preset="paper")
    assert (
        loaded.settings.herding
        and loaded.settings.hidden == 12
        and not loaded.learner.network.classifier.bias.any()
    )


def test_a_bin_file_gives_the_width(taught, stages, tmp_path):
    sentences = [text.split() for text in stages[0][0]]
    save_facebook_model(
        FastText(sentences, vector_size=7, min_count=1, bucket=50), str(tmp_path / "words.bin")
    )
    model = taught("finetune", stages[0], vectors=tmp_path / "words.bin", min_steps=1)
    assert model.learner.network.context.embeddings.shape[1] == 7


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.vec", ""),
        ("a.vec", "2 3\nrash 1 2"),
        ("a.vec", "1 1\nrash nan"),
        ("a.vec", "1 0\n"),
        ("a.bin", "rash"),
    ],
)
def test_a_broken_vector_file_is_refused(taught, stages, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(nosos.NososError, match="fastText"):
        taught("e2mc", stages[0], vectors=tmp_path / name)


@pytest.mark.parametrize(
    "setting", [{"pooling": "sum"}, {"memory": 0}, {"dropout": 1}, {"context_rate": -1}, {"preset": "best"}]
)
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(nosos.NososError, match=next(iter(setting))):
        nosos.Model("e2mc", **setting)
