"""When two labels name one disease, and when they look as if they might."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

_PREFIXED = re.compile(r"(?:(icd)[- ]?(9|10|11)(?:-?cm)?(?: ?: ?| (?=\w*\d))|(snomed|omop): ?)(\w[^\s:,;]*)")
# Vitamin B12, the vertebrae T10 to T12 and tumour stages such as T1a only look like codes.
_CATEGORY = r"(?!(?:b12|t1[012])(?![.\d]))[a-z]\d\d"
_ICD10 = rf"(?:{_CATEGORY}|[a-z]\d[ab](?=\.?\d))(?:\.[\da-z]{{1,8}}|[\dx][\da-z]{{0,7}})?"
_ICD9 = r"e?\d{3}\.\d\d?|\d{3,5}$"
_CODE = rf"(?:(?P<icd9>{_ICD9})|(?P<icd10>{_ICD10}))[.*†+]?"
_CODE_FIRST = re.compile(rf"{_CODE}(?=$|[\s:(\[|]|[^\x00-\x7f]|-[^\W\d]{{2}})(?P<title>.*)")
_CODE_LAST = re.compile(rf"(?P<title>.+)[(\[]{_CODE}[)\]]")
_ANOTHER_CODE = re.compile(rf"\b{_CATEGORY}\b|\b[a-z]?\d{{3,}}\b", re.ASCII)
_SHORTEST_MISSPELT = 5  # in a shorter word one letter can be another disease, as in hepatitis A and B


def coded_label(system: str, code: str, title: str) -> str:
    """A code with its title beside it, as in `ICD9:0389 Unspecified septicemia`."""
    return " ".join([f"{system}:{code}" if system else code, *title.split()]).strip()


def folded_label(label: str) -> str:
    """Equal for labels that differ only in case, spacing or width."""
    return " ".join(unicodedata.normalize("NFKC", label).split()).casefold()


def disease_key(label: str) -> str:
    """Like `folded_label`, but also equal for one code however it is dotted, prefixed or titled."""
    label = folded_label(label)
    if found := _PREFIXED.match(label):
        return f"{found[3] or found[1] + found[2]}:{found[4].replace('.', '')}"
    found = _CODE_FIRST.fullmatch(label) or _CODE_LAST.fullmatch(label)
    if not found or _ANOTHER_CODE.search(found["title"]):
        return label
    system = "icd9" if found["icd9"] else "icd10"
    return f"{system}:{found[system].replace('.', '')}"


def near_matches(new: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each new label, a known one that differs only in punctuation, word order, a plural or a typo."""
    wanted = {form: label for label in new for form in _loose_forms(label)}
    return {
        wanted[form]: label
        for label in (known if wanted else ())
        for form in _loose_forms(label)
        if form in wanted
    }


def _loose_forms(label: str) -> Iterator[str]:
    """Two labels a letter apart share a form with one letter deleted, as in SymSpell."""
    if _PREFIXED.match(disease_key(label)):  # codes that are a digit apart are meant to be
        return
    unaccented = unicodedata.normalize("NFKD", re.sub("['’]s?", "", folded_label(label)))
    words = re.findall(
        r"[^\W\d_]+|\d+|[+-](?!\w)", "".join(c for c in unaccented if not unicodedata.combining(c))
    )
    words = [word.removesuffix("s") if len(word) > 3 else word for word in words]
    yield " ".join(sorted(words))
    yield "".join(words)
    for place, word in enumerate(words):
        if len(word) >= _SHORTEST_MISSPELT and word.isascii() and word.isalpha():
            for cut in range(1, len(word)):
                yield "".join([*words[:place], word[:cut], word[cut + 1 :], *words[place + 1 :]])
