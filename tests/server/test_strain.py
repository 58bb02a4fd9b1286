"""Slow requests and slow clients hold up nobody else."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from nosos.server import connection, results, workers

HEAD = b"POST /v1/diagnose HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
STALLS = {
    "silent": b"",
    "in the head": HEAD,
    "in the body": HEAD + b"Content-Length: 90000\r\n\r\n{" + b" " * 20_000,
    "after an answer": b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\nGET /",
}


def ask(server, text, **options):
    return server.client.post("/v1/diagnose", json={"notes": [{"text": text}], **options})


@pytest.fixture
def held(monkeypatch):
    """Holds each request whose note starts with "slow", until `finish` is set."""
    started, finish, diagnoses = threading.Event(), threading.Event(), results.diagnoses

    def slowly(served, question):
        if question.notes[0].text.startswith("slow"):
            started.set()
            finish.wait(60)
        return diagnoses(served, question)

    monkeypatch.setattr(results, "diagnoses", slowly)
    yield started, finish
    finish.set()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0.3)


def wait_until_closed(stalled):
    with suppress(ConnectionError):
        while stalled.recv(10_000):
            pass


def test_large_requests_hold_up_no_small_one(server, held):
    started, finish = held
    with ThreadPoolExecutor(9) as pool:
        large = [pool.submit(ask, server, "slow" + " " * 40_000, explain=True) for _ in range(9)]
        assert started.wait(30)
        assert ask(server, "wheeze").is_success
        assert ask(server, "wheeze", explain=True).is_success
        assert not any(one.done() for one in large)
        finish.set()
    assert all(one.result().is_success for one in large)


def test_a_full_queue_refuses_and_then_recovers(server, held, monkeypatch):
    (started, finish), note = held, "slow" + " " * 40_000
    monkeypatch.setattr(workers, "MOST_QUEUED", len(note))
    with ThreadPoolExecutor() as pool:
        pool.submit(ask, server, note)
        assert started.wait(30)
        refused = ask(server, note)
        finish.set()
    assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
    assert ask(server, note).is_success


def test_stalled_connections_are_closed(server, impatient):
    with ExitStack() as stack:
        stalled = [
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port), 30)) for _ in STALLS
        ]
        for one, sent in zip(stalled, STALLS.values(), strict=True):
            one.sendall(sent)
        for one in stalled:
            wait_until_closed(one)
    assert server.said == []


def test_a_trickle_does_not_hold_a_connection(server, impatient):
    with socket.create_connection(("127.0.0.1", server.port)) as slow, pytest.raises(ConnectionError):
        slow.sendall(HEAD + b"X-Slow: ")
        for _ in range(1500):
            slow.sendall(b"a")
            time.sleep(0.02)


def test_a_client_that_waits_for_its_answer_is_kept(serve, small, held, impatient):
    (started, finish), server = held, serve(small)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(ask, server, "slow", explain=True)
        assert started.wait(30)
        for _ in range(2):  # two whole periods pass
            with socket.create_connection(("127.0.0.1", server.port), 30) as silent:
                wait_until_closed(silent)
        finish.set()
    assert slow.result().is_success
