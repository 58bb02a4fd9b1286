import csv
import os
import runpy
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import nosos
from nosos.cli import run
from nosos.sample import sample_path

# The tests run on every core already, and tiny networks only wait on further threads.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")
QUIET_BROWSER = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"  # noqa: E501


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs `nosos ...` in a scratch folder, and expects the given exit status."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments, status=0):
        capsys.readouterr()
        ran = Ran(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert ran.status == status, ran.err
        return ran

    return call


@pytest.fixture
def table(tmp_path):
    """Writes rows as a CSV file in the scratch folder."""

    def write(name, rows, header=("text", "label")):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def english():
    return nosos.read_notes(sample_path("en"))


@pytest.fixture(scope="session")
def chinese():
    return nosos.read_notes(sample_path("zh"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    write = runpy.run_path(str(Path(__file__).with_name("tiny_encoder.py")))["write_tiny_encoder"]
    return write(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need chromium on PATH.")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=QUIET_BROWSER.split())
        yield launched
        launched.close()
