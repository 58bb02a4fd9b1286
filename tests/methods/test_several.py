"""The default learner with several diagnoses, a code table and fields."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nosos.codes import CodeTable, Entry
from nosos.entities.reader import Reader
from nosos.methods.closed_form import sparse_sums
from nosos.methods.closed_form.learner import ClosedForm, ClosedFormSettings, read_features
from nosos.methods.closed_form.packing import packed, packed_sparse, unpacked, unpacked_sparse
from nosos.methods.closed_form.selection import threshold, unselect_relatives
from nosos.methods.closed_form.sparse_sums import Cells, SparseSums
from nosos.methods.protocol import Prediction, UnlearnedCodes
from nosos.notes.batch import Records

READER = Reader()
BLANK = ClosedForm(ClosedFormSettings(), READER)
FINDINGS = {
    "j45": ["wheeze", "inhaler", "breathlessness"],
    "g43": ["headache", "aura", "photophobia"],
    "n30": ["dysuria", "urgency", "nitrites"],
    "h66": ["earache", "deafness", "eardrum"],
    "b02": ["blisters", "burning", "tingling"],
}
FILLER = ["patient", "today", "seen", "clinic", "came", "week"]
TABLE = CodeTable.of(
    [
        Entry("J45", "Asthma"),
        Entry("G43", "Migraine"),
        Entry("N30", "Cystitis"),
        Entry("H66", "Otitis media"),
        Entry("B02", "Zoster [shingles]"),
        Entry("M10", "Gout", terms=("Podagra",)),
        Entry("K35", "Acute appendicitis"),
        Entry("N83", "Ovarian cyst", sex="female"),
    ]
)
RECORDS = st.lists(
    st.tuples(
        st.lists(st.sampled_from(["no", "fever", "cough", "咳嗽", ","]), min_size=1, max_size=5).map(
            " ".join
        ),
        st.lists(st.sampled_from("abcde"), min_size=1, max_size=3, unique=True).map(tuple),
        st.sampled_from(["", "male", "female"]),
        st.sampled_from(["", "4", "37.25"]),
    ),
    min_size=1,
    max_size=6,
)


def records_of(rows):
    texts, diagnoses, sexes, ages = map(list, zip(*rows, strict=True))
    return Records(texts, diagnoses, fields={"sex": sexes, "age": ages})


def coded(count, seed=0, most=3):
    rng = random.Random(seed)
    diagnoses = [tuple(rng.sample(list(FINDINGS), rng.randint(1, most))) for _ in range(count)]
    clauses = ([rng.sample(FINDINGS[code], 2) + rng.sample(FILLER, 2) for code in own] for own in diagnoses)
    return Records([". ".join(map(" ".join, own)) for own in clauses], diagnoses)


def assert_same(first, second):
    assert first.diseases == second.diseases
    for name, own in vars(first._sums).items():
        other = getattr(second._sums, name)
        assert np.array_equal(*((own.data, other.data) if isinstance(own, SparseSums) else (own, other))), (
            name
        )


def selected(learner, records):
    return [set(np.array(learner.diseases)[row]) for row in learner.predict(records).selected]


def restored(state, table=None):
    return ClosedForm(ClosedFormSettings(), READER, state).with_codes(table)


@pytest.fixture(scope="module")
def learner():
    return BLANK.with_codes(TABLE).learn([coded(150)])


@settings(max_examples=15)
@given(RECORDS, RECORDS)
def test_sums_add_subtract_and_are_renamed_to_the_bit(first, second):
    one, other, both = (BLANK.learn([records_of(rows)]) for rows in (first, second, first + second))
    assert_same(other.plus(one), both)
    assert_same(both.minus(other), one)
    names = {"a": "z", "c": "0"}
    renamed = [
        (text, tuple(names.get(name, name) for name in own[::-1]), *rest) for text, own, *rest in first
    ]
    assert_same(one.renamed(names), BLANK.learn([records_of(renamed)]))


def test_joined_diseases_are_as_if_learned_under_one_name():
    records = coded(40, most=1)
    joined = Records(records.texts, [("j45",) if own == ("b02",) else own for own in records.diagnoses])
    assert_same(BLANK.learn([records]).renamed({"b02": "j45"}), BLANK.learn([joined]))


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 20_000), st.integers(1, 300), st.integers(0, 2**50)))
)
def test_sparse_sums_come_back_whole_from_any_blocks(cells):
    gathered = Cells.gathered(*np.array(cells, np.int64).reshape(-1, 4).T)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse_sums, "_CELLS_AT_ONCE", 2)
        blocks = list(SparseSums.of([gathered]).blocks())
    assert np.array_equal(SparseSums.of(blocks).cells(), gathered)
    assert np.array_equal(
        SparseSums.of(blocks).of_rows(np.array([0, 3, 4])), gathered.where(np.isin(gathered.rows, [0, 3, 4]))
    )
    assert sum(len(set(block.rows)) for block in blocks) == len(set(gathered.rows))


@given(st.lists(st.integers(-(2**61), 2**61) | st.just(0)))
def test_packed_arrays_come_back(numbers):
    whole = np.array(numbers, np.int64)
    assert unpacked_sparse(packed_sparse(whole), len(numbers)).tolist() == numbers
    for array in (
        np.sort(whole),
        np.sort(whole.astype(np.int32)),
        np.outer(whole, [0.5, 3]).astype(np.float32).T,
    ):
        np.testing.assert_array_equal(unpacked(packed(array)), array, strict=True)


def test_it_selects_each_notes_diagnoses(learner):
    test = coded(60, seed=1)
    assert learner.gives_several() and not BLANK.learn([coded(20, most=1)]).gives_several()
    assert (
        np.mean([own == set(true) for own, true in zip(selected(learner, test), test.diagnoses, strict=True)])
        > 0.9
    )
    assert np.median(learner.predict(test).probabilities.max(axis=1)) > 0.8


def test_stages_saving_and_other_notes_change_no_answer(learner):
    records, test = coded(150), coded(9, seed=1)
    staged = BLANK.learn([records[100:]]).plus(BLANK.learn([records[:100]])).with_codes(TABLE)
    expected = learner.predict(test).probabilities
    assert np.array_equal(staged.predict(test).probabilities, expected)
    assert np.array_equal(restored(learner.state(), TABLE).predict(test).probabilities, expected)
    assert np.array_equal(learner.predict(test[4:5]).probabilities, expected[4:5])
    assert selected(restored(learner.export(), TABLE), test) == selected(learner, test)


@pytest.mark.parametrize("most", [1, 3])
def test_a_code_with_no_note_is_suggested_from_its_title_or_terms(most):
    learner = BLANK.with_codes(TABLE).learn([coded(60, most=most)])
    notes = Records(["Seen today with podagra.", "Acute appendicitis", "No gout. Wheeze, inhaler.", ""])
    prediction = learner.predict(notes)
    rows, shares = prediction.unlearned.rows[:, 0], prediction.unlearned.probabilities
    assert rows.tolist() == [TABLE.find("M10"), TABLE.find("K35"), -1, -1]
    assert (shares[:2, 0] > prediction.probabilities[:2].max(axis=1)).all()
    assert most > 1 or np.allclose(shares.sum(axis=1) + prediction.probabilities.sum(axis=1), 1)
    (clues,) = learner.explain(notes[:1], [len(learner.diseases) + rows[0]])
    assert [notes.texts[0][clue.start : clue.end] for clue in clues if clue.weight] == ["podagra"]


def test_diseases_past_the_ridge_regression_are_still_diagnosed():
    small = BLANK.learn([coded(100, most=1)])
    small._constants = {"ridge_diseases": 2}
    test = coded(40, seed=1, most=1)
    assert (
        np.array(small.diseases)[small.predict(test).probabilities.argmax(axis=1)].tolist() == test.principal
    )


def test_after_a_disease_is_dropped_its_records_subtract_without_it():
    first, second = Records(["wheeze", "rash"], [("a",), ("b",)]), Records(["wheeze aura"], [("a", "c")])
    rest = BLANK.learn([first, second]).without("c").minus(BLANK.learn([Records(second.texts, [("a",)])]))
    assert_same(rest, BLANK.learn([first]))


def test_counts_are_those_of_the_notes():
    learner = BLANK.learn(
        [records_of([("rash", ("a", "b"), "male", ""), ("rash cough", ("a",), "male", "4")])]
    )
    rash, unseen = read_features(["rash", "gout"], READER).occurrences[:, 0]
    counts = learner.feature_counts(np.array([unseen, rash]))
    assert counts.notes.tolist() == [0, 2] and counts.by_disease.toarray().tolist() == [[0, 0], [2, 1]]
    values, counts = learner.field_counts()
    assert values == [("age", "4"), ("sex", "male")] and counts.by_disease.toarray().tolist() == [
        [1, 0],
        [2, 1],
    ]
    assert learner.note_count() == 2 and learner.disease_counts().by_disease.toarray().tolist() == [
        [0, 1],
        [1, 0],
    ]


@pytest.fixture(scope="module")
def patients():
    rng = random.Random(0)
    rows = [
        ("cough and fever", ("croup",), rng.choice(["male", "female"]), str(rng.randint(1, 6)))
        for _ in range(30)
    ]
    rows += [
        ("cough and fever", ("copd",), rng.choice(["male", "female"]), str(rng.randint(55, 90)))
        for _ in range(30)
    ]
    return records_of(
        rows + [("pelvic pain", ("cyst",), "female", str(rng.randint(20, 40))) for _ in range(15)]
    )


def test_a_number_never_seen_counts_like_its_neighbours(patients):
    learner = BLANK.learn([patients])
    notes = Records(["cough and fever"] * 2, fields={"age": ["2.5", "97"]})
    assert (learner.predict(notes).probabilities[[0, 1], [1, 0]] > 0.75).all()
    (*_, clue), _ = learner.explain(notes[:1], [1, 0])
    assert clue.field == "age" and clue.weight > 0


def test_a_missing_field_costs_nothing(patients):
    notes = Records(["cough", "pelvic pain"], fields={"age": ["", "unreadable"], "ward": ["3", ""]})
    without = BLANK.learn([Records(patients.texts, patients.diagnoses)]).predict(notes).probabilities
    assert np.array_equal(BLANK.learn([patients]).predict(notes).probabilities, without)


def test_a_man_is_not_told_that_he_has_a_gynaecological_disease(patients):
    notes = Records(["pelvic pain, ovarian cyst"] * 2, fields={"sex": ["female", "male"]})
    woman, man = BLANK.learn([patients]).predict(notes).probabilities[:, 2]
    assert woman > 0.9 and man < 1e-4
    woman, man = BLANK.with_codes(TABLE).learn([patients[:60]]).predict(notes).unlearned.probabilities[:, 0]
    assert woman > 0.2 and man < 1e-4


def test_rare_categories_can_lose_their_names_and_still_add():
    first, second = (
        Records.of(["rash"] * 6, "aabbbb", fields={"job": [job, *["nurse"] * 5]})
        for job in ("mayor", "vicar")
    )
    shared = restored(BLANK.learn([first]).without_rare_names().state())
    assert not any(b"mayor" in tensor.tobytes() for tensor in shared.state().tensors.values())
    assert shared.field_counts()[0] == [("job", "nurse")]
    assert_same(shared.plus(BLANK.learn([first, second])), BLANK.learn([first, first, second]))


def test_one_miskeyed_sex_does_not_lift_the_rule(patients):
    notes = Records(["pelvic pain"] * 2, fields={"sex": ["female", "male"]})
    slip = [("pelvic pain", ("n83",), "male", "30")]
    few, many = (records_of([("pelvic pain", ("n83",), "female", "30")] * count + slip) for count in (2, 40))
    for learner in BLANK.with_codes(TABLE).learn([patients[:60], few]), BLANK.learn([patients[:60], many]):
        woman, man = learner.predict(notes).probabilities[:, 2]
        assert woman > 0.7 and man < 0.01


def test_nothing_unlikely_is_selected():
    assert threshold(np.array([[0.9, 0.2], [0.2, 0.1], [0.02, 0.01]])).ravel().tolist() == [0.32, 0.2, 0.1]


def test_no_code_is_selected_beside_its_likelier_relative():
    table = CodeTable.of(Entry(code, code) for code in ("D25", "D25.9", "E87", "E87.2", "E87.21", "J45"))
    rows, chosen = [[table.find(code) for code in ("E87.21", "D25", "J45")]], np.ones((1, 3), bool)
    codes = UnlearnedCodes(np.array(rows), np.array([[0.8, 0.5, 0.4]]), chosen)
    prediction = Prediction(
        np.array([[0.9, 0.6]]), np.ones(1), selected=np.ones((1, 2), bool), unlearned=codes
    )
    unselect_relatives(prediction, ["d25.9", "e87.2"], table)
    assert prediction.selected.tolist() == [[True, False]] and chosen.tolist() == [[True, False, True]]


def test_a_category_with_no_name_is_suggested_from_its_codes():
    table = CodeTable.of([*TABLE, Entry("D25.1", "Intramural leiomyoma")]).with_level(3)
    prediction = BLANK.with_codes(table).learn([coded(40)]).predict(Records(["intramural leiomyoma"]))
    assert table[prediction.unlearned.rows[0, 0]].code == "D25"
