"""The same notes in each format that nosos reads. A writer takes a path, and returns the one it wrote."""

import gzip
import json
from base64 import b64encode

import polars as pl


def _table(suffix, save):
    def write(path, texts, labels):
        save(pl.DataFrame({"text": texts, "label": labels}), path := path.with_suffix(suffix))
        return path

    return write


def _gzipped(table, path):
    path.write_bytes(gzip.compress(table.write_csv().encode(), 1))


def _text_files(folder, texts, labels):
    for row, (text, code) in enumerate(zip(texts, _codes(labels), strict=True)):
        (folder / code).mkdir(parents=True, exist_ok=True)
        (folder / code / f"{row}.txt").write_text(text, "utf-8")
    return folder


def _fhir(folder, texts, labels):
    folder.mkdir()
    with (folder / "export.ndjson").open("w") as file:
        for row, (text, label) in enumerate(zip(texts, labels, strict=True)):
            shared = {"id": str(row), "subject": {"reference": f"Patient/{row}"}}
            visit = {"reference": f"Encounter/{row}"}
            attachment = {"contentType": "text/plain", "data": b64encode(text.encode()).decode()}
            note = {"content": [{"attachment": attachment}], "context": {"encounter": [visit]}}
            for kind, fields in (
                ("Encounter", {}),
                ("Condition", {"encounter": visit, "code": {"text": label}}),
                ("DocumentReference", note),
            ):
                print(json.dumps({"resourceType": kind, **shared, **fields}), file=file)
    return folder


def _mimic(folder, texts, labels):
    rows = range(len(texts))
    return _tables(
        folder,
        discharge={"note_id": rows, "subject_id": rows, "hadm_id": rows, "text": texts},
        diagnoses_icd={"hadm_id": rows, "seq_num": 1, "icd_code": _codes(labels), "icd_version": 9},
    )


def _omop(folder, texts, labels):
    rows = range(len(texts))
    return _tables(
        folder,
        NOTE={"note_id": rows, "person_id": rows, "note_text": texts, "visit_occurrence_id": rows},
        CONDITION_OCCURRENCE={"condition_concept_id": _codes(labels), "visit_occurrence_id": rows},
    )


def _tables(folder, **tables):
    folder.mkdir()
    for name, columns in tables.items():
        pl.DataFrame(columns).write_csv(folder / f"{name}.csv")
    return folder


def _codes(labels):
    codes = {}
    return [codes.setdefault(label, str(100 + len(codes))) for label in labels]


WRITERS = {
    "CSV": _table(".csv", pl.DataFrame.write_csv),
    "gzipped CSV": _table(".csv.gz", _gzipped),
    "Excel": _table(".xlsx", pl.DataFrame.write_excel),
    "JSON": _table(".json", pl.DataFrame.write_json),
    "JSON Lines": _table(".jsonl", pl.DataFrame.write_ndjson),
    "Parquet": _table(".parquet", pl.DataFrame.write_parquet),
    "text files": _text_files,
    "FHIR": _fhir,
    "MIMIC": _mimic,
    "OMOP": _omop,
}
