"""The frame and its parts pass the browser check, and the check fails where it should."""

from datetime import date

import pytest
from matplotlib.figure import Figure

from nosos.reports import page
from nosos.reports.figures import PANEL, drawing
from nosos.reports.page import About, described_data, write_page

LONG_NAMES = ["Pneumonoultramicroscopicsilicovolcanoconiosis" * 2, "慢性阻塞性肺疾病伴有急性下呼吸道感染" * 3]
TEMPLATE = """
{% extends "frame.html" %}
{% from "parts.html" import cards, figure, flagged, glossary, interval, table %}
{% block title %}A report{% endblock %}
{% block answer %}It works.{% endblock %}
{% block terms %}{{ glossary({"Recall": "The share of a disease's notes that are found."}) }}{% endblock %}
{% block body %}
{{ cards([("notes", 1200|number, "of two wards"), ("right", 0.999|percent)]) }}
<section>
<h2>Parts</h2>
{{ figure(drawings, "Two panels.") }}
{% set rows, bar = [], interval(0.1, 0.2, 0.4, 0.5) %}
{% for name in names * 20 %}
{% do rows.append([flagged(name, "weak"), loop.index, "12% to 34%", "", 1, 2, bar]) %}
{% endfor %}
<details><summary>Numbers</summary>
{{ table(["Disease", "Notes", "Range", "A", "B", "C", "Plot"], rows) }}
</details>
{{ more|safe }}
</section>
{% endblock %}
"""


@drawing
def line(size):
    figure = Figure(size)
    figure.subplots().set(xlabel=f"{size[0]} inches wide")
    return figure


def written(path, sizes, more=""):
    about = About("ward.nosos", described_data(["/private/may.csv"], 1200), ["Left out 1 row: <b>."])
    values = {"names": LONG_NAMES, "drawings": map(line, sizes), "more": more}
    write_page(path, page.render(page._environment().from_string(TEMPLATE), about, **values))
    return path


def test_the_parts_fit_a_phone_and_print_whole(check_report, tmp_path):
    checked = check_report(written(tmp_path / "parts.html", [PANEL, PANEL]))
    assert (checked.answer, checked.warnings) == ("It works.", ["Left out 1 row: <b>."])
    assert f"Data may.csv: 1,200 notes Made on {date.today()}" in checked.text
    assert ">99%" in checked.text and 1 < checked.pages < 5


def test_the_check_finds_each_kind_of_fault(check_report, tmp_path):
    faulty = """
    <p style="width: 600px; text-align: right">too wide</p>
    <p style="width: 9px; overflow: hidden; white-space: nowrap">in a small box</p>
    <style>@media print { .screen { display: none } }</style><p class="screen">on screen only</p>
    <p style="color: #ccc">pale</p>
    """
    with pytest.raises(AssertionError) as failure:
        check_report(written(tmp_path / "faulty.html", [(9, 3)], faulty))
    for fault in (
        "390 px, overflow: too wide",
        "cut off: in a small box",
        "390 px, tiny: 9 inches wide",
        "not printed: onscreenonly",
        "color-contrast",
    ):
        assert fault in str(failure.value)
