"""A model of format 1 reads as its release did, which is where these readings come from."""

import lzma
from pathlib import Path

import pytest

import nosos
from nosos.text.tokens import tokenize


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    saved = Path(__file__).parents[1] / "fixtures" / "format-1" / "closed-form.nosos.xz"
    path = tmp_path_factory.mktemp("older") / "old.nosos"
    path.write_bytes(lzma.decompress(saved.read_bytes()))
    return nosos.load(path).reader


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("Rash: N, [ ] itch, -fever, ?gout", "Rash present, itch present, fever present, gout present"),
        ("There is no sign of\neffusion.", "effusion present"),
        ("Allergies: NKDA", "Allergies present"),
        ("没腹泻，血尿酸偏高", "腹泻 present, 血尿 present"),
        ("HR 108", "HR present, 108 present"),
        ("不发烧，no cough", "发烧 negated, cough negated"),
    ],
)
def test_no_newer_rule_applies(reader, note, expected):
    assert reader.reads_by_older_rules
    assert ", ".join(f"{entity.text} {entity.assertion}" for entity in reader.entities([note])[0]) == expected


def test_its_words_are_cut_as_they_were(reader):
    words = reader.words(["双下肢水肿"], tokenize(["双下肢水肿"]))
    assert [words.spellings[code] for code in words.codes] == ["双下", "肢", "水肿"]
