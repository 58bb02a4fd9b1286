import base64
import gzip
import io
import json

import docx
import pytest

from nosos.notes import read_notes
from nosos.notes.markup import WORD_TYPE
from nosos.notes.records.fhir_resources import note_texts
from nosos.runtime.errors import NososError

TEXT = "No fever\n咳嗽三天"


def word():
    document = docx.Document()
    for line in TEXT.splitlines():
        document.add_paragraph(line)
    document.save(stream := io.BytesIO())
    return stream.getvalue()


FORMS = {
    ".rtf": (
        "application/rtf",
        rb"{\rtf1\ansi\ansicpg936 No \b fever\b0\par \'bf\'c8\'cb\'d4\u19977?\u22825?}",
    ),
    ".html": ("text/html", "<![bogus]><div>No <b>fever</b></div><script>x</script>咳嗽三天<br/>".encode()),
    ".docx": (WORD_TYPE, word()),
}


@pytest.mark.parametrize("suffix", FORMS)
def test_a_note_as_a_file_in_a_folder_in_an_attachment_and_in_a_cell(save, suffix):
    media_type, content = FORMS[suffix]
    path = save(content, f"notes/Flu/a{suffix}")
    save(gzip.compress(content), f"notes/Flu/b{suffix}.gz")
    assert read_notes(path).texts == [TEXT]
    assert read_notes(path.parents[1]).texts == [TEXT, TEXT]
    attachment = {"contentType": media_type, "data": base64.b64encode(content).decode()}
    assert note_texts([{"resourceType": "DocumentReference", "content": [{"attachment": attachment}]}]) == [
        TEXT
    ]
    if suffix != ".docx":
        table = save(json.dumps([{"text": content.decode()}]))
        assert read_notes(table).texts == [TEXT]
        assert read_notes(table, markup=False).texts == [content.decode()]


def test_a_word_table_keeps_each_answer_beside_its_question(save):
    document = docx.Document()
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Review"
    table.cell(1, 0).text, table.cell(1, 1).text = "Rash", "No"
    document.save(stream := io.BytesIO())
    assert read_notes(save(stream.getvalue(), "a.docx")).texts == ["Review\nRash\tNo"]


def test_signs_that_only_look_like_markup_are_kept(save):
    notes = ["BP <90 and HR >100", " a <b and c> d &amp; ", "{rtf} <p 0.05", "<NAME> fell"]
    assert read_notes(save(json.dumps(notes))).texts == notes


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (FORMS[".docx"][1][:-300], "a.docx", "damaged"),
        (b"\xd0\xcf\x11\xe0 old", "a.doc", "Save it as .docx"),
        (b"%PDF-1.7\n", "a.pdf", "a PDF"),
        (b'<Bundle xmlns="http://hl7.org/fhir"/>', "a.xml", "FHIR in XML"),
        (b"<html><table></table></html>", "a.xls", "web page"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_gets_advice_that_fits(save, content, name, cause):
    with pytest.raises(NososError, match=cause):
        read_notes(save(content, name))


@pytest.mark.parametrize(
    ("word", "encoding"), [("夜間咳嗽", "big5"), ("夜间咳嗽", "gbk"), ("Behçet’s", "cp1252")]
)
def test_one_foreign_line_in_an_english_file(save, word, encoding):
    content = f"text,label\n{word},Asthma\n" + "fever and a dry cough since Monday,Flu\n" * 50
    assert read_notes(save(content.encode(encoding))).texts[0] == word
