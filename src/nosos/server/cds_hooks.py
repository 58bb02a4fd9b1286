"""A CDS Hooks service: the differential of the prefetched notes, as a card. It fetches nothing."""

import html
import re
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from nosos.model.inference.results import Diagnosis, Evidence, FieldEvidence, Result
from nosos.notes import Records
from nosos.notes.records.fhir_resources import first
from nosos.runtime.limits import check_note_lengths
from nosos.server.prefetch import CurrentNotes, current_notes
from nosos.server.served import Served

SERVICE_ID, HOOK = "nosos-differential", "patient-view"
LONGEST_SUMMARY = 139
_MARKDOWN = re.compile(r"[\\`*_\[\]()~|#!$:.@]")


class Call(BaseModel):
    hook: str = Field(examples=[HOOK])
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


def service(fields: list[str]) -> dict[str, Any]:
    """The patient is asked for only if the model can use an age or a sex."""
    prefetch = {"notes": "DocumentReference?patient={{context.patientId}}&_sort=-date&_count=20"}
    if {"age", "sex"} & set(fields):
        prefetch["patient"] = "Patient/{{context.patientId}}"
    return {
        "id": SERVICE_ID,
        "hook": HOOK,
        "title": "Differential diagnosis",
        "description": "Suggests diagnoses from the current encounter's notes, or else from the newest note.",
        "prefetch": prefetch,
    }


def cards(served: Served, call: Call) -> list[dict[str, Any]]:
    prefetch = call.prefetch or {}
    if not prefetch.keys() - {"patient"}:  # whereas a null says that the patient has no notes
        raise HTTPException(412, "Prefetch the patient's notes, since this service fetches nothing.")
    patient, encounter = (first(call.context, name) for name in ("patientId", "encounterId"))
    if not (notes := current_notes(list(prefetch.values()), patient, encounter)):
        return []
    check_note_lengths(texts := notes.texts)
    if len(texts) > 1:  # so that one note's plan does not swallow the start of the next
        texts = served.model.sections.keep(texts)[0]
    fields = {name: [value] for name, value in notes.fields.items() if name in served.fields}
    (result,) = served.model.diagnose(Records(["\n\n".join(texts)], fields=fields), explain=True)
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
    if selected := [one for one in result.diagnoses if one.selected]:
        return "Consider together: " + "; ".join(map(_in_brief, selected))
    return "Consider: " + ", ".join(map(_in_brief, result.diagnoses))


def _in_brief(diagnosis: Diagnosis) -> str:
    """A label may be a bare code, which few clinicians can read."""
    return f"{diagnosis.title or diagnosis.label} ({_percent(diagnosis)})"


def _detail(result: Result, notes: CurrentNotes) -> str:
    lines = [f"{rank}. {_line(one, result.uncertain)}" for rank, one in enumerate(result.diagnoses, 1)]
    if result.uncertain and lines:
        lines.insert(0, "The nearest of the diseases that the model knows:\n")
    if result.unexplained:
        findings = "; ".join(_plain(finding.text) for finding in result.unexplained)
        lines.append(f"\n{_plain(result.diagnoses[0].label)} does not account for: {findings}.")
    if result.differential and not result.uncertain:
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


def _line(diagnosis: Diagnosis, uncertain: bool) -> str:
    """An unsure answer shows no probability, which weighs only the known diseases against each other."""
    parts = [f"**{_plain(diagnosis.label)}**"]
    parts += [
        _plain(name) for name in (diagnosis.code, diagnosis.title) if name and name not in diagnosis.label
    ]
    if not uncertain:
        parts.append(_plain(_percent(diagnosis)))
    if diagnosis.unlearned:
        parts.append("from the code table alone")
    grounds = [_clue(clue) for clue in diagnosis.evidence or () if clue.weight > 0]
    return ", ".join(parts) + (f": {'; '.join(grounds[:4])}" if grounds else "")


def _clue(clue: Evidence | FieldEvidence) -> str:
    if isinstance(clue, FieldEvidence):
        return _plain(f"{clue.field} {clue.text}")
    return _plain(clue.text) + (f" ({clue.assertion})" if clue.assertion else "")


def _percent(diagnosis: Diagnosis) -> str:
    """Rounding never claims certainty."""
    percent = round(100 * diagnosis.probability)
    return "<1%" if percent < 1 else ">99%" if percent > 99 else f"{percent}%"


def _plain(text: str) -> str:
    """Users' text as Markdown that can make no link, image or tag."""
    return _MARKDOWN.sub(r"\\\g<0>", html.escape(" ".join(text.split()), quote=False))
