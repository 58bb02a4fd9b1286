"""Run a study's jobs, and keep each result so that an interrupted study goes on where it stopped."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import nosos
from nosos.runtime.errors import NososError
from nosos.runtime.files import replacing
from nosos.runtime.progress import track


class Job(NamedTuple):
    name: str
    recipe: Any  # JSON for all that the result depends on: every setting, and the data's fingerprint
    run: Callable[[], Any]  # gives JSON


def fingerprint(*values: Any) -> str:
    """A digest of JSON values, such as the notes and their labels."""
    return sha256(json.dumps(values, sort_keys=True, default=asdict).encode()).hexdigest()


def file_fingerprint(path: Path) -> list[Any]:
    """Tells when a file or folder that a setting names has changed, without reading gigabytes."""
    files = sorted(file for file in (path, *path.rglob("*")) if file.is_file())
    return [[file.name, file.stat().st_size, file.stat().st_mtime_ns] for file in files]


def run_jobs(jobs: Sequence[Job], folder: Path) -> list[Any]:
    """Each job's result. One stored in `folder` is reused only if it was made to the same recipe."""
    try:
        (folder / "runs").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NososError(f"Cannot make the folder {folder}: {error.strerror}. Choose another.") from error
    return [_result(job, folder / "runs") for job in track(jobs, "Runs")]


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, ensure_ascii=False, allow_nan=False, indent=1), "utf-8", "replace")


def earlier_results(path: Path, notes: str) -> dict[str, Any]:
    """The results at `path`, if their "fingerprint" is that of these notes, so that their rows can be kept.

    Results of other notes cannot share a table. They and their report are copied to names of their own.
    """
    try:
        earlier: dict[str, Any] = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    if earlier.get("fingerprint") == notes:
        return earlier
    for file in filter(Path.exists, (path, path.with_suffix(".html"))):
        shutil.copy(file, file.with_stem(f"{file.stem}-{fingerprint(earlier)[:8]}"))
    return {}


def _result(job: Job, folder: Path) -> Any:
    path = folder / f"{fingerprint(nosos.__version__, job.recipe)[:32]}.json"
    with suppress(FileNotFoundError, ValueError):
        return json.loads(path.read_bytes())["result"]
    (result,) = (job.run() for _ in track([job], job.name))
    write_json(path, {"name": job.name, "recipe": job.recipe, "result": result})
    return json.loads(path.read_bytes())["result"]
