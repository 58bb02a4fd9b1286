"""Exports overlap, are sorted anew and get corrected. The model must still be the one of the true records."""

import random
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nosos
from nosos import NososError
from nosos.model import snapshot_of
from nosos.model.training.reconciling import reconcile
from nosos.notes import Records

PICK_LIST = [
    (complaint, disease)
    for disease, complaints in {
        "URI": ("cough", "sore throat", "runny nose", "fever", "hoarse"),
        "UTI": ("dysuria", "frequency", "flank pain", "cloudy urine", "urgency"),
        "Gout": ("hot toe", "swollen knee", "tophi", "ankle pain", "red joint"),
    }.items()
    for complaint in complaints
]


class Row(NamedTuple):
    id: str
    patient: str
    text: str
    label: str
    date: str = ""


def records(rows):
    ids, patients, texts, labels, dates = map(list, zip(*(Row(*row) for row in rows), strict=True))
    return Records.of(texts, labels, ids=ids, patients=patients, dates=dates)


def taught(*exports):
    model = nosos.Model()
    for rows in exports:
        model.learn(records(rows))
    return model


def assert_same(model, other):
    """To the bit."""
    ours, theirs = (own.learner.state().tensors for own in (model, other))
    assert set(ours) == set(theirs) and all(np.array_equal(ours[name], theirs[name]) for name in ours)
    assert model.info()["diseases"] == other.info()["diseases"]
    assert model.info()["notes"] == other.info()["notes"]


def picked(rng, count, first=0, ids=True, patients=True):
    return [
        Row(f"E{n}" * ids, f"P{n}" * patients, *rng.choice(PICK_LIST)) for n in range(first, first + count)
    ]


def written(rng, count, first=0):
    """Short notes, of which half are stock phrases, with nothing to identify them."""
    rows = picked(rng, count, first, ids=False, patients=False)
    return [
        row._replace(text=f"{row.text} for {n} days") if n % 2 else row for n, row in enumerate(rows, first)
    ]


def deal(rng, english):
    """The true records, and the steps of a hospital that gets them in a muddle."""
    notes = PICK_LIST[:4] + rng.sample(list(zip(english.texts, english.labels, strict=True)), 12)
    rows = [Row(f"E{n}", f"P{rng.randrange(25)}", *rng.choice(notes)) for n in range(40)]
    withdrawn, exports = rng.sample(rows, 4), [rng.sample(rows, rng.randint(5, 25)) for _ in range(4)]
    exports.append([row for row in rows if not any(row in export for export in exports)] + rows[:1])
    rng.shuffle(exports)
    steps = []
    for number, export in enumerate(exports):
        later = {row for rest in exports[number + 1 :] for row in rest}
        wrong = {row for row in export if row in later and rng.random() < 0.3}
        steps.append(
            [row._replace(label=rng.choice(["Typo", "URI"])) if row in wrong else row for row in export]
        )
    return [row for row in rows if row not in withdrawn], steps, withdrawn


def replay(rng, steps, withdrawn, learn):
    """Each withdrawal comes after its record's first export, and may come before others."""
    model, waiting = nosos.Model(), list(withdrawn)
    for number, export in enumerate(steps, 1):
        learn(model, export)
        seen = {row.id for step in steps[:number] for row in step}
        if due := [row for row in waiting if row.id in seen and (number == len(steps) or rng.random() < 0.5)]:
            model.forget(records(due), for_good=True)
            waiting = [row for row in waiting if row not in due]
    return model


@settings(max_examples=8)
@given(st.integers(0, 10_000))
def test_muddled_exports_give_the_model_of_the_true_records(english, seed):
    rng = random.Random(seed)
    true, steps, withdrawn = deal(rng, english)
    assert_same(replay(rng, steps, withdrawn, lambda model, rows: model.learn(records(rows))), taught(true))


def test_they_do_on_a_cluster_too(english, table, cluster):
    def learn(model, rows):
        files = [table(f"{n}.csv", part, Row._fields) for n, part in enumerate([rows[:4], rows[2:]])]
        model.learn([nosos.open_notes(file) for file in files], scheduler=cluster.scheduler_address)

    true, steps, withdrawn = deal(rng := random.Random(1), english)
    assert_same(replay(rng, steps, withdrawn, learn), taught(true))


