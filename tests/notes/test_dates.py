from datetime import date

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nosos.notes import open_notes, read_notes
from nosos.notes.dates import as_date
from nosos.notes.tables import table
from nosos.runtime.errors import NososError


def dated(*dates, name="date"):
    return f"text,{name}\n" + "".join(f'cough,"{day}"\n' for day in dates)


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2024-03-05",
            "2024/3/5",
            "2024.03.05",
            " 2024-03-05 ",
            "２０２４－０３－０５",
            "20240305",
            "20240305.0",
        ),
        *("2024-03-05T23:30:00-05:00", "2024/3/5 2:30 PM", "20240305143000", "2024-03-05 14:30:00.123"),
        *(
            "2024年3月5日",
            "2024年03月05日14时30分",
            "2024年3月5号 下午2:30",
            "45356",
            "45356.604",
            "1709596800000",
        ),
        *(
            "5 Mar 2024",
            "March 5, 2024",
            "Tuesday, March 5th, 2024 at 14:30",
            "05-Mar-24",
            "05MAR2024:14:30:00",
        ),
    ],
)
def test_dates_as_people_save_them(save, written):
    assert read_notes(save(dated(written, "", "NULL")), date="date").dates == ["2024-03-05", "", ""]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    days=st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), max_size=4),
    form=st.sampled_from(["%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%d.%m.%Y", "%m-%d-%y", "%b %d %Y", "%d %B %y"]),
)
@example(days=[date(1970, 1, 1)], form="%d %B %y")
def test_one_clear_date_settles_the_column(tmp_path_factory, days, form):
    days.append(date(1999, 12, 25))
    path = tmp_path_factory.getbasetemp() / "dates.csv"
    path.write_text(dated(*(day.strftime(form) for day in days)))
    assert read_notes(path).dates == list(map(str, days))


def test_the_clear_date_may_be_in_a_later_batch(save, monkeypatch):
    monkeypatch.setattr(table, "BATCH_CHARACTERS", 50)
    assert read_notes(save(dated(*["01/02/2024"] * 9, "13/02/2024"))).dates[0] == "2024-02-01"


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "ambiguous.*--date-order"),
        (["24/03/05", "24/03/28"], "ambiguous.*year"),
        (["13/01/2024", "01/13/2024"], "day first and some the month"),
        (["last spring", "Monday"], "2024-03-15"),
    ],
)
def test_unclear_dates_stop_a_command_only_if_they_were_asked_for(save, dates, cause):
    path = save(dated(*dates))
    for asking in ({"date": "date"}, {"where": "date>=2024-01-01"}):
        with pytest.raises(NososError, match=cause):
            read_notes(path, **asking)
    source = open_notes(path)
    assert source.read().dates is None
    assert "'date' is not used" in source.remarks[0]


def test_the_order_can_be_given(save):
    path = save(dated("01/02/03", name="就诊日期"))
    orders = {"dmy": "2003-02-01", "mdy": "2003-01-02", "ymd": "2001-02-03"}
    assert {order: read_notes(path, date_order=order).dates[0] for order in orders} == orders


def test_one_bad_date_is_missing_or_named(save):
    path = save(dated("2024-02-01", "2024-02-30", "2024-02-02"))
    source = open_notes(path)
    assert source.read().dates == ["2024-02-01", "", "2024-02-02"]
    assert "1 row" in source.remarks[0]
    with pytest.raises(NososError, match="row 3"):
        read_notes(path, date="date")


def test_a_date_by_itself():
    assert [as_date("13/1/2024"), as_date("")] == ["2024-01-13", ""]
    with pytest.raises(NososError, match="ambiguous"):
        as_date("2/1/2024")
