"""What the API's routes compute, as plain JSON values."""

from typing import Any

from starlette.exceptions import HTTPException

from nosos.analysis.profile import has_profiles
from nosos.model import Model
from nosos.model.inference.results import Result
from nosos.notes import Records
from nosos.runtime.limits import check_note_lengths
from nosos.server import questions
from nosos.server.served import Served


def diagnose_together(model: Model, asked: list[tuple[Records, int]]) -> list[Result]:
    """One call for single notes, each with its own `top`."""
    records, tops = zip(*asked, strict=True)
    found: list[Result] = model.diagnose(Records.concatenate(records), max(tops))
    for result, top in zip(found, tops, strict=True):
        result.diagnoses = [one for rank, one in enumerate(result.diagnoses) if rank < top or one.selected]
    return found


def diagnoses(served: Served, question: questions.Question) -> list[dict[str, Any]]:
    texts, top = question.texts, min(question.top, len(served.model.diseases))
    if question.explain and top * sum(map(len, texts)) > questions.MAX_EXPLAINED:
        limit = f"{questions.MAX_EXPLAINED:,} characters times diseases"
        raise HTTPException(413, f"That is over the limit of {limit} to explain. Lower top.")
    results = served.model.diagnose(question.records(served.fields), question.top, question.explain)
    return [{"id": id, **result.to_dict()} for id, result in zip(question.ids, results, strict=True)]


def entities(model: Model, notes: questions.Search) -> list[dict[str, Any]]:
    check_note_lengths(notes.texts)
    texts, left_out = model.sections.keep(notes.texts) if notes.leave_out else (notes.texts, {})
    lines: list[dict[str, Any]] = [
        {"id": id, "entities": own} for id, own in zip(notes.ids, model.reader.entities(texts), strict=True)
    ]
    for row, line in enumerate(lines if notes.leave_out else ()):
        line["left_out"] = [span._asdict() for span in left_out.get(row, ())]
    return lines


def service(served: Served, learns: bool) -> dict[str, Any]:
    return {
        "version": served.version,
        "fields": served.fields,
        "examples": served.examples,
        "has_profiles": has_profiles(served.model),
        "learns": learns,
    }
