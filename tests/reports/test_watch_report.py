from pathlib import Path

import nosos


def test_the_report_tells_what_the_terminal_does(cli, table, check_report, chinese):
    model = nosos.Model()
    model.learn(chinese.take([row for row in range(220) if row % 5]))
    model.save("ward.nosos")
    rows = [
        (f"<b>{row}", f"{chinese.texts[row]} Dictated.", "east")
        for row in [*range(0, 220, 5), *range(220, 240)]
    ]
    ran = cli(
        "watch",
        "ward.nosos",
        table("may.csv", [*rows, ("x", "", "east")], ("id", "text", "site")),
        "--report",
        "r.html",
    )
    checked = check_report(Path("r.html").resolve())
    assert checked.answer == ran.out.splitlines()[0] and "1 group" in checked.answer
    assert "Left out 1 row: no text." in checked.warnings and all(own in ran.err for own in checked.warnings)
    assert all(
        part in checked.text
        for part in ("ward.nosos", "may.csv", "<b>220", "east", "dictated", "patient data")
    )
