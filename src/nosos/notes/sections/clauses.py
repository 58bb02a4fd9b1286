"""Find the clause of a Chinese history that admits the patient under a diagnosis: 门诊以“肺炎”收入院."""

import re

from nosos.notes.sections.names import Names
from nosos.notes.sections.spans import LeftOut

_LONGEST = 100  # characters
_LONGEST_LIST = 32  # characters, of several diagnoses outside quotation marks
_NO_DIAGNOSIS = re.compile("[。\n]|为[主著甚重]")  # another sentence, or 以…为主, "chiefly"
_QUOTE = re.compile(r"""[\s\\:：]*[“"‘'「『]""")
_QUOTED = re.compile(r"""[“"‘「『][^“”"‘’「」『』]*[”"’」』]""")


class AdmittingClauses:
    def __init__(self, names: Names) -> None:
        self._name = "".join(names.listed("admitted")[:1])
        self._admitted, self._compounds = (
            re.compile(names.any_of(kind)) for kind in ("admitted", "compounds")
        )
        referrer, diagnosing, linking = map(names.any_of, ("referrer", "diagnosing", "linking"))
        self._opening = re.compile(
            rf"(?P<referrer>(?:{referrer})*)(?:(?P<diagnosing>{diagnosing})|{linking})"
        )

    def find(self, text: str) -> list[LeftOut]:
        clauses, done = [], 0
        for verb in () if text.isascii() else self._admitted.finditer(text):
            origin = max(done, verb.start() - _LONGEST)
            if (start := self._start(text[origin : verb.start()])) is not None:
                clauses.append(LeftOut(origin + start, verb.end(), self._name))
            done = verb.end()
        return clauses

    def _start(self, before: str) -> int | None:
        """The last opening before the verb, if what lies between them can be a diagnosis."""
        before = _QUOTED.sub(lambda quoted: "“".ljust(len(quoted[0]), "_"), before)
        before = self._compounds.sub(lambda word: "_" * len(word[0]), before)
        if not (openings := list(self._opening.finditer(before))):
            return None
        opening = openings[-1]
        between = before[opening.end() :]
        if not between.strip() or _NO_DIAGNOSIS.search(between):
            return None
        # 以 has many uses, so by itself it reaches over no comma.
        reaches = opening["referrer"] or opening["diagnosing"] or _QUOTE.match(between)
        is_list = reaches and len(between.replace("_", "")) <= _LONGEST_LIST
        return opening.start() if is_list or not re.search("[，,；;]", between) else None
