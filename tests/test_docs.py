"""The manual's examples run, in the order of their page, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|console|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ENCODER = re.compile(r"(google-bert|sentence-transformers)/[\w.-]+")
# These never end, or need a cluster or the benchmark sets. Only their flags are checked here.
NOT_RUN = re.compile(r"^nosos serve|--scheduler|DATA/")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def hospital(cli, table, english):
    """The files that the examples name."""
    rows = [(text, label, "general") for text, label in zip(english.texts, english.labels, strict=True)]
    for first, name in enumerate(["ward", "cohort", "east", "west", "held-out"]):
        table(f"{name}.csv", rows[first::5], ("text", "label", "department"))
    for name in ("train", "dev", "test"):
        Path(f"{name}.bio").write_text("腹 B-symptom\n痛 I-symptom\n三 O\n天 O\n", "utf-8")
    Path("mimic-iii").mkdir()
    header = ("ROW_ID", "SUBJECT_ID", "HADM_ID", "CATEGORY", "DESCRIPTION", "ISERROR", "TEXT")
    table("mimic-iii/NOTEEVENTS.csv", [(1, 1, 1, "Discharge summary", "Report", "", "rigors")], header)
    table("mimic-iii/DIAGNOSES_ICD.csv", [(1, 1, "0389")], ("HADM_ID", "SEQ_NUM", "ICD9_CODE"))


@each_page
def test_the_examples_run(page, cli, hospital, tiny_encoder):
    text, names = ENCODER.sub(tiny_encoder.as_posix(), page.read_text("utf-8")), {}
    if page.name == "answers.md":
        cli("learn", "ward.nosos", "ward.csv")
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(code, names)
        elif language == "console":
            command, _, shown = code.removeprefix("$ nosos ").partition("\n")
            assert cli(*shlex.split(command)).out == shown
        else:
            for line in re.findall(r"^nosos .*", code.replace("\\\n", ""), re.MULTILINE):
                cli(*shlex.split(line, comments=True)[1:], *["--help"] * bool(NOT_RUN.search(line)))


@each_page
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
