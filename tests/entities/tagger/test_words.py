import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nosos.entities.entity import Span
from nosos.entities.tagger.words import read_words
from nosos.text.encoder import Encoder


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return Encoder(tiny_encoder)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["咳", "。", " ", "\r\n", "ache", "x" * 30, "🙂", "\u200b", "7"]), max_size=90)
)
def test_passages_fit_and_their_runs_cover_the_note(encoder, bits):
    [words] = read_words(["".join(bits)], encoder)
    covered = []
    for run, passage in words.passages(24, margin=3):
        assert len(passage.pieces) <= 24
        assert passage.start <= run.start < run.stop <= passage.end
        assert [passage.pieces[at] for at in passage.firsts] == [
            word[0] for word in words.pieces[passage.start : passage.end]
        ]
        covered += run
    assert covered == list(range(len(words.starts)))


def test_a_passage_ends_with_a_sentence_where_it_can(encoder):
    [words] = read_words(["咳" * 11 + "。" + "咳" * 11 + "\n" + "咳" * 11], encoder)
    assert [len(run) for run, _ in words.passages(16)] == [12, 11, 11]


def test_width_and_script_are_folded(encoder):
    plain, varied = read_words(["CT示头晕,3天", "ＣＴ示頭暈，３天"], encoder)
    assert plain.pieces == varied.pieces


def test_spans_snap_to_words(encoder):
    [words] = read_words(["🙂  chest pain"], encoder)
    [span] = words.from_characters([Span(1, 3, "blank"), Span(2, 11, "sign")])
    assert words.to_characters(span) == Span(3, 13, "sign")
