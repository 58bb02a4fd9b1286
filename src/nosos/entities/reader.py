"""Read notes: which entities they name, and what they assert about each."""

import json
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import xxhash

from nosos.entities.assertion import Cues, Scopes
from nosos.entities.entity import ASSERTIONS, Entity, Part, Span
from nosos.entities.extractor import Extractor
from nosos.entities.findings import Finding, FindingNames
from nosos.entities.lexicon import HELPING_TYPES, Lexicon, built_in_with
from nosos.entities.own_terms import read_terms
from nosos.entities.tagger_folder import TaggerFolder
from nosos.runtime.arrays import Array, State
from nosos.runtime.errors import NososError
from nosos.runtime.limits import check_note_lengths
from nosos.text.tokens import Tokens, tokenize
from nosos.text.words import Segmenter, Words

Location: TypeAlias = str | PathLike[str] | None
_NOTES_AT_ONCE = 256
_preparing = threading.Lock()


class Reader:
    """The built-in lexicon with the terms of the file `lexicon`, or else the tagger in the folder `tagger`.

    Nothing costly is built until entities are asked for.
    """

    def __init__(self, lexicon: Location = None, tagger: Location = None) -> None:
        if lexicon is not None and tagger is not None:
            raise NososError("A tagger replaces the lexicon, so the lexicon would go unused. Give only one.")
        self._cues = Cues()
        self._saved_lexicon = built_in_with({} if lexicon is None else read_terms(Path(lexicon)))
        self._folder = None if tagger is None else TaggerFolder(Path(tagger).resolve())

    def assertions(self, tokens: Tokens) -> Array:
        """Each token's index in `ASSERTIONS`."""
        return self._cues.scopes(tokens).assertions

    def scopes(self, tokens: Tokens) -> Scopes:
        """Each token's assertion, with the cue that decided it."""
        return self._cues.scopes(tokens)

    def entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        check_note_lengths(texts)
        groups = (texts[first : first + _NOTES_AT_ONCE] for first in range(0, len(texts), _NOTES_AT_ONCE))
        return [entities for group in groups for entities in self._entities(group)]

    def findings(self, texts: Sequence[str]) -> list[list[Finding]]:
        """Each note's symptoms and diseases, named without their side, severity or number."""
        return [list(self._finding_names.findings(entities)) for entities in self.entities(texts)]

    def words(self, texts: Sequence[str], tokens: Tokens) -> Words:
        """The words of notes. Chinese is cut so that the lexicon's terms stay whole."""
        return self._segmenter.words(texts, tokens)

    @cached_property
    def terms(self) -> dict[str, str]:
        """Each term of the lexicon, and its type."""
        entries = self._lexicon.entries()
        return {term: type_ for term, type_, _ in entries if type_ not in HELPING_TYPES}

    @cached_property
    def ambiguous_terms(self) -> frozenset[str]:
        """The terms that are also ordinary words, such as "ALL" and "tight"."""
        return frozenset(entry.term for entry in self._lexicon.entries() if entry.guarded)

    @cached_property
    def vital_signs(self) -> frozenset[str]:
        return frozenset(self._lexicon.vital_signs)

    @cached_property
    def narrative_words(self) -> frozenset[str]:
        """Words such as "patient" and "reports", which are no evidence of anything."""
        return frozenset(self._lexicon.narrative)

    @cached_property
    def digest(self) -> str:
        """Equal for readers that read alike, wherever their files lie."""
        facts = [self._cues.state().facts, self._folder and self._folder.digest]
        return xxhash.xxh3_128_hexdigest(json.dumps(facts, sort_keys=True).encode() + self._saved_lexicon)

    @property
    def reads_by_older_rules(self) -> bool:
        """Whether its cues or its built-in terms differ from those that a new reader would have."""
        current = self._cues.state().facts == Cues().state().facts
        return not (current and self._saved_lexicon == built_in_with(self._lexicon.own))

    def has_choices_of(self, other: "Reader") -> bool:
        """Whether the user gave both the same terms and the same tagger, whatever their built-in rules."""
        same_tagger = (self._folder and self._folder.digest) == (other._folder and other._folder.digest)
        return same_tagger and self._lexicon.own == other._lexicon.own

    def holds(self, lexicon: Location = None, tagger: Location = None) -> bool:
        """Whether each of these that is given is the one that this reader was made with."""
        if lexicon is not None and read_terms(Path(lexicon)) != self._lexicon.own:
            return False
        return tagger is None or TaggerFolder(Path(tagger)).digest == (self._folder and self._folder.digest)

    def state(self) -> State:
        folder = self._folder and {"path": str(self._folder.path), "digest": self._folder.digest}
        return State(
            {"cues": self._cues.state().facts, "tagger": folder},
            {"lexicon": np.frombuffer(self._saved_lexicon, np.uint8)},
        )

    @classmethod
    def restore(cls, state: State) -> Self:
        reader, folder = cls.__new__(cls), state.facts["tagger"]
        reader._cues = Cues.restore(state.part("cues"))
        reader._saved_lexicon = state.tensors["lexicon"].tobytes()
        reader._folder = folder and TaggerFolder(Path(folder["path"]), folder["digest"])
        return reader

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon.from_bytes(self._saved_lexicon)

    @cached_property
    def _finding_names(self) -> FindingNames:
        return FindingNames(self.terms)

    @cached_property
    def _segmenter(self) -> Segmenter:
        if not self._lexicon.longest_wins:
            return Segmenter(lambda: self.terms)
        return Segmenter(lambda: [entry.term for entry in self._lexicon.entries()], longest_wins=True)

    def _entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        tokens = tokenize(texts)
        with _preparing:
            finder = self._folder.tagger if self._folder else _extractor(self._saved_lexicon)
        spans = finder.spans(texts, tokens) if isinstance(finder, Extractor) else finder.spans(texts)
        # The lexicon's durations hold true cues, as 3年前 does.
        hide_cues = np.array(
            [self._folder is not None or span.type != "duration" for own in spans for span in own], bool
        )
        found = self._cues.scopes(tokens).of(tokens, *_token_ranges(spans, tokens), hide_cues)
        findings = zip(*(column.tolist() for column in found), strict=True)
        return [
            [
                _entity(text, span, *finding)
                for span, finding in zip(own, islice(findings, len(own)), strict=True)
            ]
            for text, own in zip(texts, spans, strict=True)
        ]


@lru_cache(4)
def _extractor(saved_lexicon: bytes) -> Extractor:
    return Extractor(Lexicon.from_bytes(saved_lexicon))


def _token_ranges(spans: list[list[Span]], tokens: Tokens) -> tuple[Array, Array]:
    """Each span's first token, and the token after its last."""
    notes = np.arange(len(spans)) << 32  # added to offsets, so that one search serves all notes
    of_tokens, of_spans = notes.repeat(np.diff(tokens.bounds)), notes.repeat([len(own) for own in spans])
    starts, ends = np.array([span[:2] for own in spans for span in own], np.int64).reshape(-1, 2).T
    firsts = np.searchsorted(of_tokens + tokens.ends, of_spans + starts, "right")
    return firsts, np.searchsorted(of_tokens + tokens.starts, of_spans + ends)


def _entity(text: str, span: Span, assertion: int, cue_start: int, cue_end: int) -> Entity:
    parts = tuple([Part(text[start:end], start, end, type_) for start, end, type_, _ in span.parts])
    cue = None if cue_start < 0 else text[cue_start:cue_end]
    return Entity(
        text[span.start : span.end], span.start, span.end, span.type, ASSERTIONS[assertion], cue, parts
    )
