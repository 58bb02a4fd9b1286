import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from nosos.entities import lexicon
from nosos.entities.entity import NEGATED, PRESENT, Entity, Part, Span
from nosos.entities.reader import Reader
from nosos.entities.search import find_entities
from nosos.runtime.arrays import State
from nosos.runtime.errors import NososError
from nosos.text.tokens import tokenize


def saved_and_restored(reader):
    state = reader.state()
    return Reader.restore(State(json.loads(json.dumps(state.facts)), state.tensors))


@pytest.fixture
def own_terms(tmp_path):
    (tmp_path / "mine.csv").write_text("term,type\nwobbliness,symptom\n")
    return tmp_path / "mine.csv"


@pytest.fixture(scope="module")
def trained(tiny_encoder, tmp_path_factory):
    from nosos.entities.tagger import Annotated, Settings, train

    notes = [Annotated("no zorb", [Span(3, 7, "oddity")]), Annotated("zorb, fever", [Span(0, 4, "oddity")])]
    folder = tmp_path_factory.mktemp("reader") / "tagger"
    train(notes * 8, tiny_encoder, Settings(epochs=20, hidden=16, head_rate=0.05)).save(folder)
    return folder


def test_an_entity_has_its_assertion_cue_and_parts():
    parts = (Part("chest", 7, 12, "body_part"), Part("pain", 13, 17, "symptom"))
    assert find_entities("Denies chest pain.") == [
        Entity("chest pain", 7, 17, "symptom", "negated", "Denies", parts)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Swab is negative for influenza", {"influenza": "negated"}),
        ("Wheeze: no", {"Wheeze": "negated"}),
        ("发热：无", {"发热": "negated"}),
        ("压痛(-)", {"压痛": "negated"}),
        ("neither cough nor fever", {"cough": "negated", "fever": "negated"}),
        ("无咳嗽、咳痰、胸闷", {"咳嗽": "negated", "咳痰": "negated", "胸闷": "negated"}),
        ("无咳嗽，但有胸痛", {"咳嗽": "negated", "胸痛": "present"}),
        ("No fever but has a rash", {"fever": "negated", "rash": "present"}),
        ("Cannot sleep because of back pain", {"back pain": "present"}),
        ("no improvement in cough", {"cough": "present"}),
        ("无明显诱因出现头痛", {"头痛": "present"}),
        ("四肢无力", {"四肢无力": "present"}),
        ("腹部不适", {"腹部不适": "present"}),
        ("Pneumonia cannot be excluded", {"Pneumonia": "uncertain"}),
        ("不排除肺炎", {"肺炎": "uncertain"}),
        ("Mother had breast cancer", {"breast cancer": "family"}),
        ("父亲有高血压", {"高血压": "family"}),
        ("Return if fever develops", {"fever": "hypothetical"}),
    ],
)
def test_findings_are_told_from_their_absence(text, expected):
    entities = [entity for entity in find_entities(text) if entity.text in expected]
    assert {entity.text: entity.assertion for entity in entities} == expected
    assert all((entity.cue is None) == (entity.assertion == "present") for entity in entities)


def test_assertions_are_given_by_token():
    assertions = Reader().assertions(tokenize(["no fever", "fever"]))
    assert assertions[1:].tolist() == [NEGATED, PRESENT]


def test_many_notes_keep_their_order_on_any_thread():
    notes, reader = ["no fever", "", "头痛", "rash"] * 100, Reader()
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda note: reader.entities([note])[0], notes))
    assert find_entities(iter(notes)) == alone
    assert [len(entities) for entities in alone[:4]] == [1, 0, 1, 1]
    assert find_entities([]) == []


@pytest.mark.parametrize(
    ("notes", "message"),
    [(["rash", b"rash"], "not text"), ("a" * 1_000_001, "limit")],
    ids=["bytes", "long"],
)
def test_bad_notes_are_refused(notes, message):
    with pytest.raises(NososError, match=message):
        find_entities(notes)


