"""Sections end by the style, level and place of their headings. What is left out is marked up «like this»."""

import random
import re
from pathlib import Path

import opencc
import pytest

from nosos.notes.sections import LeftOut, Sections
from nosos.notes.sections.names import ANSWERS

HISTORY = "HPI: cough for three days.\nPhysical exam: crackles.\n"
CHINESE_HISTORY = "主诉：咳嗽\n现病史：咳嗽三天。\n查体：湿啰音\n"
LONG = "Lobar pneumonia is the likeliest cause. " * 10

EARLY_ANSWERS = [
    "TRIAGE 02:14\nAssessment: Pt walked in, c/o dysuria.\nVitals: T 37.9\n«Provider impression: cystitis»",
    "«Diagnosis: Gout». He presents with a hot toe. Exam: red.",
    "«Disposition: Admit»\nHistory: chest pain\nExamination: sweaty",
    "«Plan: Blue Cross»\nHistory: chest pain\nExamination: sweaty\n«Assessment: infarct\nPlan: stent»",
    "Name: A B\n«Plan: Medicare»\nCrushing chest pain for an hour.\n\nSweaty and pale.",
    "CC: cough\n«Plan: Medicare»\nHistory: three days\nVitals: 39 C\nExam: crackles",
    "ED NOTE\n«Dispo: home»\nStory: twisted her ankle\nAnkle: swollen",
    "«Discharge disposition: Home»\nChief complaint: cough\nHPI: three days",
    "«Admitting diagnosis: pneumonia»\nHe presents with cough.\nPMH: gout\nExam: crackles",
    "«Assessment:\nPneumonia.\n\nBacterial.\nPlan:\nFluids»\nSubjective:\nCough\nObjective:\nRales",
    "Assessment: Pt c/o chest pain since noon, sweaty.\nVitals: HR 110\n«Plan: ECG»",
    "Assessment: Pt c/o chest pain.\nHistory: smoker\nExamination: sweaty\n«Impression: infarct»",
    "Assessment: sudden tearing pain through to the back\nVitals: BP 190/100",
    "Triage assessment: short of breath\n«Disposition: resus»",
    "«Assessment: pneumonia of the right lower lobe\nPlan: antibiotics»",
    "主诉：咳嗽\n现病史：咳嗽三天。治疗经过：外院输液，无好转。今日加重。\n查体：湿啰音\n«诊断：肺炎»",
    "现病史：咳嗽三天。\n诊治经过：外院输液。\n既往史：无\n体检：湿啰音\n«诊疗经过：抗感染»",
    "现病史：咳嗽，«诊断：支气管炎»。服药无效。\n既往史：无",
    "HPI: headache\nOnset: sudden\nCourse: worsening\nPMH: none",
    "HPI: cough\n«ED course: antibiotics»\nVitals: 39 C\nExam: crackles",
]
PEERS = [
    "1. History: cough\n«2. Assessment: pneumonia\n   a. History: recurrent»\n3. Allergies: none",
    "HISTORY\nCough\n\n«ASSESSMENT\nPneumonia»\n\nVITAL SIGNS\n39 C",
    "«PROCEDURE PERFORMED:, Appendectomy.,»INDICATIONS:, Pain in the right iliac fossa.",
    "«POSTOPERATIVE DIAGNOSES:,1. Hernia.,2. Lipoma.,»ANESTHESIA:, General.,BACKSTORY:, A lump.",
    "«DIAGNOSIS: Carcinoma. »WHAT WAS RECEIVED: A kidney of 200 g.",
    "## History\nCough\n«## Plan\nInhaler\n### Allergies\nAvoid aspirin»\n## Travel\nKenya",
    "一、病史\n咳嗽\n«二、初步诊断\n肺炎»\n三、接触情况\n养鸟",
    "HISTORY: low mood.,«DIAGNOSES:,AXIS I: Depression.,AXIS II: Deferred.»",
    HISTORY + "«Discharge diagnoses:\nPrimary: pneumonia\n\nSecondary: gout»",
    HISTORY + "CXR\n«Impression: consolidation»\nLabs: WBC 15",
]
UPDATES = [
    HISTORY + "«Plan: feeds\n04:00 repeat gas»\n03:30 Called to bedside: grunting",
    HISTORY + "«Plan: bloods»\n\nTwo hours later she became confused.",
    "主诉：腹痛\n«处理：观察»\n2024-03-01 14:00 突发胸痛",
    "«Plan: bloods.»\n\nUpdate 14:00: sudden facial droop",
    "Dizzy.\n«Plan: bloods.»\n\nUpdate 14:00: sudden facial droop",
    HISTORY + "«Plan: bloods»\nAddendum (16:20): now vomiting blood\n«Impression: varices»",
    HISTORY + "«ASSESSMENT AND PLAN\nViral.»\n\nRe-evaluation at 3 pm: rigid abdomen",
    HISTORY + "«Plan: bloods»\n\n14:00 - sudden facial droop",
    HISTORY + "«Plan: bloods»\n15:30 Nursing note: new rash",
    HISTORY + "«Plan: bloods»\nUpdate 14:00 - sudden facial droop",
    CHINESE_HISTORY + "«处理：观察»\n病情变化：突发口角歪斜",
    "S: cough\nO: clear\n«A: cold\nP: rest»\n\nS: now breathless\nO: crackles\n«A: pneumonia»",
    HISTORY + "«Hospital course: treated.\n\nAddendum: cultures grew pneumococcus»",
    HISTORY + "«Plan:\n- update family: pneumonia»",
]
FORMS = [
    "S（主观）：肩痛\nO（客观）：外展受限\n«A（评估）：肩周炎»",
    "S) heartburn\nO) soft\n«A) reflux\nP) omeprazole»",
    "〖主诉〗背痛\n«〖诊断〗带状疱疹»",
    "«Diagnoses this admission: COPD»\nHistory on arrival: sputum\n«Progress on the ward: BiPAP»",
    "HPI: fever\n«Status at time of discharge\nVital signs: 36.7»",
    "病史：心慌\n查体：出汗\n«急救措施：静推高糖»",
    "HPI: seen by her GP, «dx bronchitis», now worse with fever\nExam: rales",
    "Cough. Rales. «ASSESSMENT pneumonia. PLAN antibiotics.»",
    "History: cough\n«Diagnosis......pneumonia»",
    "Hx: fell. «Provider's impression: hip fracture»",
    "c/o palpitations\no/e irregular\n«imp new AF\nplan bisoprolol»",
    "PC: wheeze\n«Δ asthma\nMx: salbutamol»",
    "Obs: hives\n«MD diagnosis: anaphylaxis\nInterventions: adrenaline»",
    "HPI: cough\nTreatment: honey\nExam: crackles\n«Treatment: amoxicillin»",
    "病史：腹痛\n«入院后处理及病情演变：按肠梗阻处理»",
    "病史：低热\n«上级医师查房意见：考虑肺结核»",
    "S - cough\nO - rales\n«A - pneumonia\nP - antibiotics»",
    "FELL OFF BIKE. «DX FRACTURE»",
    "FELL OFF BIKE «DX FRACTURE. ABRASION»",
    "FELL AT HOME«DX FRACTURE»",
    "FELL;«DXFX WRIST»",
    "FELL «DX; FRACTURE»",
    "FELL. «DIAGNOSIS FRACTURE»",
    "FELL OFF BIKE «DIAGNOSIS: FRACTURE»",
    "fell off bike, «dx wrist fracture»",
    "Fell. «Dx- fracture»",
    "Fell. «Dx=fracture»",
    "Fell.\n«Diagnosis 1: fracture\nDiagnosis #2: sprain»",
    "Fell. <b>«Diagnosis</b>: fracture»",
    "<p>Fell.</p><p><strong>«Impression:</strong> fracture</p>»",
    "<h2>History</h2><p>Fell.</p><h2>«Assessment</h2><p>Fracture</p>»<h2>Allergies</h2>None",
    "<tr><td>HPI</td><td>Fell</td></tr><tr><td>«Diagnosis</td><td>Fracture</td></tr>»",
    "| HPI | Fell |\n«| Diagnosis | Fracture |»\n| Exam | Swollen |",
    '{"hpi": "fell", "«diagnosis": "fracture"}»',
    "Fell.\n«**Diagnosis** fracture»",
    "Fell.\n«Diagnosis\n=========\nFracture»",
    "FINDINGS:, Cortical break.,«IMPRESSION,1. Fracture.»",
    "FINDINGS:, CORTICAL BREAK.,«IMPRESSION,1. FRACTURE.»",
    "Cortical break. «Conclusion: fracture»",
    "Fell.\n«Principal Problem: fracture\nActive Hospital Problems: pain»",
    "Fell.\n«Final Cytologic Diagnosis\nCarcinoma»",
    "Fell.\n«Impression/Diagnosis: fracture»",
    "Subjective: fell\nObjective: swollen\n«A: fracture\nP: cast»",
    "Fell.\n«A&P: fracture»",
    "咳嗽\n«入院诊断1：肺炎\n入院诊断2：贫血»",
    "咳嗽\n«出院诊断（1）：肺炎»",
]
CLAUSES = [
    "咳嗽三天，«门诊以“肺炎”收入院»。精神可。",
    "摔伤，«急诊以右股骨颈骨折为诊断收入院»治疗。",
    "腹痛，«拟“急性阑尾炎，腹膜炎”收住我科»，发病以来未进食。",
    "发热，«门诊以支气管炎，白细胞减少收入院»。",
    '头痛，«拟诊 " 脑出血 " 收住入院»。',
    "髋痛，«诊断为“股骨骨折”，收住入院»。",
    "咳嗽，«門診以「肺炎」收住院»。",
]
SUB_HEADINGS = [
    "History: jaundice\n«Impression:\nCholangitis.\nExam: supports this.\nPlan:\nDrain»",
    "主诉：咳嗽 «诊断依据：1.咳嗽 2.辅助检查：胸片 3.查体：啰音»",
    "History: vomited blood\n«HOSPITAL COURSE\nGI: banded\nSocial history: agreed to rehab\nID: antibiotics»",
    "入院情况：髋痛\n«诊治经过：行关节置换\n查体：切口愈合»",
    "【现病史】咳嗽\n«【诊疗经过】\n抗感染\n查体：好转»",
    "HPI:\nCough\n\nPhysical Exam:\nCrackles\n\n«DISCHARGE EXAM:\nVITAL SIGNS: 98\nLUNGS: clear»",
    "HPI: cough\n«Discharge exam: well\nVITAL SIGNS: 98»",
    "HPI:\nCough\n\n«Pertinent Results:\nCT CHEST\nCLINICAL HISTORY: cough\nFINDINGS: consolidation»",
    "HPI:\nCough\n\n«Hospital Course:\n# Allergies: mild\n# Sepsis: treated»\n\nSocial History:\nSmoker",
    "«Hospital course:\n# Allergies: loratadine\n# Sepsis: treated»",
    CHINESE_HISTORY + "«诊治经过：抗感染\n辅助检查：胸片示肺炎\n查体：啰音消失»",
    CHINESE_HISTORY + "«初步诊断：肺炎\n诊断依据：1. 肺炎\n病史：咳嗽\n体征：湿啰音\n辅助检查：胸片»",
    CHINESE_HISTORY + "«诊断依据：1.病史：咳嗽；2.查体：湿啰音；3.既往史：肺炎»",
    HISTORY + "«Assessment: 65M\nPMH: COPD, so pneumonia\nPlan: antibiotics»",
    HISTORY + "«Assessment: 65M with PMH: COPD, so pneumonia»",
    HISTORY + "«Impression: 65M\nPMH: COPD, so pneumonia»",
    "HISTORY\nCough\n\n«PLAN\nPneumonia\nAllergies: none, so penicillin\n\nCardiovascular\nStable»",
    HISTORY + "«Plan:\n  Family history: screen for cystic fibrosis»\nSocial history: smoker",
    HISTORY + "«Discharge instructions:\nReason for admission: you had pneumonia»",
]
WHOLE = [
    HISTORY + "«SUMMARY OF HOSPITAL COURSE BY SYSTEM:\nRespiratory: pneumonia»",
    HISTORY + "«MICU course: intubated. Then pneumonia was treated.»",
    HISTORY + "«Course on the Ward:\nTreated. Improved.»",
    "HPI: cough, worse at night «Floor Course: treated. Improved.»",
    HISTORY + "«Labs at discharge: WBC 8. CRP 5.»",
    HISTORY + "«Upon discharge: well. Lungs clear.»",
    HISTORY + "«PHYSICAL EXAMINATION AT THE TIME OF DISCHARGE: well. Lungs clear.»",
    f"FINDINGS: An opacity. «IMPRESSION: {LONG}»",
    f"Cough for a week. «Impression: {LONG}»",
    f"HISTORY:, Cough.,«FINAL DIAGNOSIS:, {LONG}»",
]
NO_ANSWERS = [
    "Cough\nCompleted steroid course\nStill wheezy",
    "咳嗽三天\n治疗情况：口服头孢无效",
    "She has not kept to the\nplan given by her dietitian.",
    "Follow-up: toe pain\nTreatment: ice",
    "Asthma was dx in childhood. Recently dx with gout. T2DM dx 2010, dx'd late.",
    "CUT LEFT INDX FINGER. DXA LAST YEAR",
    "Diagnosis requires a biopsy, which she has so far refused.",
    "Vaginal discharge: yellow\nDischarge from the ear: none\nDischarge colour: green",
    "Time course: two days\nPain with intercourse: yes\nShe finished a course: amoxicillin",
    "O: pale\nA: patent\nB: wheeze\nC: pulse 120",
    "S: unwell\nQ: any cough?\nA: yes, for a week",
    "腹痛，以右下腹为著，伴恶心，为进一步治疗收入院。",
    "发病以来纳差，予以补液后收入院。",
    "以务农为生，收入不高。",
]
NOTES = EARLY_ANSWERS + PEERS + UPDATES + FORMS + CLAUSES + SUB_HEADINGS + WHOLE + NO_ANSWERS


