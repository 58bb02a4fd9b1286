import random
import socket
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

import nosos
from nosos.notes import Records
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
def coder(english, tmp_path_factory):
    """Several diagnoses a record, with a code table and two fields. Only the old have heart failure."""
    codes = {"Heart failure": "I50", "Gout": "M10", "Asthma": "J45", "Migraine": "G43"}
    table = tmp_path_factory.mktemp("codes") / "codes.csv"
    table.write_text("code,name\nB02,Zoster\n" + "".join(f"{code},{name}\n" for name, code in codes.items()))
    notes = [
        (text, codes[label])
        for text, label in zip(english.texts, english.labels, strict=True)
        if label in codes
    ]
    chance = random.Random(0)
    patients = [dict(map(reversed, chance.sample(notes, chance.randint(1, 2)))) for _ in range(300)]
    fields = {
        "age": ["80" if "I50" in own else "30" for own in patients],
        "sex": [chance.choice(["male", "female"]) for _ in patients],
    }
    model = nosos.Model(codes=table)
    model.learn(
        Records([" ".join(own.values()) for own in patients], list(map(tuple, patients)), fields=fields)
    )
    return model


@pytest.fixture(scope="session")
def heart_failure_and_gout(english, coder):
    """A note for which both are selected, in a man of 80."""
    own = [
        [text for text, label in zip(english.texts, english.labels, strict=True) if label == name]
        for name in ("Heart failure", "Gout")
    ]
    texts = list(map(" ".join, zip(*own, strict=True)))
    results = coder.diagnose(
        Records(texts, fields={"age": ["80"] * len(texts), "sex": ["male"] * len(texts)}), top=1
    )
    return next(
        text
        for text, result in zip(texts, results, strict=True)
        if len(result.diagnoses) == 2 and not result.uncertain
    )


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
