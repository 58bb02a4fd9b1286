import json
import re

import pandas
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
    first = cli("topics", model).out.splitlines()[2]
    assert first.split()[0] == "1" and ", ".join(printed["topics"][0]["words"][:10]) in first


def test_python_gives_the_same_findings_and_each_notes_mixture(cli, model, english):
    loaded, note = nosos.load(model), english.texts[0]
    found = nosos.topics(loaded)
    assert found == json.loads(cli("topics", model, "--json").out)
    assert nosos.topics(loaded, frame=True).to_dicts() == found["findings"]
    plain, with_plan = nosos.mixtures(loaded, [note, f"{note}\nAssessment and plan: gout, colchicine"])
    assert plain.sum() == pytest.approx(1) and with_plan == pytest.approx(plain)
    frame = nosos.mixtures(loaded, pandas.DataFrame({"text": [note]}), frame=True)
    assert frame["topic_0"][0] == pytest.approx(plain[0]) and frame.shape == (1, len(found["topics"]))
    with pytest.raises(nosos.NososError, match="no topics"):
        nosos.mixtures(nosos.Model(), note)


def test_the_report_stands_alone_and_quotes_notes_only_when_asked(cli, model, table, english, tmp_path):
    cli("topics", model, "--report", "plain.html")
    page = (tmp_path / "plain.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and not re.search(r'(src|href)="[^#]', page)
    assert "<blockquote>" not in page
    notes = table("notes.csv", [(f"{HOSTILE} {english.texts[0]}",), ("?",)], ("text",))
    assert "patient data" in cli("topics", model, "--report", "quoted.html", "--examples", notes).err
    page = (tmp_path / "quoted.html").read_text("utf-8")
    assert "this topic:</span> &lt;script&gt;" in page and "<script" not in page
    assert "Note 1, with no diagnosis given" in page and "Note 2," not in page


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
    page = (tmp_path / "one.html").read_text("utf-8")
    assert "Not tested" in page and "No link held" not in page
