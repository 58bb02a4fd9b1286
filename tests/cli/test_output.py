import polars as pl
import pytest

from nosos import NososError
from nosos.cli.output import write_spreadsheet
from nosos.runtime import workbook


def test_text_stays_text_in_a_workbook(tmp_path):
    texts = ["=1+1", "007", "https://example.org", "<r><t>&</t></r>", "咳嗽\n三天"]
    rows = [[text, 0.5, True] for text in [*texts, "\ud83d", "😷" * 20_000]]
    write_spreadsheet(tmp_path / "a.xlsx", ["=text", "share", "sure"], rows)
    frame = pl.read_excel(tmp_path / "a.xlsx")
    assert frame.schema == {"=text": pl.String, "share": pl.Float64, "sure": pl.Boolean}
    assert frame["=text"].to_list() == [*texts, "?", "😷" * 16_383 + "…"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.xlsx"]


def test_rows_past_a_full_sheet_go_on_to_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_ROWS_A_SHEET", 2)
    write_spreadsheet(tmp_path / "a.xlsx", ["id"], [["a"], ["b"], ["c"]])
    sheets = pl.read_excel(tmp_path / "a.xlsx", sheet_id=0).values()
    assert [sheet["id"].to_list() for sheet in sheets] == [["a", "b"], ["c"]]


def test_a_workbook_never_replaces_its_input(tmp_path):
    (tmp_path / "a.xlsx").write_text("notes")
    with pytest.raises(NososError, match="would be lost"):
        write_spreadsheet(tmp_path / "a.xlsx", ["id"], [], tmp_path / "a.xlsx")


def test_columns_that_excel_would_drop_are_refused(tmp_path):
    with pytest.raises(NososError, match="16,384 columns"):
        write_spreadsheet(tmp_path / "a.xlsx", ["x"] * 16_385, [])
