"""A model with the older heading data reads notes as it did. What is left out is marked up «like this»."""

import lzma
import re
from pathlib import Path

import pytest

import nosos
from nosos.model import snapshot_of
from nosos.notes.sections import Sections

SAVED = Path(__file__).parents[1] / "fixtures" / "format-1" / "closed-form.nosos.xz"
REPORT = "The cut surface is tan and firm. " * 20

NOTES = [
    "«Disposition: Admit\nHistory: chest pain\nExamination: sweaty»",
    "«Plan: bloods.\n\nUpdate 14:00: sudden facial droop»",
    "FELL OFF BIKE. DX FRACTURE",
    "12YOM FELL OFF BIKE «DX: WRIST FRACTURE». ABRASION",
    "Fell. <b>Diagnosis</b>: fracture. Conclusion: fracture",
    "咳嗽，门诊以“肺炎”收入院。\n«诊断依据：肺炎\n»辅助检查：胸片",
    "Cough\r\n«DISCHARGE EXAM:\r\n»VITAL SIGNS: 98\r\nMICU course: intubated",
    "CHIEF COMPLAINT Cough. «ASSESSMENT AND PLAN Asthma. Start an inhaler.»",
    "S: cough\nO: wheeze\n«A: asthma»",
    "«Diagnoses:\n1. Asthma\n2. Gout»\n\nShe has wheezed for a week.",
    "«入院诊断：肺炎»\n患者三天前咳嗽。\n«出院診斷：肺炎»",
    f"FINDINGS: An opacity. «IMPRESSION: Pneumonia». {REPORT}",
    f"«Assessment: carcinoma». {REPORT}",
]


@pytest.fixture(scope="module")
def older(tmp_path_factory):
    path = tmp_path_factory.mktemp("older") / "old.nosos"
    path.write_bytes(lzma.decompress(SAVED.read_bytes()))
    return snapshot_of(nosos.load(path)).sections


@pytest.mark.parametrize("marked", NOTES, ids=lambda marked: marked[:40])
def test_it_blanks_the_same_characters(older, marked):
    wanted = re.sub("«([^»]*)»", lambda section: " " * len(section[1]), marked)
    assert older.apply([re.sub("[«»]", "", marked)])[0] == [wanted]


def test_it_knows_that_its_rules_are_older(older):
    assert Sections.restore(older.state()).reads_by_older_rules
    assert not Sections().reads_by_older_rules
    assert not Sections("all", older.state().facts["headings"]).reads_by_older_rules
