import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

ROWS = [("fever and chills", "flu"), ("itchy rash", "eczema"), ("咳嗽喘息", "哮喘")]


@pytest.fixture
def ward(cli, table):
    cli("learn", "ward.nosos", table("notes.csv", ROWS))
    return "ward.nosos"


def lines(ran):
    return [json.loads(line) for line in ran.out.splitlines()]


def facts(cli, model):
    return json.loads(cli("info", model, "--json").out)


def test_every_row_gets_a_line_in_order(cli, table, ward):
    ran = cli(
        "diagnose",
        ward,
        table("new.csv", [("07", "fever and chills"), ("8", ""), ("9", "rash")], ("id", "text")),
        "--top",
        1,
    )
    first, second, third = lines(ran)
    assert (first["id"], first["diagnoses"][0]["label"], first["uncertain"]) == ("07", "flu", False)
    assert second.items() >= {"id": "8", "diagnoses": [], "reason": "The note is empty."}.items()
    assert third["diagnoses"][0]["label"] == "eczema"


def test_learning_says_what_it_left_out_and_never_counts_a_file_twice(cli, table, ward):
    more = table("more.csv", [("", "flu"), ("ache", ""), ("ache\nAssessment: flu", "FLU")])
    ran = cli("learn", ward, more, more, "notes.csv")
    assert ran.out == "" and "learned 1 note." in ran.err
    assert all(
        part in ran.err for part in ("no text", "no diagnosis", "4 rows: already learned", "1 section")
    )
    before = Path(ward).read_bytes()
    assert "already learned" in cli("learn", ward, more).err and Path(ward).read_bytes() == before
    assert (facts(cli, ward)["notes"], facts(cli, ward)["notes_kept"]) == (4, 0)


