import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control, fisher_exact
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import nosos
from nosos.analysis import associations, gaps, metrics
from nosos.analysis.answers import Answers, Diagnoses
from nosos.analysis.grouping import grouped


@pytest.fixture(scope="module")
def model(cases):
    model = nosos.Model()
    model.learn(*cases(200))
    return model


def average_precision(ranking, truth):
    ranks = [rank for rank, label in enumerate(ranking, 1) if label in truth]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(truth)


def test_scores_of_several_diagnoses_are_those_of_the_answers(cases):
    model, (texts, labels) = nosos.Model(), cases(80, seed=1, several=True)
    model.learn(*cases(200, several=True))
    labels = [[*own, "Croup"] if row % 5 == 0 else own for row, own in enumerate(labels[:60] + labels[:20])]
    scores, results = nosos.evaluate(model, texts, labels), model.diagnose(texts, top=100)
    rankings = [[one.label for one in result.diagnoses] for result in results]
    chosen = [[one.label for one in result.diagnoses if one.selected] for result in results]
    true, selected = np.split(MultiLabelBinarizer().fit_transform(labels + chosen), 2)
    assert scores["map"] == pytest.approx(np.mean(list(map(average_precision, rankings, labels))))
    for average in ("micro", "macro"):
        assert scores[f"{average}_f1"] == pytest.approx(f1_score(true, selected, average=average))
    assert scores["accuracy"] == np.mean(
        [own[0] in truth for own, truth in zip(rankings, labels, strict=True)]
    )
    assert 0.5 < scores["map"] < 0.95 and scores["unknown_diseases"] == ["Croup"]
    never, common = scores["by_learned_notes"]
    assert (never["learned_notes"], never["diagnoses"], never["recall"]) == ("0", 16, 0)
    assert (common["learned_notes"], common["diseases"]) == ("6+", 4)


