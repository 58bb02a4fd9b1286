"""`check_report` opens a report in Chromium as a phone, a desktop and a printer would."""

import os
import shutil
import subprocess
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest
from axe_playwright_python.sync_playwright import Axe

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text("utf-8")
TEXTS = """() => [...document.body.querySelectorAll(":not(style, title, desc, metadata, metadata *)")]
    .flatMap(element => [...element.childNodes].filter(node => node.nodeType === 3).map(node => node.data))"""
PHONE, DESKTOP, A4 = 390, 1100, 688  # pixels across; A4 within its margins
SMALLEST_TEXT = 11


class Checked(NamedTuple):
    answer: str
    warnings: list[str]
    text: str  # all of it, with single spaces
    pages: int


@pytest.fixture
def check_report(browser):
    """Fails on overflow, lost content, tiny text, an accessibility fault, or a missing part of the frame.

    With NOSOS_PICTURES set to a folder, it leaves the PDF and a picture at each width there.
    """
    if not shutil.which("pdftotext"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Report tests need pdftotext on PATH.")
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def check(report):
        report = Path(report).resolve()
        page.goto(report.as_uri())
        faults = [f"request: {url}" for url in requests if url != report.as_uri()]
        requests.clear()
        parts = ".answer", ".about dd", ".terms dd"
        faults += [f"missing: {part}" for part in parts if not "".join(_texts(page, part))]
        faults += _screen_faults(page, report)
        pdf = page.pdf(format="A4", path=_picture(report, ".pdf"))
        read = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True, check=True)
        printed = _squeezed(read.stdout.decode())
        texts = Counter(map(_squeezed, page.evaluate(TEXTS)))
        faults += [
            f"not printed: {text[:60]}" for text, count in texts.items() if printed.count(text) < count
        ]
        assert not faults, "\n".join(dict.fromkeys(faults))
        (answer,), (text,) = _texts(page, ".answer"), _texts(page, "body")
        return Checked(answer, _texts(page, ".warnings li"), text, read.stdout.count(b"\f"))

    yield check
    page.close()


def _screen_faults(page, report):
    """A reader can open what is folded, but a printer cannot."""
    faults = []
    for media, width in ("screen", DESKTOP), ("screen", PHONE), ("print", A4):
        page.emulate_media(media=media)
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(
            "open => document.querySelectorAll('details').forEach(one => one.open = open)", media == "screen"
        )
        faults += [f"at {width} px, {fault}" for fault in page.evaluate(LAYOUT_FAULTS, SMALLEST_TEXT)]
        if width == DESKTOP:
            violations = Axe().run(page).response["violations"]
            faults += [f"{one['id']}: {node['html'][:80]}" for one in violations for node in one["nodes"]]
        if media == "screen" and (picture := _picture(report, f"-{width}.png")):
            page.screenshot(path=picture, full_page=True)
    return faults


def _texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def _squeezed(text):
    """A PDF breaks lines where it likes, joins letters, and marks the direction of text."""
    letters = unicodedata.normalize("NFKC", text)
    return "".join(one for one in letters if one.isprintable() and not one.isspace())


def _picture(report, ending):
    folder = os.environ.get("NOSOS_PICTURES")
    return folder and Path(folder, report.stem + ending)
