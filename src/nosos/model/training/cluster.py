"""Where a stage's files are read and summed: in this process, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import getitem
from typing import Any

from nosos.methods.protocol import Additive, Method
from nosos.model.training.dataset import Dataset
from nosos.model.training.preprocessing import Selection
from nosos.runtime.progress import track


class Local:
    def surveyed(self, datasets: Sequence[Dataset]) -> list[Dataset]:
        return list(map(_surveyed, datasets))

    def learned(self, learner: Method, selections: Sequence[Selection]) -> tuple[Method, Sequence[Selection]]:
        """The learner after these records, and the selections after their pass."""
        total = sum(int(selection.chosen.sum()) for selection in selections)
        batches = track(chain.from_iterable(selections), "Learning notes", total, len)
        first = next(batches, None)
        return learner if first is None else learner.learn(chain([first], batches)), selections


class Cluster(Local):
    """Each file is one task. Sums are added in pairs on the workers."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def surveyed(self, datasets: Sequence[Dataset]) -> list[Dataset]:
        tasks = [self._client.submit(_surveyed, dataset, pure=False) for dataset in datasets]
        return [task.result() for task in track(tasks, "Reading files")]

    def learned(self, learner: Method, selections: Sequence[Selection]) -> tuple[Method, Sequence[Selection]]:
        assert isinstance(learner, Additive)
        submit = self._client.submit
        learned = [submit(_learned, learner.blank(), selection, pure=False) for selection in selections]
        learners, passed = ([submit(getitem, both, part) for both in learned] for part in (0, 1))
        del learned  # so that workers can drop each file's sums once they are added
        while len(learners) > 1:
            learners = [*learners[2:], submit(_added, *learners[:2])]
        selections = [task.result() for task in track(passed, "Learning files")]
        stage = learners[0].result()
        return learner.plus(stage) if stage.diseases else learner, selections


@contextmanager
def workers(scheduler: str | None) -> Iterator[Local]:
    if not scheduler:
        yield Local()
        return
    from nosos.runtime.cluster import connected

    with connected(scheduler) as client:
        yield Cluster(client)


def _surveyed(dataset: Dataset) -> Dataset:
    assert dataset.survey
    return dataset


def _learned(blank: Method, selection: Selection) -> tuple[Method, Selection]:
    return Local().learned(blank, [selection])[0], selection


def _added(first: Additive, second: Additive) -> Any:
    return first.plus(second)
