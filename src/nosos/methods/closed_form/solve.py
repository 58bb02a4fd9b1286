"""From sums to a solution. The cost follows the size of the sums, not the number of notes."""

from dataclasses import replace

import numpy as np

from nosos.codes import CodeTable
from nosos.entities.reader import Reader
from nosos.methods.closed_form.constants import SEVERAL, Constants
from nosos.methods.closed_form.expected_fit import low_fit
from nosos.methods.closed_form.fields import FieldWeights
from nosos.methods.closed_form.names import rows_of, sexes_of, titles_of
from nosos.methods.closed_form.phrases import Phrases
from nosos.methods.closed_form.priors import Priors
from nosos.methods.closed_form.probabilities import Curve
from nosos.methods.closed_form.ranker import Ranker
from nosos.methods.closed_form.ridge import ridge
from nosos.methods.closed_form.solution import Solution
from nosos.methods.closed_form.sums import Sums
from nosos.methods.closed_form.table import Table, blocks_of, least_frequency


def solve(sums: Sums, constants: Constants, codes: CodeTable | None, reader: Reader) -> Solution:
    several = bool(sums.together)
    constants = SEVERAL if several else constants
    commonest = np.sort(np.argsort(-sums.notes, kind="stable")[: constants.ridge_diseases])
    least = least_frequency(sums, commonest, constants.small_cells, constants.most_cells)
    table = Table.joined([block.of_diseases(commonest) for block in blocks_of(sums, least)])
    weights, ranker, fields = ridge(table, sums, commonest, constants), None, None
    words_alone = weights
    if sums.encoded.size:
        words_alone = ridge(table, replace(sums, encoded=sums.encoded[:, :0]), commonest, constants)
    curve = Curve.of(table, words_alone, constants, encoder=words_alone is not weights)
    nearest = rows_of(sums.diseases, codes, or_ancestor=True)
    if several or codes or len(commonest) < len(sums.diseases):
        parents = codes.parents if codes else np.empty(0, int)
        ranker = Ranker(
            Phrases.of(blocks_of(sums, least), sums.note_count),
            titles_of(sums.diseases, codes, reader, table.features, table.frequency),
            Priors.of(
                sums.notes,
                sums.note_count,
                table.frequency.sum(),
                commonest,
                weights.own_scores,
                nearest,
                parents,
            ),
        )
    if sums.values:
        fields = FieldWeights.of(sums, commonest, words_alone.mixing, sexes_of(nearest, codes))
    return Solution(weights, curve, ranker, fields, several, low_fit(table, weights, constants.low_fit))
