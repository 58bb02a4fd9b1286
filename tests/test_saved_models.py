"""Models saved by earlier releases open whole, and answer as they did. fixtures/record.py made them."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest

import nosos
from nosos.methods import METHODS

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
    assert set(METHODS) <= {file.stem for file in FIXTURES.glob("format-*/*.json")}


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
