"""Requests generated from the OpenAPI document, valid and not, get no 5xx and only the documented replies."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def operations(server):
    schema = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())
    return [result.ok() for result in schema.get_all_operations()]


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
def test_generated_requests(server, operations, mode):
    statuses = set()
    for operation in operations:
        if mode.is_negative and not operation.body:
            continue

        @settings(max_examples=40, suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(generation_mode=mode))
        def send(case):
            statuses.add(case.call_and_validate(base_url=server.url, checks=CHECKS).status_code)

        send()
    assert (422 if mode.is_negative else 200) in statuses


@pytest.mark.parametrize("path", ["/v1/diagnose", "/v1/entities"])
def test_a_real_note_gets_the_documented_reply(server, operations, path):
    """Generated text is seldom clinical, so it leaves evidence and entities unchecked."""
    (operation,) = [operation for operation in operations if operation.path == path]
    body = {"notes": [{"text": "Left chest pain and wheeze. No fever."}], "explain": True}
    case = operation.Case(body=body, media_type="application/json")
    assert '"start"' in case.call_and_validate(base_url=server.url, checks=CHECKS).text


def test_generated_feedback(serve, small):
    server, statuses = serve(small, learns=True), set()
    schema = schemathesis.openapi.from_dict(server.client.get("/openapi.json").json())
    for path in ("/v1/feedback", "/v1/feedback/undo"):

        @settings(max_examples=10, suppress_health_check=list(HealthCheck))
        @given(schema[path]["POST"].as_strategy())
        def send(case):
            statuses.add(case.call_and_validate(base_url=server.url, checks=CHECKS).status_code)

        send()
    assert 200 in statuses
