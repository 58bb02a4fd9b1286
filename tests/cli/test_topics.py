import json
import re

import pytest

import nosos

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def model(english, tmp_path_factory):
    model = nosos.Model("entm", steps=10)
    model.learn(english.texts, [HOSTILE if label == english.labels[0] else label for label in english.labels])
    model.save(path := tmp_path_factory.mktemp("topics") / "model.nosos")
    return path


def test_json_has_the_fixed_fields(cli, model):
    printed = json.loads(cli("topics", model, "--json").out)
    assert [topic["id"] for topic in printed["topics"]] == list(range(len(printed["topics"])))
    assert all(len(topic["words"]) >= 10 and HOSTILE in topic["weights"] for topic in printed["topics"])
    assert printed["findings"] and all(
        {"topic", "label", "low", "high"} <= set(f) for f in printed["findings"]
    )
    assert ", ".join(printed["topics"][0]["words"][:10]) in cli("topics", model).out


def test_the_report_stands_alone_and_quotes_notes_only_when_asked(cli, model, table, english, tmp_path):
    cli("topics", model, "--report", "plain.html")
    page = (tmp_path / "plain.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and not re.search(r'(src|href)="[^#]', page)
    assert "<blockquote>" not in page
    notes = table("notes.csv", [(f"{HOSTILE} {english.texts[0]}",), ("?",)], ("text",))
    assert "patient data" in cli("topics", model, "--report", "quoted.html", "--examples", notes).err
    page = (tmp_path / "quoted.html").read_text("utf-8")
    assert "Note 1:</span> &lt;script&gt;" in page and "Note 2:" not in page and "<script" not in page


def test_mistakes_are_named(cli, model, table):
    notes = table("notes.csv", [("wheeze", "asthma"), ("rash", "zoster")])
    assert "--report" in cli("topics", model, "--examples", notes, status=2).err
    assert "would be lost" in cli("topics", model, "--report", model, status=2).err
    cli("learn", "plain.nosos", notes)
    assert "method entm" in cli("topics", "plain.nosos", status=2).err


@pytest.mark.parametrize("method", ["entm", "lda", "nvdm"])
def test_a_model_of_one_note_has_a_report(cli, table, method, tmp_path):
    brief = "sweeps=2" if method == "lda" else "steps=2"
    cli("learn", "one.nosos", table("one.csv", [("wheeze", "asthma")]), "--method", method, "--set", brief)
    assert json.loads(cli("topics", "one.nosos", "--json", "--report", "one.html").out)["findings"] == []
    assert "No link held" in (tmp_path / "one.html").read_text("utf-8")
