"""Finds the titles of diseases and codes in a note's clauses. It needs no learned note.

A title is a set of features weighted by their rarity among titles. A clause covers some share of it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nosos.methods.closed_form import schema
from nosos.methods.closed_form.packing import Tensors
from nosos.methods.closed_form.reading import Features
from nosos.methods.closed_form.table import bounds_of
from nosos.runtime.arrays import Array
from nosos.runtime.compiled import kernel_of
from nosos.text.characters import HAN
from nosos.text.features import FeatureIndex
from nosos.text.tokens import Tokens

LEAST_COVERAGE = 0.3
UNINDEXED_SHARE = 0.25  # of a title's weight, on its commonest features, whose lists would be the longest
UNLEARNED = 40  # codes a note
_CLAUSE_ENDS = [ord(mark) for mark in ".;!?\n。"]
# What `Titles.signals` gives for a note and a disease, from the title and the clause that match best:
# a score; the share and the weight of the title that is covered; the share of the clause that it takes up;
# how it compares with the best rival for its words; how many notes have its rarest word; the clause's place;
# and the sum of all matches' squared scores.
QUALITY, COVERAGE, WEIGHT, PRECISION, LEAD, FREQUENCY, CLAUSE, REPEATS = range(8)


@dataclass(frozen=True)
class Titles(Tensors):
    SAVED_AS = schema.TITLES

    features: Array  # sorted; the next three have an item for each
    weights: Array
    frequency: Array  # the learned notes that have it
    index_bounds: Array
    index: Array  # the titles of each feature
    owners: Array  # each title's column: a learned disease's, or their number plus a row of the code table
    bounds: Array
    contents: Array  # the rows of each title's features
    totals: Array  # each title's weight, and how much of that is not in the index

    @classmethod
    def of(
        cls, features: Array, weights: Array, frequency: Array, owners: Array, titles: Array, rows: Array
    ) -> Self:
        """`titles` and `rows` say which title has which feature, in order of title."""
        bounds, own = bounds_of(titles, len(owners)), weights[rows]
        commonest_first = np.argsort(titles << 24 | (1 << 24) - 1 - np.bincount(rows)[rows], kind="stable")
        rows, own = rows[commonest_first], own[commonest_first]
        running = np.append(0, np.cumsum(own))
        totals = np.diff(running[bounds])
        indexed = running[1:] - running[bounds[titles]] > UNINDEXED_SHARE * totals[titles]
        return cls(
            features.astype(np.int32),
            weights.astype(np.float32),
            frequency.astype(np.int32),
            bounds_of(rows[indexed], len(features)),
            titles[indexed][np.argsort(rows[indexed], kind="stable")].astype(np.int32),
            owners.astype(np.int32),
            bounds,
            rows.astype(np.int32),
            np.stack([totals, np.bincount(titles, own * ~indexed, len(owners))], axis=1, dtype=np.float32),
        )

    @cached_property
    def _rows(self) -> FeatureIndex:
        return FeatureIndex(self.features)

    @cached_property
    def _columns(self) -> int:
        return int(self.owners.max(initial=0)) + 1

    def signals(self, notes: Features, diseases: int) -> tuple[Array, Array]:
        """Note by column by signal, for the learned diseases and then each note's best unlearned codes.

        Also the columns of those codes, or -1.
        """
        clauses = clause_bounds(notes.tokens)
        return _signals(
            self._rows.rows(notes.occurrences),
            clauses,
            np.searchsorted(clauses, notes.tokens.bounds),
            (self.weights, self.frequency, self.index_bounds, self.index),
            (self.owners, self.bounds, self.contents, self.totals),
            diseases,
            max(self._columns, diseases),
            UNLEARNED if self._columns > diseases else 0,
        )

    def parts(self, note: Features, column: int) -> Array:
        """For one note, each occurrence's share of the column's title that some clause covers best."""
        rows, clauses = self._rows.rows(note.occurrences), clause_bounds(note.tokens)
        clause_of = np.repeat(np.arange(len(clauses) - 1), np.diff(clauses))
        best = np.zeros(rows.shape)
        for title in np.flatnonzero(self.owners == column).tolist():
            tokens, forms = np.nonzero(
                np.isin(rows, self.contents[self.bounds[title] : self.bounds[title + 1]])
            )
            firsts = np.unique(clause_of[tokens] << 32 | rows[tokens, forms], return_index=True)[1]
            tokens, forms = tokens[firsts], forms[firsts]
            shares = self.weights[rows[tokens, forms]] / self.totals[title, 0]
            coverage = np.bincount(clause_of[tokens], shares, 1)
            if coverage.max() > max(best.sum(), LEAST_COVERAGE):
                best[:] = 0
                best[tokens, forms] = shares * (clause_of[tokens] == coverage.argmax())
        return best


def clause_bounds(tokens: Tokens) -> Array:
    """Each clause's first token, and the end of the last."""
    starts = np.zeros(len(tokens.keys) + 1, bool)
    marks = np.flatnonzero(tokens.kinds > HAN)
    starts[marks[np.isin(tokens.keys[marks], _CLAUSE_ENDS)] + 1] = starts[tokens.bounds] = True
    return np.flatnonzero(starts)


