"""What a topic model has found, and each note's mixture of its topics."""

from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np

from nosos.analysis.frames import library_for
from nosos.methods.topics.knowledge import Finding, knowledge_of, topic_learner
from nosos.model import Model, snapshot_of
from nosos.notes.frames import make_frame
from nosos.notes.given import as_sources


def topics(model: Model, *, frame: bool | str = False) -> Any:
    """What `nosos topics --json` prints: the topics, each disease's subtypes, and the findings.

    `frame` is True, "pandas" or "polars" for a data frame instead, with a row for each finding.
    """
    found = knowledge_of(model).as_json()
    if not frame:
        return found
    columns = {field.name: [row[field.name] for row in found["findings"]] for field in fields(Finding)}
    return make_frame(columns, library_for(frame))


def mixtures(model: Model, notes: Any, *, frame: bool | str = False, **options: Any) -> Any:
    """An array with a row for each note and a column for each topic, from the sections that the model reads.

    `frame` gives a data frame instead, with the columns topic_0, topic_1 and so on. `options` are those of
    `open_notes`.
    """
    learner, reading = topic_learner(model), snapshot_of(model).reading | {"fields": [], "labelled": False}
    sources = as_sources([notes] if isinstance(notes, str) else notes, None, options, **reading)
    parts = (learner.mixtures(model.sections.apply(batch.texts)[0]) for batch in chain.from_iterable(sources))
    rows = np.concatenate([learner.mixtures([]), *parts])
    if not frame:
        return rows
    return make_frame(
        {f"topic_{topic}": column.tolist() for topic, column in enumerate(rows.T)}, library_for(frame, notes)
    )
