import base64
import json

import pytest
from markdown_it import MarkdownIt

import nosos

WHEEZE = "Wheeze and chest tightness at night, relieved by an inhaler."
TOE = "Hot swollen big toe after beer and shellfish."
FAILURE = {"resourceType": "OperationOutcome", "issue": [{"severity": "error", "code": "timeout"}]}
PDF = [{"attachment": {"contentType": "application/pdf", "data": "JVBERi0xLjQ="}}]


def note(text, date=None, encounter=None, **fields):
    attachment = {
        "contentType": "text/plain; charset=utf-8",
        "data": base64.b64encode(text.encode()).decode(),
    }
    context = {"encounter": [{"reference": encounter}]}
    resource = {"resourceType": "DocumentReference", "content": [{"attachment": attachment}]}
    return {**resource, "date": date, "context": context, **fields}


def bundle(*resources):
    return {"notes": {"resourceType": "Bundle", "entry": [{"resource": resource} for resource in resources]}}


def call(server, prefetch, **context):
    (service,) = server.client.get("/cds-services").json()["services"]
    assert service["description"] and "DocumentReference" in service["prefetch"]["notes"]
    body = {"hook": service["hook"], "hookInstance": "1", "context": {"patientId": "7", **context}}
    return server.client.post(f"/cds-services/{service['id']}", json={**body, "prefetch": prefetch})


def card(server, *resources, **context):
    (card,) = call(server, bundle(*resources), **context).json()["cards"]
    assert all(card.values()) and len(card["summary"]) < 140
    return card


def test_the_card_gives_the_differential_and_its_evidence(server):
    found = card(server, note(WHEEZE, "2026-03-01T09:00:00Z"))
    assert found["summary"].startswith("Consider: Asthma (")
    assert (found["indicator"], found["source"]) == ("info", {"label": "nosos"})
    assert "inhaler" in found["detail"].splitlines()[0]
    assert "1 note of 2026-03-01" in found["detail"]


def test_the_newest_note_is_read_unless_the_encounter_has_its_own(server):
    notes = (
        note(TOE, "2026-03-01T09:00:00Z"),
        note(WHEEZE, "2026-03-01T10:00:00+08:00", "Encounter/a/_history/2"),
    )
    assert card(server, *notes)["summary"].startswith("Consider: Gout")
    assert card(server, *notes, encounterId="b")["summary"].startswith("Consider: Gout")
    assert card(server, *notes, encounterId="a")["summary"].startswith("Consider: Asthma")


def test_a_plan_does_not_swallow_the_encounters_next_note(server):
    first = note("Seen today.\nAssessment and plan:\ngout, colchicine", "2026-03-01", "urn:uuid:a")
    found = card(server, first, note(WHEEZE, "2026-03-02", "urn:uuid:a"), encounterId="a")
    assert found["summary"].startswith("Consider: Asthma")
    assert "2 notes" in found["detail"]


@pytest.mark.parametrize(
    ("old", "target"),
    [
        ({"status": "superseded"}, {}),
        ({"id": "old"}, {"reference": "https://ehr.example/DocumentReference/old/_history/1"}),
        ({"masterIdentifier": {"value": "7"}}, {"identifier": {"value": "7"}}),
    ],
)
@pytest.mark.parametrize("encounter", ["a", None])
def test_a_superseded_note_is_not_read(server, old, target, encounter):
    replaced = note(TOE, "2026-03-01", "Encounter/a", **old)
    current = note(WHEEZE, "2026-03-01", "Encounter/a", relatesTo=[{"code": "replaces", "target": target}])
    assert card(server, replaced, current, encounterId=encounter) == card(server, current)


def test_an_addendum_is_read_with_its_note(server):
    link = {"code": "appends", "target": {"reference": "DocumentReference/first"}}
    notes = (
        note(TOE, "2015-01-01"),
        note(WHEEZE, "2026-03-01", id="first"),
        note("No fever.", "2026-03-02", relatesTo=[link]),
    )
    found = card(server, *notes)
    assert "Asthma" in found["detail"].splitlines()[0]
    assert "2 notes, the newest of 2026-03-02" in found["detail"]


@pytest.mark.parametrize("encounter", ["a", None])
def test_an_old_note_does_not_stand_in_for_one_that_cannot_be_read(server, encounter):
    notes = note(TOE, "2015-01-01"), note("", "2026-03-01", "Encounter/a", content=PDF)
    reply = call(server, bundle(*notes), encounterId=encounter)
    assert (reply.status_code, "current note cannot be read" in reply.text) == (412, True)
    assert call(server, bundle(note(TOE, status="superseded")), encounterId=encounter).status_code == 412


