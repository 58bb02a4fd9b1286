from itertools import pairwise, product

import numpy as np
import pytest
import torch

from nosos.entities.tagger.crf import CRF, viterbi
from nosos.entities.tagger.tags import Tags

TAGS = Tags({"drug": [], "symptom": ["body"]})
FOLLOWS = TAGS.follows()


def every_score(crf, emissions):
    """Each valid sequence and its score, by enumeration."""
    paths = product(range(len(FOLLOWS)), repeat=len(emissions))
    valid = [path for path in paths if all(FOLLOWS[step] for step in pairwise((0, *path)))]
    now = torch.tensor(valid)
    before = torch.tensor([(0, *path[:-1]) for path in valid])
    return valid, (emissions[range(len(emissions)), now] + crf.weights[before, now]).sum(1)


def random_crf(seed, scale):
    random = np.random.default_rng(seed)
    crf = CRF(FOLLOWS).double()
    crf.weights.data = torch.tensor(random.normal(size=FOLLOWS.shape))
    return crf, torch.tensor(random.normal(0, scale, (4, 4, len(FOLLOWS))), requires_grad=True), random


@pytest.mark.parametrize(("seed", "scale"), [(0, 0.1), (1, 1), (2, 8)])
def test_likelihood_and_gradients_match_enumeration(seed, scale):
    crf, emissions, random = random_crf(seed, scale)
    lengths = [4, 1, 3, 2]
    tags, expected = torch.full((4, 4), len(FOLLOWS) - 1), []
    for row, length in enumerate(lengths):
        paths, scores = every_score(crf, emissions[row, :length])
        chosen = random.integers(len(paths))
        tags[row, :length] = torch.tensor(paths[chosen])
        expected.append(scores.log_softmax(0)[chosen])
    got = crf.log_likelihood(emissions, tags, torch.arange(4) < torch.tensor(lengths)[:, None])
    torch.testing.assert_close(got, torch.stack(expected))
    torch.testing.assert_close(
        torch.autograd.grad(got.sum(), [emissions, crf.weights]),
        torch.autograd.grad(sum(expected), [emissions, crf.weights]),
    )


@pytest.mark.parametrize("seed", range(4))
def test_viterbi_matches_enumeration(seed):
    crf, emissions, _ = random_crf(seed, 2)
    for length, row in enumerate(emissions.detach(), 1):
        paths, scores = every_score(crf, row[:length])
        assert (
            tuple(viterbi(row[:length].numpy(), crf.transitions().detach().numpy())) == paths[scores.argmax()]
        )


def test_an_invalid_tag_never_wins_however_high_it_scores():
    crf = CRF(FOLLOWS)
    emissions = torch.zeros(1, 3, len(FOLLOWS))
    emissions[0, :, TAGS.pairs.index(("I-symptom", "I-body"))] = 1e4
    path = viterbi(emissions[0].numpy(), crf.transitions().detach().numpy())
    assert [TAGS.pairs[tag] for tag in path] == [("B-symptom", "B-body"), *[("I-symptom", "I-body")] * 2]
    assert crf.log_partition(emissions, torch.ones(1, 3, dtype=torch.bool)).isfinite().all()
