import csv
import io
import json
import subprocess
import sys

import pytest

from nosos.notes.tables import read_table

NOTES = [("17", "No fever"), ("=1+1", ""), ("19", "[red] 右下腹隐痛")]


def lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def test_a_note_gives_one_json_line(cli):
    parts = [
        {"text": "chest", "start": 7, "end": 12, "type": "body_part"},
        {"text": "pain", "start": 13, "end": 17, "type": "symptom"},
    ]
    entity = {"text": "chest pain", "start": 7, "end": 17, "type": "symptom"}
    assert lines(cli("entities", "--note", "Denies chest pain")) == [
        {"id": "1", "entities": [{**entity, "assertion": "negated", "cue": "Denies", "parts": parts}]}
    ]


def test_every_row_gives_a_line_in_order(cli, table):
    rows = lines(cli("entities", table("notes.csv", NOTES, ("key", "said")), "--text", "said", "--id", "key"))
    assert [(row["id"], len(row["entities"])) for row in rows] == [("17", 1), ("=1+1", 0), ("19", 1)]


def test_csv_has_a_row_for_each_entity_and_no_formula(cli, table, tmp_path):
    cli("entities", table("notes.csv", NOTES, ("id", "text")), "-o", "found.csv")
    assert list(csv.reader(io.StringIO((tmp_path / "found.csv").read_text("utf-8-sig")))) == [
        ["id", "text", "start", "end", "type", "assertion", "cue", "parts"],
        ["17", "fever", "3", "8", "symptom", "negated", "No", ""],
        ["'=1+1", "", "", "", "", "", "", ""],
        [
            "19",
            "右下腹隐痛",
            "6",
            "11",
            "symptom",
            "present",
            "",
            "右下 (place); 腹 (body_part); 隐 (feature); 痛 (symptom)",
        ],
    ]


def test_a_table_names_the_assertion_and_cue(cli):
    row = cli("entities", "--note", "No fever", "--format", "table").out.splitlines()[-1]
    assert row.split() == ["1", "fever", "3", "8", "symptom", "negated", "No"]


def test_sections_are_left_out_only_when_asked(cli):
    note = "Final diagnosis: asthma\nChief complaint: wheeze"
    (whole,) = lines(cli("entities", "--note", note))
    assert [entity["text"] for entity in whole["entities"]] == ["asthma", "wheeze"]
    ran = cli("entities", "--note", note, "--sections", "admission")
    assert lines(ran)[0]["entities"] == whole["entities"][1:]
    assert "1 section" in ran.err


def test_a_lexicon_adds_terms(cli, table):
    lexicon = table("terms.csv", [("insulin pump", "device")], ("term", "type"))
    (row,) = lines(cli("entities", "--note", "Has an insulin pump", "--lexicon", lexicon))
    assert [(entity["text"], entity["type"]) for entity in row["entities"]] == [("insulin pump", "device")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "FILE or --note"),
        (("notes.csv", "--note", "rash"), "FILE or --note"),
        (("notes.csv", "--lexicon", "notes.csv"), "named term"),
        (("notes.csv", "--tagger", "nowhere"), "no tagger"),
        (("notes.csv", "-o", "notes.csv"), "would be lost"),
    ],
)
def test_a_mistake_is_one_line(cli, table, arguments, message):
    table("notes.csv", NOTES, ("id", "text"))
    ran = cli("entities", *arguments, status=2)
    assert message in ran.err.splitlines()[-1]
    assert ran.out == ""


def test_the_lexicon_needs_no_pytorch():
    script = "import sys, nosos.cli; sys.modules['torch'] = None; sys.exit(nosos.cli.run(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", script, "entities", "--note", "rash"], capture_output=True)
    assert json.loads(done.stdout)["entities"][0]["text"] == "rash"


def test_with_a_model_it_leaves_out_what_the_model_does(cli, table):
    cli(
        "learn",
        "ward.nosos",
        table("notes.csv", [("wheeze", "asthma"), ("hot toe", "gout")], ("text", "label")),
    )
    note = "Chief complaint: wheeze\nFinal diagnosis: asthma"
    (answer,) = lines(cli("diagnose", "ward.nosos", "--note", note))
    (found,) = lines(cli("entities", "--model", "ward.nosos", "--note", note))
    assert found["left_out"] == answer["left_out"] != []
    assert [entity["text"] for entity in found["entities"]] == ["wheeze"]


def test_a_workbook_has_the_rows_of_the_csv(cli, table, tmp_path):
    cli("entities", table("notes.csv", NOTES, ("id", "text")), "-o", "found.xlsx")
    assert [row[1] for row in read_table(tmp_path / "found.xlsx", ["id"]).rows()] == [
        "fever",
        "",
        "右下腹隐痛",
    ]
