"""Evidence as it is shown by a model whose lexicon lists no narrative words: neighbouring words run on."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from nosos.entities.entity import Entity
from nosos.methods.protocol import Clue
from nosos.model.inference.results import Evidence
from nosos.runtime.arrays import Array
from nosos.text.words import stop_words

MOST_SPANS = 8
FAINTEST = 0.1  # of the strongest span
LONGEST_JOINED = 36  # bytes, so about as much Chinese as English


class OlderPhrasing:
    """Which characters of a note belong together, as one entity or one Chinese word."""

    def __init__(self, note: str, entities: Sequence[Entity]) -> None:
        self._note, self._named = note, {entity.start for entity in entities}
        joined = np.zeros(len(note), bool)  # to the character before
        for start, end in _chinese_words(note):
            joined[start + 1 : end] = True
        self._assertions: list[str | None] = [None] * len(note)
        for entity in entities:
            joined[entity.start + 1 : entity.end] = True
            if entity.assertion != "present":
                self._assertions[entity.start : entity.end] = [entity.assertion] * len(entity.text)
        self._starts: Array = np.append(np.flatnonzero(~joined), len(note))
        self._units: Array = np.cumsum(~joined) - 1

    def evidence(self, clues: Sequence[Clue]) -> list[Evidence]:
        """The strongest spans first. Each weighs the sum of the clues in it. Stop words are not shown."""
        units: list[Evidence] = []
        for clue in clues:
            start, end = self._starts[[self._units[clue.start], self._units[clue.end - 1] + 1]].tolist()
            unit = Evidence(
                self._note[start:end], start, end, clue.weight, self._assertions[clue.end - 1], clue.topic
            )
            units.append(self._joined(units.pop(), unit) if units and start < units[-1].end else unit)
        units = [unit for unit in units if unit.start in self._named or unit.text.lower() not in stop_words()]
        faintest = FAINTEST * max((abs(unit.weight) for unit in units), default=0)
        spans: list[Evidence] = []
        for unit in units:
            if abs(unit.weight) > faintest:
                spans.append(
                    self._joined(spans.pop(), unit) if spans and self._run_on(spans[-1], unit) else unit
                )
        spans.sort(key=lambda span: -abs(span.weight))
        return [replace(span, weight=float(f"{span.weight:.5g}")) for span in spans[:MOST_SPANS]]

    def _run_on(self, first: Evidence, second: Evidence) -> bool:
        return (
            self._note[first.end : second.start] in ("", " ", "-", "'", "/")
            and first.weight * second.weight > 0
            and (first.topic, first.assertion) == (second.topic, second.assertion)
            and len(self._note[first.start : second.end].encode(errors="replace")) <= LONGEST_JOINED
        )

    def _joined(self, first: Evidence, second: Evidence) -> Evidence:
        stronger, end = max(first, second, key=lambda span: abs(span.weight)), max(first.end, second.end)
        text, weight = self._note[first.start : end], first.weight + second.weight
        return Evidence(text, first.start, end, weight, first.assertion or second.assertion, stronger.topic)


def _chinese_words(note: str) -> list[tuple[int, int]]:
    if not any("\u4e00" <= character <= "\u9fff" for character in note):
        return []
    import rjieba

    return [(start, end) for _, start, end in rjieba.tokenize(note.encode(errors="replace").decode())]
