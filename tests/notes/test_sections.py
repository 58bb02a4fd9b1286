"""What is left out of a note is marked up «like this»."""

import json
import random
import re

import pytest

from nosos.notes.sections import Sections
from nosos.runtime.arrays import State
from nosos.runtime.errors import NososError

REPORT = "The cut surface is tan and firm. " * 20

STYLES = [
    "Cough.\n«Diagnosis: asthma»",
    "Cough.\r\n«FINAL DIAGNOSIS\r\nAsthma\r\n»FAMILY HISTORY\r\nGout",
    "Cough.\n«4. Discharge Diagnosis(es):\n1. Asthma\n2. Gout»",
    "Cough.\n«IV. Assessment & Plan\nAsthma»",
    "# Chief Complaint\nCough\n\n«# Assessment and Plan\nAsthma\n## Plan\nInhaler\n»# Allergies\nNone",
    "Cough.\n«**Assessment/Plan:** asthma»",
    "Cough. «[Impression] asthma»",
    "S: cough\nO: wheeze\nP: 80\n«A: asthma\nP: inhaler»",
    "主诉：咳嗽\n«诊断：肺炎\n»既往史：无",
    "【主诉】咳嗽«【初步诊断】肺炎»【既往史】无",
    "一、主诉\n咳嗽\n«二、诊疗经过\n抗感染\n（三）出院医嘱\n休息»",
    "主 诉：咳嗽\n«诊　　断：肺炎»",
    "主訴：咳嗽\n«出院診斷：肺炎\n診療經過：抗感染»",
    "主诉 咳嗽\n«初步诊断 肺炎»",
    "咳嗽\n«诊断（西医）：肺炎»",
    "Cough\n«ＤＩＡＧＮＯＳＩＳ：asthma»",
]
FLATTENED = [
    "主诉：咳嗽三天 «诊断：肺炎 »查体：湿啰音",
    "主诉：咳嗽。«诊断：肺炎。处理：抗感染。休息。»",
    "CC: cough HPI: worse at night «Assessment: asthma. Likely allergic. Plan: inhaler»",
    "cc: cough hpi: worse at night «assessment: asthma plan: inhaler»",
    "CHIEF COMPLAINT Cough. «ASSESSMENT AND PLAN Asthma. Start an inhaler.»",
    "EXAM Wheeze. «ASSESSMENT AND PLAN COPD. Start an inhaler.»",
    "12YOM FELL OFF BIKE «DX: WRIST FRACTURE»",
    "外院«诊断：肺炎»。仍咳嗽。",
    "She came with this «diagnosis: gout». The toe is red.",
    f"Received fresh. «Diagnosis: Kidney. Carcinoma. »Gross description: {REPORT}",
    f"«DIAGNOSIS: Carcinoma. »Tumor size: 2 cm. {REPORT}",
    f"Received fresh. «Diagnosis: 1. Renal carcinoma». {REPORT}",
    f"«Assessment: carcinoma». {REPORT}",
    f"HPI: cough. «Assessment and plan: asthma. {REPORT}»",
]
ENDS = [
    "HPI\nCough\n«ASSESSMENT AND PLAN\nCardiovascular: stable\n• Medical Reasoning: asthma\nMeds: none»",
    "Cough\n«Hospital course:\nImpression: asthma\nLabs: normal\n»Social history: smoker",
    "«## Admission Diagnosis\n»Medical_record_information:\nLow mood for a year.",
    "«## Admission Diagnosis\n»Case characteristics:\n1. Low mood for a year.",
    "«Diagnosis: asthma»\nShe has wheezed for a week.",
    "«Diagnoses:\n1. Asthma\n2. Gout»\n\nShe has wheezed for a week.",
    "«Diagnosis:\n»Examination:\nswollen toe",
    "«入院诊断：肺炎\n»入院情况：咳嗽\n«诊疗经过：抗感染\n出院诊断：肺炎»",
    """Allergies:\nNone\n\nChief Complaint:\nChest pain\n\n«Major Surgical or Invasive Procedure:\nStent\n
»History of Present Illness:\nPain at rest.\n
Physical Exam:\nADMISSION EXAM:\nSweaty\n«DISCHARGE EXAM:\nVitals: well\n
Pertinent Results:\nFINDINGS: occluded artery\n\nBrief Hospital Course:\n# Infarct: stented\n
»Medications on Admission:\nNone\n\n«Discharge Medications:\nAspirin\n\nDischarge Diagnosis:\nInfarct\n
Discharge Condition:\nMental Status: clear\n\nFollowup Instructions:\nCardiology»""",
]
NO_HEADINGS = [
    "",
    "Cough and fever for three days.",
    "The diagnosis was made last year. They plan to travel.",
    "Diagnosis of asthma was doubted\nPlan to travel soon",
    "He is unsure of the\ndiagnosis\nand still coughs",
    "Pain assessment: 7 of 10. Insurance plan: none. General Impression: unwell",
    "Age at diagnosis: 40. Cough.",
    "A: left kidney. B: right kidney.",
    "Misdiagnosis: a worry of hers",
    "FELL AT HOME. PLAN 2 SEE GP",
    "医生诊断为肺炎，仍咳嗽",
    "请医生 诊断 一下，咳嗽",
    "请问怎么处理：咳嗽三天",
]


