import csv
import json
import random
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import nosos
from nosos.analysis.splits import Groups
from nosos.notes import Records

LONG = "a note that is long enough for no two patients to have it in common by chance, number "


def readmissions(patients=600, stays=3):
    """A patient's notes share their words, which say nothing of anyone else's diagnosis."""
    rng = random.Random(0)
    for patient in range(patients):
        words, label = ["".join(rng.choices("bcdfghjklm", k=7)) for _ in range(12)], rng.choice("AB")
        for stay in range(stays):
            date = f"{2020 + stay}-{1 + patient % 12:02}-01"
            yield {"patient": f"p{patient}", "date": date, "text": f"cough {' '.join(words)}", "label": label}


@pytest.mark.parametrize("split", ["time", "folds"])
def test_readmissions_do_not_flatter_the_estimate(split):
    notes = pl.DataFrame(readmissions()).with_columns(text=pl.col("text") + " on " + pl.col("date"))
    scores = nosos.validate(notes, split=split)
    assert scores["accuracy"] < 0.65 and (scores["split"]["by"], scores["split"]["patients"]) == (split, 600)
    unaware = nosos.validate(notes.drop("patient"), split=split)
    assert unaware["accuracy"] > 0.9 and "No column names the patient" in " ".join(unaware["warnings"])


def test_a_repeated_note_stays_on_one_side_but_a_complaint_from_a_list_does_not():
    assert nosos.validate(pl.DataFrame(readmissions()).drop("patient", "date"))["accuracy"] < 0.65
    assert nosos.validate(["cough", "hot toe", "rash"] * 20, ["URI", "Gout", "Eczema"] * 20)["accuracy"] == 1


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 60), st.integers(0, 9)), min_size=2, max_size=40)
)
def test_no_patient_or_long_note_is_learned_by_the_model_that_tests_it(rows):
    patients, texts, days = (np.array(column) for column in zip(*rows, strict=True))
    dates = [f"2024-01-0{day}" if day else "" for day in days]
    records = Records.of(
        [f"{LONG}{text}" for text in texts], "A" * len(rows), patients=list(map(str, patients)), dates=dates
    )
    groups = Groups(records, np.zeros(len(rows), int))
    assume(groups.count > 1)
    for split in filter(None, [groups.by_folds(5), groups.by_time(5)]):
        for fold in split.folds:
            learned = split.learned & ~fold.removed
            assert learned.any() and fold.tested.any()
            assert not any(
                np.isin(column[fold.tested], column[learned]).any() for column in (patients, texts)
            )
            assert split.facts["by"] == "folds" or days[learned].max() < days[fold.tested].min()
        tested = np.sum([fold.tested for fold in split.folds], axis=0)
        assert (tested == (1 if split.facts["by"] == "folds" else ~split.learned)).all()


@pytest.mark.parametrize("several", [False, True])
def test_a_fold_made_by_subtraction_is_the_model_of_the_other_notes(cases, several):
    texts, labels = cases(90, several=several)
    labels = labels[:60] + labels[:30]
    records = Records(texts, [tuple(label.lower() for label in np.atleast_1d(own)) for own in labels])
    expected = dict.fromkeys(["accuracy", "map"][: 1 + several], 0)
    for fold in Groups(records, np.zeros(90, int)).by_folds(3).folds:
        model = nosos.Model()
        model.learn(records.where(~fold.tested), force=True)
        scores = nosos.evaluate(model, records.where(fold.tested))
        expected = {name: value + scores[name] / 3 for name, value in expected.items()}
    scores = nosos.validate(texts, labels, folds=3)
    assert {name: scores[name] for name in expected} == pytest.approx(expected) and scores["accuracy"] < 0.9
    assert scores.keys() >= nosos.evaluate(model, records).keys()


def test_a_split_by_time_sees_a_change_that_folds_hide(cases):
    texts, labels = cases(200)
    labels[160:] = [{"Gout": "Asthma", "Asthma": "Gout"}.get(label, label) for label in labels[160:]]
    notes = pd.DataFrame({"text": texts, "label": labels, "date": pd.date_range("2024-01-01", periods=200)})
    scores = nosos.validate(notes.sample(frac=1, random_state=0), by="month")
    assert scores["split"]["tested"] == {"notes": 40, "from": "2024-06-09", "to": "2024-07-18"}
    assert [group["value"] for group in scores["groups"]["month"]] == ["2024-06", "2024-07"]
    assert scores["accuracy"] < 0.7 < 0.85 < nosos.validate(notes, split="folds")["accuracy"]
    same_day = nosos.validate(notes.assign(date="2024-01-01"))
    assert same_day["split"]["by"] == "folds" and "folds were used" in same_day["warnings"][-1]


