"""What is left out of a batch of notes, and what remains."""

from collections import Counter
from typing import NamedTuple


class LeftOut(NamedTuple):
    """A section that is not read, in characters of the note as it was given."""

    start: int
    end: int
    heading: str  # as the heading lists spell it


class Kept(NamedTuple):
    """Notes with spaces for what is left out, so that offsets hold."""

    texts: list[str]
    left_out: dict[int, list[LeftOut]]  # by row, for the notes that lose anything; in order, with no overlap

    def heading_counts(self) -> Counter[str]:
        return Counter(span.heading for spans in self.left_out.values() for span in spans)

    def blank(self, row: int, sections: list[LeftOut]) -> None:
        """Leave these sections, which are in order, out of one note."""
        text, pieces, spans, done = self.texts[row], [], [], 0
        for start, end, heading in sections:
            if end > (start := max(done, start)):
                pieces += [text[done:start], " " * (end - start)]
                spans.append(LeftOut(start, end, heading))
                done = end
        self.texts[row], self.left_out[row] = "".join(pieces) + text[done:], spans
