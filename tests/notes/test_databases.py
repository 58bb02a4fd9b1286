import gzip
import pickle

import pytest

from nosos.notes import Records, open_notes, read_notes
from nosos.runtime.errors import NososError

MIMIC_III = {
    "NOTEEVENTS.csv.gz": """ROW_ID,SUBJECT_ID,HADM_ID,CATEGORY,DESCRIPTION,ISERROR,TEXT
1,10,100.0,Discharge summary,Report,,"Chief Complaint:\nrigors"
2,10,100,Discharge summary,Addendum,,more
3,10,100,Nursing,Report,,slept
4,11,101,Discharge summary,Report,1,wrong chart
5,12,102,Discharge summary,Report,,deaf
6,13,,Discharge summary,Report,,cough
""",
    "DIAGNOSES_ICD.csv": "HADM_ID,SEQ_NUM,ICD9_CODE\n100,2,4019\n100,1,0389\n101,1,486\n102,1,389\n103,,\n",
    "PROCEDURES_ICD.csv": "HADM_ID,SEQ_NUM,ICD9_CODE\n100,1,9604\n",
    "D_ICD_DIAGNOSES.csv": "ICD9_CODE,SHORT_TITLE,LONG_TITLE\n0389,Septicemia NOS,Unspecified septicemia\n",
    "D_ICD_PROCEDURES.csv": "ICD9_CODE,SHORT_TITLE,LONG_TITLE\n0389,Op,An operation\n",
    "LICENSE.txt": "Terms",
}
DISCHARGE = "note_id,subject_id,hadm_id,note_type,text\n1-DS,1,7,DS,wheeze\n2-DS,2,8,DS,fall\n"
MIMIC_IV = {
    "note/discharge.csv": DISCHARGE,
    "note/discharge.csv.gz": DISCHARGE,
    "note/discharge_detail.csv": "note_id,subject_id,field_name\n1-DS,1,author\n",
    "note/radiology.csv": "note_id,subject_id,hadm_id,note_type,text\n1-RR,1,7,RR,clear lungs\n",
    "hosp/diagnoses_icd.csv.gz": "hadm_id,seq_num,icd_code,icd_version\n7,1,E8809  ,10\n8,1,E8809,9\n",
    "hosp/d_icd_diagnoses.csv": "icd_code,icd_version,long_title\nE8809,9,Fall\nE8809,10,Protein disorder\n",
}
OMOP = {
    "NOTE.csv": "note_id,person_id,note_text,visit_occurrence_id\n"
    "1,5,a,50\n2,5,b,51\n3,6,c,52\n4,6,d,53\n5,7,e,\n",
    "CONDITION_OCCURRENCE.csv": """condition_concept_id,visit_occurrence_id,condition_start_date,\
condition_status_concept_id,condition_source_value
11,50,2020-01-01,,
22,50,2020-01-03,32902,
22,51,2020-01-02,,
11,51,2020-01-01,,
0,52,2020-01-01,,038.9
11,,2020-01-01,,
""",
    "CONCEPT.csv": 'concept_id\tconcept_name\n9\t"Pink" eye\n11\tAsthma\n22\tPneumonia, viral\n',
}


