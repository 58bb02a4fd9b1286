"""When two labels name one disease."""

import re
import unicodedata

_CODED = re.compile(r"(?:ICD9|ICD10|SNOMED|OMOP):\S+")


def coded_label(system: str, code: str, title: str) -> str:
    """A code with its title beside it, as in `ICD9:0389 Unspecified septicemia`."""
    return " ".join([f"{system}:{code}" if system else code, *title.split()]).strip()


def disease_key(label: str) -> str:
    """Equal for labels that differ only in case, spacing or width, or in how one code is dotted or titled."""
    label = " ".join(unicodedata.normalize("NFKC", label).split())
    return (coded[0].replace(".", "") if (coded := _CODED.match(label)) else label).casefold()