def test_overlapping_exports_count_once_and_the_later_one_corrects(cli, table, cases):
    rows = [(number, *row) for number, row in enumerate(zip(*cases(80), strict=True))]
    first = table(
        "may.csv", [*rows[:40], *((a, b, "Wrong") for a, b, _ in rows[40:50])], ("id", "text", "label")
    )
    scores = json.loads(
        cli("validate", first, table("june.csv", rows[30:], ("id", "text", "label")), "--json").out
    )
    assert (scores["notes"], scores["accuracy"], sum(scores["left_out"].values())) == (80, 1, 20)


def test_it_learns_with_the_fields_and_the_level_that_it_is_given(cli, table):
    rows = [(f"pain for {day} days", f"S{82 - 30 * (day % 2)}.{day % 3}", day % 2) for day in range(60)]
    file = table(
        "notes.csv", [(*row, ["leg", "arm"][part]) for *row, part in rows], ("text", "label", "part")
    )
    scores = json.loads(cli("validate", file, "--field", "part", "--level", "3", "--json").out)
    assert scores["accuracy"] == 1 and [row["label"] for row in scores["diseases"]] == ["S52", "S82"]
    assert nosos.validate(nosos.open_notes(file), level=3)["accuracy"] < 0.7


def test_a_method_without_sums_is_learned_anew_for_each_fold(cases):
    scores = nosos.validate(*cases(120), method="lda", topics=4, folds=2)
    assert scores["model"]["method"] == "lda" and scores["notes"] == 120 and scores["accuracy"] > 0.4


@pytest.mark.parametrize("name", ["work.xlsx", "work.csv"])
def test_the_worklist_holds_the_spoiled_records_with_their_columns(cli, table, cases, name):
    texts, labels = cases(200)
    spoiled = {row: "Gout" if labels[row] != "Gout" else "Asthma" for row in range(5, 200, 20)}
    rows = [
        (f"0{row}", text, spoiled.get(row, label), f"2024-{1 + row // 20:02}-01", "=ward", "mine")
        for row, (text, label) in enumerate(zip(texts, labels, strict=True))
    ]
    file = table("notes.csv", rows, ("id", "text", "label", "date", "ward", "evidence"))
    assert "10 records to check" in cli("validate", file, "--worklist", name).err
    if name.endswith("xlsx"):
        listed = pl.read_excel(name).to_dicts()
    else:
        listed = list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))
    assert list(listed[0])[:5] == ["id", "recorded", "suggested", "probability", "evidence"]
    assert {entry["id"] for entry in listed} == {f"0{row}" for row in spoiled}
    for entry in listed:
        row = int(entry["id"])
        assert (entry["recorded"], entry["suggested"], entry["text"]) == (
            spoiled[row],
            labels[row],
            texts[row],
        )
        assert entry["evidence"].split("; ")[0].split(",")[0] in texts[row] and entry["evidence"]
        assert (entry["ward"].lstrip("'"), entry["evidence (in the file)"]) == ("=ward", "mine")
    ratios = [float(entry["probability"]) / float(entry["recorded_probability"]) for entry in listed]
    assert ratios == pytest.approx(sorted(ratios, reverse=True), rel=0.02)


def test_the_worklist_of_several_diagnoses_names_the_doubtful_and_the_missing(cases):
    texts, labels = cases(300, several=True)
    texts[:2], labels[:2] = (
        ["wheeze, cough, toe, swelling", "headache, nausea"],
        [["Asthma"], ["Migraine", "Gout"]],
    )
    listed = nosos.worklist(pd.DataFrame({"text": texts, "label": labels})).set_index("id")
    assert len(listed) < 10
    assert listed.loc[["1", "2"], ["doubtful", "missing"]].to_numpy().tolist() == [["", "Gout"], ["Gout", ""]]


def test_mistakes_are_refused_before_any_work(cli, table, cases):
    file = table("notes.csv", zip(*cases(20), strict=True))
    alone = table("one.csv", [("p1", "cough", "URI"), ("p1", "rash", "Eczema")], ("patient", "text", "label"))
    for arguments, cause in {
        (file, "--worklist", file): "would be lost",
        (file, "--worklist", "work.pdf"): ".xlsx or .csv",
        (file, "--worklist", "absent/work.csv"): "does not exist",
        (file, "--by", "sex"): "no column 'sex'",
        (file, "--split", "time"): "dates",
        (file, "--folds", "1"): "from 2 to 100",
        (alone,): "one patient's",
    }.items():
        assert cause in cli("validate", *arguments, status=2).err
