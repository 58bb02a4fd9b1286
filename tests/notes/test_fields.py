import pytest

from nosos.notes import open_notes, read_notes
from nosos.notes.fields import canonical_fields, field_value, numbers_in
from nosos.notes.given import as_sources
from nosos.runtime.errors import NososError

WARD = """id,text,label,医院,就诊日期,年龄,Gender,Body Part,seen again
1,a,Gout|Flu,East,2020/12/31,4岁,男,HEAD,2021-01-05
2,b,flu,west,2021/1/1,18.0,F,Hand,2021-03-01
3,c,Gout,east ,2021/12/9,100,male,,
4,d,,north,,,,hand,2022-01-01
"""


@pytest.mark.parametrize(
    ("column", "canonical", "spellings"),
    [
        ("sex", "male", ["M", "male", " MALE ", "男", "男性"]),
        ("性别", "female", ["F", "Female", "女"]),
        (
            "Age",
            "4",
            [4, 4.0, "4", "4.0", "04", "4岁", "４歲", "4 years", "4y", "4 yo", "4-year-old", "48 months"],
        ),
        ("年龄", "0.5", ["6 months", "6m", "6个月", "0.5", "0,5", ".5"]),
        ("age", "1.5", ["1岁半", "1岁6个月", "1y 6m", "18 mo"]),
        ("Age (months)", "0.5", [6]),
        ("age", "90", ["90+"]),
        ("BP", "120/80", ["120/80", "120 / 80", "120/80 mmHg", "120/80mmHg"]),
        ("temp", "38.5", [38.5, "38.50", "3.85E+01", "38,5", "38.5℃", "38.5 C", "101.3 F"]),
        ("platelets", "1200", ["1,200", "1200.0"]),
        ("smoker", "yes", [True, "Y", "是"]),
        ("ward", "3a", ["3A"]),
        ("card", "110101199003071234", [110101199003071234]),
        ("age", "", [None, float("nan"), "", " ", "NA", "NULL", "n/a", "unknown", "不详", "-", "#DIV/0!"]),
    ],
)
def test_one_value_in_its_usual_spellings(column, canonical, spellings):
    assert {field_value(column, spelling) for spelling in spellings} == {canonical}


def test_one_record_and_its_numbers():
    fields = canonical_fields({"Gender": "M", "bodypart": "Head", "血压": "120/80"}, known=["body_part"])
    assert fields == {"sex": "male", "body_part": "head", "blood_pressure": "120/80"}
    assert list(map(numbers_in, ["120/80", "-0.5", "3a", "inf", ""])) == [(120, 80), (-0.5,), (), (), ()]


def test_fields_are_found_by_any_usual_name(save):
    source = open_notes(save(WARD), fields=["Age", "性别", "body_part"])
    assert source.read().fields == {
        "age": ["4", "18", "100", ""],
        "sex": ["male", "female", "male", ""],
        "body_part": ["head", "hand", "", "hand"],
    }
    assert source.choices == {"fields": ("age", "sex", "body_part")}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("pulse", "no column"), ("label", "must not"), ("id", "must not"), ("text", "must not")],
)
def test_a_field_must_exist_and_give_nothing_away(save, name, cause):
    with pytest.raises(NososError, match=cause):
        open_notes(save(WARD), fields=name)


def test_remembered_options_fill_only_what_the_caller_left_open(save):
    opened = open_notes(save(WARD), separator="none")
    [source] = as_sources(opened, fields=("sex", "heart_rate"), separator="|", diagnoses=None)
    [batch] = source
    assert batch.fields == {"sex": ["male", "female", "male", ""]}
    assert batch.diagnoses[0] == ("Gout|Flu",)
    assert source.choices == {"separator": "none"}
    assert "'heart_rate'" in opened.remarks[0]
    assert opened.read().fields == {}


@pytest.mark.parametrize(
    ("conditions", "ids"),
    [
        (["site=east"], "13"),
        (["医院 != EAST"], "24"),
        (["site=west|north"], "24"),
        (["date>=2021-01-01"], "23"),
        (["date<=2020"], "1"),
        (["date=2021-12"], "3"),
        (["date="], "4"),
        (["seen again<2021年3月1日"], "1"),
        (["age>=18"], "23"),
        (["age=18"], "2"),
        (["age<18", "sex=M"], "1"),
        (["label=Flu"], "12"),
        (["body part!="], "124"),
    ],
)
def test_conditions_compare_by_value(save, conditions, ids):
    source = open_notes(save(WARD), where=conditions)
    assert source.read().ids == list(ids)
    assert source.left_out.total() == 4 - len(ids)


@pytest.mark.parametrize(
    ("condition", "cause"), [("east", "such as"), ("ward=3", "no column"), ("site>e", "number")]
)
def test_a_condition_that_cannot_be_met_is_refused(save, condition, cause):
    with pytest.raises(NososError, match=cause):
        read_notes(save(WARD), where=condition)


def test_extra_columns_by_name_by_role_or_all(save):
    records = read_notes(save(WARD), extra=["sex", "date"])
    assert records.extra == {
        "sex": ["男", "F", "male", ""],
        "date": ["2020-12-31", "2021-01-01", "2021-12-09", ""],
    }
    assert records.column("Site") == ["East", "west", "East", "north"] and records.column("ward") is None
    assert list(read_notes(save(WARD), extra="*").extra) == [
        "医院",
        "就诊日期",
        "年龄",
        "Gender",
        "Body Part",
        "seen again",
    ]
