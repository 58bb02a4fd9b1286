import json
import lzma
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from scipy.stats.contingency import odds_ratio

import nosos

NOTES = {
    "Gout": [
        (26, "Swelling of the toe. No fever. Seen by Dr Zebediah."),
        (8, "Toe redness, all tight."),
        (3, "Hiccups."),
        (3, "Swelling and wheeze."),
    ],
    "Cellulitis": [(20, "Fever and redness."), (9, "Swelling, fever.")],
    "Asthma": [(30, "Shortness of breath and wheeze."), (10, "Cough. Mother has swelling.")],
    "Rare": [(3, "Jaundice.")],
}


def learned(notes, **choices):
    rows = [(text, label) for label, own in notes.items() for count, text in own for _ in range(count)]
    texts, labels = zip(*rows, strict=True)
    columns = {"text": texts, "label": labels, "id": range(len(rows))}
    columns["age"] = [66 + row % 12 if label == "Gout" else 20 + row % 50 for row, label in enumerate(labels)]
    model = nosos.Model(**choices)
    model.learn(pl.DataFrame(columns), force=True)
    return model


@pytest.fixture(scope="module")
def model():
    return learned(NOTES, fields="age")


def findings(model, disease):
    (described,) = nosos.profile(model, disease)["diseases"]
    return {(one["term"], one["assertion"]): one for one in described["findings"]}


def test_counts_and_odds_ratios_are_those_of_the_notes(model):
    gout = findings(model, "gout")
    assert gout.keys() == {("swelling", "present"), ("fever", "negated")}
    swelling, expected = gout["swelling", "present"], odds_ratio([[29, 11], [9, 63]], kind="sample")
    assert (swelling["notes"], swelling["other_notes"], swelling["exact"]) == (29, 9, True)
    assert [swelling[name] for name in ("odds_ratio", "low", "high")] == pytest.approx(
        [expected.statistic, *expected.confidence_interval()], rel=1e-3
    )
    assert (gout["fever", "negated"]["notes"], gout["fever", "negated"]["other_notes"]) == (26, 0)


def test_a_long_term_is_marked_as_a_bound_and_a_small_count_is_withheld(cli, model):
    asthma = findings(model, "Asthma")
    assert not asthma["shortness of breath", "present"]["exact"]
    wheeze = asthma["wheeze", "present"]
    assert wheeze["other_notes"] is None and wheeze["odds_ratio"] == pytest.approx(30 * 68 / (10 * 4))
    model.save("m.nosos")
    shown = cli("profile", "m.nosos", "asthma").out
    assert "≤ 30 (75%)" in shown and "under 5" in shown


def test_no_name_rare_term_or_everyday_word_appears(cli, model):
    model.save("m.nosos")
    ran = cli("profile", "m.nosos", "--json", "--report", "r.html")
    for output in (ran.out, Path("r.html").read_text("utf-8"), cli("profile", "m.nosos").out):
        assert "swelling" in output
        assert not any(word in output.lower() for word in ("zebediah", "hiccup", "jaundice", "tight"))
    assert "under 5 notes: 1 disease" in ran.err and json.loads(ran.out)["diseases"][-1]["findings"] == []


def test_fields_come_in_bands(model):
    (field,) = nosos.profile(model, "Gout")["diseases"][0]["fields"]
    assert (field["field"], field["value"], field["notes"], field["of"]) == ("age", "65-79", 40, 40)
    frame = nosos.profile(model, frame="pandas")
    assert frame.query("label == 'Gout'")["term"].tolist()[-2:] == ["toe", "age = 65-79"]


def test_a_look_alike_shares_findings_and_differs_in_others():
    model = learned(
        {
            "Flu": [(20, "Fever, cough and myalgia.")],
            "Pneumonia": [(20, "Fever, cough and crackles.")],
            "Eczema": [(40, "Rash and itching.")],
            "Gout": [(40, "Swelling.")],
        }
    )
    (other,) = nosos.profile(model, "Flu")["diseases"][0]["look_alikes"]
    assert other["label"] == "Pneumonia" and {one["term"] for one in other["shared"]} == {"fever", "cough"}
    assert [(one["term"], one["notes"], one["other_notes"]) for one in other["telling_apart"]] == [
        ("myalgia", 20, 0)
    ]


def test_a_chinese_term_inside_a_longer_one_is_not_counted_as_itself():
    model = learned(
        {
            "痛风": [(20, "血尿酸偏高，关节红肿，无发热。")],
            "肾结石": [(20, "腰痛，血尿。")],
            "感冒": [(60, "咳嗽。")],
        }
    )
    assert ("血尿", "present") not in findings(model, "痛风") and ("发热", "negated") in findings(
        model, "痛风"
    )
    assert findings(model, "肾结石")["血尿", "present"]["notes"] == 20


def test_several_diagnoses_count_a_note_once_and_name_their_companions():
    model = nosos.Model()
    texts = [
        f"{text} Day {day}." for text in ("Thirst, headache.", "Headache.", "Cough.") for day in range(20)
    ]
    model.learn(texts, [["Diabetes", "Hypertension"]] * 20 + [["Hypertension"]] * 20 + [["URI"]] * 20)
    (diabetes,) = nosos.profile(model, "Diabetes")["diseases"]
    assert (diabetes["notes"], diabetes["other_notes"], diabetes["look_alikes"]) == (20, 40, [])
    assert [(one["label"], one["notes"], one["other_notes"]) for one in diabetes["recorded_with"]] == [
        ("Hypertension", 20, 20)
    ]


def test_labels_that_are_unrelated_to_the_notes_show_next_to_nothing(english):
    model, labels = nosos.Model(), ["A", "B", "C"] * len(english)
    model.learn(sorted(english.texts, key=len), labels[: len(english)], force=True)
    assert sum(len(one["findings"]) for one in nosos.profile(model)["diseases"]) <= 1


def test_a_changed_model_gets_a_new_profile():
    model = learned({"Gout": [(20, "Swelling.")], "URI": [(20, "Cough.")]})
    assert findings(model, "Gout")["swelling", "present"]["notes"] == 20
    model.learn(["More swelling."], ["Gout"])
    assert findings(model, "Gout")["swelling", "present"]["notes"] == 21


def test_what_has_no_profile_says_why(model):
    for arguments, cause in {
        (model.export(),): "export holds no counts",
        (nosos.Model(),): "no disease yet",
        (nosos.Model("lda"),): "lda holds no counts",
        (model, "Gaut"): "Did you mean Gout",
    }.items():
        with pytest.raises(nosos.NososError, match=cause):
            nosos.profile(*arguments)


def test_a_format_1_model_has_profiles_and_needs_no_pytorch(tmp_path):
    packed = Path(__file__).parents[1] / "fixtures/format-1/closed-form.nosos.xz"
    (old := tmp_path / "old.nosos").write_bytes(lzma.decompress(packed.read_bytes()))
    program = f"""import sys, nosos
diseases = nosos.profile(nosos.load({str(old)!r}))["diseases"]
print(sum(len(one["findings"]) for one in diseases), "torch" in sys.modules or "matplotlib" in sys.modules)"""
    found, heavy = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, check=True
    ).stdout.split()
    assert int(found) > 0 and heavy == b"False"
