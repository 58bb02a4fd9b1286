from collections import Counter

import pytest
import xlsxwriter

from nosos.entities.lexicon import Lexicon, built_in_with
from nosos.entities.reader import Reader
from nosos.entities.search import find_entities
from nosos.runtime.errors import NososError
from nosos.text.characters import fold

OBO = r"""format-version: 1.2
ontology: symp

[Term]
id: SYMP:0000001
name: wobbliness ! a comment
synonym: "jelly \"pins\"" EXACT []
synonym: "tilt" RELATED []

[Term]
id: SYMP:0000002
name: vapours
is_obsolete: true

[Term]
id: ZOO:1
name: hoof rot {source="a vet"}

[Typedef]
id: part_of
name: partly
"""


def found(text, lexicon):
    return [(entity.text, entity.type) for entity in find_entities(text, lexicon)]


def test_each_language_has_1500_terms_of_every_type():
    for is_english in (True, False):
        types = Counter(type_ for term, type_ in Reader().terms.items() if term.isascii() == is_english)
        assert types.total() >= 1500
        assert set(types) == {
            "symptom",
            "body_part",
            "place",
            "feature",
            "disease",
            "drug",
            "test",
            "treatment",
        }


def test_no_listed_term_hides_another():
    types = {}
    for term, type_, guarded in Lexicon.from_bytes(built_in_with({})).entries():
        assert term == term.strip() != ""
        spelling = "".join(map(fold, term)), guarded and term.isupper()
        assert types.setdefault(spelling, type_) == type_, term


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_an_ontology_gives_names_and_exact_synonyms_that_are_not_obsolete(tmp_path, encoding, newline):
    path = tmp_path / "mine.obo"
    path.write_text(OBO, encoding, newline=newline)
    assert found('Mild wobbliness, jelly "pins", tilt, vapours, partly hoof rot, fever', path) == [
        ("Mild wobbliness", "symptom"),
        ('jelly "pins"', "symptom"),
        ("hoof rot", "zoo"),
        ("fever", "symptom"),
    ]


@pytest.mark.parametrize(("encoding", "mark"), [("utf-8", ","), ("gbk", ";"), ("utf-16", "\t")])
def test_a_table_adds_terms_that_combine_with_the_built_in_ones(tmp_path, encoding, mark):
    rows = [
        "Type,Term",
        "Body Part,snuffbox",
        "drug,复方鲜竹沥口服液",
        "symptom,浑身没有一点精神",
        ",",
        "device,stent",
    ]
    path = tmp_path / "mine.csv"
    path.write_text("\n".join(rows).replace(",", mark), encoding)
    assert found("left snuffbox pain, 复方鲜竹沥口服液, stents", path) == [
        ("left snuffbox pain", "symptom"),
        ("复方鲜竹沥口服液", "drug"),
        ("stents", "device"),
    ]


def test_a_workbook_is_a_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "mine.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["term", "type"])
        sheet.write_row(1, 0, ["zorbamycin", "drug"])
    assert found("on zorbamycin", tmp_path / "mine.xlsx") == [("zorbamycin", "drug")]


def test_short_capitals_need_their_capitals_and_ignore_turns_a_term_off(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("term,type\nAS,disease\nWOBBLY,symptom\nfalls,ignore\n")
    assert found("Known AS, as wobbly as ever, lives in Idaho Falls", path) == [
        ("AS", "disease"),
        ("wobbly", "symptom"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("mine.csv", None, "no lexicon file"),
        ("mine.csv", "word,kind\nwobbly,symptom\n", "one column named term"),
        ("mine.csv", "term,type\n", "holds no terms"),
        ("mine.csv", "term,type\nwobbly,\nshaky,symptom\n", "have no type"),
        ("mine.csv", f"term,type\n{'a ' * 200},symptom\n", "limit of 200"),
        ("mine.obo", "format-version: 1.2\n", "holds no terms"),
    ],
)
def test_a_bad_lexicon_is_refused_with_its_cause(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_text(content)
    with pytest.raises(NososError, match=message):
        Reader(tmp_path / name)
