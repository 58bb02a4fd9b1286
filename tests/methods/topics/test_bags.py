import numpy as np

from nosos.entities.reader import Reader
from nosos.methods.topics.corpus.vocabulary import read_corpus
from nosos.methods.topics.corpus.words import WordReader
from nosos.notes import Records


def words_of(*texts, max_tokens=None, lexicon=None):
    reading = WordReader(Reader(lexicon), max_tokens).read(texts)
    return [reading.spellings[code] for code in reading.codes]


def corpus_of(texts, labels, most=10_000):
    return read_corpus(
        [Records.of(texts, labels)], WordReader(Reader(), None), [], [], most, lambda t: np.empty((len(t), 0))
    )


def test_words_are_folded_and_numbers_and_stop_words_dropped():
    assert words_of("The WHEEZE of 3 days", "", "ＣＴ history\nasthma") == [
        "wheeze",
        "days",
        "ct",
        "history",
        "asthma",
    ]


def test_chinese_is_cut_into_words_in_either_script():
    assert {"头晕", "恶心"} <= set(words_of("頭暈兩週，伴噁心"))
    assert words_of("咳", "嗽") == ["咳", "嗽"]


def test_a_users_term_is_kept_whole(table):
    note, term = "出现蓝色月亮综合反应", "蓝色月亮综合反应"
    assert term not in words_of(note)
    assert term in words_of(note, lexicon=table("terms.csv", [(term, "disease")], ("term", "type")))


def test_denied_and_relatives_findings_are_words_of_their_own():
    assert words_of("Denies suicidal thoughts. Insomnia.") == ["no suicidal", "no thoughts", "insomnia"]
    assert "family: schizophrenia" in words_of("Mother had schizophrenia")
    assert "no 咳嗽" in words_of("无咳嗽") and not any(" " in word for word in words_of("四肢无力"))


def test_a_token_limit_counts_from_each_notes_start():
    assert words_of("cough fever rash", "wheeze gout acne", max_tokens=2) == [
        "cough",
        "fever",
        "wheeze",
        "gout",
    ]


def test_the_vocabulary_ranks_by_tf_idf_and_leaves_out_one_notes_words():
    texts = ["patient wheeze wheeze wheeze"] * 30 + ["patient rash"] * 29 + ["patient " + "smithson " * 200]
    assert corpus_of(texts, ["a"] * 60).words == ["wheeze", "patient", "rash"]
    assert corpus_of(texts, ["a"] * 60, most=1).words == ["wheeze"]


def test_copied_text_is_noticed(planted):
    form = "signed electronically following review federal agency approval deemed unnecessary test"
    corpus = corpus_of([f"{text} {form}" for text in planted[0][:60]], planted[1][:60])
    copied = dict(zip(corpus.words, corpus.copied, strict=True))
    assert copied["federal"] == 1 and copied["zqa"] < 0.3


def test_copies_of_a_note_are_never_on_both_sides_and_are_tested_once(planted):
    training, testing = corpus_of(planted[0][:200] * 3, planted[1][:200] * 3).split(0.25, seed=0)
    trained, tested = ({row.tobytes() for row in side.counts.toarray()} for side in (training, testing))
    assert not trained & tested and 47 <= len(tested) == len(testing) <= 50
    assert len(training) == 3 * (200 - len(testing))
