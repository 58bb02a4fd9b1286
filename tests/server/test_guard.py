import json
import socket
from http.client import HTTPResponse

import pytest

import nosos
from nosos.server.questions import MAX_BODY_BYTES

SECRET = "Mrs Li has lupus"
JSON = {"content-type": "application/json"}


@pytest.mark.parametrize("host", ["localhost", "LocalHost:8000", "127.0.0.1:1", "[::1]:8000"])
def test_loopback_names_are_served(server, host):
    assert server.client.get("/v1/model", headers={"host": host}).is_success


@pytest.mark.parametrize(
    "host", ["ward.example", "localhost.example", "127.0.0.1.example:80", "a@localhost", ""]
)
@pytest.mark.parametrize("path", ["/", "/v1/model"])
def test_other_names_are_refused(server, host, path):
    assert server.client.get(path, headers={"host": host}).status_code == 400


def test_a_token_guards_all_but_the_page_and_health(serve, small):
    client = serve(small, "open-sesame").client
    document = client.get("/openapi.json", headers={"authorization": "bearer open-sesame"}).json()
    assert document["security"] == [{"token": []}]
    guarded = [
        (method, path) for path, own in document["paths"].items() for method in own if path != "/healthz"
    ]
    assert len(guarded) >= 6
    for method, path in guarded:
        for given in (b"", b"Bearer", b"Bearer open", b"Basic open-sesame", "Bearer 密码".encode()):
            reply = client.request(method, path, headers={"authorization": given})
            assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
    for path in ("/", "/page/main.js", "/healthz"):
        assert client.get(path, headers={"host": "ward.example"}).is_success


@pytest.mark.parametrize(
    "unfinished",
    [
        b"Content-Length: %d\r\n\r\n" % (MAX_BODY_BYTES + 1),
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (MAX_BODY_BYTES + 1, b" " * (MAX_BODY_BYTES + 1)),
    ],
    ids=["stated", "chunked"],
)
def test_a_large_body_is_refused_before_its_end(server, unfinished):
    with socket.create_connection(("127.0.0.1", server.port), 30) as connection:
        connection.sendall(
            b"POST /v1/diagnose HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        )
        connection.sendall(unfinished)
        reply = HTTPResponse(connection)
        reply.begin()
        assert (reply.status, b"10 MB" in reply.read()) == (413, True)


@pytest.mark.parametrize(("size", "status"), [(MAX_BODY_BYTES, 200), (2 * MAX_BODY_BYTES, 413)])
def test_a_client_that_sends_it_all_hears_the_answer(server, size, status):
    body = b'{"notes": []}'.ljust(size)
    assert server.client.post("/v1/diagnose", content=body, headers=JSON).status_code == status


def test_a_form_is_refused_and_no_other_site_is_let_in(server):
    assert server.client.post("/v1/diagnose", data={"notes": "cough"}).status_code == 415
    asking = {"origin": "http://ward.example", "access-control-request-method": "POST"}
    assert "access-control-allow-origin" not in server.client.options("/v1/diagnose", headers=asking).headers


@pytest.mark.parametrize(
    "body",
    [
        *map(json.dumps, [SECRET, {"notes": SECRET}, {"notes": [SECRET]}, {"notes": [{SECRET: SECRET}]}]),
        json.dumps({"notes": [{"text": [SECRET], "id": {SECRET: 1}}], "top": SECRET}),
        f'{{"notes": [{{"text": "{SECRET}',
        f'{{"notes": [{{"text": "{SECRET} 咳嗽"}}]}}'.encode("gbk"),
        "[" * 100_000 + SECRET,
    ],
    ids=lambda body: str(len(body)),
)
@pytest.mark.parametrize("path", ["/v1/diagnose", "/v1/entities", "/cds-services/nosos-differential"])
def test_refusals_are_one_line_that_quotes_nothing(server, path, body):
    reply = server.client.post(path, content=body, headers=JSON)
    assert reply.is_client_error
    assert isinstance(reply.json()["detail"], str)
    assert "lupus" not in reply.text


@pytest.mark.parametrize("explain", [False, True])
def test_a_fault_is_reported_without_its_message(serve, small, monkeypatch, capfd, caplog, explain):
    server = serve(small)
    monkeypatch.setattr(nosos.Model, "diagnose", lambda _, records, *options: int(records.texts[0]))
    reply = server.client.post("/v1/diagnose", json={"notes": [{"text": SECRET}], "explain": explain})
    log = "".join([*capfd.readouterr(), *server.said, caplog.text])
    assert reply.status_code == 500
    assert "ValueError" in log and "int(records.texts[0])" in log
    assert "lupus" not in log + reply.text
    monkeypatch.undo()
    assert server.client.post("/v1/diagnose", json={"notes": [{"text": SECRET}]}).is_success


@pytest.mark.parametrize("path", ["/", "/v1/model", "/missing"])
def test_every_response_is_locked_down(server, path):
    headers = server.client.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in headers["content-security-policy"]


@pytest.mark.parametrize("path", ["/docs", "/redoc", "/page/%2e%2e/app.py", "/v1/model/"])
def test_nothing_else_is_served(server, path):
    assert server.client.get(path).status_code == 404
