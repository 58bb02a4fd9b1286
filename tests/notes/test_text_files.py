import pytest

from nosos.notes import Records, open_notes, read_notes
from nosos.runtime.errors import NososError


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def test_each_subfolder_is_a_disease(tmp_path):
    files = {
        "0389/a.TXT": b"rigors",
        "0389/2024/b.txt": "fever\r\n39°C".encode("utf-16"),
        "肺炎/c.txt": "咳嗽三天，伴发热".encode("gbk"),
        "肺炎/scan.pdf": b"%PDF",
        "肺炎/.DS_Store": b"\0",
        "__MACOSX/c.txt": b"\0",
        "loose.txt": b"",
    }
    (fill(tmp_path, files) / "0389" / "up").symlink_to(tmp_path)
    notes = open_notes(tmp_path, labelled=True)
    assert notes.read() == Records.of(
        ["fever\r\n39°C", "rigors", "", "咳嗽三天，伴发热"],
        ["0389", "0389", "", "肺炎"],
        ids=["0389/2024/b.txt", "0389/a.TXT", "loose.txt", "肺炎/c.txt"],
    )
    assert notes.left_out == {"a file that is not a text note": 1}


def test_a_flat_folder_and_a_single_note_can_be_diagnosed_but_not_learned(tmp_path):
    note = 'History\n"Fever, cough\nno rash'
    fill(tmp_path, {"a.txt": note.encode(), "b.txt": b"[**2101-3-4**] rash"})
    assert read_notes(tmp_path) == Records.of([note, "[**2101-3-4**] rash"], ids=["a.txt", "b.txt"])
    assert read_notes(tmp_path / "a.txt") == Records.of([note], ids=["a.txt"])
    assert read_notes(tmp_path / "b.txt").texts == ["[**2101-3-4**] rash"]
    with pytest.raises(NososError, match="subfolder"):
        read_notes(tmp_path, labelled=True)
    with pytest.raises(NososError, match="subfolder") as caught:
        read_notes(tmp_path / "a.txt", labelled=True)
    assert "Fever" not in str(caught.value)


def test_a_note_that_lists_usual_words_is_no_table(tmp_path):
    note = "Seen today with a cough.\nHistory, examination\nas above, no change.\nPlan: rest"
    assert read_notes(fill(tmp_path, {"a.txt": note.encode()}) / "a.txt").texts == [note]


def test_a_folder_with_no_notes_says_so(tmp_path):
    with pytest.raises(NososError, match="name its file"):
        read_notes(fill(tmp_path, {"train.csv": b"text,label\nfever,Flu\n", "LICENSE.txt": b"Terms"}))
