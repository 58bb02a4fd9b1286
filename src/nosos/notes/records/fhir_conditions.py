"""Which of a FHIR Condition's codes is its label, and whether it is a diagnosis at all."""

import re
from functools import lru_cache

from nosos.notes.records.fhir_types import CodeableConcept, Coding

Code = tuple[str, str]  # system and code

_SYSTEMS = {  # in order of preference, each by its URL and its OID
    "SNOMED": r"snomed\.info/sct|^snomed$|2\.16\.840\.1\.113883\.6\.96$",
    "ICD10": r"icd-?10|2\.16\.840\.1\.113883\.6\.(90|3)$",
    "ICD9": r"icd-?9|2\.16\.840\.1\.113883\.6\.(103|42|2)$",
}
_PREFERENCE = {name: place for place, name in enumerate(_SYSTEMS)}
_PLACEHOLDERS = re.compile(r"data-absent-reason|nullflavor|2\.16\.840\.1\.113883\.5\.1008$", re.IGNORECASE)

# Social determinants of health, and reminders, which record systems file among the conditions.
SOCIAL_CATEGORIES = frozenset(["sdoh", "social-history"])
_SOCIAL_ICD = re.compile(r"ICD10:Z(5[5-9]|6[0-5])|ICD9:V6[0-2]")
_SOCIAL_TITLE = re.compile(
    r"(?=.*\((?:finding|situation|person|occupation|social concept)\)$)"
    r"(?:stress \(|.*\b(?:(?:un)?employ\w*|labou?r force|retired|occupation|education\w*|school"
    r"|social(?! anxiety| phobia)|housing|homeless\w*|lives? (?:alone|in|with)|married|divorced"
    r"|criminal|prison|victim|violence|refugee|immigrant|armed forces|military|risk activity"
    r"|transport(?:ation)?|income|financial|poverty|food insecurity|review due)\b)",
    re.IGNORECASE,
)
# The commonest of them in SNOMED CT, for exports that give no titles or leave off the "(finding)".
_SOCIAL_SNOMED = {
    *("73595000", "105531004", "160903007", "160904001", "160968000", "224295006", "224299000"),
    *("266934004", "266948004", "422650009", "423315002", "424393004", "706893006", "713458007"),
    *("741062008", "5251000175109"),
}


def code_and_title(concept: CodeableConcept) -> tuple[Code, str] | None:
    """With no code, the text stands for one. None if there is neither."""
    codings = [coding for coding in concept.coding if coding.code and not _PLACEHOLDERS.search(coding.system)]
    if not codings:
        return (("", concept.text), "") if concept.text else None
    # Servers that name every system by OID, as Epic does, put the code that was billed first.
    by_oid = all(coding.system.startswith("urn:oid:") for coding in codings)
    if by_oid and code_of(codings[0])[0] == "ICD10":
        chosen = codings[0]
    else:
        chosen = min(codings, key=lambda coding: _PREFERENCE.get(code_of(coding)[0], len(_PREFERENCE)))
    return code_of(chosen), chosen.display or concept.text


def code_of(coding: Coding) -> Code:
    return system_name(coding.system) or coding.system, coding.code.strip()


@lru_cache(256)
def system_name(system: str) -> str:
    """ "" for a local system."""
    return next((name for name, pattern in _SYSTEMS.items() if re.search(pattern, system.lower())), "")


def is_social(code: Code, title: str) -> bool:
    system, value = code
    return bool(
        (system == "SNOMED" and value in _SOCIAL_SNOMED)
        or _SOCIAL_ICD.match(f"{system}:{value}")
        or _SOCIAL_TITLE.match((title or value)[:300])
    )
