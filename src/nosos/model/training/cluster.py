"""Learn files on a Dask cluster, and add their sums there."""

from collections.abc import Sequence
from operator import getitem
from typing import Any

from nosos.methods.protocol import Additive, Method
from nosos.model.training.preprocessing import Intake
from nosos.runtime.progress import track


def summed(client: Any, blank: Method, intakes: Sequence[Intake]) -> tuple[Method, list[Intake]]:
    """The learner of all the files, added up in pairs on the workers, and each file's account."""
    learned = [client.submit(_learned, blank, intake, pure=False) for intake in intakes]
    learners, accounts = ([client.submit(getitem, both, part) for both in learned] for part in (0, 1))
    del learned  # so that workers can drop each file's sums once they are added
    while len(learners) > 1:
        learners = [*learners[2:], client.submit(_added, *learners[:2])]
    done = [account.result() for account in track(accounts, "Learning files")]
    return learners[0].result(), done


def _learned(blank: Method, intake: Intake) -> tuple[Method, Intake]:
    fresh = Intake(intake.dataset, intake.sections, intake.reader, intake.skipped)  # a task can run twice
    return blank.learn(fresh), fresh


def _added(first: Additive, second: Additive) -> Any:
    return first.plus(second)
