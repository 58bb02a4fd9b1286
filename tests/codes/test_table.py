import json
import pickle

import polars as pl
import pytest

from nosos import NososError
from nosos.codes import CodeTable, Entry, open_codes
from nosos.runtime import store

CHINESE = """code,name
A01,伤寒和副伤寒
A01.0,伤寒
A01.001,伤寒
A01.003+G01*,伤寒并发脑膜炎
I10,特发性高血压
I10xx02,高血压
I10xx02,高血压病
M80,骨质疏松伴有病理性骨折
M801000/3,癌
T10,上肢骨折
"""


@pytest.fixture
def chinese(tmp_path):
    (tmp_path / "codes.csv").write_text(CHINESE, "gb18030")
    return open_codes(tmp_path / "codes.csv")


def code_of(table, label):
    row = table.find(label)
    return None if row is None else table[row].code


def test_icd10cm_has_titles_terms_and_parents():
    table = open_codes("icd10cm")
    spellings = ["J18.9", "j189", "J18.9 Pneumonia", "icd10:J18.9", "Pneumonia (J18.9)", "Ｊ１８．９"]
    assert {code_of(table, label) for label in [*spellings, "pneumonia, unspecified organism"]} == {"J18.9"}
    assert "high blood pressure" in table[table.find("I10X")].terms
    assert table[table.parents[table.find("S72.001A")]].code == "S72.001"
    assert [table.at_level("S72.001A", level) for level in (3, 4, 7)] == ["S72", "S72.0", "S72.001A"]
    assert [table.nearest(label) for label in ("1", "ICD9:V10.3", "T10 fracture")] == [None] * 3
    assert sum(tensor.nbytes for tensor in table.state().tensors.values()) < 5_000_000


@pytest.mark.parametrize(
    ("label", "code"),
    [
        ("伤寒", "A01.001"),
        ("a010", "A01.0"),
        ("A01.003", "A01.003+G01*"),
        ("A01.003†G01*", "A01.003+G01*"),
        ("A01.001伤寒", "A01.001"),
        ("伤寒（A01.0）", "A01.0"),
        ("I10XX02", "I10xx02"),
        ("感冒", None),
        ("", None),
    ],
)
def test_a_label_is_found_by_code_or_name(chinese, label, code):
    assert code_of(chinese, label) == code


def test_every_row_has_a_key_of_its_own_that_finds_it(chinese):
    keys = [chinese.key_of(row) for row in range(len(chinese))]
    assert [chinese.find(key) for key in keys] == list(range(len(chinese)))
    assert chinese.key("高血压") == chinese.key("I10xx02") != chinese.key("高血压病")
    assert chinese.key("I10xx02 高血压病") == chinese.key("高血压病")


def test_parents_follow_from_the_codes(chinese):
    parents = {entry.code: entry.parent for entry in chinese}
    assert [parents[code] for code in ("A01.003+G01*", "I10xx02", "M801000/3")] == ["A01.0", "I10", ""]
    labels = ["伤寒并发脑膜炎", "高血压病", "癌", "感冒", "A01.09", "K35.80"]
    assert [chinese.at_level(label, 3) for label in labels] == ["A01", "I10", "癌", "感冒", "A01", "K35"]
    assert chinese[chinese.nearest("A01.09")].code == "A01.0"


def test_only_codes_of_the_level_with_a_name_of_their_own_are_suggested(chinese):
    def suggested(table):
        return {entry.code for entry, may in zip(table, table.suggestible, strict=True) if may}

    assert suggested(chinese) == {entry.code for entry in chinese} - {"A01.0"}
    assert suggested(chinese.with_level(4)) == {"A01", "A01.0", "I10", "M80", "M801000/3", "T10"}
    assert chinese[chinese.with_level(3).counted_as[chinese.find("A01.003")]].code == "A01"
    assert len(CodeTable.of([]).suggestible) == 0


def test_icd10_codes_know_their_sex_and_other_codes_are_not_taken_for_them():
    icd = CodeTable.of([Entry("C61", "Prostate cancer"), Entry("J45", "Asthma"), Entry("N89", "Vagina")])
    assert [entry.sex for entry in icd] == ["male", "", "female"]
    assert [entry.sex for entry in CodeTable.of([Entry("N89", "Migraine"), Entry("R96", "Asthma")])] == [
        "",
        "",
    ]


def test_a_table_of_full_codes_gains_their_categories():
    table = CodeTable.of([Entry("038.9", "Septicemia"), Entry("038.0", "Strep"), Entry("389", "Deafness")])
    assert [entry.code for entry in table] == ["038", "038.0", "038.9", "389"]
    assert {code_of(table, label) for label in ("0389", "ICD9:0389 Sepsis", "038.9 Sepsis")} == {"038.9"}
    assert table.at_level("Strep", 3) == "038"


def test_where_codes_do_not_nest_a_level_is_a_depth(tmp_path):
    rows = [
        {"code": "900", "name": "Herz", "parent": "", "terms": ""},
        {"code": "17", "name": "Rhythmusstörung", "parent": "900", "terms": "Arrhythmie | Herzstolpern"},
        {"code": "42", "name": "Vorhofflimmern", "parent": "17", "terms": ""},
    ]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    pl.DataFrame(rows[::-1]).write_excel(tmp_path / "b.xlsx")
    table = open_codes(tmp_path / "a.json")
    assert (
        table == open_codes(tmp_path / "b.xlsx") == open_codes(pl.DataFrame(rows).rename({"name": "Titel"}))
    )
    assert table[table.find("17")].terms == ("Arrhythmie", "Herzstolpern")
    assert [table.at_level("42", level) for level in (1, 2, 3)] == ["900", "17", "42"]
    assert table.find("17 Jahre Husten") is None


def test_a_table_survives_a_file_and_a_pickle(chinese, tmp_path):
    store.write(tmp_path / "table", chinese.state())
    opened = CodeTable(store.read(tmp_path / "table"))
    assert list(opened) == list(pickle.loads(pickle.dumps(opened))) == list(chinese)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\ncough,Cold\n", "columns code and name"),
        ("code,name\n", "holds no codes"),
        ("code,name,parent\nA,a,B\nB,b,A\n", "own ancestor"),
        ("code,name\n" + "".join(f"{code},x\n" for code in range(100_001)), "100,000 codes"),
    ],
    ids=["notes", "empty", "circle", "large"],
)
def test_a_bad_table_is_refused(tmp_path, text, message):
    (tmp_path / "codes.csv").write_text(text)
    with pytest.raises(NososError, match=message):
        open_codes(tmp_path / "codes.csv")
