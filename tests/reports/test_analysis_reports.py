"""The pages of evaluate, validate and profile."""

import pytest

import nosos

MARKUP = "<script>alert(1)</script>"
LONG = "Chronic obstructive pulmonary disease with acute "


def warnings_in(terminal):
    return [line for line in terminal.splitlines() if not line.startswith(("Reading ", "Wrote "))]


def test_an_evaluation_stands_alone(cli, table, english, check_report):
    first, second, third, *others = dict.fromkeys(english.labels)
    names = {first: f"{LONG}lower respiratory infection", second: f"{LONG}exacerbation", third: MARKUP}
    rows = [
        (text, names.get(label, label)) for text, label in zip(english.texts, english.labels, strict=True)
    ]
    cli("learn", "ward.nosos", table("train.csv", rows[::2]))
    test = [(*row, "F") for row in rows[1::2] + rows[:4:2] if row[1] in names.values()]
    test += [(text, names[first], "M") for text, label in rows[1::2] if label in (names[second], others[0])]
    file = table("test.csv", [*test, ("", "Gout", "F"), ("fever", "Measles", "F")], ("text", "label", "sex"))
    ran = cli("evaluate", "ward.nosos", file, "--by", "sex", "--report", "evaluation.html")
    checked = check_report("evaluation.html")
    assert checked.warnings == warnings_in(ran.err) and len(checked.warnings) == 4
    assert f"weakest on {names[first]}" in checked.answer and "beyond chance, for sex M" in checked.answer
    assert f"{names[first]} weakest" in checked.text and f"{names[first]} {names[second]}" in checked.text
    assert "Model ward.nosos (closed-form)" in checked.text and "Data test.csv" in checked.text
    assert MARKUP in checked.text and checked.pages <= 4
    untested = checked.text.partition("Not tested")[2].partition("The commonest confusions")[0]
    assert all(label in untested for label in others)


def test_a_validation_of_several_codes_says_how_it_was_tested(cli, table, chinese, check_report):
    code_of = {
        label: f"K{place // 2:02}.{place % 2}" for place, label in enumerate(dict.fromkeys(chinese.labels))
    }
    codes = table("codes.csv", [(code, label) for label, code in code_of.items()], ("code", "name"))
    pairs = list(zip(chinese.texts, map(code_of.get, chinese.labels), strict=True))
    rows = [
        (text + other, f"{code}|{second}", f"2024-{1 + row % 10:02}-01", row % 90)
        for row, ((text, code), (other, second)) in enumerate(zip(pairs, pairs[77:], strict=False))
    ]
    file = table("notes.csv", rows, ("text", "label", "date", "age"))
    ran = cli("validate", file, "--codes", codes, "--by", "age", "--report", "validation.html")
    checked = check_report("validation.html")
    assert checked.warnings == warnings_in(ran.err) and checked.answer.startswith("On the latest")
    for part in (ran.out.splitlines()[0], "At each level", "By age", "MAP", f"K00.0 {chinese.labels[0]}"):
        assert part in checked.text


@pytest.mark.parametrize("alone", [False, True])
def test_profiles_open_with_what_marks_a_disease(cli, english, chinese, check_report, alone):
    notes, model = chinese if alone else english, nosos.Model()
    model.learn(notes)
    model.save("ward.nosos")
    disease = nosos.profile(model, "肺炎" if alone else "Appendicitis")["diseases"][0]
    cli("profile", "ward.nosos", *[disease["label"]] * alone, "--report", page := f"profile-{alone}.html")
    checked = check_report(page)
    finding = next(one for one in disease["findings"] if one["assertion"] == "present")
    assert disease["label"] in checked.answer and f"goes with “{finding['term']}" in checked.answer
    assert checked.pages <= (3 if alone else len(model.diseases))
