"""Learning through the API."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy
from datetime import date
from unittest.mock import Mock

import numpy as np
import pytest

import nosos
from nosos.methods.closed_form import solve
from nosos.model import model_of, snapshot_of
from nosos.model.training import feedback, history
from nosos.notes import Records
from nosos.runtime import store

TOKEN = "open-sesame"
RASH = "Painful blisters in a band on the left flank, with a burning rash that began two days after the pain."
PROBES = ["wheeze at night", "swollen toe", "cough", RASH]


@pytest.fixture
def learning(serve, small):
    def start(model=small):
        server = serve(model, TOKEN, learns=True)
        server.client.headers["authorization"] = f"Bearer {TOKEN}"
        return server

    return start


def note(text, *labels, **more):
    return {"text": text, "labels": labels, **more}


def send(server, *notes, path="/v1/feedback"):
    return server.client.post(path, json={"notes": notes})


def outcomes(server, *notes):
    return [result["outcome"] for result in send(server, *notes).raise_for_status().json()["results"]]


def undo(server, notes, reply):
    notes = [
        {**own, "previous": result["previous"]} for own, result in zip(notes, reply["results"], strict=True)
    ]
    return [result["undone"] for result in send(server, *notes, path="/v1/feedback/undo").json()["results"]]


def assert_holds(server, expected):
    """Both in the file and in what is served."""
    for model in nosos.load(server.path), server.follower.served.model:
        assert model.info()["diseases"] == expected.info()["diseases"]
        assert np.array_equal(model.probabilities(PROBES), expected.probabilities(PROBES))


def test_the_model_equals_one_that_learned_the_records_from_a_file(learning, small, table):
    server = learning()
    first = send(server, note(RASH, "Gout", id=17), note("cough", "Asthma", id="18")).json()
    assert (first["notes"], first["new_diseases"]) == (2, [])
    second = send(server, note(RASH, "Zoster", id="17"), note("cough", "asthma", id=18)).json()
    assert [second[name] for name in ("notes", "corrected", "skipped", "new_diseases")] == [
        0,
        1,
        1,
        ["Zoster"],
    ]
    rows = [(17, RASH, "Zoster"), (18, "cough", "Asthma")]
    small.learn(nosos.open_notes(table("export.csv", rows, ("id", "text", "label"))))
    assert_holds(server, small)
    assert b"blisters" not in server.path.read_bytes()
    assert {file.name for file in server.path.parent.iterdir()} == {
        "own.nosos",
        ".own.nosos.lock",
        "export.csv",
    }


@pytest.mark.parametrize("text", ["cough", RASH])
def test_a_repeat_counts_once_and_two_patients_twice(learning, text):
    server = learning()
    assert (
        outcomes(server, note(text, "Asthma", patient="a"), note(text, "Asthma", patient="b"))
        == ["learned"] * 2
    )
    assert outcomes(server, note(text, "Asthma", patient="b")) == ["skipped"]
    unnamed = [note(f"{text} {word}", "Asthma") for word in ("today", "again", "still", "today")]
    assert outcomes(server, *unnamed) == ["skipped", "learned", "learned", "learned"]
    assert outcomes(server, *unnamed) == ["skipped"] * 4
    assert outcomes(server, note(f"{text} again", "Gout")) == ["corrected"]
    assert server.client.get("/v1/model").json()["notes"] == 2 + 5


def test_a_later_export_does_not_count_a_confirmed_note_again(learning):
    outcomes(server := learning(), note(RASH, "Zoster"))
    assert nosos.load(server.path).learn(Records([RASH], [("Zoster",)], ["17"])).skipped == 1


def test_undo_puts_back_new_records_and_corrections_once(learning, small):
    small.learn(Records([RASH, "cough"], [("Zoster",), ("Croup",)], ["17", "18"]))
    server = learning()
    notes = [
        note(RASH, "Gout", id=17),
        note(RASH + " Addendum: fever.", "Cellulitis", id=17),
        note("cough", "Croup", id=18),
        note("itch", "Scabies"),
    ]
    reply = send(server, *notes).json()
    assert [result["outcome"] for result in reply["results"]] == [
        "corrected",
        "learned",
        "skipped",
        "learned",
    ]
    assert undo(server, notes, reply) == [True, True, False, True]
    assert undo(server, notes, reply) == [False] * 4
    assert_holds(server, small)
    assert [stage["notes"] for stage in nosos.load(server.path).info()["stages"]] == [2, 2]


def test_undo_leaves_a_record_that_someone_has_changed_since(learning):
    server, mine = learning(), note("cough", "Asthma", id=1)
    reply = send(server, mine).json()
    outcomes(server, note("cough", "Croup", id=1))
    assert undo(server, [mine], reply) == [False]
    assert "Croup" in nosos.load(server.path).diseases


def test_changes_that_are_saved_together_need_no_solve_between_them(small, monkeypatch):
    solved = snapshot = snapshot_of(small)
    small.diagnose("wheeze")
    monkeypatch.setattr(solve, "solve", Mock(side_effect=AssertionError))
    for text in "wheeze", "tight chest":
        snapshot, _ = feedback.learn(snapshot, Records([text], [("Asthma",)]), solved)
    with pytest.raises(AssertionError):
        model_of(snapshot).diagnose("wheeze")


def test_one_stage_a_day(learning, monkeypatch):
    server = learning()
    outcomes(server, note("cough", "Croup"))
    with nosos.editing(server.path) as model:
        model.learn(["itch"], ["Scabies"])
    outcomes(server, note("stridor", "Croup"))
    monkeypatch.setattr(history, "date", type("Later", (), {"today": lambda: date(2099, 1, 1)}))
    outcomes(server, note("barking", "Croup"))
    assert [stage["notes"] for stage in nosos.load(server.path).info()["stages"]] == [2, 2, 1, 1]


def test_nothing_is_lost_beside_another_writer_and_diagnoses_go_on(learning, small, monkeypatch):
    server, saves, write = learning(), [], store.write
    notes = [note(f"cough {number}", "Croup", id=number) for number in range(8)]
    with ThreadPoolExecutor(10) as pool:
        with nosos.editing(server.path) as model:
            waiting = [pool.submit(send, server, one) for one in (*notes, note(" ", "Croup"))]
            model.learn(["itch"], ["Scabies"])
            assert server.client.post("/v1/diagnose", json={"notes": [{"text": "wheeze"}]}).is_success
            assert not any(one.done() for one in waiting)
            monkeypatch.setattr(store, "write", lambda *given: saves.append(1) or write(*given))
        assert [one.result().status_code for one in waiting] == [200] * 8 + [422]
    small.learn(["itch", *(one["text"] for one in notes)], ["Scabies", *["Croup"] * 8])
    assert_holds(server, small)
    assert len(saves) < len(notes)


@pytest.mark.parametrize("fault", ["full disk", "damaged file"])
def test_what_cannot_be_saved_is_not_served(learning, small, monkeypatch, fault):
    server = learning()
    if fault == "full disk":
        monkeypatch.setattr(store, "save_file", Mock(side_effect=OSError("No space left on device")))
    else:
        server.path.write_bytes(server.path.read_bytes()[:-100])
    content = server.path.read_bytes()
    assert send(server, note("cough", "Croup")).status_code == 503
    assert (server.path.read_bytes(), server.follower.served.model.diseases) == (content, small.diseases)
    assert "not saved" in server.said[-1]


def test_the_differential_survives_and_keeps_its_coverage(learning, english):
    order = np.random.default_rng(0).permutation(len(english))
    shortened = Records([text[:70] for text in english.texts], english.diagnoses).take(order)
    model = nosos.Model()
    model.learn(shortened[:60])
    model.calibrate(shortened[60:130])
    server, given, unseen = learning(copy(model)), shortened[130:170], shortened[170:]
    reply = send(server, *(notes := list(map(note, given.texts, given.labels)))).json()
    results = zip(unseen.labels, nosos.load(server.path).diagnose(unseen), strict=True)
    assert np.mean([label in result.differential for label, result in results]) > 0.8  # 0.9, less chance
    assert nosos.load(server.path).calibration.notes == model.calibration.notes + len(notes)
    undo(server, notes, reply)
    assert nosos.load(server.path).info()["calibration"] == model.info()["calibration"]


@pytest.mark.parametrize(
    "faulty",
    [
        note("Mrs Li coughs"),
        note("Mrs Li coughs", " "),
        note("Diagnosis: Mrs Li has croup", "Croup"),
        note("cough", "Mrs Li " * 50),
        note("cough", "Croup", date="Mrs Li"),
        note("cough", "Croup", fields={"Mrs Li": 1}),
        note("cough", "Croup", fields={"Mrs Li": []}),
    ],
)
def test_one_faulty_note_refuses_the_request_and_is_not_quoted(learning, small, faulty):
    reply = send(server := learning(), note("itch", "Scabies"), faulty)
    assert (reply.status_code, "Mrs Li" in reply.text) == (422, False)
    assert_holds(server, small)


def test_feedback_needs_the_option_and_the_token(server, serve, small):
    assert send(server, note("cough", "Croup")).status_code == 404
    assert send(serve(small, TOKEN, learns=True), note("cough", "Croup")).status_code == 401
