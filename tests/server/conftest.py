import socket
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

import nosos
from nosos.server.access import Access
from nosos.server.app import create_app
from nosos.server.listening import configuration
from nosos.server.served import Follower


@contextmanager
def running(model, path, token=None, **access):
    """A real server on loopback. It moves to a changed file only when a test calls `follower.check`."""
    model.save(path)
    said = []
    follower = Follower(path, said.append)
    server = uvicorn.Server(configuration(create_app(follower, Access(token, **access), said.append)))
    listener = socket.socket(proto=socket.IPPROTO_TCP)
    listener.bind(("127.0.0.1", 0))
    listener.listen()
    port = listener.getsockname()[1]
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    url = f"http://127.0.0.1:{port}"
    with httpx.Client(base_url=url, timeout=60, trust_env=False, verify=False) as client:
        yield SimpleNamespace(url=url, port=port, client=client, follower=follower, path=path, said=said)
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="session")
def model(english, chinese):
    """Both languages, and a disease whose name is markup."""
    model = nosos.Model()
    model.learn(english.texts, english.labels)
    model.learn(chinese.texts, chinese.labels)
    rashes = [f"Painful blisters in a band on the {side} flank, burning rash." for side in ("left", "right")]
    model.learn(rashes, ["<script>alert(1)</script> [zoster](x)"] * 2)
    return model


@pytest.fixture(scope="session")
def server(model, tmp_path_factory):
    with running(model, tmp_path_factory.mktemp("served") / "ward.nosos") as shared:
        yield shared


@pytest.fixture
def serve(tmp_path):
    """Starts a server of the test's own."""
    with ExitStack() as stack:
        yield lambda model, *token, **access: stack.enter_context(
            running(model, tmp_path / "own.nosos", *token, **access)
        )


@pytest.fixture
def small():
    model = nosos.Model()
    model.learn(["wheeze at night", "swollen toe"], ["Asthma", "Gout"])
    return model
