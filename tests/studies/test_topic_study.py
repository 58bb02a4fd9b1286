import json

import pytest

from nosos import NososError
from nosos.notes import Records
from nosos.studies import topics
from nosos.studies.stages import grouped
from nosos.studies.topic_folds import Fold, cross_validation

BRIEF = ["--folds", 2, "--set", "steps=2", "--set", "sweeps=2", "--set", "epochs=1"]


@pytest.fixture
def notes(table, english):
    rows = [
        row
        for row in zip(english.texts, english.labels, strict=True)
        if row[1] in sorted(set(english.labels))[:3]
    ]
    return table(
        "notes.csv",
        [row for label in sorted({row[1] for row in rows}) for row in [r for r in rows if r[1] == label][:8]],
    )


def test_folds_never_split_a_patient_and_test_each_note_once():
    texts = [f"{patient} {visit}" for patient in range(20) for visit in range(3)]
    patients = [text.split()[0] for text in texts]
    labels = ["rare", *(["Asthma", "gout", "ASTHMA "] * 20)[1:]]
    folds = cross_validation(grouped(Records.of(texts, labels, ids=texts, patients=patients), {}), 5, seed=0)
    assert sorted(text for fold in folds for text in fold.test.texts) == sorted(texts)
    for fold in folds:
        trained, tested = ({text.split()[0] for text in side.texts} for side in fold)
        assert not trained & tested and len(set(fold.train.labels)) <= 3


def test_too_few_patients_are_refused():
    with pytest.raises(NososError, match="--folds"):
        cross_validation(
            grouped(Records.of(list("abcdefghi"), ["gout"] * 9, ids=[""] * 9, patients=["p"] * 9), {}),
            5,
            seed=0,
        )


def test_the_study_writes_every_part_and_resumes(cli, notes, tmp_path, monkeypatch):
    results = json.loads(cli("study", "topics", notes, "-o", "out", "--json", *BRIEF).out)
    assert results == json.loads((tmp_path / "out/topics.json").read_text("utf-8"))
    assert {"LDA", "sLDA", "NVDM", "NTM+CL", "ENTM-512", "anchored"} <= set(results["tables"])
    assert results["tables"]["anchored"]["accuracy"]["mean"] > 0.5
    assert (
        len(results["grid"]) == 16
        and results["grid"][0]["accuracy"] == results["tables"]["NTM"]["accuracy"]["mean"]
    )
    assert results["perplexity"]["chosen"] in [point["topics"] for point in results["perplexity"]["points"]]
    assert (tmp_path / "out/topics.html").read_text("utf-8").count("<svg") == 3
    monkeypatch.setattr(topics, "score", lambda *_: pytest.fail("a finished run was run again"))
    assert "NTM+CL" in cli("study", "topics", notes, "-o", "out", "--row", "NTM+CL", *BRIEF).out


def test_loss_weights_are_tuned_without_the_notes_that_they_are_scored_on(monkeypatch, tmp_path):
    """Each fold's test notes favour another weight, so a choice that saw them would score 1."""

    def score(model, fold):
        return {"accuracy": float(str(model.settings.contrastive) == fold.test.texts[0]), "diversity": 1}

    monkeypatch.setattr(topics, "score", score)
    folds = [Fold(Records.of(["a"], ["gout"]), Records.of([text], ["gout"])) for text in ("0.05", "0.9")]
    for study, chosen in (
        (topics.Study(folds, tmp_path), [0.9, 0.05]),
        (topics.Study(folds[:1], tmp_path, validation=lambda: folds[1]), [0.9]),
    ):
        tuned = study.run(["tables"], ["ENTM tuned widely"])["tables"]["ENTM tuned widely"]
        assert tuned["contrastive_weight"]["folds"] == chosen and tuned["accuracy"]["mean"] == 0
        assert tuned["diversity"]["mean"] == 1  # the measure, and not the loss weight


def test_a_language_model_adds_its_rows(cli, notes, tiny_encoder):
    arguments = [
        "study",
        "topics",
        notes,
        "--test",
        notes,
        "-o",
        "out",
        "--row",
        "NTM+KL",
        "--row",
        "transformer",
        *BRIEF,
    ]
    assert "encoder option" in cli(*arguments, status=2).err
    rows = json.loads(cli(*arguments, "--encoder", tiny_encoder, "--json").out)["tables"]
    assert "npmi" in rows["NTM+KL"] and "npmi" not in rows["transformer"]


def test_test_notes_keep_to_the_trained_diseases_and_must_be_unseen(cli, notes):
    ran = cli("study", "topics", notes, "--test", notes, "--commonest", 2, "--row", "anchored", *BRIEF)
    assert "8 rows: a test note of a disease that is not trained on" in ran.err
    assert "flatters the scores: 16" in ran.err


def test_an_unknown_name_is_refused(cli, notes):
    for arguments in (["--set", "stepz=2"], ["--row", "BERT"], ["--part", "all"]):
        assert "Choose from" in cli("study", "topics", notes, "-o", "out", *arguments, status=2).err
