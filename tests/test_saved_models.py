"""Models saved by earlier releases open whole, and answer as they did. fixtures/record.py made them."""

import json
import lzma
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import nosos
from nosos.methods import METHODS
from nosos.runtime.store import FORMAT

FIXTURES = Path(__file__).with_name("fixtures")


def saved(pattern):
    files = sorted(FIXTURES.glob(f"format-*/{pattern}.json"))
    return pytest.mark.parametrize("file", files, ids=lambda file: f"{file.parent.name}/{file.stem}")


@pytest.fixture
def recorded(file):
    return json.loads(file.read_bytes())


@pytest.fixture
def model(file, tmp_path, monkeypatch):
    monkeypatch.chdir(file.parent)  # where the encoder lies
    (tmp_path / "old.nosos").write_bytes(lzma.decompress(file.with_suffix(".nosos.xz").read_bytes()))
    return nosos.load(tmp_path / "old.nosos")


def test_every_method_has_a_saved_model():
    assert set(METHODS) <= {file.stem for file in (FIXTURES / f"format-{FORMAT}").glob("*.json")}


@saved("*")
def test_it_gives_its_recorded_answers(model, recorded):
    np.testing.assert_allclose(model.probabilities(recorded["notes"]), recorded["probabilities"], atol=1e-4)
    info = model.info()
    assert all(info[name] == value for name, value in recorded["info"].items() if name != "settings")
    assert recorded["info"]["settings"].items() <= info["settings"].items()
    for result, old in zip(model.diagnose(recorded["notes"], explain=True), recorded["results"], strict=True):
        assert (result.uncertain, result.differential) == (old["uncertain"], old.get("differential"))
        for diagnosis, earlier in zip(result.diagnoses[:1], old["diagnoses"][:1], strict=True):
            assert diagnosis.label == earlier["label"]
            weights = [span["weight"] for span in earlier["evidence"]]
            assert [span.weight for span in diagnosis.evidence] == pytest.approx(weights, rel=0.01, abs=1e-3)


@saved("calibrated")
def test_it_can_still_forget(model, recorded):
    model.forget(*recorded["last_stage"])
    np.testing.assert_allclose(
        model.probabilities(recorded["notes"]), recorded["before_last_stage"], atol=1e-4
    )


@saved("*")
def test_it_can_still_learn_if_it_could(model, recorded):
    notes = ["earache and discharge", "deafness and earache"], ["otitis"] * 2
    if recorded["info"]["exported"] or model.method in ("ntm", "nvdm", "lda", "slda", "transformer"):
        with pytest.raises(nosos.NososError):
            model.learn(*notes)
    else:
        model.learn(*notes)
        assert set(model.diseases) == {"otitis", *(row["label"] for row in recorded["info"]["diseases"])}


@saved("calibrated")
def test_it_knows_its_old_notes_again_and_corrects_them(model, recorded):
    texts, labels = recorded["last_stage"]
    assert model.learn(texts, labels).skipped == len(texts)
    assert model.learn(texts, ["croup", *labels[1:]]).corrected == 1
    model.relabel("asthma", "renamed")
    model.forget(texts, ["croup", *labels[1:]])
    model.relabel("renamed", "asthma")
    np.testing.assert_allclose(
        model.probabilities(recorded["notes"]), recorded["before_last_stage"], atol=1e-4
    )


@saved("calibrated")
def test_it_merges_with_a_copy_that_has_gone_its_own_way(model, recorded, tmp_path):
    earlier, later = (nosos.load(tmp_path / "old.nosos") for _ in range(2))
    earlier.forget(*recorded["last_stage"])
    later.learn(["earache and discharge"], ["otitis"])
    with pytest.raises(nosos.NososError, match="count twice"):
        nosos.merge([model, _with_a_stage(earlier)])
    assert nosos.merge([model.export(for_merging=True), later]).info()["notes"] == model.info()["notes"] + 1


def _with_a_stage(model):
    model.learn(["hot swollen knee"], ["gout"])
    return model


@saved("closed-form")
def test_a_changed_label_in_its_header_is_noticed(model, tmp_path):
    content = (tmp_path / "old.nosos").read_bytes()
    (tmp_path / "damaged.nosos").write_bytes(content.replace(b': \\"zoster', b': \\"Xoster', 1))
    with pytest.raises(nosos.NososError, match="damaged"):
        nosos.load(tmp_path / "damaged.nosos")


def test_it_merges_with_a_new_model_and_both_forget_exactly(tmp_path):
    """The notes are of kinds that the rules of format 1 read otherwise than today's."""
    texts, labels = ["Wheeze: N  Rash: Y", "-fever, +rash. DX ZOSTER", "?gout, hot toe"], ["zoster"] * 3
    (file := tmp_path / "m.nosos").write_bytes(
        lzma.decompress((FIXTURES / "format-1/closed-form.nosos.xz").read_bytes())
    )
    old, new, later = nosos.load(file), nosos.Model(), [f"{text} Seen today." for text in texts]
    expected = old.probabilities(["burning rash with blisters"])
    old.learn(texts, labels)
    new.learn(later, labels)
    nosos.merge([old, new]).save(file)
    merged = nosos.load(file)
    assert old.info()["older_rules"] and not merged.info()["older_rules"]
    merged.forget(texts + later, labels * 2)
    np.testing.assert_allclose(merged.probabilities(["burning rash with blisters"]), expected, atol=1e-6)


@saved("coder")
def test_it_knows_its_records_by_identity_and_forgets_them_with_their_fields(model, recorded):
    rows = pl.DataFrame(recorded["rows"])
    assert model.learn(rows).left_out == {"already learned": 23, "forgotten for good": 1}
    model.forget(rows[18:].select("id", "text"))
    np.testing.assert_allclose(
        model.probabilities(rows), recorded["with_fields_before_last_stage"], atol=1e-4
    )
    assert model.diagnose("Hot toe.").diagnoses[0].title in ("Gout", "Hypertension")


@saved("coder-for-merging")
def test_an_export_for_merging_still_merges(model, recorded):
    merged = nosos.merge([model])
    merged.learn(["earache and discharge"], ["otitis"])
    assert merged.info()["notes"] == recorded["info"]["notes"] + 1
