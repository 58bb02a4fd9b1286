import os
import signal
import threading
import time

import pytest

import nosos
from nosos.model import snapshot_of


@pytest.fixture
def files(english, table):
    rows = list(zip(english.texts, english.labels, strict=True))
    return [table(f"{part}.csv", rows[part::6]) for part in range(6)]


def kill_a_worker_that_holds_results(cluster, killed):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        for worker in list(cluster.scheduler.workers.values()):
            if (
                any("_learned" in str(task.key) for task in list(worker.has_what) + list(worker.processing))
                and worker.has_what
            ):
                os.kill(cluster.workers[worker.name].pid, signal.SIGKILL)
                return killed.set()
        time.sleep(0.005)
    return None


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(cluster, files, cli):
    cli("learn", "local.nosos", *files)
    killed = threading.Event()
    threading.Thread(target=kill_a_worker_that_holds_results, args=(cluster, killed), daemon=True).start()
    ran = cli("learn", "shared.nosos", *files, files[0], "--scheduler", cluster.scheduler_address)
    assert killed.is_set() and "40 rows: already learned" in ran.err
    local, shared = (
        snapshot_of(nosos.load(name)).state().tensors for name in ("local.nosos", "shared.nosos")
    )
    assert all((local[name] == shared[name]).all() for name in local)
    spread = cli("diagnose", "shared.nosos", *files, "--scheduler", cluster.scheduler_address)
    assert spread.out == cli("diagnose", "local.nosos", *files).out
    assert "unchanged" in cli("learn", "shared.nosos", files[1], "--scheduler", cluster.scheduler_address).err


def test_a_bad_file_on_a_worker_is_a_clear_error(cluster, files, cli):
    files[1].write_text("text,label\nache,flu\n" * 3000 + '"secret,flu\n')
    ran = cli("learn", "m.nosos", *files[:2], "--scheduler", cluster.scheduler_address, status=2)
    assert "1.csv" in ran.err and "secret" not in ran.err and not files[1].with_name("m.nosos").exists()