def test_a_restored_reader_outlives_the_files_that_it_read(own_terms, monkeypatch):
    reader = Reader(own_terms)
    own_terms.unlink()
    monkeypatch.setattr(lexicon, "_read_lists", lambda: ({"symptom": ["rash"]}, []))
    restored = saved_and_restored(reader)
    assert [entity.text for entity in restored.entities(["wobbliness, fever"])[0]] == ["wobbliness", "fever"]
    assert restored.terms["wobbliness"] == "symptom"
    assert restored.digest == reader.digest != Reader().digest
    assert "wobbliness" not in json.dumps(reader.state().facts)


def test_a_reader_knows_its_lexicon_in_any_file(own_terms, tmp_path):
    reader, other = saved_and_restored(Reader(own_terms)), tmp_path / "other.tsv"
    other.write_text("type\tterm\nSymptom\twobbliness\n")
    assert reader.holds() and reader.holds(lexicon=other)
    assert not Reader().holds(lexicon=other)
    other.write_text("type\tterm\ndisease\twobbliness\n")
    assert not reader.holds(lexicon=other)


def test_a_tagger_replaces_the_lexicon(trained, own_terms):
    reader = saved_and_restored(Reader(tagger=trained))
    assert reader.entities(["no zorb", "zorb, fever"]) == [
        [Entity("zorb", 3, 7, "oddity", "negated", "no", ())],
        [Entity("zorb", 0, 4, "oddity", "present", None, ())],
    ]
    assert reader.holds(tagger=trained) and not Reader().holds(tagger=trained)
    assert reader.digest != Reader().digest
    with pytest.raises(NososError, match="only one"):
        Reader(own_terms, trained)


def test_a_tagger_that_changed_or_went_is_named(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "tagger")
    reader = Reader(tagger=folder)
    (folder / ".DS_Store").write_text("a file manager's")
    assert saved_and_restored(reader).entities(["no zorb"])[0]
    with (folder / "tagger.json").open("a") as file:
        file.write(" ")
    with pytest.raises(NososError, match="has changed"):
        saved_and_restored(reader).entities(["no zorb"])
    shutil.rmtree(folder)
    with pytest.raises(NososError, match="is gone"):
        saved_and_restored(reader).entities(["no zorb"])
    with pytest.raises(NososError, match="no tagger at"):
        Reader(tagger=folder)


def test_findings_are_named_alike_however_they_are_written():
    notes = [
        "Sharp pain in the left knees. No HEADACHES. Takes aspirin.",
        "knee pain, headache",
        "左膝疼痛，噁心",
    ]
    named = [[finding[:3] for finding in own] for own in Reader().findings(notes)]
    assert named == [
        [("knee pain", "symptom", "present"), ("headache", "symptom", "negated")],
        [("knee pain", "symptom", "present"), ("headache", "symptom", "present")],
        [("膝疼痛", "symptom", "present"), ("恶心", "symptom", "present")],
    ]


def test_older_rules_are_told_from_the_users_own_choices(own_terms, monkeypatch):
    current, state = saved_and_restored(Reader(own_terms)), Reader(own_terms).state()
    state.facts["cues"]["negated.before"] = "no"
    older_cues = Reader.restore(state)
    with monkeypatch.context() as patch:
        patch.setattr(lexicon, "_read_lists", lambda: ({"symptom": ["rash"]}, []))
        older_terms = Reader(own_terms)
    assert not current.reads_by_older_rules
    assert older_cues.reads_by_older_rules and older_terms.reads_by_older_rules
    assert current.has_choices_of(older_cues) and current.has_choices_of(older_terms)
    assert not current.has_choices_of(Reader())


def test_words_are_cut_as_entities_are():
    notes = ["双下肢水肿，血尿酸偏高", "查出血糖高"]
    words = Reader().words(notes, tokenize(notes))
    assert [words.spellings[code] for code in words.codes] == [
        "双下肢",
        "水肿",
        "血尿酸",
        "偏高",
        "查出",
        "血糖高",
    ]


def test_terms_that_are_also_ordinary_words_are_known():
    assert {"ALL", "tight", "fever"} & Reader().ambiguous_terms == {"ALL", "tight"}