def plain(marked):
    return re.sub("[«»]", "", marked)


def words(text):
    return re.findall(r"\w+", re.sub("<[^>]*>", " ", text))


def kept_words(text):
    ((kept,), _) = Sections().apply([text])
    tags = {at for tag in re.finditer("<[^>]*>", text) for at in range(*tag.span())}
    return words("".join(" " if at in tags else character for at, character in enumerate(kept)))


@pytest.mark.parametrize("marked", NOTES, ids=lambda marked: marked[-50:])
def test_marked_note(marked):
    assert kept_words(plain(marked)) == words(re.sub("«[^»]*»", " ", marked))


def test_a_discharge_summary_keeps_only_what_was_known_on_admission():
    kept = " ".join(kept_words((Path(__file__).parent / "discharge_summary.txt").read_text("utf-8")))
    assert re.findall(r"KEEP\d|LEAK\d|Lisinopril|Levofloxacin|Pneumonia", kept) == [
        "KEEP1",
        "KEEP2",
        "Lisinopril",
    ]


def test_what_is_left_out_is_given_by_row_with_its_heading():
    note = "Dizzy.\nPlan: bloods.\n\nUpdate 14:00: facial droop\nDx: stroke"
    kept = Sections().keep(["Cough", note, "咳嗽，门诊以“肺炎”收入院。"])
    assert kept.left_out == {
        1: [LeftOut(7, 22, "plan"), LeftOut(49, 59, "dx")],
        2: [LeftOut(3, 13, "收入院")],
    }


