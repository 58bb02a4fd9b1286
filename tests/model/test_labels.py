import json

import numpy as np
import pytest

import nosos
from nosos import NososError
from nosos.notes.labels import disease_key, near_matches

TEXTS = ["wrist pain after a fall", "ankle deformed", "cut on the hand", "hip pain, cannot stand"]


def taught(texts, labels):
    model = nosos.Model()
    model.learn(texts, labels)
    return model


@pytest.mark.parametrize(
    "spellings",
    [
        ["J18.9", "j189", "J18.9 Pneumonia", "icd10:J18.9", "ICD-10: J189", "ICD10CM:J18.9 Pneumonia"],
        ["J18.9", "Pneumonia (J18.9)", "J18.9 - Pneumonia", "J18.9: Pneumonia", "J18.9肺炎", "Ｊ１８．９"],
        ["D51.0", "D51.0 Vitamin B12 deficiency anemia"],
        ["M1A.0", "m1a0", "M1A.0 Chronic gout"],
        ["I10", "I10 Essential hypertension", "ICD10:I10"],
        ["038.9", "0389", "ICD9:0389 Unspecified septicemia", "038.9 Septicemia"],
        ["SNOMED:195967001 Asthma", "snomed:195967001"],
    ],
)
def test_one_code_in_its_usual_spellings_is_one_disease(spellings):
    assert len(set(map(disease_key, spellings))) == 1


@pytest.mark.parametrize(
    "labels",
    [
        [
            "T12椎体骨折",
            "T12椎体血管瘤",
            "Lung cancer (T2b)",
            "Prostate cancer (T2b)",
            "Fracture (T12)",
            "Hernia (T12)",
        ],
        ["T1a melanoma", "T1a renal cell carcinoma"],
        ["0389", "389", "250.0", "250.00"],
        [
            "B12 deficiency",
            "B12 excess",
            "T12 fracture",
            "T12 compression",
            "H1N1 influenza",
            "H1N1 pneumonia",
        ],
        ["J18.9", "J18", "J18.9, I10", "J18.9 J45", "J18-J22", "E880.9", "E88.09"],
    ],
)
def test_what_only_looks_like_one_code_stays_apart(labels):
    assert len(set(map(disease_key, labels))) == len(labels)


def test_near_matches_are_slips_and_not_other_diseases():
    known = [
        "Fracture",
        "Laceration",
        "Crohn's disease",
        "Strain, sprain",
        "Hepatitis A",
        "Type 1 diabetes",
        "J18.9",
    ]
    slips = ["FRACTURES", "LACERATION.", "Crohns disease", "sprain/strain", "Lacertaion", "Fractue"]
    others = ["Hepatitis B", "Type 2 diabetes", "J18.1", "Hip fracture"]
    assert list(near_matches(slips + others, known).keys() ^ set(slips)) == []


def test_learn_names_a_near_match_and_the_command_that_joins_it(cli, table):
    cli(
        "learn",
        "m.nosos",
        table("a.csv", zip(TEXTS[:3], ["Fracture", "Fracture", "Laceration"], strict=True)),
    )
    ran = cli("learn", "m.nosos", table("b.csv", [(TEXTS[3], "FRACTURES")]), "--json")
    assert "nosos relabel m.nosos FRACTURES Fracture" in ran.err
    assert (
        json.loads(ran.out).items()
        >= {"notes": 1, "skipped": 0, "corrected": 0, "new_diseases": ["FRACTURES"]}.items()
    )
    cli("relabel", "m.nosos", "FRACTURES", "Fracture")
    assert json.loads(cli("learn", "m.nosos", "b.csv", "--json").out)["skipped"] == 1
    cli(
        "relabel",
        "m.nosos",
        "--map",
        table("map.csv", [("Fracture", "Broken"), ("Burn", "Scald")], ("old", "new")),
    )
    cli("learn", "m.nosos", table("c.csv", [("blistered", "burn"), ("snapped", "fractures")]))
    assert nosos.load("m.nosos").diseases == ["Broken", "Laceration", "Scald"]


def test_relabelling_is_exact_and_holds_for_forgetting_and_merging():
    model = taught(TEXTS[:3], ["Break", "Fracture", "Cut"])
    model.relabel({"break": "Fracture", "Cut": "Laceration"})
    merged = nosos.merge([taught(TEXTS[3:], ["Break"]), model])
    right = taught(TEXTS, ["Fracture", "Fracture", "Laceration", "Fracture"])
    assert merged.diseases == right.diseases
    assert np.array_equal(merged.probabilities(TEXTS), right.probabilities(TEXTS))
    merged.forget(TEXTS[:1], ["Break"])
    right.forget(TEXTS[:1], ["Fracture"])
    assert np.array_equal(merged.probabilities(TEXTS), right.probabilities(TEXTS))


def test_a_disease_can_be_respelled_or_get_its_old_name_back():
    model = taught(TEXTS[:2], ["break", "cut"])
    model.relabel("break", "Fracture")
    model.relabel("Fracture", "Break")
    model.relabel("cut", "CUT")
    model.learn(TEXTS[2:], ["fracture", "break"])
    assert model.info()["diseases"] == [{"label": "Break", "notes": 3}, {"label": "CUT", "notes": 1}]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [({"x": "y"}, "does not know"), ({"a": " "}, "blank"), ({"a": "b", "b": "c"}, "both")],
)
def test_a_doubtful_relabelling_is_refused(changes, cause):
    with pytest.raises(NososError, match=cause):
        taught(TEXTS[:2], ["a", "b"]).relabel(changes)


def test_a_code_below_the_models_level_cannot_be_relabelled():
    model = nosos.Model(level=3)
    model.learn(TEXTS[:2], ["J18.0", "J18.9"])
    with pytest.raises(NososError, match="level 3"):
        model.relabel("J18.9", "J15.9")
