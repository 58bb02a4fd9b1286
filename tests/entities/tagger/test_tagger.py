import json
import random
import shutil
from copy import deepcopy

import pytest
import torch
import transformers

from nosos.entities.entity import Span
from nosos.entities.tagger import Annotated, Settings, Tagger, train
from nosos.entities.tagger.tags import flatten
from nosos.runtime.errors import NososError

QUICK = Settings(epochs=1, hidden=8)


def note(random, phrases):
    """Symptoms with a body part in them, drugs, and the same body parts on their own, which are no entity."""
    text, entities = "", []
    for _ in range(phrases):
        start, kind = len(text), random.randrange(3)
        body, pain = random.choice([("头", "痛"), ("左下腹", "痛"), ("knee", " pain"), ("big toe", " pain")])
        text += [body + pain, random.choice(["阿司匹林", "zinc"]), body + "正常"][kind]
        if kind == 0:
            entities.append(Span(start, len(text), "symptom", (Span(start, start + len(body), "body"),)))
        elif kind == 1:
            entities.append(Span(start, len(text), "drug"))
        text += random.choice(["，", " and ", "，今天 "])
    return Annotated(text, entities)


NOTES = [note(random.Random(seed), 1 + seed % 12) for seed in range(60)]


@pytest.fixture(scope="module")
def tagger(tiny_encoder):
    return train(NOTES, tiny_encoder, Settings(epochs=8, hidden=32, head_rate=0.02, batch_pieces=256))


@pytest.fixture
def saved(tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    return tmp_path / "tagger"


def test_entities_come_back_with_parts_and_character_offsets(tagger):
    assert tagger.spans(["", "zinc，  左下腹痛，头正常，", " \n"]) == [
        [],
        [Span(0, 4, "drug"), Span(7, 11, "symptom", (Span(7, 10, "body"),))],
        [],
    ]
    assert tagger.spans([]) == []


def test_a_note_of_many_windows_is_tagged_whole_whatever_its_batch(tagger):
    long, short = note(random.Random(100), 300), note(random.Random(101), 3)
    assert len(long.text) > 20 * tagger.window
    assert tagger.spans([long.text, short.text]) == [long.spans, short.spans]
    assert tagger.spans([short.text]) == [short.spans]


def test_padding_does_not_change_emissions(tagger):
    words = torch.randn(2, 9, 32, generator=torch.Generator().manual_seed(0)).to(tagger.encoder.device)
    mask = (torch.arange(9) < torch.tensor([[4], [9]])).to(words.device)
    torch.testing.assert_close(tagger.head(words, mask)[:1, :4], tagger.head(words[:1, :4], mask[:1, :4]))


def test_the_folder_is_all_that_a_tagger_needs(tagger, saved):
    moved = saved.rename(saved.with_name("moved"))
    texts = [text for text, _ in NOTES]
    assert Tagger.load(moved).spans(texts) == tagger.spans(texts)
    assert {path.suffix for path in moved.rglob("*.*")} == {".json", ".safetensors"}
    assert moved.stat().st_mode & 0o077 == 0


def test_only_a_tagger_is_replaced(tagger, saved, tmp_path):
    tagger.save(saved)
    assert list(tmp_path.iterdir()) == [saved]
    (mine := saved / "mine.txt").write_text("kept")
    for target, cause in [(saved, "mine.txt"), (tmp_path, "not a tagger"), (mine, "not a tagger")]:
        with pytest.raises(NososError, match=cause):
            tagger.save(target)
    assert mine.read_text() == "kept"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("tagger.json", '{"format": 2}', "newer release"),
        ("tagger.json", "[", "damaged"),
        ("head.safetensors", "cut", "damaged"),
        ("encoder/model.safetensors", "cut", "Cannot load"),
    ],
)
def test_a_damaged_folder_is_refused(saved, name, content, cause):
    (saved / name).write_text(content)
    with pytest.raises(NososError, match=cause):
        Tagger.load(saved)


def test_the_seed_decides_the_tagger_and_lower_layers_stay(tiny_encoder):
    first, again, other = (
        train(NOTES[:9], tiny_encoder, Settings(epochs=1, hidden=8, seed=seed)) for seed in (0, 0, 1)
    )
    torch.testing.assert_close(first.head.state_dict(), again.head.state_dict(), rtol=0, atol=1e-6)
    ours, theirs = (tagger.encoder.network.encoder.layer for tagger in (first, other))
    assert [
        a.output.dense.weight.equal(b.output.dense.weight) for a, b in zip(ours, theirs, strict=True)
    ] == [
        True,
        False,
    ]


def test_the_best_epoch_on_dev_is_kept(tiny_encoder, monkeypatch):
    def weights(tagger):
        return deepcopy([tagger.head.state_dict(), tagger.encoder.network.state_dict()])

    def score(tagger, _):
        seen.append(weights(tagger))
        return [0.2, 0.9, 0.5][len(seen) - 1]

    seen = []
    monkeypatch.setattr("nosos.entities.tagger.training._f1", score)
    kept = train(NOTES[:9], tiny_encoder, Settings(epochs=3, hidden=8), dev=NOTES[:1])
    torch.testing.assert_close(weights(kept), seen[1], rtol=0, atol=0)
    assert not seen[1][0]["scores.weight"].equal(seen[2][0]["scores.weight"])


@pytest.mark.parametrize("family", ["distilbert", "roberta", "albert"])
def test_other_families_of_encoder(tiny_encoder, tmp_path, family):
    folder = shutil.copytree(tiny_encoder, tmp_path / family)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.AutoConfig.for_model(family, vocab_size=7000, max_position_embeddings=40, **shape)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    trained = train(NOTES[:12], folder, QUICK)
    trained.save(tmp_path / "tagger")
    assert Tagger.load(tmp_path / "tagger").spans(["头痛" * 99]) == trained.spans(["头痛" * 99])


@pytest.mark.parametrize("wrong", [{"epochs": 0}, {"head_rate": float("nan")}, {"frozen": 2}, {"seed": -1}])
def test_a_bad_setting_is_named(wrong):
    with pytest.raises(NososError, match=next(iter(wrong))):
        Settings(**wrong)


def test_the_commands(cli, tiny_encoder, tmp_path):
    notes, folder = tmp_path / "notes.jsonl", tmp_path / "tagger"
    rows = [{"text": text, "spans": [span[:3] for span in flatten(spans)]} for text, spans in NOTES]
    notes.write_text("\n".join(map(json.dumps, rows)))
    flags = ["--encoder", tiny_encoder, "--dev", notes, "--epochs", "3", "--head-rate", "0.02"]
    refused = cli("tagger", "train", tmp_path, notes, *flags, status=2)
    assert "not a tagger" in refused.err and "Epoch" not in refused.err
    trained = cli("tagger", "train", folder, notes, *flags)
    assert trained.out == ""
    scores = json.loads(cli("tagger", "evaluate", folder, notes, "--json").out)
    assert scores["f1"] > 0.5
    assert f"dev F1 {scores['f1']:.3f}" in trained.err
    assert (scores["notes"], list(scores["types"])) == (60, ["body", "drug", "symptom"])
    assert f"{scores['f1']:.3f}" in cli("tagger", "evaluate", folder, notes).out


def test_a_tagger_replaces_the_lexicon(cli, saved):
    shown = cli("entities", "--note", "无左下腹痛，", "--tagger", saved, "--format", "jsonl")
    [entity] = json.loads(shown.out)["entities"]
    assert (entity["text"], entity["assertion"]) == ("左下腹痛", "negated")
    assert entity["parts"] == [{"text": "左下腹", "start": 1, "end": 4, "type": "body"}]
