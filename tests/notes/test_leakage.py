import pytest

from nosos.notes.leakage import leakage_warning, naming_their_diagnosis


@pytest.mark.parametrize(
    ("text", "diagnoses", "named"),
    [
        ("Known GOUT, hot toe", ("Gout",), True),
        ("Ate ragout", ("Gout",), False),
        ("Hot toe, known asthma", ("Gout", "Asthma"), True),
        ("Her asthma is worse", ("ICD10:J45 Asthma",), True),
        ("Her asthma is worse", ("Asthma (disorder)",), True),
        ("考虑肺炎可能", ("肺炎",), True),
        ("Vitamin A", ("A",), False),
        ("Hot toe", (), False),
    ],
)
def test_a_note_names_its_diagnosis_in_whole_words(text, diagnoses, named):
    assert naming_their_diagnosis([text], [diagnoses]) == [named]


def test_only_many_such_notes_are_worth_a_warning():
    assert leakage_warning(450, 1000).startswith("45% of the notes name their own diagnosis")
    assert leakage_warning(50, 1000) is None
    assert leakage_warning(2, 3) is None
    assert leakage_warning(0, 0) is None