def new_in_each(*exports):
    """How many rows of each export `learn` takes as new. Leaving the sums out makes this quick."""
    snapshot = snapshot_of(nosos.Model())
    held, counts = snapshot.history.records, []
    for source, rows in enumerate(exports, 1):
        outcome, held = reconcile(*snapshot.datasets(records(rows)), held, snapshot.history.withdrawn, source)
        assert not outcome.corrected.any()
        counts.append(outcome.new.sum())
    return counts


@pytest.mark.parametrize("kind", ["patients", "ids", "ids that restart", "dates", "nothing"])
@pytest.mark.parametrize("seed", range(3))
def test_a_month_of_pick_list_complaints_is_learned_whole_and_once(kind, seed):
    rng, days = random.Random(seed), []
    for day in range(30):
        first = 0 if kind == "ids that restart" else 50 * day
        rows = picked(rng, 50, first, ids=kind not in ("dates", "nothing"), patients=kind == "patients")
        days.append([row._replace(date=f"2024-03-{day + 1:02}" * (kind == "dates")) for row in rows])
    month = [row for rows in days for row in rows]
    assert new_in_each(*days, rng.sample(days[7], 50), month) == [50] * 30 + [0, 0]
    assert nosos.Model().learn(records(month)).notes == 1500


@pytest.mark.parametrize("make", [picked, written, lambda *given: picked(*given, ids=False, patients=False)])
def test_a_file_that_lost_a_row_gained_ten_and_was_sorted_gives_ten(make):
    rng = random.Random(0)
    old = make(rng, 1000)
    gone = next(row for row in old if row.text == "cough")
    new = [row for row in make(rng, 40, 1000) if row.text != "cough"][:10]
    again = [*old, *new]
    again.remove(gone)
    assert taught(old).learn(records(sorted(again, key=lambda row: row.text))).notes == 10


def test_overlapping_exports_with_no_ids_are_known_by_their_order_and_corrected():
    rows = written(random.Random(0), 300)
    rows[150] = rows[150]._replace(label="Cellulitis")
    model = taught([*rows[:150], rows[150]._replace(label="Gout"), *rows[151:200]])
    lesson = model.learn(records(rows[100:]))
    assert (lesson.notes, lesson.skipped, lesson.corrected) == (100, 99, 1)
    assert_same(model, taught(rows))


def test_another_patients_equal_note_is_learned_and_outlives_the_first():
    first, second = ("1", "a", "cough", "URI"), ("5", "e", "cough", "URI")
    model = taught([first, ("2", "b", "rash", "Zoster")])
    with pytest.raises(NososError, match=r"never learned.*id 5"):
        model.forget(records([second]))
    assert model.learn(records([second])).identical == 1
    with pytest.raises(NososError, match=r"Several patients.*row 1"):
        model.forget(["cough"], ["URI"])
    assert model.forget(records([first])).identical == 1
    assert model.learn(records([second])).skipped == 1


def test_a_record_in_two_exports_counts_once_and_can_be_forgotten():
    others, shared = picked(random.Random(0), 2, 10), ("E3", "P3", "dysuria at night", "UTI")
    model = taught([others[0], shared], [shared, others[1]])
    assert model.forget(records([shared])).identical == 0
    assert_same(model, taught(others))


def test_a_correction_gives_the_model_that_only_saw_the_right_label():
    other, right = ("E1", "P1", "cough", "URI"), ("E2", "P2", "hot toe", "Cellulitis")
    model = taught([other, ("E2", "P2", "hot toe", "Gout")])
    lesson = model.learn(records([right]))
    assert (lesson.notes, lesson.corrected, lesson.new_diseases) == (0, 1, ["Cellulitis"])
    assert_same(model, taught([other, right]))


def test_a_later_export_can_bring_the_ids():
    rows = [Row(f"E{n}", "", f"cough for {n} days", "URI") for n in range(20)]
    model = taught([row._replace(id="") for row in rows])
    assert model.learn(records(rows)).skipped == 20
    assert model.learn(records([rows[0]._replace(id="E99")])).notes == 1


