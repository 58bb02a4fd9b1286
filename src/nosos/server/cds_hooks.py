"""A CDS Hooks service: the differential of the prefetched notes, as a card. It fetches nothing."""

import html
import re
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from nosos.model import Model
from nosos.model.inference.results import Diagnosis, Result
from nosos.notes.records.fhir_resources import first
from nosos.runtime.limits import check_note_lengths
from nosos.server.prefetch import CurrentNotes, current_notes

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
    if not call.prefetch:  # whereas a null says that the patient has no notes
        raise HTTPException(412, "Prefetch the patient's notes, since this service fetches nothing.")
    if not (notes := current_notes(list(call.prefetch.values()), first(call.context, "encounterId"))):
        return []
    check_note_lengths(texts := notes.texts)
    if len(texts) > 1:  # so that one note's plan does not swallow the start of the next
        texts = model.sections.apply(texts)[0]
    result = model.diagnose("\n\n".join(texts), explain=True)
    summary = " ".join(_summary(result).split())
    card = {
        "summary": summary if len(summary) <= LONGEST_SUMMARY else summary[: LONGEST_SUMMARY - 1] + "…",
        "detail": _detail(result, notes),
        "indicator": "info",
        "source": {"label": "nosos"},
    }
    return [card]


def _summary(result: Result) -> str:
    if result.uncertain:
        return f"No confident suggestion. {result.reason}"
    return "Consider: " + ", ".join(f"{one.label} ({_percent(one)})" for one in result.diagnoses)


def _detail(result: Result, notes: CurrentNotes) -> str:
    lines = [
        f"{rank}. **{_plain(one.label)}**, {_plain(_percent(one))}{_grounds(one)}"
        for rank, one in enumerate(result.diagnoses, 1)
    ]
    if result.differential:
        lines.append(f"\nCalibrated differential: {_plain(', '.join(result.differential))}.")
    lines.append(f"\n{_sources(notes)} This supports a clinician's judgement and does not replace it.")
    return "\n".join(lines).lstrip()


def _sources(notes: CurrentNotes) -> str:
    count = len(notes.texts)
    read = "1 note" if count == 1 else f"{count} notes"
    if notes.newest.year > 1:
        read += f" of {notes.newest.date()}" if count == 1 else f", the newest of {notes.newest.date()}"
    unread = f" **{notes.unreadable.total()} more could not be read:** {'; '.join(notes.unreadable)}."
    return f"From {read}.{unread if notes.unreadable else ''}"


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
