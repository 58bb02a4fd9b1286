import shutil

import numpy as np
import pytest
import transformers

import nosos
from nosos.notes import Records

# MacBERT is a BERT. The others need their own kinds of attention.
ARCHITECTURES = {
    "bert": {},
    "deberta-v2": {
        "relative_attention": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
    },
    "longformer": {"attention_window": 8, "pad_token_id": 0},
}
TEXTS, LABELS = ["咳嗽喘息", "皮疹水疱", "喘息", "水疱"] * 4, ["asthma", "zoster"] * 8


def write_encoder(folder, tiny_encoder, architecture, positions):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder, model_max_length=positions)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        max_position_embeddings=positions,
        **sizes,
        **ARCHITECTURES[architecture],
    )
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_papers_architectures_learn_and_the_file_stands_alone(architecture, tiny_encoder, tmp_path):
    folder = write_encoder(tmp_path / "encoder", tiny_encoder, architecture, 32)
    model = nosos.Model("transformer", encoder=folder, epochs=15, learning_rate=0.02)
    model.learn(TEXTS, LABELS)
    model.save(tmp_path / "model.nosos")
    shutil.rmtree(folder)
    results = nosos.load(tmp_path / "model.nosos").diagnose([*TEXTS[:4], "喘息" * 500], explain=True)
    assert [result.diagnoses[0].label for result in results] == LABELS[:5]
    assert all(result.diagnoses[0].evidence for result in results)


def test_a_longformer_reads_past_512_pieces(tiny_encoder, tmp_path):
    folder = write_encoder(tmp_path, tiny_encoder, "longformer", 1024)
    model = nosos.Model("transformer", encoder=folder, window=4096, epochs=1)
    model.learn(TEXTS, LABELS)
    assert not np.allclose(*model.probabilities(["的" * 600 + ending * 100 for ending in TEXTS[2:4]]))


def test_whole_notes_are_read_in_windows(tiny_encoder):
    notes, weights = ["的" * 40 + ending * 4 for ending in TEXTS[2:4]], {}
    for whole in False, True:
        model = nosos.Model("transformer", encoder=tiny_encoder, window=16, whole_notes=whole, epochs=1)
        model.learn(TEXTS, LABELS)
        assert np.allclose(*model.probabilities(notes)) != whole
        (weights[whole],) = model.learner.explain(Records(notes[:1]), [0])
    assert weights[False][-1].end == 16 and weights[True][-1].end == len(notes[0])


def test_it_needs_an_encoder():
    with pytest.raises(nosos.NososError, match="encoder option"):
        nosos.Model("transformer").learn(TEXTS, LABELS)