@pytest.mark.parametrize(
    ("note", "later"),
    [
        ("hot toe", "hot toe Addendum: urate high"),
        ("Hot toe.\r\nNo fever.", "Hot toe.\nNo fever.\n\nADDENDUM\nUrate high."),
        ("脚趾红肿", "脚趾红肿补充：尿酸高"),
        ("Hot toe.", "Addendum: urate high.\n\nHot toe."),
    ],
)
@pytest.mark.parametrize("learned_both", [False, True])
def test_a_note_that_gained_an_addendum_is_forgotten(note, later, learned_both):
    others = [("E1", "P1", "cough", "URI"), ("E3", "P3", note, "Gout")]
    model = taught([*others, ("E2", "P2", note, "Gout")], *[[("E2", "P2", later, "Gout")]] * learned_both)
    model.forget(records([("E2", "P2", later, "Gout")]), for_good=True)
    assert model.learn(records([("E2", "P2", f"{later}\nSeen again.", "Gout")])).notes == 0
    assert_same(model, taught(others))


def test_a_short_note_with_no_id_is_not_an_earlier_version_of_another():
    with pytest.raises(NososError, match="never learned"):
        taught([("", "", "cough", "URI")]).forget(["cough and fever"], ["URI"])


def test_a_month_is_rolled_back_after_a_withdrawal(cli, table):
    rng, header = random.Random(0), Row._fields[:4]
    january, february = ([row[:4] for row in picked(rng, 20, first)] for first in (0, 20))
    for name, rows in (("january.csv", january), ("february.csv", february)):
        cli("learn", "m.nosos", table(name, rows, header))
    cli("forget", "m.nosos", table("withdrawn.csv", [february[3][:3]], header[:3]))
    said = cli("forget", "m.nosos", "february.csv").err
    assert "Forgot 19 notes" in said and "1 row (id E23)" in said
    assert_same(nosos.load("m.nosos"), taught(january))


def test_only_a_withdrawal_for_good_outlasts_later_exports_and_merges(tmp_path):
    rows = picked(random.Random(0), 12)
    for for_good in (False, True):
        model = taught(rows)
        model.forget(records(rows[:1]), for_good=for_good)
        model.save(tmp_path / "m.nosos")
        model = nosos.merge([taught(picked(random.Random(1), 3, 50)), nosos.load(tmp_path / "m.nosos")])
        assert model.learn(records(rows)).notes == (not for_good)
    with pytest.raises(NososError, match="forgotten for good"):
        nosos.merge([model, taught(rows[:1])])


def test_models_that_share_records_are_not_merged_but_equal_notes_are_no_bar():
    rows = picked(random.Random(0), 1910)
    east = taught(rows[:500], rows[500:1000])
    with pytest.raises(NososError, match=r"Stage 1 of west .* stage 2 of east "):
        nosos.merge([east, taught(rows[910:])], ["east", "west"])
    assert_same(nosos.merge([east, taught(rows[1000:])]), taught(rows))


def test_an_export_for_merging_has_the_sums_and_nothing_of_single_records(tmp_path):
    rows = picked(random.Random(0), 61)
    east = taught(rows[:30], rows[30:31])
    east.export(for_merging=True).save(tmp_path / "east.nosos")
    sent = nosos.load(tmp_path / "east.nosos")
    held, content = snapshot_of(east).history.records, (tmp_path / "east.nosos").read_bytes()
    assert not any(digest.tobytes() in content for digest in (*held.text, *held.id, *held.patient))
    assert [stage["notes"] for stage in sent.info()["stages"]] == [31]
    assert_same(nosos.merge([sent, taught(rows[31:]), sent]), taught(rows))
    with pytest.raises(NososError, match="be merged"):
        sent.learn(records(rows))
    east.forget(records(rows[:1]))
    with pytest.raises(NososError, match="count twice"):
        nosos.merge([sent, east.export(for_merging=True)])


