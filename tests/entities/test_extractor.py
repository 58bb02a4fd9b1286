import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nosos.entities.search import find_entities


def found(text):
    return [(entity.text, entity.type) for entity in find_entities(text)]


@pytest.mark.parametrize(
    ("text", "type_", "parts"),
    [
        ("右下腹隐痛", "symptom", "右下/place 腹/body_part 隐/feature 痛/symptom"),
        ("右下腹隱痛", "symptom", "右下/place 腹/body_part 隱/feature 痛/symptom"),
        ("左膝关节持续性胀痛", "symptom", "左/place 膝关节/body_part 持续性/feature 胀/feature 痛/symptom"),
        ("头痛", "symptom", "头/body_part 痛/symptom"),
        ("手麻", "symptom", "手/body_part 麻/symptom"),
        ("膝盖处很疼", "symptom", "膝盖/body_part 很/feature 疼/symptom"),
        ("急性胆管炎", "disease", "急性/feature 胆管/body_part 炎/disease"),
        ("膝关节内侧", "body_part", "膝关节/body_part 内侧/place"),
        ("胸部ＣＴ", "test", "胸部/body_part ＣＴ/test"),
        ("双下肢水肿", "symptom", "双/place 下肢/body_part 水肿/symptom"),
        ("BP was 128/76 mmHg", "test", "BP/test 128/76 mmHg/measurement"),
        ("体温最高39.5℃", "test", "体温/test 39.5℃/measurement"),
        ("恶心", "symptom", ""),
        ("噁心", "symptom", ""),
        ("胸口", "body_part", ""),
        ("股骨头坏死", "disease", "股骨头/body_part 坏死/symptom"),
        ("chest pain", "symptom", "chest/body_part pain/symptom"),
        ("sharp left knee pain", "symptom", "sharp/feature left/place knee/body_part pain/symptom"),
        ("pain in the left knee", "symptom", "pain/symptom left/place knee/body_part"),
        ("swollen ankles", "symptom", "swollen/symptom ankles/body_part"),
        ("knees were very painful", "symptom", "knees/body_part very/feature painful/symptom"),
        ("LAC TO LT HAND", "symptom", "LAC/symptom LT/place HAND/body_part"),
        ("lung cancer", "disease", "lung/body_part cancer/disease"),
        ("Headaches", "symptom", ""),
        ("rashes", "symptom", ""),
        ("allergies", "disease", ""),
        ("metastases", "disease", ""),
        ("Ménière’s disease", "disease", ""),
        ("ibuprofen", "drug", ""),
        ("appendectomy", "treatment", ""),
        *[
            (text, "duration", "")
            for text in ("3 days", "2-3 weeks", "twenty-five years", "3 hr", "a few hours")
        ],
        *[(text, "duration", "") for text in ("三天", "兩週", "１０余年", "半个月", "3月余", "1小时30分钟")],
        *[(text, "measurement", "") for text in ("38.5℃", "38.5 °C", "120/80 mmHg", "2 x 3 cm", "1.2 mg/dL")],
        *[(text, "measurement", "") for text in ("95%", "39度", "80次/分", "3cm×2cm")],
    ],
)
def test_a_phrase_is_one_entity_with_these_parts(text, type_, parts):
    (entity,) = find_entities(text)
    assert (entity.text, entity.type) == (text, type_)
    assert " ".join(f"{part.text}/{part.type}" for part in entity.parts) == parts