@kernel_of(lambda rows, clauses, notes, by_feature, by_title, *_: len(rows) * (8 + len(by_title[0]) // 100))
def _signals(
    rows: Array,
    clauses: Array,
    note_clauses: Array,
    by_feature: tuple[Array, Array, Array, Array],
    by_title: tuple[Array, Array, Array, Array],
    diseases: int,
    columns: int,
    unlearned: int,
) -> tuple[Array, Array]:
    weights, frequency, index_bounds, index = by_feature
    owners, bounds, contents, totals = by_title
    signals = np.zeros((len(note_clauses) - 1, diseases + unlearned, 8), np.float32)
    codes = np.full((len(signals), unlearned), -1, np.int32)
    seen_in, rivals = np.full(len(weights), -1, np.int32), np.zeros(len(weights), np.float32)
    matched, touched = np.zeros(len(owners), np.float32), np.empty(len(owners), np.int32)
    best, found = np.zeros((columns, 8), np.float32), np.empty(columns, np.int32)
    for note in range(len(signals)):
        found_count = 0
        for clause in range(note_clauses[note], note_clauses[note + 1]):
            touched_count, clause_weight = 0, np.float32(0)
            for token in range(clauses[clause], clauses[clause + 1]):
                for form in range(4):
                    row = rows[token, form]
                    if row < 0 or seen_in[row] == clause:
                        continue
                    seen_in[row], rivals[row] = clause, 0
                    clause_weight += weights[row]
                    for at in range(np.uint64(index_bounds[row]), np.uint64(index_bounds[row + 1])):
                        title = np.uint32(index[at])
                        if matched[title] == 0:
                            touched[touched_count] = title
                            touched_count += 1
                        matched[title] += weights[row]
            covered_count = 0
            for place in range(touched_count):
                title, weight = touched[place], np.float32(0)
                if matched[title] + totals[title, 1] >= LEAST_COVERAGE * totals[title, 0]:
                    for at in range(bounds[title], bounds[title + 1]):
                        weight += weights[contents[at]] * np.float32(seen_in[contents[at]] == clause)
                matched[title] = 0
                if weight >= LEAST_COVERAGE * totals[title, 0]:
                    matched[title], touched[covered_count] = weight, title
                    covered_count += 1
                    claim = weight * (weight / totals[title, 0]) ** 2
                    for at in range(bounds[title], bounds[title + 1]):
                        rivals[contents[at]] = max(rivals[contents[at]], claim)
            for place in range(covered_count):
                title = touched[place]
                weight, matched[title] = matched[title], 0
                coverage, lead, rarest = weight / totals[title, 0], np.float32(0), np.int32(2**31 - 1)
                for at in range(bounds[title], bounds[title + 1]):
                    row = contents[at]
                    if seen_in[row] == clause:
                        lead += weights[row] * coverage**2 / rivals[row]
                        rarest = min(rarest, frequency[row])
                own, quality = best[owners[title]], coverage * coverage * np.sqrt(lead)
                if own[QUALITY] == 0:
                    found[found_count] = owners[title]
                    found_count += 1
                own[REPEATS] += quality * quality
                if quality > own[QUALITY]:
                    own[QUALITY], own[COVERAGE], own[WEIGHT] = quality, coverage, weight
                    own[PRECISION], own[LEAD], own[FREQUENCY] = weight / clause_weight, lead, rarest
                    own[CLAUSE] = clause - note_clauses[note]
        filled = 0
        qualities = best[found[:found_count], QUALITY]
        for place in np.argsort(-qualities, kind="mergesort"):
            column = found[place]
            if column < diseases:
                signals[note, column] = best[column]
            elif filled < unlearned:
                signals[note, diseases + filled], codes[note, filled] = best[column], column
                filled += 1
            best[column] = 0
    return signals, codes