def test_nothing_in_a_model_follows_from_a_record_number_without_its_note(tmp_path):
    """Whatever digest of an id or patient a file held, two models of the same people would share it."""
    contents = []
    for wording in ("cough for {} days", "rash on day {}"):
        taught([(f"E{n:07}", f"MRN{n:07}", wording.format(n), "URI") for n in range(50)]).save(tmp_path / "m")
        contents.append(snapshot_of(nosos.load(tmp_path / "m")).history.state().tensors)
        assert b"MRN0" not in (tmp_path / "m").read_bytes() and b"E000" not in (tmp_path / "m").read_bytes()
    per_record = [name for name, tensor in contents[0].items() if len(np.unique(tensor)) == 50]
    assert sorted(per_record) == ["records.id", "records.patient", "records.text"]
    digests = [np.concatenate([own[name] for name in per_record]) for own in contents]
    assert not np.isin(*digests).any()


def test_one_patients_records_cannot_be_linked():
    held = snapshot_of(taught([("1", "a", "cough", "URI"), ("2", "a", "dysuria", "UTI")])).history.records
    assert held.patient[0] != held.patient[1]


def test_an_encounter_may_have_several_notes():
    rows = [Row(f"E{n // 3}", "", *PICK_LIST[n % 14]) for n in range(60)]
    model = taught(rows)
    assert model.learn(records(rows[:6])).skipped == 6
    model.forget(records(rows[:3]))
    assert_same(model, taught(rows[3:]))


def test_a_restarted_id_does_not_make_another_patients_note_an_earlier_version():
    rng = random.Random(0)
    january, february = (picked(rng, 30, patients=False) for _ in range(2))
    january[0], february[0] = Row("E0", "", "cough", "URI"), Row("E0", "", "cough and fever", "URI")
    model = taught(january, february)
    assert model.forget(records(february)).notes == 30
    assert_same(model, taught(january))


def test_a_withdrawal_for_good_with_no_id_bars_no_other_patient():
    model = taught([("A1", "", "cough", "URI"), ("A2", "", "rash", "Zoster")])
    model.forget(["cough"], ["URI"], for_good=True)
    assert model.learn(records([("B7", "", "cough", "URI"), ("A1", "", "cough", "URI")])).notes == 1
    texts, labels = ["cough", "cough", "rash", "itch"], ["URI", "URI", "Zoster", "Zoster"]
    (model := nosos.Model()).learn(texts, labels)
    for _ in range(2):
        model.forget(texts[:1], labels[:1], for_good=True)
    assert model.learn(texts, labels).notes == 0


def test_a_row_that_is_not_held_is_named_though_it_has_no_diagnosis():
    rows = picked(random.Random(0), 4)
    forgotten = taught(rows[:2], rows[2:]).forget(
        records([rows[0], rows[2]._replace(text="edited", label="")])
    )
    assert (forgotten.notes, forgotten.not_held) == (1, ["id E2"])


def test_fields_are_corrected_and_outlast_an_export_that_lacks_their_column(table):
    def learned(model, header, rows, **options):
        file = table("export.csv", rows, ("id", "text", "label", *header))
        return model.learn(nosos.open_notes(file, **options))

    model, right = nosos.Model(), nosos.Model()
    rows = [("1", "cough", "URI"), ("2", "hot toe", "Gout")]
    learned(model, ["age"], [(*rows[0], 4), (*rows[1], 70)], fields="age")
    assert learned(model, ["sex"], [(*rows[0], "F"), (*rows[1], "M")], fields="sex").corrected == 2
    assert learned(model, [], [rows[0], ("2", "hot toe", "Cellulitis")]).corrected == 1
    assert learned(model, ["age"], [(*rows[0], "")]).corrected == 1
    final = [(*rows[0], "", "F"), ("2", "hot toe", "Cellulitis", 70, "M")]
    learned(right, ["age", "sex"], final, fields=["age", "sex"])
    assert_same(model, right)
    for own in (model, right):
        own.forget(Records(["cough"], ids=["1"]))
    assert_same(model, right)


@pytest.mark.parametrize(
    "values", [[f"Name{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(60)], ["word " * 30] * 60]
)
def test_names_and_notes_are_refused_as_fields(values):
    with pytest.raises(NososError, match="free text, names") as refusal:
        nosos.Model().learn(Records.of(["cough"] * 60, ["URI"] * 60, fields={"who": values}))
    assert values[0].lower() not in str(refusal.value).lower()
