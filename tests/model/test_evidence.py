import pytest

import nosos
from nosos.entities.reader import Reader
from nosos.methods.protocol import Clue
from nosos.model.inference.evidence import phrasing_of
from nosos.notes.sections import Sections
from nosos.text.tokens import tokenize


def shown(note):
    """The evidence if every token weighed 1."""
    reader, tokens = Reader(), tokenize([note])
    clues = [
        Clue(start, end, 1.0) for start, end in zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
    ]
    spans = phrasing_of(note, reader.entities([note])[0], reader, Sections()).evidence(clues)
    assert all(note[span.start : span.end] == span.text for span in spans)
    return spans


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("ADMISSION NOTE\nChief Complaint: wheeze\nPhysical Exam: stridor", {"wheeze", "stridor"}),
        ("入院记录\n主诉：咳嗽\n既往史：哮喘", {"咳嗽", "哮喘"}),
        ("患者既往有哮喘", {"哮喘"}),
        ("28YOM FELL OFF A BIKE", {"28YOM", "FELL", "BIKE"}),
        ("52 YOF PT TRIPPED", {"52 YOF", "TRIPPED"}),
        ("A 45-year-old who hit head", {"45-year-old", "hit head"}),
        ("HR 108, BP 128/76, WBC 14", {"HR 108", "BP 128/76", "WBC 14"}),
        ("双下肢水肿", {"双下肢水肿"}),
        ("Mother had gout", {"gout"}),
    ],
)
def test_evidence_is_whole_findings_and_words(note, expected):
    assert {span.text for span in shown(note)} == expected


def test_a_repeated_word_takes_one_place_with_all_its_weight():
    spans = shown("Fever. Cough. FEVER. No fever. fever")
    assert [(span.text, span.weight, span.assertion) for span in spans] == [
        ("Fever", 3, None),
        ("Cough", 1, None),
        ("fever", 1, "negated"),
    ]


@pytest.mark.parametrize(
    ("note", "word"), [("Denies travel abroad", "travel"), ("Glimmers: N", "Glimmers"), ("否认旅行", "旅行")]
)
def test_a_denied_word_is_marked_though_the_lexicon_lacks_it(note, word):
    assert nosos.find_entities(note) == []
    assert {span.text: span.assertion for span in shown(note)}[word] == "negated"


@pytest.fixture(scope="module")
def model():
    model = nosos.Model()
    asthma = ["ADMISSION NOTE\nChief Complaint: wheeze, allergies", "Wheeze at night, allergies to pollen"]
    infarction = ["Chest pain and sweating", "Crushing chest pain"]
    model.learn(
        [f"{note}, day {day}" for note in asthma + infarction for day in range(3)],
        ["asthma"] * 6 + ["infarction"] * 6,
    )
    return model


def test_a_heading_that_the_model_leans_on_is_not_shown(model):
    best = model.diagnose("ADMISSION NOTE\nChief Complaint: wheeze, wheeze", explain=True).diagnoses[0]
    assert (best.label, [span.text for span in best.evidence]) == ("asthma", ["wheeze"])


@pytest.mark.parametrize(
    "note", ["Chest pain. Allergies: NKDA", "Wheeze: N  Chest pain: Y", "-wheeze, +chest pain"]
)
def test_what_a_note_only_ticks_off_does_not_change_its_diagnosis(model, note):
    best = model.diagnose(note).diagnoses[0]
    assert best.label == "infarction" and best.probability > 0.8