def export(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder


@pytest.mark.parametrize("within", ["", "NOTEEVENTS.csv.gz"])
def test_mimic_iii_from_its_folder_or_its_note_table(tmp_path, within):
    notes = open_notes(export(tmp_path, MIMIC_III) / within, labelled=True, extra=["hadm_id"])
    notes = pickle.loads(pickle.dumps(notes))
    assert notes.read() == Records.of(
        ["Chief Complaint:\nrigors", "deaf"],
        ["ICD9:0389 Unspecified septicemia", "ICD9:389"],
        ids=["1", "5"],
        patients=["10", "12"],
        extra={"hadm_id": ["100", "102"]},
    )
    assert notes.left_out == {
        "an addendum, which has no admission sections": 1,
        "not a discharge summary": 1,
        "entered in error": 1,
        "no primary diagnosis for the admission": 1,
    }
    assert read_notes(tmp_path / within, labelled=False).ids == ["1", "5", "6"]
    assert read_notes(tmp_path / within, commonest=1).ids == ["1"]


def test_mimic_iv_keeps_icd_versions_apart(tmp_path):
    assert read_notes(export(tmp_path, MIMIC_IV)) == Records.of(
        ["wheeze", "fall"],
        ["ICD10:E8809 Protein disorder", "ICD9:E8809 Fall"],
        ids=["1-DS", "2-DS"],
        patients=["1", "2"],
    )
    assert read_notes(tmp_path / "note").labels is None
    with pytest.raises(NososError, match="diagnoses_icd"):
        read_notes(tmp_path / "note", labelled=True)


def test_a_cohort_cut_from_mimic_keeps_its_own_labels(tmp_path):
    export(
        tmp_path, MIMIC_III | {"cohort.csv": "note_id,subject_id,hadm_id,text,label\n1,10,100,rigors,Mine\n"}
    )
    assert read_notes(tmp_path / "cohort.csv").labels == ["Mine"]


def test_omop_takes_the_primary_condition_and_then_the_earliest(tmp_path):
    notes = open_notes(export(tmp_path, OMOP), labelled=True)
    labels = ["OMOP:22 Pneumonia, viral", "OMOP:11 Asthma", "038.9"]
    assert notes.read() == Records.of(["a", "b", "c"], labels, ids=["1", "2", "3"], patients=["5", "5", "6"])
    assert notes.left_out == {"no condition for the visit": 1, "not tied to a visit": 1}
    assert read_notes(tmp_path).labels == [*labels, "", ""]


def test_two_databases_in_one_folder_are_refused(tmp_path):
    with pytest.raises(NososError, match="different databases"):
        read_notes(export(tmp_path, MIMIC_III | OMOP))


def test_omop_dates_are_compared_as_dates_or_refused(tmp_path):
    def label(first, second):
        header = "condition_concept_id,visit_occurrence_id,condition_start_date"
        conditions = f"{header}\n11,50,{first}\n22,50,{second}\n"
        (tmp_path / "NOTE.csv").write_text(OMOP["NOTE.csv"])
        (tmp_path / "CONDITION_OCCURRENCE.csv").write_text(conditions)
        return read_notes(tmp_path).labels[0]

    assert label("2020/10/1", "2020/9/30") == "OMOP:22"
    with pytest.raises(NososError, match="year"):
        label("01/02/2020", "31/01/2020")


@pytest.mark.parametrize(
    ("files", "diagnoses", "age"),
    [
        (
            {
                "NOTEEVENTS.csv": "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CATEGORY,DESCRIPTION,ISERROR,TEXT\n"
                "1,5,7,2150-03-05,Discharge summary,Report,,cough\n",
                "DIAGNOSES_ICD.csv": "HADM_ID,SEQ_NUM,ICD9_CODE\n7,10,3\n7,2,2\n7,1,1\n",
                "PATIENTS.csv": "SUBJECT_ID,GENDER,DOB\n5,F,1850-01-01 00:00:00\n",
            },
            ("ICD9:1", "ICD9:2", "ICD9:3"),
            "90",
        ),
        (
            {
                "discharge.csv": "note_id,subject_id,hadm_id,charttime,text\n1,5,7,2150-03-05 09:00,a\n",
                "diagnoses_icd.csv": "hadm_id,seq_num,icd_code,icd_version\n7,2,I10,10\n7,1,J45,10\n",
                "d_icd_diagnoses.csv": "icd_code,icd_version,long_title\nJ45,10,Asthma; Mild\n",
                "patients.csv": "subject_id,gender,anchor_age,anchor_year\n5,F,50,2148\n",
            },
            ("ICD10:J45 Asthma; Mild", "ICD10:I10"),
            "52",
        ),
        (
            OMOP
            | {
                "NOTE.csv": "note_id,person_id,note_date,note_text,visit_occurrence_id\n"
                "1,5,2150-03-05,a,50\n",
                "PERSON.csv": "person_id,gender_concept_id,year_of_birth,month_of_birth\n5,8532,2149,9\n",
            },
            ("OMOP:22 Pneumonia, viral", "OMOP:11 Asthma"),
            "0.5",
        ),
    ],
)
def test_all_diagnoses_with_the_date_age_and_sex(tmp_path, files, diagnoses, age):
    records = read_notes(export(tmp_path, files), diagnoses="all", fields=["age", "sex"])
    assert (records.diagnoses, records.dates) == ([diagnoses], ["2150-03-05"])
    assert records.fields == {"age": [age], "sex": ["female"]}
    source = open_notes(tmp_path)
    assert source.read().diagnoses == [diagnoses[:1]] and "--diagnoses all" in source.remarks[0]
