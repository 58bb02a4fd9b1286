import csv
import gzip
import io
import json
import pickle
import subprocess
import sys
import tracemalloc

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from nosos.notes import Records, open_notes, read_notes
from nosos.notes.tables import table
from nosos.runtime.errors import NososError

HEADER = ["id", "text", "label"]
ROWS = [
    ["007", 'Fever, 39°C; "worst ever"\nheadache', "0389"],
    ["8", "NA", "389"],
    ["9", "None", "250.00"],
    ["1e3", "=1+1", "250.0"],
    ["11", "Ménière’s, again", "null"],
]
CHINESE = [["1", "咳嗽三天，伴发热", "肺炎"], ["2", "头痛一周", "偏头痛"]]


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def as_workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
            if name == "hidden":
                sheet.hide()
    return stream.getvalue()


def as_parquet(frame):
    stream = io.BytesIO()
    frame.write_parquet(stream)
    return stream.getvalue()


def notes_of(rows):
    ids, texts, labels = map(list, zip(*rows, strict=True))
    return Records.of(texts, labels, ids=ids)


def refusal(path, **options):
    with pytest.raises(NososError) as caught:
        read_notes(path, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


CLEAN = as_csv([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in HEADER}
FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "cp1252.csv": CLEAN.encode("cp1252"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "semicolons.csv": as_csv([HEADER, *ROWS], delimiter=";"),
    "hint.csv": "sep=;\r\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "unicode.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "mac.csv": as_csv([HEADER, *ROWS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title.csv": "Notes\nWard 3, March\n\n" + CLEAN,
    "blank-rows.csv": as_csv([[], HEADER, [], *ROWS[:2], ["", " ", ""], *ROWS[2:], [], ["", "", ""]]),
    "footer.csv": CLEAN + "(5 rows)\n",
    "padded.csv": as_csv([[*row, "", ""] for row in [HEADER, *ROWS]]),
    "index.csv": as_csv([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "joined.csv": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "shouted.csv": as_csv([[" ID", "Note_Text ", "DIAGNOSIS (ICD-9)"], *ROWS]),
    "packed.csv.gz": gzip.compress(CLEAN.encode(), mtime=0),
    "array.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"count": 5, "notes": RECORDS}),
    "columns.json": json.dumps(COLUMNS),
    "pandas.json": json.dumps({name: dict(enumerate(values)) for name, values in COLUMNS.items()}),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "book.xlsx": as_workbook(notes=[["Ward 3"], [], HEADER, *ROWS[:2], [], *ROWS[2:]]),
    "table.parquet": as_parquet(pl.DataFrame(COLUMNS)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_result_from_a_file_a_worker_and_a_pipe(save, monkeypatch, name):
    path = save(FORMS[name], name)
    assert read_notes(path) == notes_of(ROWS)
    assert pickle.loads(pickle.dumps(open_notes(path))).read() == notes_of(ROWS)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    piped = open_notes("-")
    assert list(piped) == list(piped) == [notes_of(ROWS)]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-16", "utf-16-le"])
def test_chinese_encodings(save, encoding):
    content = as_csv([["门诊记录"], ["编号", "主诉", "诊断"], *CHINESE]).encode(encoding)
    assert read_notes(save(content)) == notes_of(CHINESE)


@pytest.mark.parametrize(("late", "encoding"), [("39°C", "utf-8"), ("39°C", "cp1252"), ("咳嗽三天", "gbk")])
def test_the_first_letter_outside_ascii_may_come_late(save, late, encoding):
    content = "text,label\n" + "fever and a dry cough,Flu\n" * 12_000 + f"{late},Flu\n"
    assert read_notes(save(content.encode(encoding))).texts[-1] == late


def test_a_given_encoding_is_used_and_checked(save):
    path = save("text\nból głowy\n".encode("cp1250"))
    assert read_notes(path, encoding="cp1250").texts == ["ból głowy"]
    assert "--encoding" in refusal(path, encoding="utf-8")
    assert "Unknown encoding" in refusal(path, encoding="polish")
    assert read_notes(save("\ufefftext\nfever\n"), encoding="utf-8").texts == ["fever"]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text('ab ,;|\t"\r\n咳😀\\', max_size=12), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_any_text_comes_back_as_written(tmp_path_factory, texts, delimiter):
    rows = [[str(number), text, "Flu"] for number, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(as_csv([HEADER, *rows], delimiter=delimiter).encode())
    assert read_notes(path) == notes_of(rows)


def test_numbers_in_typed_formats_are_spelled_as_a_person_would(save):
    book = as_workbook(notes=[HEADER, [1, "cough", 486], [2, "thirst", 250.1], [3, "NA", "NULL"]])
    assert read_notes(save(book)) == Records.of(
        ["cough", "thirst", "NA"], ["486", "250.1", "NULL"], ids=["1", "2", "3"]
    )
    frame = pl.DataFrame({"text": ["cough", "thirst", "rash"], "label": [486.0, float("nan"), None]})
    assert read_notes(save(as_parquet(frame))).labels == ["486", "", ""]
    lines = '{"text": "a", "label": 250.00}\n{"text": "b", "label": 250.0}\n{"text": null, "label": NaN}\n{}'
    assert read_notes(save(lines)).labels == ["250.00", "250.0", "", ""]


def test_sheets_with_one_header_are_one_table_and_the_rest_are_reported(save):
    book = as_workbook(
        cover=[["Exported in March"], ["by ward 3"]],
        may=[HEADER, ROWS[0]],
        hidden=[HEADER, ROWS[2]],
        june=[["June"], HEADER, ROWS[1]],
    )
    notes = open_notes(save(book))
    assert notes.read() == notes_of(ROWS[:2])
    assert "'may' + 'june'" in notes.description
    assert list(notes.left_out) == ["on sheet 'cover', whose columns differ"]


@pytest.mark.parametrize(
    "content",
    [
        "text\nfever\n\nrash\n",
        'text\r\nfever\r\n""\r\nrash\r\n\r\n',
        '["fever", null, "rash"]',
        "text,ward\nfever,3\n,4\nrash",
        as_workbook(notes=[["text"], ["fever"], [], ["rash"]]),
        as_parquet(pl.DataFrame({"text": ["fever", None, "rash"]})),
    ],
    ids=range(6),
)
def test_an_empty_note_keeps_its_row(save, content):
    assert read_notes(save(content)) == Records.of(["fever", "", "rash"], ids=["1", "2", "3"])


def test_in_one_column_a_comma_belongs_to_the_note(save):
    texts = ["fever, cough", "history, rash; itch", "pain, worse at night"]
    assert read_notes(save("\n".join(["text", *texts]))).texts == texts


def test_a_json_key_may_first_appear_in_the_last_record(save):
    lines = '{"主诉": "咳嗽"}\n' * 3_000 + '{"主诉": "咳嗽", "现病史": "三天", "诊断": "肺炎"}'
    notes = read_notes(save(lines))
    assert (notes.texts[-1], notes.labels[-1]) == ("咳嗽\n三天", "肺炎")


def test_spaces_after_commas(save):
    assert read_notes(save('text, label\nfever, "Flu, type A"\n')).labels == ["Flu, type A"]


def test_long_notes_are_whole_up_to_the_limit(save):
    note = "cough\n" * 34_000
    assert read_notes(save(as_csv([HEADER, ["1", note, "Flu"]]))).texts == [note]
    assert "1,000,000" in refusal(save(as_csv([HEADER, ["1", note * 5, "Flu"]])))


@pytest.mark.parametrize(
    ("header", "text", "label"),
    [
        ("主诉,现病史,诊断", "a\nb", "c"),
        ("主訴,現病史,診斷", "a\nb", "c"),
        ("Chief Complaint,Diagnosis,Age", "a", "b"),
        ("HPI,Assessment and Plan,Diagnosis", "a", "c"),
        ("主诉,入院诊断,出院诊断", "a", "c"),
        ("icd_code,symptoms,description", "b", "a"),
        ("description,icd10,diagnosis", "a", "c"),
    ],
)
def test_usual_headers_need_no_flag_and_no_text_column_gives_the_diagnosis_away(save, header, text, label):
    assert read_notes(save(f"{header}\na,b,c\n"), labelled=True) == Records.of([text], [label], ids=["1"])


def test_named_columns(save):
    path = save("Key,Story,More,Code,Who,Department\nk,a,b,c,p,ENT\nl,d,,e,q,\n")
    notes = read_notes(
        path, text=["More", "story"], label="Code", id="Key", patient="Who", extra=["department"]
    )
    assert notes == Records.of(
        ["b\na", "d"], ["c", "e"], ids=["k", "l"], patients=["p", "q"], extra={"department": ["ENT", ""]}
    )
    assert "both the text and the label" in refusal(path, text="Code", label="Code")


def test_patients_and_the_description(save):
    notes = open_notes(save("病案号;主诉;诊断\n0042;咳嗽三天;肺炎\n".encode("gbk")))
    assert notes.read().patients == ["0042"]
    assert notes.description == "CSV with semicolons, gb18030; text: 主诉; label: 诊断; patient: 病案号"
    assert read_notes(save('{"note": "a", "patient": {"id": 7}}')).patients == ["7"]


def test_labels_are_demanded_ignored_or_taken(save):
    assert "--label" in refusal(save("text\nfever\n"), labelled=True)
    assert read_notes(save("text\nfever\n")).labels is None
    assert read_notes(save("text,label,diagnosis\nfever,a,b\n"), labelled=False).labels is None
    assert read_notes(save("text,label\nfever,\nrash\n"), labelled=True).labels == ["", ""]


@pytest.mark.parametrize(
    ("header", "options", "flag"),
    [
        ("text,note,label", {}, "--text"),
        ("text,label,diagnosis", {}, "--label"),
        ("foo,bar,baz", {}, "--text"),
        ("id,text,label", {"id": "key"}, "--id"),
    ],
)
def test_an_unclear_column_lists_the_columns_and_the_flag(save, header, options, flag):
    message = refusal(save(f"{header}\n1,fever,Flu\n"), **options)
    assert header.replace(",", ", ") in message and flag in message and "fever" not in message


@pytest.mark.parametrize(
    "content",
    [
        "Ann has a fever,Flu\nrash,Measles\n",
        "1,fever,Flu\n2,rash,Measles\n",
        "fever,Flu\ncough,Flu\n",
        "fever\nrash\n",
        "rash,Measles\nfever,Allergies\ncough,Flu\n",
        "王某发热,感冒\n咳嗽,肺炎\n",
        "fever since May,Flu\nAnn has a fever,condition\n",
    ],
)
def test_a_file_with_no_header_is_never_quoted(save, content):
    message = refusal(save(content))
    assert "header" in message and "fever" not in message and "发热" not in message


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ('text,label\nrash,A\n"fever,B\ncough,C\n', "row 3"),
        ('text,label\n"fever,B\n"cough, dry",C\n', "row 2"),
        ("text,label\nrash,A\nfever, cough,B\n", "row 3"),
        ("text,label,\nrash,A,\nfever, cough,B\n", "row 3"),
        ('{"text": "rash"}\n\n{"text": "fever}\n{"text": "cough"}\n', "line 3"),
        ('[{"text": "rash"},\n{"text": "fever"}', "row 2"),
        (gzip.compress(as_csv([HEADER, *([n, "fever", n] for n in range(30_000))]).encode())[:-900], "row"),
        ('{"notes": [\n{"text": "rash"},\n{"text": "cough"},\n{"text": fever}\n]}', "line 4"),
        (gzip.compress(b"text\nfever\n")[:-6], "cut off"),
        (FORMS["book.xlsx"][:-200], "damaged"),
        (FORMS["table.parquet"][:-20], "damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        ("", "empty"),
    ],
    ids=range(13),
)
def test_a_broken_file_is_refused_by_name_and_place(save, content, place):
    message = refusal(save(content))
    assert "notes.csv" in message and place in message and "fever" not in message


def test_a_missing_or_changed_file(save, tmp_path):
    assert "absent.csv" in refusal(tmp_path / "absent.csv")
    notes = open_notes(save(CLEAN))
    save(CLEAN + "12,rash,Measles\n")
    with pytest.raises(NososError, match="changed"):
        list(notes)


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_batches_keep_memory_flat(save, monkeypatch, kind):
    monkeypatch.setattr(table, "BATCH_CHARACTERS", 300_000)
    texts = [f"{number} " + "cough " * 1_000 for number in range(2_000)]
    notes = open_notes(save(json.dumps(texts) if kind == "json" else "\n".join(["text", *texts])))
    assert notes.read().texts == texts
    tracemalloc.start()
    largest = max(sum(map(len, batch.texts)) for batch in notes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert largest < 450_000 and peak < 3_000_000


def test_commonest_counts_spellings_of_one_disease_together(save):
    labels = ["Flu", "Asthma", "Gout", "asthma ", "Flu", "ASTHMA", "Croup", "Croup", ""]
    notes = open_notes(save(as_csv([["text", "label"], *(["x", label] for label in labels)])), commonest=2)
    for _ in range(2):
        assert notes.read().ids == ["2", "4", "6", "7", "8"]
        assert notes.left_out == {"not among the 2 commonest diseases": 3, "no diagnosis": 1}


def test_a_csv_loads_nothing_heavy(save):
    code = "import sys, nosos.notes as n; n.read_notes(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, save(CLEAN)], text=True).split()
    assert not {"polars", "fastexcel", "numba", "scipy"} & set(loaded)
