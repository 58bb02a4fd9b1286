"""The routes through which the model learns. Requests that arrive together share one solve and one save."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any, TypeAlias

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from threadpoolctl import threadpool_limits

from nosos.model import model_of
from nosos.model.training import feedback
from nosos.model.training.snapshot import Snapshot
from nosos.notes import Records
from nosos.runtime.compiled import CORES
from nosos.runtime.errors import NososError
from nosos.server import examples, questions, replies
from nosos.server.replies import Json
from nosos.server.served import Follower
from nosos.server.workers import Batches

Reply: TypeAlias = dict[str, Any]
# From the latest snapshot, and the last one that was solved, to the next snapshot.
Change: TypeAlias = Callable[[Snapshot, Snapshot], tuple[Snapshot, Reply]]

PAUSE_SECONDS = 0.06  # between saves. Other writers try the file's lock every 0.05, and must get their turn


def prepare_to_learn(follower: Follower) -> None:
    """Refuse a model that cannot learn. Compile all that learning needs, on a copy."""

    def rehearse(snapshot: Snapshot) -> Snapshot:
        records = Records(examples.NOTES[:1], [("rehearsal",)], ["1"])
        learned, _ = feedback.learn(snapshot, records, snapshot)
        undone, _ = feedback.undo(learned, records, [None])
        model_of(undone).diagnose(records)
        return snapshot

    follower.change(rehearse)
    threadpool_limits(max(CORES - 1, 1), "blas")  # so that a solve leaves a core for diagnoses


def add_feedback_routes(app: FastAPI, follower: Follower, say: Callable[[str], None]) -> None:
    changes = Batches[Change, Reply](partial(_apply, follower, say), PAUSE_SECONDS)

    @app.post("/v1/feedback", response_model=replies.Learned)
    async def give_feedback(given: questions.Feedback) -> Json:
        """Learn or correct the notes' final diagnoses. Answers once the change is saved and served."""
        return Json(await changes.submit(partial(_learn, given), given.size))

    @app.post("/v1/feedback/undo", response_model=replies.Undone)
    async def undo_feedback(given: questions.Undo) -> Json:
        """Send the same notes again, each with the `previous` that its feedback was answered with."""
        return Json(await changes.submit(partial(_undo, given), given.size))


def _apply(follower: Follower, say: Callable[[str], None], changes: list[Change]) -> list[Reply | Exception]:
    """A request that is refused changes nothing, and does not hinder the others."""
    results: list[Reply | Exception] = []

    def all_changes(solved: Snapshot) -> Snapshot:
        snapshot = solved
        for change in changes:
            try:
                snapshot, reply = change(snapshot, solved)
                results.append(reply)
            except Exception as error:
                results.append(error)
        return snapshot

    try:
        follower.change(all_changes)
    except (NososError, OSError) as error:
        say(f"Feedback was not saved: {error}")
        raise HTTPException(
            503, "The model cannot be saved, so nothing was learned. The log says why."
        ) from None
    return results


def _learn(given: questions.Feedback, snapshot: Snapshot, solved: Snapshot) -> tuple[Snapshot, Reply]:
    changed, receipts = feedback.learn(snapshot, given.records(solved.predictor().fields), solved)
    counts, known = Counter(receipt.outcome for receipt in receipts), snapshot.labels.spellings
    return changed, {
        "notes": counts["learned"],
        "skipped": counts["skipped"] + counts["withdrawn"],
        "corrected": counts["corrected"],
        "new_diseases": [label for key, label in changed.labels.spellings.items() if key not in known],
        "results": [{"id": id, **asdict(receipt)} for id, receipt in zip(given.ids, receipts, strict=True)],
    }


def _undo(given: questions.Undo, snapshot: Snapshot, solved: Snapshot) -> tuple[Snapshot, Reply]:
    previous = [note.previous for note in given.notes]
    changed, undone = feedback.undo(snapshot, given.records(solved.predictor().fields), previous)
    return changed, {
        "results": [{"id": id, "undone": own} for id, own in zip(given.ids, undone, strict=True)]
    }
