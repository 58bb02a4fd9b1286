import json
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import nosos
from nosos import NososError
from nosos.runtime import store

ROWS = [("wheeze at night", "asthma"), ("burning blisters", "zoster")]
posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX signals and limits")


@pytest.fixture
def saved(tmp_path):
    model = nosos.Model()
    model.learn(*zip(*ROWS, strict=True))
    model.save(tmp_path / "ward.nosos")
    return tmp_path / "ward.nosos"


def start(*arguments, before="", **environment):
    program = f"{before}\nfrom nosos.cli import main; main()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment)


def finish(process):
    message = process.communicate()[1]
    return process.returncode, message


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("kind", ["cut short", "pickle", "table", "empty", "other tensors", "newer"])
def test_what_is_not_a_model_is_neither_opened_nor_overwritten(saved, kind):
    whole, file = nosos.load(saved), saved.with_name("other.nosos")
    if kind in ("newer", "other tensors"):
        header = {"nosos": json.dumps({"format": store.FORMAT + 1})} if kind == "newer" else None
        save_file({"a": np.zeros(1)}, file, header)
    else:
        trap = pickle.dumps(Trap(saved.with_name("ran")))
        file.write_bytes(
            {"cut short": saved.read_bytes()[:-9], "pickle": trap, "table": b"text,label\n", "empty": b""}[
                kind
            ]
        )
    before = file.read_bytes()
    for action in (nosos.load, whole.save):
        with pytest.raises(NososError, match="newer nosos" if kind == "newer" else "not a nosos model"):
            action(file)
    assert file.read_bytes() == before and not saved.with_name("ran").exists()


def test_damage_is_noticed_and_diagnosing_never_reads_the_sums(saved):
    content = bytearray(saved.read_bytes())
    content[content.index(store.read(saved).tensors["learner.sums.gram"].tobytes()) + 20] ^= 1
    saved.write_bytes(content)
    model = nosos.load(saved)
    assert model.diagnose("wheeze").diagnoses[0].label == "asthma"
    with pytest.raises(NososError, match="damaged"):
        model.learn(["toe"], ["gout"])


@posix
def test_the_file_is_its_owners_alone_and_holds_no_word(saved):
    assert saved.stat().st_mode & 0o777 == 0o600
    assert b"wheeze at night" not in saved.read_bytes()


@posix
def test_a_loaded_model_outlives_its_file(saved):
    model = nosos.load(saved)
    with nosos.editing(saved) as newer:
        newer.learn(["wheeze"], ["croup"])
    assert [diagnosis.label for diagnosis in model.diagnose("wheeze").diagnoses] == ["asthma", "zoster"]


@posix
@pytest.mark.parametrize("killed", [False, True])
def test_a_full_disk_or_a_kill_while_saving_leaves_the_model_whole(saved, table, cli, killed):
    before, more = saved.read_bytes(), table("more.csv", [("hot toe", "gout")])
    limit = "import resource, signal; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    kill = "; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"
    status, message = finish(start("learn", saved, more, before=limit + kill * killed))
    assert status == (-signal.SIGXFSZ if killed else 2) and "Traceback" not in message
    assert saved.read_bytes() == before
    cli("learn", saved, more)
    assert {file.name for file in saved.parent.iterdir()} <= {"ward.nosos", "more.csv", ".ward.nosos.lock"}


def test_learners_at_once_lose_no_stage(tmp_path, table):
    learners = [start("learn", tmp_path / "m.nosos", table(f"{n}.csv", [row])) for n, row in enumerate(ROWS)]
    assert [finish(learner)[0] for learner in learners] == [0, 0]
    assert nosos.load(tmp_path / "m.nosos").diseases == ["asthma", "zoster"]


def test_two_processes_write_the_same_model(tmp_path, table):
    file = table("notes.csv", ROWS * 5)
    for seed in "12":
        finish(start("learn", tmp_path / seed, file, PYTHONHASHSEED=seed))
    first, second = (store.read(tmp_path / seed).tensors for seed in "12")
    assert list(first) == list(second) and all(np.array_equal(first[name], second[name]) for name in first)


def test_one_note_is_diagnosed_without_heavy_imports(saved):
    heavy = "{'numba', 'scipy', 'sklearn', 'polars', 'torch', 'matplotlib', 'rich'}"
    report = (
        f"import atexit, sys; atexit.register(lambda: print({heavy} & set(sys.modules), file=sys.stderr))"
    )
    assert finish(start("diagnose", saved, "--note", "wheeze", before=report)) == (0, "set()\n")


def test_a_flipped_bit_in_the_header_is_refused(saved):
    content = saved.read_bytes()
    places = [content.index(b"zoster"), content.index(b"format") + 10, content.index(b'"checksum"') + 2]
    for place, bit in [*((place, bit) for place in places for bit in (1, 2)), (content.index(b"lexicon"), 1)]:
        saved.write_bytes(content[:place] + bytes([content[place] ^ bit]) + content[place + 1 :])
        with pytest.raises(NososError, match=r"damaged|not a nosos model"):
            nosos.load(saved)


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="looks into Linux's table of mapped files")
def test_nothing_holds_the_old_file_when_it_is_replaced(saved, monkeypatch):
    """Windows would refuse to replace it."""

    def holders():
        links = [os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()]
        return links.count(str(saved)) + Path("/proc/self/maps").read_text().count(str(saved))

    reader, replace, held = nosos.load(saved), os.replace, []
    assert holders()
    monkeypatch.setattr(os, "replace", lambda *paths: (held.append(holders()), replace(*paths)))
    with nosos.editing(saved) as model:
        model.learn(["hot toe"], ["gout"])
    assert held == [0] and reader.diagnose("wheeze").diagnoses[0].label == "asthma"


def test_loops_compile_with_nowhere_to_cache(tmp_path):
    """A file stands where each of Numba's cache folders would be, which stops even root."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text(
        "from nosos.runtime.compiled import always_compile, kernel\n"
        "always_compile()\n"
        "print(kernel(lambda values: values[0] + values[1])((1, 2)))\n"
    )
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "__pycache__"))
    ran = subprocess.run(
        [sys.executable, tmp_path / "loop.py"], env=os.environ | blocked, capture_output=True
    )
    assert ran.stdout.strip() == b"3", ran.stderr
