import pickle

import pytest

import nosos
from nosos.runtime import store
from nosos.runtime.arrays import State


def settle(server):
    server.follower.check()
    server.follower.check()


def labels(server):
    reply = server.client.post(
        "/v1/diagnose", json={"notes": [{"text": "wheeze"}], "top": 9, "explain": True}
    )
    return {diagnosis["label"] for diagnosis in reply.json()["results"][0]["diagnoses"]}


def damage_a_tensor(path):
    content = bytearray(path.read_bytes())
    content[8 + int.from_bytes(content[:8], "little")] ^= 1
    path.write_bytes(content)


BREAKAGES = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "emptied": lambda path: path.write_bytes(b""),
    "a pickle": lambda path: path.write_bytes(pickle.dumps({"method": "closed-form"})),
    "damaged": damage_a_tensor,
    "deleted": lambda path: path.unlink(),
    "no facts": lambda path: store.write(path, State()),
    "no diseases": lambda path: nosos.Model().save(path),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_replacement_leaves_the_old_model_serving(serve, small, breakage):
    server = serve(small)
    BREAKAGES[breakage](server.path)
    settle(server)
    settle(server)
    assert labels(server) == {"Asthma", "Gout"}
    assert server.client.get("/healthz").json() == {"status": "ok", "up_to_date": False}
    assert [line.startswith("Still serving") for line in server.said] == [True]

    small.learn(["burning rash"], ["Zoster"])
    server.path.unlink(missing_ok=True)
    small.save(server.path)
    settle(server)
    assert labels(server) == {"Asthma", "Gout", "Zoster"}
    assert server.client.get("/healthz").json()["up_to_date"]


def test_a_file_that_is_still_being_copied_is_left_alone(serve, small):
    server = serve(small)
    content = server.path.read_bytes()
    for size in (100, 200, len(content)):
        server.path.write_bytes(content[:size])
        server.follower.check()
    assert server.said == []
    server.follower.check()
    assert [line.startswith("Now serving") for line in server.said] == [True]


def test_the_new_model_may_be_of_another_method(serve, small):
    server, neural = serve(small), nosos.Model("e2mc", dimensions=8, hidden=8, min_steps=2, epochs=1)
    neural.learn(
        ["wheeze at night", "wheeze and cough", "burning rash", "rash"], ["Asthma"] * 2 + ["Zoster"] * 2
    )
    neural.save(server.path)
    settle(server)
    assert labels(server) == {"Asthma", "Zoster"}