@pytest.mark.parametrize(
    ("note", "headings"),
    [
        ("ADMISSION NOTE\nChief Complaint\nFEVER\nHPI: fever", ["ADMISSION NOTE", "Chief Complaint", "HPI:"]),
        ("入院记录\n既往史：高血压\n皮疹：有", ["入院记录", "既往史："]),
        ("## Travel\nKenya\nRash: yes\nLungs: clear", ["## Travel", "Lungs:"]),
        ("History of gout. She sent a note", []),
    ],
)
def test_headings_and_titles_are_found_but_not_findings(note, headings):
    assert [note[start:end].strip() for start, end in Sections("all").heading_spans(note)] == headings


def test_every_listed_answer_is_left_out_in_either_script():
    traditional = opencc.OpenCC("s2t").convert
    lists = Sections().state().facts["headings"]
    names = [
        name for title in lists if title.partition(".")[2] in ANSWERS for name in lists[title].split("|")
    ]
    labels = {name.replace("*", "Ward" if name.isascii() else "某") for name in names if len(name) > 1}
    stories = {
        label: "查体：啰音" if label in lists["zh.care"].replace("*", "某") else "Exam: rales"
        for label in labels
    }
    notes = [
        f"{stories[label]}\n{form}: pneumonia" for label in labels for form in (label, traditional(label))
    ]
    assert len(notes) > 500
    assert {kept.strip() for kept in Sections().apply(notes)[0]} == set(stories.values())


