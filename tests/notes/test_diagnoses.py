import csv
import io

import pytest

from nosos.notes import open_notes, read_notes
from nosos.runtime.errors import NososError


def labelled(label):
    stream = io.StringIO()
    csv.writer(stream).writerows([["text", "label"], ["cough", label]])
    return stream.getvalue()


@pytest.mark.parametrize(
    ("cell", "diagnoses"),
    [
        ("A;B", ["A", "B"]),
        ("B; A;", ["B", "A"]),
        ("A | B|A", ["A", "B"]),
        ("A\r\nB", ["A", "B"]),
        ("高血压；糖尿病", ["高血压", "糖尿病"]),
        ("1.肺炎 2.贫血", ["肺炎", "贫血"]),
        ("1、肺炎，2、贫血。", ["肺炎", "贫血"]),
        ("1.2型糖尿病2.高血压3级", ["2型糖尿病", "高血压3级"]),
        ("①肺炎②贫血", ["肺炎", "贫血"]),
        ("(1) Gout (2) Asthma", ["Gout", "Asthma"]),
        ("1. J12.9; 2. E11.2\n3. Node of 4.5 cm", ["J12.9", "E11.2", "Node of 4.5 cm"]),
        ("1) Diabetes (type 2) 2) Gout", ["Diabetes (type 2)", "Gout"]),
        ("1.肺炎", ["肺炎"]),
        ("ICD10:I21.9 MI; ICD10:J45 Asthma", ["ICD10:I21.9 MI", "ICD10:J45 Asthma"]),
        ("icd10:I21.9; icd10:J45", ["icd10:I21.9", "icd10:J45"]),
        ("ICD9:40390 Kidney disease; unspecified", ["ICD9:40390 Kidney disease; unspecified"]),
        ("瓣膜病（主动脉瓣返流；三尖瓣返流）；肾结石", ["瓣膜病（主动脉瓣返流；三尖瓣返流）", "肾结石"]),
        ("Burn (arm; leg; Gout", ["Burn (arm", "leg", "Gout"]),
        ('["A; left", 250.00]', ["A; left", "250.00"]),
        ("['A', \"Crohn's\"]", ["A", "Crohn's"]),
        ("[]", []),
        ("[D]Fever [NOS]", ["[D]Fever [NOS]"]),
        ("STRAIN, SPRAIN", ["STRAIN, SPRAIN"]),
        ("1.5", ["1.5"]),
        (" ", []),
    ],
)
def test_the_diagnoses_in_a_cell(save, cell, diagnoses):
    assert read_notes(save(labelled(cell))).diagnoses == [tuple(diagnoses)]


def test_a_separator_replaces_the_usual_ones(save):
    path = save(labelled("Burn (arm, leg), Gout; acute"))
    assert read_notes(path, separator=",").diagnoses == [("Burn (arm, leg)", "Gout; acute")]
    assert read_notes(path, separator="none").diagnoses == [("Burn (arm, leg), Gout; acute",)]
    assert read_notes(path, separator=",", diagnoses="principal").diagnoses == [("Burn (arm, leg)",)]


def test_the_items_of_a_json_list_are_not_split(save):
    path = save('{"text": "a", "labels": ["A; left", "B"]}\n{"text": "b", "labels": "C|D"}')
    assert read_notes(path).diagnoses == [("A; left", "B"), ("C", "D")]


@pytest.mark.parametrize(
    "columns",
    [
        "label,label_2,label_3",
        "dx1,dx2,dx3",
        "Diagnosis 1,Diagnosis 2,Diagnosis 10",
        "icd10_1,icd10_2,icd10_3",
        "Primary diagnosis,Secondary diagnosis,Other diagnoses",
        "主要诊断,其他诊断1,其他诊断2",
        "出院诊断,出院诊断2,出院诊断三",
    ],
)
def test_numbered_columns_are_read_on_request_and_mentioned_otherwise(save, columns):
    path = save(f"text,{columns},ward 2,label_date\na,A,B,C|A,x,y\nb,B,,NA,x,y\n")
    assert read_notes(path, diagnoses="all").diagnoses == [("A", "B", "C"), ("B",)]
    for choice, remarks in ((None, 1), ("principal", 0)):
        source = open_notes(path, diagnoses=choice)
        assert source.read().diagnoses == [("A",), ("B",)]
        assert len(source.remarks) == remarks
        assert all("--diagnoses all" in remark and "1 row" in remark for remark in source.remarks)


def test_commonest_counts_every_diagnosis(save):
    assert read_notes(save("text,label\na,A|B\nb,C|B\nc,D\n"), commonest=1).diagnoses == [("B",), ("B",)]


@pytest.mark.parametrize(
    "row",
    [
        "Fell at home, has had two strokes and lives alone,Fracture",
        "Fell at home, has had two strokes and lives alone,Sprain",
        "Fell at home,dizzy,Fracture",
        "在家跌倒,独居且曾两次中风,Fracture",
        "Fell at home, lives alone\nsince May,Fracture,3",
        "Fracture," + "fell at home " * 30 + ",3",
    ],
)
def test_a_piece_of_a_note_never_becomes_a_label(save, row):
    with pytest.raises(NososError, match="row 6") as caught:
        read_notes(save(f"text,label,ward\nfall,Fracture,3\n\nwheeze,Asthma,4\nhot toe,Gout\n{row}\n"))
    assert "home" not in str(caught.value).partition("row 6")[2]


@pytest.mark.parametrize(
    "rows",
    [
        "a, Gout,3\nb,Flu,3\nc, Heart failure,3",
        "a, heart failure,3\nb, gout,3\nc, gout,4",
        "a,Gout,Flu\nb,Flu,Gout\nc,Flu,",
        "a,Gout,\nb,Flu,\nc,Croup,Flu\nd,Flu,\ne,Flu,",
    ],
)
def test_odd_labels_are_still_labels(save, rows):
    assert len(read_notes(save(f"text,label,comorbidity\n{rows}\n"))) == rows.count("\n") + 1