@given(st.lists(st.tuples(st.sets(st.integers(0, 7), min_size=1), st.permutations(range(8))), min_size=1))
def test_merging_codes_ranks_each_category_by_its_best_code(notes):
    true = Diagnoses(*np.array([(row, code) for row, (own, _) in enumerate(notes) for code in own]).T)
    merged = Answers(true, true, np.array([ranking[:5] for _, ranking in notes])).merged(np.arange(8) // 2)
    expected = [
        average_precision(dict.fromkeys(code // 2 for code in ranking[:5]), {code // 2 for code in own})
        for own, ranking in notes
    ]
    assert merged.average_precision == pytest.approx(expected)


def test_a_code_table_gives_scores_at_each_level_and_by_learned_notes(table):
    entries = [
        ("J45", "Asthma"),
        ("J45.1", "Night asthma"),
        ("J45.2", "Pollen asthma"),
        ("M10.1", "Lead gout"),
    ]
    model = nosos.Model(codes=table("codes.csv", entries, ("code", "name")))
    texts = [f"wheeze at night {day}" for day in range(8)] + ["hot toe", "red toe"]
    model.learn(texts, ["J45.1"] * 8 + ["M10.1"] * 2)
    scores = nosos.evaluate(
        model, ["wheeze at night", "night wheeze", "hot red toe"], ["J45.1", "J45.2", "M10.1"]
    )
    assert [(level["level"], level["accuracy"]) for level in scores["levels"]] == [(3, 1), (4, 2 / 3)]
    recalls = {row["learned_notes"]: row["recall"] for row in scores["by_learned_notes"]}
    assert recalls == {"0": 0, "1-5": 1, "6+": 1}
    assert scores["diseases"][0]["title"] == "Night asthma"


def test_the_interval_of_micro_f1_is_the_bootstraps():
    rng = np.random.default_rng(0)
    true = rng.random((400, 6)) < 0.3
    selected = true ^ (rng.random(true.shape) < 0.2)
    notes = np.concatenate([np.nonzero(true)[0], np.nonzero(selected)[0]])
    hits = np.append(selected[true], np.zeros(selected.sum()))
    _, (low, high) = metrics.set_f1_with_interval(notes, np.zeros_like(notes), hits)
    draws = [rng.integers(400, size=400) for _ in range(400)]
    scores = [2 * (true & selected)[rows].sum() / (true[rows].sum() + selected[rows].sum()) for rows in draws]
    assert (low, high) == pytest.approx(np.quantile(scores, [0.025, 0.975]), abs=0.006)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_group_that_does_worse_is_found_and_no_other(model, cases, library):
    texts, labels = cases(300, seed=2)
    sites = ["east", "west", "north"] * 100
    labels = ["Gout" if row % 10 == 0 or row % 6 == 2 else label for row, label in enumerate(labels)]
    columns = {
        "text": texts,
        "label": labels,
        "hospital": sites,
        "性别": ["F"] * 140 + ["女"] * 10 + ["M"] * 150,
    }
    notes = library.DataFrame(columns | {"date": [f"2024-0{1 + row // 100}-15" for row in range(300)]})
    groups = nosos.evaluate(model, notes, by=["site", "sex", "month"])["groups"]
    assert [(one["value"], one["notes"]) for one in groups["sex"]] == [("F", 150), ("M", 150)]
    assert [one["value"] for one in groups["month"]] == ["2024-01", "2024-02", "2024-03"]
    worse = [one for own in groups.values() for one in own if one["beyond_chance"] and one["gap"] < 0]
    alone = nosos.evaluate(model, texts[2::3], labels[2::3])
    assert [(one["value"], one["accuracy"]) for one in worse] == [("north", alone["accuracy"])]
    assert worse[0]["intervals"]["accuracy"] == pytest.approx(alone["intervals"]["accuracy"])
    frame = nosos.evaluate(model, notes, by="site", frame=True)
    assert isinstance(frame, library.DataFrame) and list(frame["value"]) == ["all", "east", "north", "west"]


@pytest.mark.parametrize("notes_a_patient", [1, 10])
@pytest.mark.parametrize("graded", [False, True])
def test_equal_groups_seldom_raise_an_alarm(notes_a_patient, graded):
    """Even where all of a patient's notes fare alike, and where scores lie between 0 and 1."""
    rng, patients, alarms = np.random.default_rng(0), np.arange(600) // notes_a_patient, 0
    for _ in range(100):
        scores = rng.beta(3, 1, 600)[patients] if graded else (rng.random(600) < 0.7)[patients] * 1.0
        groups = patients % 6
        means, worth = np.bincount(groups, scores) / 100, gaps.effective_notes(scores, groups, patients)
        rest = worth.sum() - worth
        alarms += (
            gaps.holm(gaps.fisher_exact(means * worth, worth, (means.sum() - means) / 5 * rest, rest)).min()
            < 0.05
        )
    assert alarms <= 8


def test_the_tests_match_scipys_and_a_worked_example():
    one_sided = fisher_exact([[3, 17], [40, 40]], "less").pvalue
    assert gaps.fisher_exact(*np.array([[3], [20], [40], [80]])) == pytest.approx(2 * one_sided)
    assert gaps.holm(np.array([0.04, 0.01, 0.03, 0.5])) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    p_values = np.random.default_rng(0).random(50) ** 4
    assert (
        associations.benjamini_hochberg(p_values, 50) == (false_discovery_control(p_values) <= 0.05)
    ).all()


def test_ages_and_measurements_are_banded_but_numbered_sites_are_not():
    labels, places = grouped("Age", ["70", "6 months", "", "4.0", "18岁", "90+"])
    assert [labels[place] for place in places] == ["65-79", "0-4", "unknown", "0-4", "18-39", "80+"]
    assert labels == ["0-4", "18-39", "65-79", "80+", "unknown"]
    numbers = [str(number) for number in range(1, 101)]
    assert grouped("pulse", numbers)[0][::4] == ["under 20", "80 or more"]
    assert grouped("hospital", numbers)[0] == numbers


@pytest.mark.parametrize("column", ["text", "patient", "id", "name", "month", "ward"])
def test_a_column_that_cannot_give_groups_is_refused_without_a_value(model, cases, column):
    texts, labels = cases(40)
    notes = {name: [f"Smith {name} {row}" for row in range(40)] for name in ("id", "patient", "name")}
    with pytest.raises(nosos.NososError, match=column) as error:
        nosos.evaluate(model, pl.DataFrame(notes | {"text": texts, "label": labels}), by=column)
    assert "Smith" not in str(error.value)


def test_untested_diseases_are_told_from_failed_ones(cli, model, table):
    model.save("m.nosos")
    file = table(
        "test.csv", [("toe swelling", "Gout"), ("wheeze cough", "Migraine"), ("headache", "Migraine")]
    )
    scores = json.loads(cli("evaluate", "m.nosos", file, "--json").out)
    assert (scores["not_tested"], scores["weakest"]) == (["Asthma", "Cystitis"], ["Migraine"])
    lines = {
        line.split()[0]: line for line in cli("evaluate", "m.nosos", file).out.splitlines()[::-1] if line
    }
    assert lines["Asthma"].split() == ["Asthma", "0", "not", "tested"] and "weakest" in lines["Migraine"]


def test_it_warns_of_named_diagnoses_further_diagnoses_and_the_calibration_notes(cases):
    model, (texts, labels) = nosos.Model(), cases(40, seed=3)
    model.learn(*cases(100))
    model.calibrate(texts, labels)
    assert nosos.evaluate(model, *cases(40, seed=4))["warnings"] == []
    for warning, notes in {
        "calibrated on these notes": (texts[::-1], labels[::-1]),
        "100% of the notes name": ([f"{a}, known {b}" for a, b in zip(texts, labels, strict=True)], labels),
        "principal diagnosis is scored": cases(40, several=True, seed=5),
        "has learned 100 of these": cases(100),
    }.items():
        (only,) = nosos.evaluate(model, *notes)["warnings"]
        assert warning in only


def test_the_interval_of_macro_f1_allows_for_diseases_with_one_note():
    """Each of 100 diseases is found or missed once, so the score is as unsure as a share of 100."""
    notes = np.concatenate([np.arange(100), np.arange(50)])
    score, bounds = metrics.set_f1_with_interval(notes, notes, (np.arange(150) < 50) * 1.0)
    assert score == 0.5 and bounds == pytest.approx(metrics.proportion_interval(50, 100), abs=0.005)


def test_a_long_note_that_was_learned_under_another_id_still_counts_as_learned():
    notes = pl.DataFrame({"text": ["wheeze " * 20, "hot toe"], "label": ["Asthma", "Gout"], "id": ["a", "b"]})
    model = nosos.Model()
    model.learn(notes)
    assert nosos.evaluate(model, notes)["already_learned"] == 2
    assert nosos.evaluate(model, notes.with_columns(id=pl.Series(["c", "d"])))["already_learned"] == 1


def test_a_column_of_one_value_is_not_passed_off_as_no_gap(model, cases):
    texts, labels = cases(20, seed=6)
    scores = nosos.evaluate(model, pl.DataFrame({"text": texts, "label": labels, "sex": "F"}), by="sex")
    assert scores["warnings"] == ["All scored notes have one sex (F), so no groups can be compared."]
