"""Measure what the section rules leak and what they swallow: python benchmarks/sections.py DATA FORMATS

DATA holds tcga and neiss_dated, and FORMATS the three files of whole notes. Each file has one regular layout,
so a pattern written for it tells its answers from its story. Text under other headings is not scored.
"""

import argparse
import csv
import re
from collections.abc import Iterator
from pathlib import Path

import nosos
from nosos.notes.sections import Sections

ANSWER = re.compile(
    r"DIAGNOS[EI]S|IMPRESSION|^ASSESSMENT|\bPLAN|COURSE|(?<!DATE OF )DISCHARGE|DISPOSITION"
    r"|INSTRUCTIONS|RECOMMENDATION|CONCLUSION|^AXIS|初步诊断|诊断依据|诊治经过|最终诊断"
)
STORY = re.compile(
    r"HISTORY|COMPLAINT|INDICATION|EXAM|FINDINGS|SYSTEMS|VITAL|ALLERGIES|REASON|^(RESULTS|HPI|CC|PMH)$"
    r"|(GROSS|TISSUE|MICROSCOPIC) DESCRIPTION|主诉|现病史|既往史|个人史|查体"
)
CHINESE_HEADING = re.compile(
    r"(?m)^(主诉|现病史|既往史|个人史|初步诊断|诊断依据|诊治经过|最终诊断|查体(?=：\nT))："
)
LINE_HEADING = re.compile(r"(?m)^([A-Z][A-Z ]+):?[ \t]*$")
FLATTENED_HEADING = re.compile(r"(?:^|(?<=[,.]) *)([A-Z][A-Z /&-]{2,}):")
ADMITTING_CLAUSE = re.compile(r"[以拟][^。]{0,30}收[入住治]")

Part = tuple[bool, int, int]  # whether it is an answer, its start and its end


def column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def parts(text: str, heading: re.Pattern[str]) -> Iterator[Part]:
    found = list(heading.finditer(text))
    for match, end in zip(found, [*(match.start() for match in found[1:]), len(text)], strict=False):
        is_answer, is_story = ANSWER.search(match[1]), STORY.search(match[1])
        if bool(is_answer) != bool(is_story):
            yield bool(is_answer), match.end(), end


def letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def report(name: str, texts: list[str], truth: list[list[Part]]) -> list[str]:
    kept = Sections().apply(texts)[0]
    line = f"{name:20}{len(texts):6} notes"
    for error, of_answers in ("leaked", True), ("swallowed", False):
        wrong, total = [], 0
        for text, read, spans in zip(texts, kept, truth, strict=True):
            chosen = [slice(start, end) for is_answer, start, end in spans if is_answer == of_answers]
            written, remaining = (sum(letters(form[span]) for span in chosen) for form in (text, read))
            wrong.append(remaining if of_answers else written - remaining)
            total += written
        line += f"  {error} {sum(wrong) / total:6.1%} in {sum(map(bool, wrong)):4} notes"
    halved = sum(letters(read) < letters(text) / 2 for text, read in zip(texts, kept, strict=True))
    print(f"{line}  {halved} lose over half")
    return kept


def headed(name: str, texts: list[str], heading: re.Pattern[str]) -> list[str]:
    return report(name, texts, [list(parts(text, heading)) for text in texts])


def accuracy(folder: Path, trained_on: str, tested_on: str) -> float:
    model = nosos.Model()
    model.learn(column(folder / "train.csv", trained_on), column(folder / "train.csv", "label"))
    test = folder / "test.csv"
    return nosos.evaluate(model, column(test, tested_on), column(test, "label"))["accuracy"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("formats", type=Path)
    parser.add_argument("--accuracy", action="store_true", help="also learn from the injury narratives")
    arguments = parser.parse_args()
    data, formats = arguments.data, arguments.formats

    admissions = column(formats / "admissions_zh.csv", "病历")
    kept = headed("admissions_zh", admissions, CHINESE_HEADING)
    before, after = (sum(bool(ADMITTING_CLAUSE.search(text)) for text in form) for form in (admissions, kept))
    print(f"{'':20}admitting clauses: in {before} notes as written, in {after} as read")
    headed("aci_bench_notes", column(formats / "aci_bench_notes.csv", "note"), LINE_HEADING)
    headed("transcriptions", column(formats / "transcriptions.csv", "text"), FLATTENED_HEADING)
    headed("tcga", column(data / "tcga" / "train.csv", "text"), FLATTENED_HEADING)

    injuries = data / "neiss_dated"
    written, cut = (column(injuries / "test.csv", name) for name in ("as_written", "text"))
    truth = [
        [(False, 0, len(story)), (True, len(story), len(text))]
        for text, story in zip(written, cut, strict=True)
    ]
    report("neiss_dated", written, truth)
    if arguments.accuracy:
        for columns in ("text", "text"), ("as_written", "as_written"), ("as_written", "text"):
            print("learned from {}, tested on {}:".format(*columns), f"{accuracy(injuries, *columns):.3f}")


if __name__ == "__main__":
    main()
