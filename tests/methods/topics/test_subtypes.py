import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score

import nosos
from nosos.entities.reader import Reader
from nosos.methods.topics.corpus import details
from nosos.methods.topics.corpus.fillers import are_fillers
from nosos.methods.topics.corpus.words import WordReader
from nosos.notes import Records

KINDS = {"a": "asthma", "b": "asthma", "c": "asthma", "d": "gout", "e": "zoster", "f": "zoster"}


def cohort(kinds, size=360, seed=0):
    """A note has words of its kind, of its disease, and more of one of two writers, who see every disease."""
    random = np.random.default_rng(seed)
    hidden = random.choice(list(kinds), size)

    def words(stem, count):
        return [f"{letter}q{stem}" for letter in random.choice(list("ghijklmnop"), count)]

    writers = random.choice(["x", "y"], size)
    parts = [
        words(kind, 5) + words(KINDS[kind][:2], 3) + words(writer, 6)
        for kind, writer in zip(hidden, writers, strict=True)
    ]
    ages = [str(random.integers(5, 15) + 60 * (kind == "a")) for kind in hidden]
    texts = [" ".join(random.permutation(part)) for part in parts]
    return Records.of(texts, [KINDS[kind] for kind in hidden], fields={"age": ages}), hidden


def agreement(model, kinds="abcdef"):
    notes, hidden = cohort(kinds, seed=1)
    return normalized_mutual_info_score(hidden, nosos.mixtures(model, notes.texts).argmax(axis=1))


def taught(*stages, **settings):
    model = nosos.Model("entm", steps=10, **settings)
    for stage in stages:
        model.learn(stage)
    return model


@pytest.mark.parametrize("topics", [None, 6])
def test_hidden_kinds_become_subtypes_and_writers_do_not(topics):
    model = taught(cohort("abcdef")[0], topics=topics)
    subtypes = nosos.topics(model)["subtypes"]
    assert sorted(one["label"] for one in subtypes) == sorted(KINDS.values())
    assert agreement(model) > 0.95
    assert all(one["recurs"] is (None if one["label"] == "gout" else True) for one in subtypes)
    asthma = [one for one in subtypes if one["label"] == "asthma"]
    assert sum(one["share"] for one in asthma) == pytest.approx(1)
    assert sorted(one["fields"]["age"]["quartiles"][1] > 60 for one in asthma) == [False, False, True]


def test_subtypes_can_be_turned_off():
    assert len(nosos.topics(taught(cohort("abcdef")[0], subtypes=1))["topics"]) == 3


def test_a_split_that_was_only_asked_for_does_not_recur():
    random = np.random.default_rng(0)
    words = np.reshape(["".join(letters) for letters in random.choice(list("abcdefgh"), (80, 7))], (2, 40))
    texts = [" ".join(random.choice(words[row % 2], 10)) for row in range(400)]
    notes = Records.of(texts, ["asthma", "gout"] * 200)
    assert len(nosos.topics(taught(notes))["topics"]) == 2
    assert [one["recurs"] for one in nosos.topics(taught(notes, topics=4))["subtypes"]] == [False] * 4


def test_a_later_stage_finds_its_own_subtypes_and_keeps_the_earlier_ones():
    model = taught(cohort("abcd")[0], cohort("def", seed=2)[0])
    assert len(nosos.topics(model)["subtypes"]) == 6 and agreement(model) > 0.95


def test_a_subtype_names_the_disease_that_it_is_mistaken_for():
    notes, hidden = cohort("abdd", size=600)
    labels = ["gout" if kind == "b" and row % 3 else KINDS[kind] for row, kind in enumerate(hidden)]
    subtypes = nosos.topics(taught(Records.of(notes.texts, labels), topics=4))["subtypes"]
    clear, mistaken = (one for one in subtypes if one["label"] == "asthma")
    assert clear["mistaken_for"].get("gout", 0) < clear["tested_notes"] / 10
    assert mistaken["mistaken_for"]["gout"] >= mistaken["tested_notes"] / 2 > 0


def test_topics_show_whole_terms_and_no_fillers():
    notes = {
        "dementia": "Patient aged {} years has progressive memory decline.",
        "心衰": "患者{}岁，双下肢水肿半年，伴气短两个月。",
    }
    texts = [note.format(age) for note in notes.values() for age in range(60, 80)]
    found = nosos.topics(taught(Records.of(texts, np.repeat(list(notes), 20).tolist())))["topics"]
    assert found[0]["terms"] == ["progressive memory decline"] and "双下肢水肿" in found[1]["terms"]
    assert not {"patient", "years", "患者", "岁", "半年", "月", "伴"} & {
        word for one in found for word in one["words"]
    }


def test_a_quantity_is_a_filler_and_a_term_that_starts_like_one_is_not():
    words = ["十余天", "no 半年", "三个多月", "月经", "十二指肠", "多饮", "痒"]
    assert are_fillers(words, np.array([0] * 6 + [1])).tolist() == [True] * 3 + [False] * 4


@pytest.mark.parametrize("topics", [None, 4])
def test_a_disease_whose_only_patient_is_held_out_is_still_learned(topics):
    notes = cohort("ad", size=40)[0]
    for patient in range(8):  # a quarter of them are held out
        patients = list(map(str, [*range(20), patient, *range(20, 40)]))
        texts = [*notes.texts[:20], "hot toe", *notes.texts[20:]]
        labels = [*notes.labels[:20], "rare", *notes.labels[20:]]
        labels[-1] = "last"  # so that the rare disease is not the last one met
        assert "rare" in taught(Records.of(texts, labels, patients=patients), topics=topics).diseases


def test_terms_are_sought_only_in_a_diseases_first_notes(monkeypatch):
    monkeypatch.setattr(details, "_CHARACTERS_A_DISEASE", 20)
    found = details.Details(WordReader(Reader(), None))
    list(found.collecting([Records.of([text] * 2, ["gout"] * 2) for text in ("severe knee pain", "fever")]))
    rows, terms, _ = found.terms()
    assert rows.tolist() == [0, 1] and terms == ["knee pain", "severe knee pain"]
