import io
from datetime import date

import polars as pl
import pytest

from nosos.notes import Records, open_notes, read_notes
from nosos.notes.frames import make_frame
from nosos.notes.given import as_sources
from nosos.runtime.errors import NososError

COLUMNS = {
    "id": [17, 18, 19],
    "MRN": [5.0, None, 7.0],
    "Visit date": [date(2024, 3, 5), None, date(2024, 3, 6)],
    "hospital": [69, 69, 20],
    "note": ["cough", None, "rash"],
    "diagnosis": [486.0, 250.1, None],
    "age": [4.0, None, 0.5],
}
RECORDS = Records(
    ["cough", "", "rash"],
    [("486",), ("250.1",), ()],
    ids=["17", "18", "19"],
    patients=["5", "", "7"],
    dates=["2024-03-05", "", "2024-03-06"],
    sites=["69", "69", "20"],
    fields={"age": ["4", "", "0.5"]},
)


@pytest.fixture(params=["pandas", "polars"])
def library(request):
    pytest.importorskip(request.param)
    return request.param


def only(sources):
    [source] = sources
    return Records.concatenate(source)


def test_a_frame_reads_as_a_file_does_and_comes_back(library):
    assert read_notes(make_frame(COLUMNS, library), fields="age") == RECORDS
    assert only(as_sources(RECORDS.to_frame(library), fields=["age"])) == RECORDS


def test_ids_are_alike_in_every_format(save):
    for write in (pl.DataFrame.write_excel, pl.DataFrame.write_parquet):
        write(pl.DataFrame(COLUMNS), stream := io.BytesIO())
        assert read_notes(save(stream.getvalue()), fields="age") == RECORDS
    records = read_notes(save('id,mrn,text\n17.0, 5 ,a\n 18,NULL,b\n"=""19""",7.00,c\n'))
    assert (records.ids, records.patients) == (RECORDS.ids, RECORDS.patients)
    pl.DataFrame({"id": [202403050001], "text": ["a"]}).write_excel(stream := io.BytesIO())
    assert read_notes(save(stream.getvalue())).ids == ["202403050001"]
    assert read_notes(save('id,text\n"1,001",a\n１００１,b\n1\xa0001,c\n007,d')).ids == [*["1001"] * 3, "007"]


@pytest.mark.parametrize(
    ("header", "options", "numbered"),
    [("id", {}, False), ("序号", {}, True), ("", {}, True), ("Unnamed: 0", {"id": "Unnamed: 0"}, True)],
)
def test_row_numbers_are_told_from_ids(save, header, options, numbered):
    assert read_notes(save(f"{header},text,label\n1,a,A\n"), **options).numbered is numbered


def test_a_named_pandas_index_is_a_column():
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS)
    assert read_notes(frame.set_index("id")).ids == RECORDS.ids
    assert read_notes(frame.drop(columns="id")[1:]).numbered


def test_python_takes_lists_and_never_splits_a_string(library):
    lists = make_frame({"text": ["a", "b"], "label": [["A;B", "C"], []]}, library)
    expected = [("A;B", "C"), ()]
    assert (
        read_notes(lists).diagnoses == read_notes(read_notes(lists).to_frame(library)).diagnoses == expected
    )
    assert only(as_sources(["a", "b"], lists["label"])).diagnoses == expected
    assert only(as_sources(["a", "b"], ["A;B", float("nan")])).diagnoses == [("A;B",), ()]
    strings = make_frame({"text": ["a"], "label": ["A;B"]}, library)
    [source] = as_sources(strings, separator=";")
    assert only([source]).diagnoses == [("A;B",)] and "kept whole" in source.remarks[0]
    assert open_notes(strings, separator=";").read().diagnoses == [("A", "B")]


def test_labels_beside_a_frame_or_named_in_it(library):
    frame = make_frame({"text": ["a", "b"], "truth": ["A", "B"]}, library)
    assert (
        only(as_sources(frame, "truth")).labels
        == only(as_sources(frame, frame["truth"])).labels
        == ["A", "B"]
    )
    assert only(as_sources(make_frame({"story": ["a"]}, library))).texts == ["a"]
    with pytest.raises(NososError, match=r"text, truth.*label="):
        as_sources(frame, labelled=True)
    with pytest.raises(NososError, match="1 for 2"):
        as_sources(frame, ["A"])


def test_options_given_with_a_call_bind_as_they_do_in_open_notes(library):
    frame = make_frame({"text": ["a", "b"], "label": ["A;B", "C"], "Age": [4, 70]}, library)
    options = {"separator": ";", "fields": "Age", "where": "age<18"}
    for notes in (frame, open_notes(frame)):
        [source] = as_sources(notes, None, options, fields=["sex"])
        assert only([source]) == Records(["a"], [("A", "B")], ["1"], fields={"age": ["4"]})
        assert source.choices == {"separator": ";", "fields": ("age",)}
    assert only(as_sources(frame, ["X", "Y"], {"where": "age>18"})).labels == ["Y"]
    assert only(as_sources(make_frame({"story": ["a"]}, library), ["A"])) == Records.of(
        ["a"], ["A"], ids=["1"]
    )
    with pytest.raises(NososError, match="no column 'pulse'"):
        as_sources(frame, None, {"fields": "pulse"})
    assert only(as_sources(read_notes(frame, fields="age"), None, {"fields": "Age"})).fields["age"] == [
        "4",
        "70",
    ]
    with pytest.raises(NososError, match="where= needs"):
        as_sources(["a"], None, {"where": "age<18"})
