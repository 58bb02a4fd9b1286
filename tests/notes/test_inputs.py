"""Small model-written files, each in a form that record systems really use."""

from pathlib import Path

import pytest

from nosos.notes import read_notes
from nosos.runtime.errors import NososError

INPUTS = Path(__file__).parent / "inputs"
WHEEZE, ASTHMA = "Wheeze at night.", "SNOMED:195967001 Asthma"


@pytest.mark.parametrize(
    ("name", "text", "label"),
    [
        ("big5.csv", "夜間咳嗽伴喘息三天，遇冷空氣加重", "哮喘"),
        ("rtf_cell.csv", "HPI: No fever\nCough for a week\nImpression:\nPneumonia", "Pneumonia"),
        ("note.rtf", "Cough, no fever.", ""),
        ("note.docx", "Cough, no fever.", ""),
        ("nested.json", "咳嗽3天\n伴发热", "肺炎"),
        ("fhir_binary.json", WHEEZE, ASTHMA),
        ("fhir_contained_binary.json", WHEEZE, ASTHMA),
        ("fhir_report.json", WHEEZE, ASTHMA),
        ("fhir_rtf.json", "Wheeze", ASTHMA),
        ("fhir_xhtml.json", "Wheeze", ASTHMA),
        ("fhir_gb2312.json", "患者頭痛，服用吲哚美辛、喆", ASTHMA),
        ("fhir_oid.json", WHEEZE, "ICD10:J45.909 Asthma"),
        ("fhir_oid_icd9.json", WHEEZE, ASTHMA),
        ("fhir_use.json", WHEEZE, "SNOMED:233604007 Pneumonia"),
        ("fhir_nullflavor.json", WHEEZE, "Gout"),
        ("fhir_absent.json", WHEEZE, "Asthma"),
        ("fhir_reasonref.json", WHEEZE, ASTHMA),
    ],
)
def test_the_first_record(name, text, label):
    records = read_notes(INPUTS / name)
    assert (records.texts[0], records.principal[0]) == (text, label)


def test_omop_marks_the_main_condition_by_type_or_status():
    assert read_notes(INPUTS / "omop_type").labels == ["OMOP:255848 Pneumonia"] * 5


def test_a_tab_in_an_omop_concept_name():
    assert read_notes(INPUTS / "omop_tab_in_concept").labels == ["OMOP:255848 Pneumonia", "OMOP:440674 Gout"]


@pytest.mark.parametrize(("name", "format"), [("note.hl7", "HL7 v2"), ("note.xml", "C-CDA")])
def test_an_unsupported_format_is_named_however_it_is_saved(save, name, format):
    content = (INPUTS / name).read_bytes()
    files = [
        save(content, f"own/{name}"),
        save(content, "txt/a.txt"),
        save(content.decode().encode("utf-16")),
    ]
    for path in (*files, files[0].parent, files[1].parent):
        with pytest.raises(NososError, match=format):
            read_notes(path)
