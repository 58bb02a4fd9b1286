import json

import pytest

from nosos.entities.tagger import read_annotations
from nosos.runtime.errors import NososError


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


def quoted(path):
    return [
        [(text[span.start : span.end], span.type) for span in spans] for text, spans in read_annotations(path)
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_a_character_a_line(write, encoding, line_break):
    rows = "患 O|者 O|头 B_症状|痛 I_症状|咳 B_症状|嗽 I_症状|  O|\u3000 O|||查 O|C B_test|T I_test"
    path = write("notes.bio", rows.replace("|", line_break), encoding)
    assert [note.text for note in read_annotations(path)] == ["患者头痛咳嗽 \u3000", "查CT"]
    assert quoted(path) == [[("头痛", "症状"), ("咳嗽", "症状")], [("CT", "test")]]


@pytest.mark.parametrize("marks", ["BIIB", "IIIB", "BIES", "BMES", "BILU"])
def test_a_word_a_line_in_any_scheme(write, marks):
    rows = [
        f"{word}\tNN\t{mark}-sign-x" for word, mark in zip(["a", "sore", "toe", "rash"], marks, strict=True)
    ]
    path = write("notes.conll", "\n".join(["-DOCSTART- -X- O", "", "Has\tVB\tO", *rows]))
    assert quoted(path) == [[("a sore toe", "sign-x"), ("rash", "sign-x")]]


@pytest.mark.parametrize("shift", [0, 1])
def test_brat_with_either_count_of_a_windows_line_break(write, shift):
    write("a.txt", "left knee\r\npain")
    rows = ["T1\tbody 0 9\tleft knee", f"T2\tsign 5 9;{10 + shift} {14 + shift}\tknee pain", "E1\tsign:T2"]
    path = write("a.ann", "\r\n".join(rows))
    assert (
        quoted(path) == quoted(path.parent) == [[("left knee", "body"), ("knee", "sign"), ("pain", "sign")]]
    )


def test_brat_offsets_that_miss_their_text_are_refused(write):
    write("a.txt", " left knee")
    with pytest.raises(NososError, match="do not fit"):
        read_annotations(write("a.ann", "T1\tbody 0 4\tleft"))


def test_json_lines_as_several_tools_write_them(write):
    part = {"start": 1, "end": 2, "type": "body"}
    rows = [
        {"text": "🙂头痛\u2028", "spans": [{"start": 1, "end": 3, "type": "sign", "parts": [part]}]},
        {"text": "🙂头痛", "entities": [{"start": 1, "end": 3, "label": "sign", "text": "头痛"}, part]},
        {"text": "🙂头痛", "label": [[1, 3, "sign"], [1, 2, "body"]]},
    ]
    path = write("notes.jsonl", "\n\n".join(json.dumps(row, ensure_ascii=False) for row in rows))
    assert quoted(path) == [[("头痛", "sign"), ("头", "body")]] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no spans"),
        ("secret O", "no spans"),
        ("fever B-sign\nsecret X", "Line 2"),
        ('{"text": "secret"}', "Line 1"),
        ('{"text": "secret", "spans": [', "Line 1"),
        ('{"text": 5, "spans": []}', "Line 1"),
        ('{"text": "secret", "spans": [[0, 7, "sign"]]}', "Line 1"),
        ('{"text": "secret", "spans": [[2, 2, "sign"]]}', "Line 1"),
        ('{"text": "secret", "spans": [[0, 2.5, "sign"]]}', "Line 1"),
        ('{"text": "secret", "spans": [[0, 2, 7]]}', "Line 1"),
        ('{"text": "secret", "spans": [{"start": 0, "end": 2, "type": "sign", "text": "ec"}]}', "Line 1"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(write, text, cause):
    with pytest.raises(NososError, match=cause) as refusal:
        read_annotations(write("notes", text))
    assert "secret" not in str(refusal.value).replace(str(write("notes", "")), "")