def test_the_card_says_when_part_of_the_encounter_could_not_be_read(server):
    notes = note(TOE, "2026-03-01", "Encounter/a"), note("", "2026-03-02", "Encounter/a", content=PDF)
    assert (
        "1 note of 2026-03-01. **1 more could not be read" in card(server, *notes, encounterId="a")["detail"]
    )


def test_the_patient_and_several_diagnoses(serve, server, coder, heart_failure_and_gout):
    def asks_for_patient(server):
        return "patient" in server.client.get("/cds-services").json()["services"][0]["prefetch"]

    own, text = serve(coder), heart_failure_and_gout
    assert (asks_for_patient(server), asks_for_patient(own)) == (False, True)
    patient = {"patient": {"resourceType": "Patient", "gender": "male", "birthDate": "1935-06-01"}}
    (found,) = call(own, bundle(note(text, "2016-03-01")) | patient).json()["cards"]
    assert all(part in found["summary"] for part in ("Consider together", "Heart failure", "Gout"))
    assert "age 80" in next(line for line in found["detail"].splitlines() if "I50" in line)
    assert call(own, patient).status_code == 412


def test_another_patients_note_is_not_read(server):
    own, other = (note(WHEEZE, subject={"reference": f"Patient/{id}"}) for id in (7, 8))
    assert [call(server, bundle(one)).status_code for one in (own, other)] == [200, 412]


def test_doubt_leads_the_card(server):
    assert card(server, note("Пациент жалуется"))["summary"].startswith("No confident suggestion.")


def test_labels_stay_text_and_long_ones_fit(serve):
    model, label = nosos.Model(), "<script>x</script> ![a](b) *c* `d` &lt; " + "long " * 40 + "name"
    model.learn([WHEEZE, TOE], [label, "Gout"])
    tokens = MarkdownIt().parse(card(serve(model), note(WHEEZE))["detail"])
    pieces = [piece for token in tokens for piece in token.children or ()]
    assert {piece.type for piece in pieces} == {"text", "strong_open", "strong_close"}
    assert label in [piece.content for piece in pieces]


@pytest.mark.parametrize(
    "prefetch", [{"notes": None}, bundle(), bundle(note(TOE, status="entered-in-error"))]
)
def test_a_patient_without_notes_gets_no_card(server, prefetch):
    assert call(server, prefetch).json() == {"cards": []}


@pytest.mark.parametrize(
    "prefetch",
    [
        None,
        {},
        {"notes": FAILURE},
        bundle(FAILURE),
        bundle(note(TOE), FAILURE),
        {**bundle(note(TOE)), "more": FAILURE},
    ],
)
def test_missing_prefetch_is_412(server, prefetch):
    assert call(server, prefetch).status_code == 412


def test_a_binary_that_comes_with_the_note_is_read(server):
    linked = note("", content=[{"attachment": {"url": "https://ehr.example/Binary/b"}}])
    binary = {"resourceType": "Binary", "id": "b", **note(WHEEZE)["content"][0]["attachment"]}
    for prefetch in bundle(linked, binary), {**bundle(linked), "text": binary}:
        assert call(server, prefetch).json()["cards"] == [card(server, note(WHEEZE))]


def test_a_link_is_never_followed(server):
    reply = call(server, bundle(note("", content=[{"attachment": {"url": f"{server.url}/healthz"}}])))
    assert (reply.status_code, "never followed" in reply.text) == (412, True)


@pytest.mark.parametrize("odd", [None, 7, "soon", "0001-01-01T00:00:00+14:00", [[{}]], {"reference": 7}])
def test_odd_fields_do_no_harm(server, odd):
    notes = note(TOE, odd, odd), note(TOE, context=odd)
    assert card(server, *notes, encounterId=odd)["summary"].startswith("Consider: Gout")


def test_deep_nesting_is_no_fault(server):
    """How deep Python can parse, and then walk, differs by version."""
    start = json.dumps(
        {"hook": "patient-view", "hookInstance": "1", "context": {}, "prefetch": {"notes": None}}
    )
    path, headers = "/cds-services/nosos-differential", {"content-type": "application/json"}
    bodies = (start.replace("null", "[" * depth + "]" * depth) for depth in [*range(900, 1100, 10), 100_000])
    assert {server.client.post(path, content=body, headers=headers).status_code for body in bodies} == {
        200,
        400,
    }