def test_a_bad_row_leaves_the_model_as_it_was(cli, ward):
    before = Path(ward).read_bytes()
    Path("bad.csv").write_text('text,label\nache,flu\n"secret,flu\n')
    assert "secret" not in cli("learn", ward, "bad.csv", status=2).err
    assert Path(ward).read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        ("learn ward.nosos notes.csv --method e2mc", "closed-form, not e2mc"),
        ("learn ward.nosos notes.csv --sections all", "admission, not all"),
        ("learn new.nosos notes.csv --method magic", "Choose from"),
        ("learn new.nosos notes.csv --set seed", "NAME=VALUE"),
        ("learn new.nosos missing.csv", "missing.csv"),
        ("learn nowhere/new.nosos notes.csv", "folder"),
        ("learn notes.csv ward.nosos", "MODEL comes before FILE"),
        ("learn ward.nosos", "FILE"),
        ("diagnose ward.nosos", "--note"),
        ("diagnose ward.nosos --note secret --top 0", "--top"),
        ("diagnose ward.nosos --note very secret", "either"),
        ("info ward.nosos secret", "quotes"),
        ("diagnose missing.nosos --note secret", "nosos learn"),
        ("diagnose ward.nosos notes.csv -o notes.csv", "would be lost"),
        ("diagnose ward.nosos notes.csv -o ward.nosos", "would be lost"),
        ("evaluate ward.nosos notes.csv --report ward.nosos", "would be lost"),
        ("export ward.nosos ward.nosos", "working model"),
        ("export ward.nosos notes.csv", "not a nosos model"),
        ("forget ward.nosos --disease scurvy", "does not know"),
        ("forget missing.nosos notes.csv", "no model file"),
        ("calibrate ward.nosos notes.csv --coverage 90", "between 0 and 1"),
        ("diagnos", "diagnose"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_mend(cli, ward, arguments, mend):
    before = {file: file.read_bytes() for file in Path().glob("[!.]*")}
    ran = cli(*arguments.split(), status=2)
    assert mend in ran.err and ran.err.count("\n") == 1 and "secret" not in ran.err
    assert {file: file.read_bytes() for file in Path().glob("[!.]*")} == before


def test_users_text_stays_text(cli, table):
    labels = ["=1+1", "[red]\x1b[2J哮喘", "<script>alert(1)</script>"]
    notes = table(
        "odd.csv",
        zip(["@a", "b", "c"], ["fever", "rash", "cough"], labels, strict=True),
        ("id", "text", "label"),
    )
    assert "\x1b" not in cli("learn", "m", notes).err
    cli("diagnose", "m", notes, "-o", "out.csv", "--explain")
    first = next(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert (first["id"], first["diagnosis_1"], first["evidence_for_1"]) == ("'@a", "'=1+1", "fever")
    for command in (["diagnose", "m", notes, "--format", "table"], ["info", "m"], ["check", notes]):
        shown = cli(*command).out
        assert "[red]" in shown and "\x1b" not in shown
    cli(
        "evaluate",
        "m",
        table("test.csv", zip(["fever", "rash", "cough"], labels[::-1], strict=True)),
        "--report",
        "r.html",
    )
    page = Path("r.html").read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and page.count("<svg") == 2


def test_results_never_replace_other_kinds_of_file(cli, ward, table):
    table("other.csv", ROWS)
    Path("inbox").mkdir()
    Path("inbox/a.txt").write_text("fever")
    cli("export", ward, "small.nosos")
    cli("export", ward, "model.html")
    before = {file: file.read_bytes() for file in Path().rglob("[!.]*.*")}
    for command, cause in {
        "evaluate ward.nosos notes.csv --report other.csv": "would be lost",
        "evaluate ward.nosos notes.csv --report model.html": "is a model",
        "diagnose ward.nosos inbox -o inbox/a.txt": "would be lost",
        "diagnose ward.nosos notes.csv -o results.parquet": "Name a .csv",
        "merge small.nosos ward.nosos": "is an export",
    }.items():
        assert cause in cli(*command.split(), status=2).err
    assert len(lines(cli("diagnose", ward, "inbox", "-o", "-"))) == 1
    assert before == {file: file.read_bytes() for file in Path().rglob("[!.]*.*")}


def test_a_note_in_place_of_a_file_is_not_quoted(cli, ward):
    for note in ("John Smith has a secret cough.", "咳嗽三天"):
        message = cli("diagnose", ward, note, status=2).err
        assert "--note" in message and note not in message


def test_a_family_history_column_is_not_the_patients_own(cli, table):
    file = table("parts.csv", [("asthma", "wheeze")], ("Family_History", "Chief Complaint"))
    (line,) = lines(cli("entities", file))
    assert {entity["text"]: entity["assertion"] for entity in line["entities"]} == {
        "asthma": "family",
        "wheeze": "present",
    }


def test_background_columns_alone_are_no_note(cli, table):
    rows = [("2024-01-02", "none", "wheeze", "asthma"), ("2024-01-03", "nuts", "rash", "zoster")]
    file = table("parts.csv", rows, ("Seen On", "Allergies", "What Happened Today", "Our Verdict"))
    assert "What Happened Today" in cli("learn", "m.nosos", file, status=2).err


def test_tables_line_up_in_chinese(cli, ward):
    table = cli("info", ward).out.split("\n\n")[-1].splitlines()
    assert len(table) == 5 and len({cell_len(line) for line in table}) == 1


def test_evaluate_names_what_the_model_never_learned(cli, table, ward):
    test = table("test.csv", [("fever", "flu"), ("rash", "measles")])
    ran = cli("evaluate", ward, test)
    assert "measles" in ran.err and re.search(r"accuracy +0\.500 +0\.095 to 0\.905", ran.out)
    assert json.loads(cli("evaluate", ward, test, "--json").out)["top3_accuracy"] == 0.5


def test_check_finds_what_would_spoil_learning(cli, table):
    rows = [
        ("has flu", "flu"),
        ("fluid", "Flu"),
        ("fluid", "flu"),
        ("fluid", "cold"),
        ("", "flu"),
        ("ache\nDx: flu", "flu"),
    ]
    found = json.loads(cli("check", table("notes.csv", rows), "--json").out)
    assert [found[key] for key in ("notes", "duplicates", "conflicting", "naming_their_diagnosis")] == [
        5,
        1,
        1,
        1,
    ]
    assert found["left_out"] == {"no text": 1} and sum(found["sections_left_out"].values()) == 1
    assert found["diseases"][0] == {"label": "flu", "notes": 4, "naming_it": 1, "spellings": ["flu", "Flu"]}


def test_hospitals_merge_calibrate_forget_and_export(cli, table, ward):
    cli("learn", "other.nosos", gout := table("gout.csv", [("hot toe", "gout")]))
    assert "Name a new file" in cli("merge", ward, "other.nosos", status=2).err
    assert "Counted once: 1 stage" in cli("merge", "all.nosos", ward, "other.nosos", ward).err
    cli("calibrate", "all.nosos", table("held.csv", [(f"fever {n}", "flu") for n in range(9)]))
    assert lines(cli("diagnose", "all.nosos", "--note", "toe"))[0]["differential"] == ["gout"]
    assert "guarantee is dropped" in cli("forget", "all.nosos", gout).err
    assert cli("diagnose", "all.nosos", "notes.csv").out == cli("diagnose", ward, "notes.csv").out
    assert "pooled covariance" in cli("forget", "all.nosos", "--disease", "flu").err
    cli("export", "all.nosos", "small.nosos")
    assert [disease["label"] for disease in facts(cli, "small.nosos")["diseases"]] == ["eczema", "哮喘"]
    assert "only diagnose" in cli("learn", "small.nosos", gout, status=2).err


def test_notes_come_from_standard_input(ward):
    command = [sys.executable, "-m", "nosos", "diagnose", ward, "-"]
    ran = subprocess.run(command, input="text\n喘息\n".encode(), capture_output=True, check=True)
    assert json.loads(ran.stdout)["diagnoses"][0]["label"] == "哮喘"


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_highlighted_evidence(ward):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "nosos", "diagnose", ward, "--explain", "--note", "odd fever"]
    subprocess.run(command, stdout=theirs, check=True)
    assert "odd \x1b[32m\x1b[1mfever\x1b[0m" in os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)


def test_the_demo_runs_the_whole_job_and_spares_other_files(cli):
    ran = cli("demo", "--language", "zh")
    assert "=痛风" in ran.out and "I10" in ran.out and "F17.2" in ran.out
    assert (
        "痛风" in ran.out.partition("with the evidence")[2].partition("2. ")[0]
        and "e2mc" in ran.out
        and "nosos serve" in ran.out
    )
    assert (
        "synthetic" in Path("nosos-demo/report.html").read_text("utf-8")
        and Path("nosos-demo/topics.html").exists()
    )
    Path("test.csv").write_text("mine")
    assert "new folder" in cli("demo", ".", status=2).err and Path("test.csv").read_text() == "mine"