@pytest.mark.parametrize(
    "text",
    [
        "All of us were as well as ever, or better, in a cap.",
        "ALL OF US WERE AS WELL AS EVER OR BETTER IN A CAP",
        "Ms Lee lives in the US with a pet, and that is all.",
        "She will come back right away; on the other hand, it is cold.",
        "A 45-year-old man, 6 years old at the time.",
        "Ready for discharge.",
        "手机 心情 面试 痛快",
        "手機，心情，面試，痛快",
        "我担心里面的东西，晚上马上出口",
        "2020年3月5日，3月5号，一年级",
    ],
)
def test_ordinary_words_are_no_entities(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Treated for ALL in childhood", [("ALL", "disease")]),
        ("PMH: HTN, CAP, MS", [("HTN", "disease"), ("CAP", "disease"), ("MS", "disease")]),
        (
            "HR 88, BP: 120/80",
            [("HR 88", "test"), ("BP: 120/80", "test")],
        ),
        ("HR 108, BP 128/76", [("HR 108", "test"), ("BP 128/76", "test")]),
        ("T 38.5 RR 22 sats 94%", [("T 38.5", "test"), ("RR 22", "test"), ("sats 94%", "test")]),
        ("P：80次/分，R：20次/分", [("P：80次/分", "test"), ("R：20次/分", "test")]),
        ("temperature 3 days", [("temperature", "test"), ("3 days", "duration")]),
        ("T12 fracture", [("fracture", "disease")]),
        ("血尿酸偏高", [("血尿酸", "test")]),
        ("查血尿素氮", [("血尿素氮", "test")]),
        ("查出血糖高", [("血糖高", "symptom")]),
        ("头痛经治疗好转", [("头痛", "symptom")]),
        ("无畏寒", [("畏寒", "symptom")]),
        ("患者自伤后", []),
        ("早上感觉好，挤出血水", []),
        ("肠鸣音正常", [("肠鸣音", "test")]),
        ("乙肝表面抗原阳性", [("乙肝表面抗原", "test")]),
        ("行切开复位内固定术", [("切开复位内固定术", "treatment")]),
        ("予抗炎止痛治疗", [("抗炎止痛治疗", "treatment")]),
        ("JVP not raised", [("JVP", "test")]),
        ("No CVA tenderness", [("CVA tenderness", "symptom")]),
        ("HIV antibody, flu shot", [("HIV antibody", "test"), ("flu shot", "drug")]),
        ("Allergies: NKDA", []),
        ("biopsy in 2015", [("biopsy", "test")]),
        ("cough chest pain", [("cough", "symptom"), ("chest pain", "symptom")]),
        ("Seen by Dr 2. 3 days later", [("3 days", "duration")]),
        ("knee\npain", [("knee", "body_part"), ("pain", "symptom")]),
        ("发热咽痛腹泻", [("发热", "symptom"), ("咽痛", "symptom"), ("腹泻", "symptom")]),
        ("晚上腹痛", [("腹痛", "symptom")]),
        ("里面痛", [("痛", "symptom")]),
        ("不痛不痒", [("痛", "symptom"), ("痒", "symptom")]),
    ],
)
def test_neighbours_stay_apart(text, expected):
    assert found(text) == expected


def test_nothing_joins_across_notes():
    notes = ["left", "knee", "pain", "3", "days", "手", "机", "痛", "快"]
    assert find_entities(notes) == [find_entities(note) for note in notes]


def test_a_long_note_is_read_whole_though_it_is_all_modifiers():
    text = "left knee sharp " * 15_000 + "pain"
    last = find_entities(text)[-1]
    assert (last.type, last.end) == ("symptom", len(text))


WORDS = [
    *"左右下腹隐痛手机无三天，-.5\n \u200b😀İ\ud800",
    "no ",
    "left ",
    "knee",
    " pain",
    " in the ",
    "ALL",
    "mg",
    "\r\n",
]


@settings(max_examples=100)
@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=15).map("".join), max_size=3))
def test_offsets_hold_and_a_note_reads_the_same_alone(texts):
    for text, entities in zip(texts, find_entities(texts), strict=True):
        assert entities == find_entities(text)
        done = 0
        for entity in entities:
            assert done <= entity.start < entity.end
            for span in (entity, *entity.parts):
                assert text[span.start : span.end] == span.text
                assert entity.start <= span.start < span.end <= entity.end
            done = entity.end
