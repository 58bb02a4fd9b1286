from itertools import pairwise, product

import pytest

from nosos.entities.entity import Span
from nosos.entities.tagger import span_scores
from nosos.entities.tagger.tags import Tags, flatten, nest


def test_a_sequence_is_valid_exactly_when_some_spans_give_it():
    tags = Tags({"drug": [], "symptom": ["body", "feature"]})
    follows = tags.follows()
    for path in product(range(len(tags.pairs)), repeat=3):
        entities = tags.decode(path)
        valid = all(follows[step] for step in pairwise((0, *path)))
        assert valid == (tags.encode(entities, 0, 3) == list(path))
        assert not valid or nest(flatten(entities)) == entities


def test_a_span_cut_by_a_window_begins_again():
    entity = Span(0, 4, "symptom", (Span(1, 3, "body"),))
    tags = Tags.of([entity])
    assert tags.decode(tags.encode([entity], 2, 5)) == [Span(0, 2, "symptom", (Span(0, 1, "body"),))]


def test_nesting_keeps_two_levels():
    part, deeper, crossing, after = (
        Span(0, 2, "body"),
        Span(0, 1, "side"),
        Span(3, 6, "x"),
        Span(4, 5, "drug"),
    )
    spans = [after, deeper, crossing, part, part, Span(0, 4, "symptom")]
    assert nest(spans) == [Span(0, 4, "symptom", (part,)), after]


def test_only_an_exact_span_scores():
    annotated = [[Span(0, 4, "symptom"), Span(0, 2, "body")], [Span(0, 3, "drug"), Span(5, 6, "drug")]]
    found = [[Span(0, 3, "symptom", (Span(0, 2, "body"),))], [Span(0, 3, "test")]]
    overall, by_type = span_scores(annotated, found)
    assert overall == pytest.approx((1 / 3, 1 / 4, 2 / 7, 4))
    assert by_type == {
        "body": (1, 1, 1, 1),
        "drug": (0, 0, 0, 2),
        "symptom": (0, 0, 0, 1),
        "test": (0, 0, 0, 0),
    }
