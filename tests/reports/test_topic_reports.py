import numpy as np
import pytest

import nosos
from nosos.notes import Records

LONG = "Disorders specifically associated with stress, with onset in "
BRIEF = ["--folds", 2, "--set", "steps=2", "--set", "sweeps=2"]


@pytest.fixture(scope="module")
def chinese_cohort():
    """Twenty diseases with two kinds of patient each, told apart by site and symptom."""
    random = np.random.default_rng(0)
    sites = [
        "头",
        "颈",
        "肩",
        "背",
        "腰",
        "腹",
        "胸",
        "膝",
        "踝",
        "腕",
        "肘",
        "髋",
        "眼",
        "耳",
        "鼻",
        "咽",
        "牙",
        "舌",
        "手",
        "足",
    ]
    extras = ["发热", "咳嗽", "恶心", "乏力", "失眠", "心悸", "腹泻", "皮疹"]
    rows = [
        (
            f"{row}岁，" + "，".join([*(site + sign for sign in signs), *random.choice(extras, 2)]),
            f"{site}部疾病（其他及未特指的慢性病变）",
        )
        for site in sites
        for signs in (("痛", "肿胀"), ("麻木", "瘙痒"))
        for row in range(20)
    ]
    texts, labels = zip(*rows, strict=True)
    return Records.of(texts, labels, fields={"age": [str(20 + row % 50) for row in range(len(rows))]})


def test_forty_chinese_topics_are_whole_on_a_phone_and_on_paper(
    cli, check_report, chinese_cohort, table, tmp_path
):
    model = nosos.Model("entm", topics=40, steps=5)
    model.learn(chinese_cohort)
    model.save(tmp_path / "m.nosos")
    examples = table("some.csv", [(chinese_cohort.texts[0], "别的病"), ("", "空")])
    ran = cli("topics", "m.nosos", "--report", "chinese-topics.html", "--examples", examples)
    report = check_report(tmp_path / "chinese-topics.html")
    assert "40 topics for 20 diseases" in report.answer and report.pages <= 14
    assert "Topic 40:" in report.text and "Topic 0" not in report.text and "age: " in report.text
    assert (
        "diagnosed as 别的病, is " in report.text and "m.nosos" in report.text and "some.csv" in report.text
    )
    assert all(warning in ran.err for warning in report.warnings)


def test_a_disease_alone_in_its_stage_is_not_tested(cli, check_report, english, tmp_path):
    names = {english.labels[0]: f"{LONG}childhood", english.labels[-1]: f"{LONG}adulthood"}
    notes = Records.of(english.texts, [names.get(label, label) for label in english.labels])
    alone, model = [label == f"{LONG}childhood" for label in notes.labels], nosos.Model("entm", steps=5)
    model.learn(notes.where([not own for own in alone]))
    model.learn(notes.where(alone))
    model.save(tmp_path / "m.nosos")
    ran = cli("topics", "m.nosos", "--report", "staged-topics.html")
    report = check_report(tmp_path / "staged-topics.html")
    (warning,) = report.warnings
    assert warning in ran.err and warning.endswith(f": {LONG}childhood.")
    assert f"{LONG}childhood · {sum(alone)} notes" in report.text and report.text.count("Not tested: it") == 1


def test_the_study_keeps_earlier_rows_and_carries_its_warnings(cli, check_report, table, english, tmp_path):
    rows = [
        row
        for row in zip(english.texts, english.labels, strict=True)
        if row[1] in english.labels[:2] + english.labels[-1:]
    ]
    study = ["study", "topics", table("notes.csv", [*rows[::2], ("no label", "")]), "-o", "out", *BRIEF]
    cli(*study, "--row", "LDA", "--row", "anchored", "--part", "tables", "--part", "grid")
    cli(*study, "--part", "perplexity")
    ran = cli(*study, "--row", "LDA", "--row", "NTM", "--topics", 3)
    report = check_report(tmp_path / "out/topics.html")
    assert (
        "Of 4 methods" in report.answer and "loss weights" in report.answer and "Perplexity" in report.answer
    )
    assert "LDA (sweeps=2)" in report.text and "notes.csv" in report.text
    assert report.warnings and all(warning in ran.err for warning in report.warnings)
