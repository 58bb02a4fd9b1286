import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest

import nosos

TOKEN = "a-long-enough-secret"


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """The command changes it."""
    monkeypatch.setattr(os, "environ", {**os.environ, "NOSOS_TOKEN": ""})


@contextmanager
def command(*arguments, token="", stop=signal.SIGINT):
    """Yields the address, and a list that holds all that was printed once Ctrl+C has stopped the server."""
    process = subprocess.Popen(
        [sys.executable, "-m", "nosos", "serve", "--port", "0", *arguments],
        env={**os.environ, "NOSOS_TOKEN": token},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        url = next(found[0] for line in process.stdout if (found := re.search(r"https?://\S+", line)))
        yield url, (printed := [])
        process.send_signal(stop)
        printed += process.communicate(timeout=30)[0].splitlines()
        assert process.returncode == (0 if stop == signal.SIGINT else -stop)
    finally:
        process.kill()


def test_learning_swaps_the_model_under_load_and_nothing_is_logged_or_stored(small, cli, table, tmp_path):
    small.save("ward.nosos")
    more = table("more.csv", [("burning rash", "Zoster")])
    files = set(tmp_path.iterdir())

    def ask_until_swapped(client):
        counts, deadline = [], time.monotonic() + 60
        while counts.count(3) < 5 and time.monotonic() < deadline:
            reply = client.post("/v1/diagnose?note=lupus", json={"notes": [{"text": "wheeze, lupus"}]})
            counts.append(len(reply.raise_for_status().json()["results"][0]["diagnoses"]))
            time.sleep(0.01)
        return counts

    with (
        socket.socket() as stalled,
        command("ward.nosos") as (url, printed),
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        assert url.startswith("http://127.0.0.1:")
        assert len(client.get("/v1/model").json()["diseases"]) == 2
        with ThreadPoolExecutor() as pool:
            askers = [pool.submit(ask_until_swapped, client) for _ in range(3)]
            cli("learn", "ward.nosos", more)
        # A request that never ends does not keep the server from stopping, or add to its log.
        stalled.connect(("127.0.0.1", client.base_url.port))
        head = (
            "POST /v1/diagnose HTTP/1.1",
            "Host: localhost",
            "Content-Type: application/json",
            "Content-Length: 9",
        )
        stalled.sendall("\r\n".join([*head, "Expect: 100-continue", "", ""]).encode())
        assert b"100 Continue" in stalled.recv(100)
    for asker in askers:
        assert asker.result() == sorted(asker.result())
        assert set(asker.result()) == {2, 3}
    assert printed == ["Now serving the new ward.nosos."]
    assert set(tmp_path.iterdir()) == files


@pytest.mark.skipif(not shutil.which("openssl"), reason="Making a certificate needs openssl on PATH.")
def test_https_with_a_token(server, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=nosos -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    with (
        command(server.path, "--certificate", certificate, "--key", key, token=TOKEN) as (url, _),
        httpx.Client(
            base_url=url, trust_env=False, verify=ssl.create_default_context(cafile=certificate)
        ) as client,
    ):
        assert url.startswith("https://")
        assert client.get("/v1/model").status_code == 401
        assert client.get("/v1/model", headers={"authorization": f"Bearer {TOKEN}"}).is_success


@pytest.mark.parametrize(
    ("flags", "token", "cause"),
    [
        (["--host", "0.0.0.0"], "", "NOSOS_TOKEN"),
        (["--host", "::"], "short", "16 characters"),
        ([], "密码", "ASCII"),
        (["--key", "key.pem"], "", "--certificate"),
        (["--certificate", "missing.pem"], "", "PEM"),
        (["--learn"], "", "NOSOS_TOKEN"),
        (["--allow-origin", "*"], "", "not an origin"),
        (["--allow-origin", "https://ehr.example/chart"], "", "not an origin"),
        (["--jwks", "missing.json"], "", "missing.json"),
        ([], "", "no model file"),
    ],
)
def test_mistakes_are_named(cli, monkeypatch, flags, token, cause):
    monkeypatch.setenv("NOSOS_TOKEN", token)
    assert cause in cli("serve", "missing.nosos", "--port", 0, *flags, status=2).err


def test_feedback_that_was_answered_survives_a_kill(small, tmp_path):
    small.save(tmp_path / "ward.nosos")
    note, headers = {"text": "burning rash", "labels": ["Zoster"]}, {"authorization": f"Bearer {TOKEN}"}
    with command(tmp_path / "ward.nosos", "--learn", token=TOKEN, stop=signal.SIGKILL) as (url, _):
        httpx.post(f"{url}v1/feedback", json={"notes": [note]}, headers=headers, trust_env=False, timeout=60)
    assert nosos.load(tmp_path / "ward.nosos").diseases == ["Asthma", "Gout", "Zoster"]


def test_a_model_that_cannot_learn_is_refused(small, cli, monkeypatch):
    monkeypatch.setenv("NOSOS_TOKEN", TOKEN)
    small.export().save("small.nosos")
    assert "export" in cli("serve", "small.nosos", "--port", 0, "--learn", status=2).err


def test_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "--port" in cli("serve", "missing.nosos", "--port", other.getsockname()[1], status=2).err
