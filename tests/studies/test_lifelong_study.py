import json
import re
from pathlib import Path

import numpy as np
import pytest

from nosos.notes import Records
from nosos.studies.entity_space import aggregation_degree
from nosos.studies.lifelong_run import forgetting
from nosos.studies.stages import grouped, random_tasks, train_test_split

FINDINGS = {
    "哮喘": "咳嗽，胸闷，气短",
    "<script>$x^$": "rash, fever, itch",
    "Gout": "toe pain, swelling",
    "Flu": "cough",
}
WARDS = dict(zip(FINDINGS, ["west", "west", "east", "north"], strict=True))
ROWS = [(f"{text} {number}", label, WARDS[label]) for label, text in FINDINGS.items() for number in range(10)]
TINY = [f"--set={setting}" for setting in ("dimensions=8", "hidden=8", "min_steps=3", "epochs=1")]


@pytest.fixture
def study(cli, table):
    def run(*arguments, rows=ROWS, status=0):
        file = table("notes.csv", rows, ("text", "label", "ward"))
        ran = cli("study", "lifelong", file, "-o", "out", "--json", *arguments, status=status)
        return ran.err if status else json.loads(ran.out)

    return run


def test_the_whole_study_writes_every_figure_with_labels_as_text(study):
    results = study("--by=ward", "--seeds=1", "--memory=4", "--method=e2mc", "--method=finetune", *TINY,
                    "--part=methods", "--part=ablations", "--part=memory")  # fmt: skip
    assert [stage["values"] for stage in results["stages"][0]] == [["west"], ["east"], ["north"]]
    assert [len(row) for row in results["methods"]["e2mc"]["matrix"]] == [1, 2, 3]
    assert [result["notes_kept"] for result in results["methods"].values()] == [32, 0]
    assert len(results["ablations"]) == 6 and results["memory"][0]["size"] == 4
    assert results == json.loads(Path("out/lifelong.json").read_text("utf-8"))
    page = Path("out/lifelong.html").read_text("utf-8")
    assert all(f"Fig. {number}." in page for number in range(4, 9)) and "<script" not in page
    assert "哮喘" in page and "&lt;script&gt;$x^$" in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


def test_a_run_is_reused_only_for_the_same_notes_and_settings(study):
    arguments = "--method=finetune", "--seeds=1", *TINY
    assert study(*arguments) == study(*arguments)  # down to the seconds
    study(*arguments, "--set=batch=7")
    study(*arguments, rows=[("wheeze", *ROWS[0][1:]), *ROWS[1:]])
    assert len(list(Path("out/runs").iterdir())) == 3


def test_a_second_run_into_one_folder_keeps_the_earlier_rows(study):
    study("--method=closed-form", "--seeds=1")
    study("--method=finetune", "--seeds=1", *TINY)
    results = study("--method=finetune", "--seeds=1", *TINY, "--set=batch=7")
    assert list(results["methods"]) == ["closed-form", "finetune (batch=default)", "finetune"]
    assert "finetune (batch=default)" in Path("out/lifelong.html").read_text("utf-8")

    assert list(study("--method=closed-form", "--seeds=1", rows=ROWS[1:])["methods"]) == ["closed-form"]
    (set_aside,) = Path("out").glob("lifelong-*.json")
    assert json.loads(set_aside.read_bytes()) == results and set_aside.with_suffix(".html").exists()


def test_closed_form_is_scored_on_a_test_file(study, table):
    test = table(
        "test.csv", [(text, label.upper()) for label, text in FINDINGS.items()] + [("cough", "Unheard")]
    )
    results = study("--method=closed-form", "--seeds=1", "--test", test)
    assert [stage["test"] for stage in results["stages"][0]] == [2, 2]
    assert results["methods"]["closed-form"]["average_accuracy"] == [1, 1]
    assert results["warnings"][0] == "Left out 1 row: a test note of a disease that is not trained on."
    page = Path("out/lifelong.html").read_text("utf-8")
    assert all(warning in page for warning in results["warnings"]) and "notes.csv, test.csv" in page


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--stages=5", "5 stages"),
        ("--method=best", "no method"),
        ("--set=speed=1", "speed"),
        ("--part=x", "no part"),
    ],
)
def test_mistakes_are_named(study, flag, cause):
    assert cause in study(flag, status=2)


def test_forty_diseases_make_ten_stages_and_no_patient_is_on_both_sides():
    labels = [f"disease {number % 40}" for number in range(800)] + ["seen once"]
    patients = [str(number % 400) for number in range(800)] + [""]
    train, test = train_test_split(
        grouped(Records.of([f"note {n}" for n in range(801)], labels, ids=[""] * 801, patients=patients), {})
    )
    assert len(test.groups) == 160 and not set(train.patients) & set(test.patients)
    stages = random_tasks(train, test, None, 0)
    assert [len(set(stage.test.labels)) for stage in stages] == [4] * 10
    assert sum(len(stage.train.texts) for stage in stages) == 641
    assert stages == random_tasks(train, test, None, 0) != random_tasks(train, test, None, 1)


def test_the_measures_on_worked_examples():
    assert forgetting([[0.8], [0.9, 0.7], [0.5, 0.6, 1.0]]) == pytest.approx((0.4 + 0.1) / 2)
    notes = [np.array([[2.0, 0], [0, 3], [1, 0]]), np.array([[1.0, 1], [2, 2]]), np.ones((1, 2))]
    assert aggregation_degree([([], vectors) for vectors in notes]) == pytest.approx((1 / 3 + 1) / 2)
