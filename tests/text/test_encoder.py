import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from nosos.runtime.errors import NososError
from nosos.text.encoder import Encoder, batches_by_length

LONG = "wheeze at night, 咳嗽三天. " * 30


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return Encoder(tiny_encoder)


@pytest.fixture
def copy(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


def test_windows_hold_the_whole_note_and_fit(encoder):
    windows = encoder.windows(["", LONG])
    assert windows[0] == (0, [])
    assert [piece for window in windows for piece in window.pieces] == encoder.pieces([LONG])[0]
    assert len(windows) > 5
    assert max(len(window.pieces) for window in windows) <= encoder.capacity == 62


def test_a_vector_is_the_mean_state_of_the_plain_model(encoder):
    with torch.no_grad():
        states = encoder.network(**encoder.tokenizer("发热 fever", return_tensors="pt").to(encoder.device))
    mean = states.last_hidden_state[0].mean(0).cpu().numpy()
    np.testing.assert_allclose(encoder.embed(["发热 fever"])[0], mean / np.linalg.norm(mean), atol=1e-6)


def test_a_vector_does_not_depend_on_its_batch(encoder):
    texts = ["fever", LONG, "", "头痛\ud800"]
    together = encoder.embed(texts)
    assert together.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(together, np.concatenate([encoder.embed([t]) for t in texts]), atol=1e-6)
    np.testing.assert_allclose(together, encoder.embed(texts, bf16=True), atol=0.02)
    assert encoder.embed([]).shape == (0, encoder.width)


def test_the_end_of_a_long_note_counts(encoder):
    first, second = encoder.embed([LONG + "rash", LONG + "gout"])
    assert np.abs(first - second).max() > 1e-4


def test_a_mark_written_in_a_note_is_text(encoder):
    assert encoder.tokenizer.sep_token_id not in encoder.pieces(["a [SEP] b"])[0]


def test_batches_hold_every_row_once_and_keep_to_size():
    lengths = np.random.default_rng(0).integers(0, 150, 200).tolist()
    batches = list(batches_by_length(lengths, 100))
    assert sorted(row for batch in batches for row in batch) == list(range(200))
    assert all(len(batch) == 1 or len(batch) * lengths[batch[-1]] <= 100 for batch in batches)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(NososError, match="no such folder"):
        Encoder(tmp_path / "absent")


@pytest.mark.parametrize("lost", ["config.json", "model.safetensors", "tokenizer*"])
def test_a_folder_with_a_file_missing_is_refused(copy, lost):
    for path in copy.glob(lost):
        path.unlink()
    with pytest.raises(NososError, match="Cannot load the encoder") as refusal:
        Encoder(copy)
    assert "\n" not in str(refusal.value)


def test_missing_weights_are_not_filled_at_random(copy):
    weights = {name: w.clone() for name, w in load_file(copy / "model.safetensors").items()}
    save_file({name: w for name, w in weights.items() if "layer.1" not in name}, copy / "model.safetensors")
    with pytest.raises(NososError, match="weights are missing"):
        Encoder(copy)


def test_code_in_the_folder_never_runs(copy):
    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (copy / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(NososError, match="custom code"):
        Encoder(copy)
    assert not (copy / "ran").exists()
