import csv
import io
import json

import polars as pl
import pytest

NOTES = [
    ("007", "wheeze and cough\nPlan: inhaler"),
    ('=a"\u2028b', ""),
    ("9", "the shops are a good way off"),
]


@pytest.fixture
def ward(cli, table):
    cli(
        "learn", "ward.nosos", table("learned.csv", [("wheeze, the cough", "Asthma"), ("a hot toe", "=Gout")])
    )
    return "ward.nosos", table("notes.csv", NOTES, ["id", "text"])


def test_json_lines_keep_each_id_and_tell_what_was_left_out(cli, ward):
    answers = [json.loads(line) for line in cli("diagnose", *ward).out.split("\n")[:-1]]
    assert [answer["id"] for answer in answers] == [id for id, _ in NOTES]
    assert answers[0]["left_out"] == [{"start": 17, "end": 30, "heading": "plan"}]
    assert answers[1] == {
        "id": NOTES[1][0],
        "diagnoses": [],
        "uncertain": True,
        "left_out": [],
        "reason": "The note is empty.",
        "novelty": 1,
    }


def test_a_workbook_holds_what_the_csv_does(cli, ward):
    rows = list(csv.DictReader(io.StringIO(cli("diagnose", *ward, "--explain", "--format", "csv").out)))
    cli("diagnose", *ward, "--explain", "-o", "out.xlsx")
    sheet = pl.read_excel("out.xlsx", drop_empty_cols=False)
    assert sheet.columns == list(rows[0])
    assert sheet["id"].to_list() == [id for id, _ in NOTES]
    assert sheet["probability_1"][0] == float(rows[0]["probability_1"])
    assert (sheet["diagnosis_2"][0], rows[0]["diagnosis_2"]) == ("=Gout", "'=Gout")
    assert (sheet["uncertain"][1], rows[1]["uncertain"], rows[0]["left_out"]) == (True, "true", "plan")


def test_a_spreadsheet_can_have_a_row_for_each_diagnosis(cli, ward):
    rows = csv.DictReader(io.StringIO(cli("diagnose", *ward, "--per-diagnosis", "--format", "csv").out))
    assert [(row["rank"], row["diagnosis"]) for row in rows][:3] == [
        ("1", "Asthma"),
        ("2", "'=Gout"),
        ("", ""),
    ]
    assert "--format csv" in cli("diagnose", *ward, "--per-diagnosis", status=2).err


@pytest.mark.parametrize("flags", [[], ["--explain"]])
def test_an_unsure_answer_says_so_before_it_names_a_disease(cli, ward, flags):
    out = cli("diagnose", ward[0], "--note", NOTES[2][1], "--format", "table", *flags).out
    assert out.lower().index("uncertain") < min(out.index("Asthma"), out.index("Gout"))


def test_a_field_that_the_model_lacks_is_refused(cli, ward):
    assert "no field 'age'" in cli("diagnose", ward[0], "--note", "wheeze", "--with", "age=65", status=2).err
    assert "COL=VALUE" in cli("diagnose", ward[0], "--note", "wheeze", "--with", "65", status=2).err