def plain(marked):
    return re.sub("[«»]", "", marked)


@pytest.mark.parametrize("marked", STYLES + FLATTENED + ENDS, ids=lambda marked: marked[:40])
def test_marked_note(marked):
    wanted = re.sub("«([^»]*)»", lambda section: " " * len(section[1]), marked)
    assert Sections().apply([plain(marked)])[0] == [wanted]


@pytest.mark.parametrize("text", NO_HEADINGS)
def test_a_note_without_such_headings_is_used_whole(text):
    (kept,), left_out = Sections().apply([text])
    assert kept is text
    assert not left_out


def test_headings_are_counted_by_their_listed_names():
    texts = [
        "Cough\nASSESSMENT/PLAN\nasthma",
        "Rash. Assessment & Plan: eczema",
        "咳嗽\n診 斷：肺炎",
        "Fever",
    ]
    assert Sections().apply(texts)[1] == {"assessment and plan": 2, "诊断": 1}


def test_all_keeps_everything_and_is_remembered():
    restored = Sections.restore(Sections("all").state())
    assert restored.apply(["Cough\nDiagnosis: asthma"]) == (["Cough\nDiagnosis: asthma"], {})


def test_restored_headings_are_the_saved_ones_and_not_the_bundled_ones():
    facts = json.loads(json.dumps(Sections().state().facts))
    facts["headings"]["en.diagnosis"] = "verdict"
    _, left_out = Sections.restore(State(facts)).apply(["Cough\nVerdict: asthma", "Cough\nDiagnosis: asthma"])
    assert left_out == {"verdict": 1}


def test_an_unknown_mode_is_refused():
    with pytest.raises(NososError, match="admission or all"):
        Sections("discharge")


def test_any_note_keeps_its_offsets():
    pieces = [
        "Diagnosis",
        "PLAN",
        "诊断",
        "HPI",
        "and",
        "Labs",
        "O",
        "A",
        "cough",
        "1.",
        *":：\n\r 【】()#。",
    ]
    rng = random.Random(0)
    texts = ["".join(rng.choices(pieces, k=rng.randrange(30))) for _ in range(3000)]
    kept, left_out = Sections().apply(texts)
    assert left_out.total() > 100
    for text, blanked in zip(texts, kept, strict=True):
        assert all(after in (before, " ") for before, after in zip(text, blanked, strict=True))


@pytest.mark.parametrize(
    "note",
    [
        "Cough.\nDiagnosis - asthma",
        "Cough. Assessment – asthma\nPlan - steroids for asthma",
        "Cough.\nDiagnosis\tasthma",
        "Cough.\nPrimary Discharge Diagnosis\nasthma",
        "入院诊断：asthma\n患者三天前 Cough。\n出院诊断：asthma",
    ],
)
def test_a_diagnosis_after_a_dash_or_a_tab_or_around_the_story_is_left_out(note):
    ((kept,), _) = Sections().apply([note])
    assert "Cough" in kept and "asthma" not in kept
