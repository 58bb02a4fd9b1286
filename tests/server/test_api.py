import asyncio
import json

import pytest

import nosos
from nosos.notes import Records
from nosos.runtime.structs import json_lines
from nosos.server import questions
from nosos.server.results import diagnose_together
from nosos.server.workers import Batches

NOTES = ["😀 Wheeze at night. No fever.", "", "𠮷田，咳嗽三天伴发热，无胸痛。", "Пациент жалуется"]


def ask(server, path, texts, **options):
    return server.client.post(path, json={"notes": [{"text": text} for text in texts], **options})


@pytest.mark.parametrize(
    ("command", "options", "flags"),
    [
        ("diagnose", {}, []),
        ("diagnose", {"top": 2, "explain": True}, ["--top", 2, "--explain"]),
        ("entities", {}, []),
    ],
)
def test_results_are_the_lines_of_the_command(server, cli, table, command, options, flags):
    file = table("notes.csv", [(text, "ward") for text in NOTES], header=("text", "unit"))
    lines = cli(command, *([server.path] if command == "diagnose" else []), file, *flags).out.splitlines()
    results = ask(server, f"/v1/{command}", NOTES, **options).json()["results"]
    assert len(results) == len(NOTES)
    assert results == [json.loads(line) for line in lines]


@pytest.mark.parametrize("explain", [False, True])
def test_fields_and_several_diagnoses_go_through(serve, coder, heart_failure_and_gout, explain):
    server, text = serve(coder), heart_failure_and_gout

    def answer(**fields):
        body = {"notes": [{"text": text, "fields": fields}], "top": 1, "explain": explain}
        return server.client.post("/v1/diagnose", json=body)

    (expected,) = coder.diagnose(Records([text], fields={"age": ["80"], "sex": ["male"]}), 1, explain)
    assert {one.title for one in expected.diagnoses} == {"Heart failure", "Gout"}
    assert answer(年龄=80, Gender="M").json()["results"] == [
        {"id": "1", **json.loads(json_lines([expected]))}
    ]
    assert answer(age=None).json() == answer().json() != answer(age=80).json()
    assert (answer(aeg=80).status_code, "age, sex" in answer(aeg=80).text) == (422, True)


def test_age_and_sex_may_be_sent_to_any_model(server):
    note = {"text": "wheeze", "fields": {"age": 4, "sex": "F"}}
    assert (
        server.client.post("/v1/diagnose", json={"notes": [note]}).json()
        == ask(server, "/v1/diagnose", ["wheeze"]).json()
    )


def test_entities_can_agree_with_what_the_answer_left_out(server):
    note = ["Wheeze at night.\n\nPlan: treat as gout."]
    (whole,), (read,) = (
        ask(server, "/v1/entities", note, leave_out=on).json()["results"] for on in (False, True)
    )
    assert read["left_out"] == ask(server, "/v1/diagnose", note).json()["results"][0]["left_out"] != []
    assert ["gout" in str(one["entities"]) for one in (whole, read)] == [True, False]


def test_ids_come_back_as_text_in_order(server):
    notes = [{"id": "007", "text": "cough"}, {"text": "rash"}, {"id": 0, "text": "fever"}]
    results = server.client.post("/v1/diagnose", json={"notes": notes}).json()["results"]
    assert [result["id"] for result in results] == ["007", "2", "0"]


@pytest.mark.parametrize("path", ["/v1/diagnose", "/v1/entities"])
def test_no_notes_and_half_an_emoji(server, path):
    assert ask(server, path, []).json() == {"results": []}
    body = rb'{"notes": [{"id": "\ud83d", "text": "\ud83d wheeze at night \u0000"}], "explain": true}'
    reply = server.client.post(path, content=body, headers={"content-type": "application/json"})
    (result,) = reply.json()["results"]
    assert result["id"] == "\ud83d"
    assert result.get("diagnoses") or result["entities"][0]["start"] == 2


@pytest.mark.parametrize(
    ("texts", "status", "limit"),
    [(["cough"] * 1001, 413, "1,000 notes"), (["a" * 1_000_001], 422, "1,000,000 characters")],
)
@pytest.mark.parametrize("path", ["/v1/diagnose", "/v1/entities"])
def test_limits_are_named(server, path, texts, status, limit):
    reply = ask(server, path, texts)
    assert (reply.status_code, limit in reply.json()["detail"]) == (status, True)


def test_the_limits_themselves_are_allowed(server, model):
    results = ask(server, "/v1/diagnose", ["cough"] * 1000, top=10**30).json()["results"]
    assert (len(results), len(results[-1]["diagnoses"])) == (1000, len(model.diseases))


def test_too_much_to_explain(server):
    reply = ask(server, "/v1/diagnose", ["a" * 900_000] * 3, top=20, explain=True)
    assert reply.status_code == 413
    assert f"{questions.MAX_EXPLAINED:,}" in reply.json()["detail"]


def test_the_model_is_described_without_file_names(serve, table):
    model = nosos.Model()
    model.learn(nosos.open_notes(table("mrs-li.csv", [("wheeze", "Asthma"), ("swollen toe", "Gout")])))
    client = serve(model).client
    reply, info = client.get("/v1/model"), model.info()
    assert "mrs-li" in info["stages"][0].pop("files")[0]
    assert reply.json() == {**info, "has_topics": False}
    assert client.get("/v1/topics").status_code == 404


def test_a_profile_is_that_of_the_command(server, serve, small, cli):
    printed = json.loads(cli("profile", server.path, "gout", "--json").out)
    assert server.client.get("/v1/profile?disease=gout").json() == printed
    assert server.client.get("/v1/profile?disease=lupus").status_code == 422
    assert serve(small.export()).client.get("/v1/profile").status_code == 404


def test_notes_that_share_a_call_each_get_their_own_answer(model, english):
    asked = [(Records([text]), 1 + place % 4) for place, text in enumerate([*NOTES, *english.texts[::20]])]
    calls = []

    async def together():
        batches = Batches(lambda batch: calls.append(batch) or diagnose_together(model, batch))
        return await asyncio.gather(*map(batches.submit, asked))

    assert asyncio.run(together()) == [model.diagnose(*question)[0] for question in asked]
    assert len(calls) == 1
