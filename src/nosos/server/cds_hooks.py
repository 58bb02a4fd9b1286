"""A CDS Hooks service: the differential of the prefetched notes, as a card. It fetches nothing."""

import html
import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from nosos.model import Model
from nosos.model.inference.results import Diagnosis, Result
from nosos.notes.records.fhir_resources import Resource, documents, each, first
from nosos.runtime.limits import check_note_lengths

SERVICE = {
    "id": "nosos-differential",
    "hook": "patient-view",
    "title": "Differential diagnosis",
    "description": "Suggests diagnoses from the current encounter's notes, or else from the newest note.",
    "prefetch": {"notes": "DocumentReference?patient={{context.patientId}}&_sort=-date&_count=20"},
}
LONGEST_SUMMARY = 139
_MARKDOWN = re.compile(r"[\\`*_\[\]()~|#!$:.@]")


class Call(BaseModel):
    hook: str = Field(examples=[SERVICE["hook"]])
    hookInstance: str
    context: dict[str, Any]
    prefetch: dict[str, Any] | None = None


class Card(BaseModel):
    summary: str = Field(max_length=LONGEST_SUMMARY)
    detail: str
    indicator: str
    source: dict[str, str]


class Cards(BaseModel):
    cards: list[Card]


def cards(model: Model, call: Call) -> list[dict[str, Any]]:
    if not (notes := _current(_prefetched(call), first(call.context, "encounterId"))):
        return []
    check_note_lengths(texts := [text for _, text in notes])
    if len(texts) > 1:  # so that one note's plan does not swallow the start of the next
        texts = model.sections.apply(texts)[0]
    result = model.diagnose("\n\n".join(texts), explain=True)
    summary = " ".join(_summary(result).split())
    card = {
        "summary": summary if len(summary) <= LONGEST_SUMMARY else summary[: LONGEST_SUMMARY - 1] + "…",
        "detail": _detail(result, [resource for resource, _ in notes]),
        "indicator": "info",
        "source": {"label": "nosos"},
    }
    return [card]


def _prefetched(call: Call) -> list[tuple[Resource, str]]:
    """A null says that the patient has no notes. An OperationOutcome says that they could not be fetched."""
    resources, left_out = list((call.prefetch or {}).values()), Counter[str]()
    notes = [(resource, text) for resource, _, text in documents(resources, left_out)]
    failed = not resources or "OperationOutcome" in each(resources, "resourceType")
    del left_out["entered in error"]
    if not notes and left_out:
        raise HTTPException(412, f"No prefetched note can be read: {'; '.join(left_out)}.")
    if not notes and failed:
        raise HTTPException(412, "Prefetch the patient's notes, since this service fetches nothing.")
    return notes


def _current(notes: list[tuple[Resource, str]], encounter: str) -> list[tuple[Resource, str]]:
    """The encounter's notes or else the newest, since earlier visits were for other complaints."""
    notes = sorted(notes, key=lambda note: _written(note[0]))
    own = [note for note in notes if encounter and _id(encounter) in _encounters(note[0])]
    return own or [note for note in notes if _written(note[0]) == _written(notes[-1][0])]


def _encounters(resource: Resource) -> list[str]:
    return [_id(first(link, "reference")) for link in each(resource, "context", "encounter")]


def _id(reference: str) -> str:
    return re.split("[/:]", reference.partition("/_history")[0])[-1]


def _written(resource: Resource) -> datetime:
    try:
        written = datetime.fromisoformat(
            first(resource, "date") or first(resource, "context", "period", "start")
        )
    except ValueError:
        written = datetime.min
    return written.replace(tzinfo=written.tzinfo or UTC)


def _summary(result: Result) -> str:
    if result.uncertain:
        return f"No confident suggestion. {result.reason}"
    return "Consider: " + ", ".join(f"{one.label} ({_percent(one)})" for one in result.diagnoses)


def _detail(result: Result, resources: list[Resource]) -> str:
    lines = [
        f"{rank}. **{_plain(one.label)}**, {_plain(_percent(one))}{_grounds(one)}"
        for rank, one in enumerate(result.diagnoses, 1)
    ]
    if result.differential:
        lines.append(f"\nCalibrated differential: {_plain(', '.join(result.differential))}.")
    read = "1 note" if len(resources) == 1 else f"{len(resources)} notes"
    if (newest := _written(resources[-1])).year > 1:
        read += f" of {newest.date()}" if len(resources) == 1 else f", the newest of {newest.date()}"
    lines.append(f"\nFrom {read}. This supports a clinician's judgement and does not replace it.")
    return "\n".join(lines).lstrip()


def _grounds(diagnosis: Diagnosis) -> str:
    words = [
        _plain(span.text) + (f" ({span.assertion})" if span.assertion else "")
        for span in diagnosis.evidence or ()
        if span.weight > 0
    ]
    return f": {'; '.join(words[:4])}" if words else ""


def _percent(diagnosis: Diagnosis) -> str:
    """Rounding never claims certainty."""
    percent = round(100 * diagnosis.probability)
    return "<1%" if percent < 1 else ">99%" if percent > 99 else f"{percent}%"


def _plain(text: str) -> str:
    """Users' text as Markdown that can make no link, image or tag."""
    return _MARKDOWN.sub(r"\\\g<0>", html.escape(" ".join(text.split()), quote=False))
