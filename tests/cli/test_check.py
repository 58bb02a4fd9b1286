import json

HEADER = ("id", "patient", "date", "age", "text", "label")
ROWS = [
    ("1", "a", "2024-01-05", "70", "cough, known asthma", "Pneumonia;Asthma"),
    ("2", "b", "2024-03-01", "", "cough", "URI"),
    ("3", "c", "", "8", "cough", "URI"),
    ("2", "b", "2024-03-01", "", "cough", "URI"),
    ("4", "a", "2024-02-01", "70", "hot toe", "Gout"),
    ("4", "a", "2024-02-01", "70", "hot toe", "asthma"),
    ("5", "d", "2024-02-02", "40", "rash", ""),
]


def test_check_counts_records_and_not_rows(cli, table):
    found = json.loads(cli("check", table("notes.csv", ROWS, HEADER), "--field", "age", "--json").out)
    assert (found["notes"], found["duplicates"], found["conflicting"]) == (5, 1, 0)
    assert found["left_out"] == {"a second copy of a record": 1, "no diagnosis": 1}
    assert (found["several_diagnoses"], found["naming_their_diagnosis"], found["patients"]) == (2, 1, 4)
    assert found["dates"] == {"first": "2024-01-05", "last": "2024-03-01", "missing": 1}
    assert found["fields"] == {"age": {"missing": 1}}
    assert {"label": "Asthma", "notes": 2, "naming_it": 1, "spellings": ["Asthma", "asthma"]} in found[
        "diseases"
    ]


def test_check_shows_dates_and_fields_but_no_note(cli, table):
    shown = cli("check", table("notes.csv", ROWS, HEADER), "--field", "age").out
    assert "Dates: 2024-01-05 to 2024-03-01, missing in 1 note" in shown
    assert "Field: age, missing in 1 note" in shown and "Notes with several diagnoses: 2" in shown
    assert "cough" not in shown


def test_check_reads_a_file_with_no_diagnoses(cli, table):
    found = json.loads(cli("check", table("notes.csv", [("cough",), ("cough",)], ("text",)), "--json").out)
    assert (found["notes"], found["duplicates"], found["diseases"], found["left_out"]) == (2, 1, [], {})
