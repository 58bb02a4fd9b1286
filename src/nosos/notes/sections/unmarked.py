"""Find the listed headings that no colon or line break closes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nosos.notes.sections.names import ANSWERS, HAN, STORY, UNLISTED, WORD, Label, Name, Names, stems

_MOST_WORDS = 6
_FULL_LINE = 55  # characters, from which a line may have been wrapped

# Such as "PLAN Rest and fluids", ",IMPRESSION,1.", "**Plan** Rest", "诊断 肺炎".
_CAPITALS = re.compile(
    r"[A-Z](?<![^\W\d][A-Z])[A-Z]{2,}+(?:[ /&]+[A-Z]++(?![a-z])){0,8}+(?=[^a-z]{1,20}[a-z])"
)
_FLATTENED = re.compile(r"[,.] *+([A-Z][A-Za-z /&]{3,40}+)(?=,\S|\. )")
_BOLD = re.compile(r"\*\*([^*\n:：]{2,40})\*\*+(?= *\w)")
_ANY_HAN = re.compile(f"[{HAN}]")
_SPACED_HAN = re.compile(rf"[\s。、.）)]([{HAN}]{{2,8}}+)(?=[ \u3000]+\S|\d[.、])")
_CLOCK = r"(?:[012]?\d[:：][0-5]\d|\d\d? ?[AaPp][Mm]\b|\d{4} ?hrs)"
_DATED = re.compile(r"\W*(?:(?:19|20)\d\d|\d+/\d+|\d+ *(?:y|mo|w|d)[a-z]* ago)\b", re.IGNORECASE)
_LETTERED = re.compile(r"(?m)^[SOAP][.)] ")


class Unmarked:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._openings = lru_cache(10_000)(self._find_openings)
        self._named = lru_cache(100)(self._find_name)
        self._unmarked = re.compile("|".join(self._names.unmarked) or "(?!)")
        # A paragraph that opens with a time, or a line that does so and has a date or a sentence too.
        later = rf"(?:[Aa]t )?{_CLOCK}|(?:\w+ ){{0,3}}(?i:{self._names.any_of('later')})"
        self._later_entry = re.compile(
            rf"\n(?:[ \t]*\n|(?=\W?(?:[\d/.-]{{8,10}} |{_CLOCK}\W*[A-Z{HAN}])))"
            rf"[ \t\[(]*((?:[\d/.-]{{5,10}} +)?(?:{later}))"
        )
        self._opener = re.compile(rf"\n({self._names.any_of('openers')}) +(\w+)[^\n:]{{0,80}}(?![^\n])", re.I)
        self._before_history = set(self._names.listed("before_history"))
        self._after_history = set(self._names.listed("after_history"))

    def find(self, text: str) -> list[Label]:
        labels = [*self._spaced(text), *self._flattened(text), *self._bare(text)]
        return [*labels, *self._opening(text), *self._timed(text)] if "\n" in text else labels

    def _find_openings(self, run: str) -> list[tuple[int, Name]]:
        """The names that a run of words opens with, longest first, and their lengths."""
        ends = [word.end() for word in WORD.finditer(run)][:_MOST_WORDS]
        found = ((end, self._names.exact(stems(run[:end]))) for end in reversed(ends))
        return [(end, name) for end, name in found if name and len(name.name) > 3]

    def _spaced(self, text: str) -> Iterator[Label]:
        """Listed names that only their case, weight or script sets off from the text after them."""
        for run in () if text.isupper() else _CAPITALS.finditer(text):
            for length, opening in self._openings(run[0]):
                end = run.start() + length
                opens = text[max(0, run.start() - 2) : run.start()].strip() in ("", ".")
                goes_on = text[end : end + 12].split()[0] in self._after_history
                if text[end] == " " and (not text[end + 1].islower() or (opens and not goes_on)):
                    yield Label(run.start(), end + 1, *opening)
                    break
        for match in _BOLD.finditer(text) if "**" in text else ():
            if name := self._names.exact(stems(match[1])):
                yield Label(match.start(1), match.end(), *name)
        for match in () if text.isascii() or not _ANY_HAN.search(text) else _SPACED_HAN.finditer(f"\n{text}"):
            start, end = match.start(1) - 1, match.end() - 1
            after_prose = text[max(0, start - 2) : start].rstrip(" ")[-1:].isalpha()
            if (name := self._names.exact(stems(match[1]))) and not (after_prose and len(match[1]) < 3):
                yield Label(start, end, *name)

    def _flattened(self, text: str) -> Iterator[Label]:
        """Listed names that had a line to themselves, until line breaks became commas or full stops."""
        for match in _FLATTENED.finditer(f",{text}"):
            written, end = match[1], match.end()
            if written.isupper() or (text[end - 1] == "," and written.istitle()):
                for length, name in self._openings(written)[:1]:
                    if length == len(written.rstrip()) and (name.kind in ANSWERS or name.kind in STORY):
                        # A scan puts a full stop after every line, so a sentence may merely end in the word.
                        in_prose = name.kind == "diagnosis" and text[end - 1] == "."
                        yield Label(match.start(1) - 1, end, *name, in_prose)

    def _opening(self, text: str) -> Iterator[Label]:
        """Names that open a line of shorthand, unless a sentence has been wrapped there."""
        for match in self._opener.finditer(text):
            above = text[max(0, match.start() - _FULL_LINE) : match.start()].rpartition("\n")[2]
            is_full = len(above) == _FULL_LINE and above[-1] != "."
            wrapped = is_full or not self._before_history.isdisjoint(above.lower().split()[-1:])
            if not wrapped and match[2].lower() not in self._after_history:
                yield Label(match.start(1), match.end(1) + 1, *self._named(match[1]))
        if "\nO)" in text or "\nO." in text:
            yield from (Label(*match.span(), *self._named(match[0])) for match in _LETTERED.finditer(text))

    def _find_name(self, written: str) -> Name:
        return self._names.exact(stems(written)) or UNLISTED

    def _timed(self, text: str) -> Iterator[Label]:
        return (Label(*match.span(1), "update", "update") for match in self._later_entry.finditer(text))

    def _bare(self, text: str) -> Iterator[Label]:
        """Names that need no mark: "DX FRACTURE". In capitals, a short one may be glued to its neighbours."""
        for match in self._unmarked.finditer(text):
            (start, end), written = match.span(), match[0]
            before, after = text[max(0, start - 20) : start], text[end : end + 60]
            mid_sentence = before.removesuffix(" ")[-1:].isalpha()
            if before[-1:].isalpha() or after[:1].isalpha():
                stands = written.isupper() and len(written) < 4 and _is_glued(before, after)
            elif len(written) > 3:
                is_short = len(re.split("[.\n]", after)[0].split()) < 5
                stands = not mid_sentence and after[:1] == " " and (is_short or not after[1:2].islower())
            else:
                stands = True
            if stands and (after[:1] == ":" or self._tells_of_today(before if mid_sentence else "", after)):
                name = self._named(written)
                in_prose = mid_sentence and not written.isupper()
                in_prose |= written.islower() and before.rstrip()[-1:] in (",", ";", "(")
                yield Label(start, end + (after[0] == ":"), *name, in_prose)

    def _tells_of_today(self, before: str, after: str) -> bool:
        """Whether words follow a name, and neither they nor the word before make it part of the history."""
        following, previous = WORD.search(after, 0, 20), WORD.search(before[::-1])
        return following is not None and not (
            (previous and previous[0][::-1].lower() in self._before_history)
            or (after[0] in " '’Dd" and following[0].lower() in self._after_history)
            or _DATED.match(after)
        )


def _is_glued(before: str, after: str) -> bool:
    """Whether the letters around a name are words in capitals, and not the rest of "INDX" or "DXA"."""
    is_stub = re.search(r"\b[A-Z]{1,2}\Z", before) or re.match(r"[A-Z](?![A-Z])", after)
    return not is_stub and (before + after).isascii() and (before + after).isupper()