def shuffled_notes(count):
    pieces = [piece for marked in NOTES for piece in re.findall(r"[^\n,.:]*[\n,.:]?", plain(marked))]
    rng = random.Random(0)
    return ["".join(rng.choices([*pieces, *["\n"] * 200], k=rng.randrange(20))) for _ in range(count)]


def test_line_endings_and_space_around_a_note_do_not_change_its_words():
    notes = [*map(plain, NOTES), *shuffled_notes(1000)]
    resaved = [f" \n{note}\t\n\n".replace("\n", "\r\n") for note in notes]
    first, second = (Sections().apply(form)[0] for form in (notes, resaved))
    assert [kept.split() for kept in first] == [kept.split() for kept in second]


def test_a_note_reads_the_same_alone_as_in_a_batch():
    notes = [*map(plain, NOTES), *shuffled_notes(300)]
    assert Sections().apply(notes)[0] == [Sections().apply([note])[0][0] for note in notes]


def test_spans_are_in_order_and_are_exactly_what_is_blanked():
    notes = shuffled_notes(1000)
    kept = Sections().keep(notes)
    assert len(kept.left_out) > 300
    for row, note in enumerate(notes):
        done = 0
        for start, end, _ in kept.left_out.get(row, []):
            assert done <= start < end <= len(note)
            note, done = note[:start] + " " * (end - start) + note[end:], end
        assert kept.texts[row] == note
