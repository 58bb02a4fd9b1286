import json

import polars as pl
import pytest

import nosos

HEADER = ("id", "seen", "ward", "Age", "text", "dx1", "dx2")
ROWS = [
    (1, "01/02/2024", "east", 4, "wheeze and fever", "Asthma, Flu", ""),
    (2, "03/02/2024", "east", 70, "hot swollen toe", "Gout", "Hypertension"),
    (3, "01/03/2024", "west", 30, "burning urine", "Cystitis", ""),
]


def test_the_reading_flags_reach_the_model(cli, table):
    ward = table("ward.csv", ROWS, HEADER)
    flags = ["--date", "seen", "--site", "ward", "--where", "date<2024-03", "--separator", ","]
    assert "--date-order" in cli("learn", "m.nosos", ward, *flags, status=2).err
    flags += ["--date-order", "dmy", "--diagnoses", "all", "--field", "age"]
    learned = json.loads(cli("learn", "m.nosos", ward, *flags, "--json").out)
    assert learned["notes"] == 2
    assert sorted(learned["new_diseases"]) == ["Asthma", "Flu", "Gout", "Hypertension"]


def test_learn_says_that_it_saw_more_diagnoses(cli, table):
    assert "--diagnoses all" in cli("learn", "m.nosos", table("ward.csv", ROWS, HEADER)).err


def test_a_frame_is_learned_with_the_options_of_the_call():
    frame, model = pl.DataFrame(ROWS, HEADER, orient="row"), nosos.Model()
    with pytest.raises(nosos.NososError, match="no column 'pulse'"):
        model.learn(frame, fields="pulse")
    model.learn(frame, separator=",", where="ward=east")
    assert sorted(model.diseases) == ["Asthma", "Flu", "Gout"]
