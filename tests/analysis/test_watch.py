import json
import shlex
from dataclasses import replace

import pytest

import nosos
from nosos import NososError
from nosos.notes import Records


def split(records):
    """The sample's last disease, gout, is never learned. The new notes are its 20 and 44 of the others."""
    model = nosos.Model()
    model.learn(records.take([row for row in range(220) if row % 5]))
    return model, records[:220:5], records[220:]


@pytest.fixture(scope="module")
def ward(english):
    return split(english)


@pytest.mark.parametrize(("language", "word"), [("english", "toe"), ("chinese", "尿酸")])
def test_an_unlearned_disease_is_found_and_ordinary_notes_are_not(request, language, word):
    model, ordinary, gout = split(request.getfixturevalue(language))
    quiet = nosos.watch(model, ordinary.texts)
    assert not quiet["clusters"] and not any(kind["changed"] for kind in quiet["drift"].values())
    (cluster,) = nosos.watch(model, gout.texts + ordinary.texts)["clusters"]
    assert (
        word in cluster["words"]
        and sum(int(own) <= 20 for own in cluster["ids"]) >= 0.8 * cluster["notes"] >= 7
    )


def test_a_group_has_its_dates_sites_ids_and_recorded_diagnoses(ward):
    model, ordinary, gout = ward
    gout = replace(gout, dates=[f"2024-03-{day + 10}" for day in range(20)], sites=["east"] * 20)
    found = nosos.watch(model, Records.concatenate([replace(ordinary, sites=["west"] * 44), gout]))
    (cluster,) = found["clusters"]
    assert cluster["sites"][0]["site"] == "east" and cluster["dates"]["first"] < cluster["dates"]["last"]
    assert cluster["recorded"][0] == {"label": "Gout", "notes": len(set(cluster["ids"]) & set(gout.ids))}
    frame = nosos.watch(model, Records.concatenate([ordinary, gout]), frame=True)
    assert (list(frame["id"]), set(frame["key"])) == (cluster["ids"], {cluster["key"]})
    assert found["new_diseases"] == [{"label": "Gout", "notes": 20}]


def test_one_patients_many_notes_and_copies_of_a_note_are_no_group(ward):
    model, ordinary, gout = ward
    assert not nosos.watch(model, Records.concatenate([ordinary, replace(gout, patients=["a"] * 20)]))[
        "clusters"
    ]
    assert not nosos.watch(model, ordinary.texts + gout.texts[:1] * 20)["clusters"]


def test_a_new_template_is_drift_in_wording_and_no_group(ward):
    model, ordinary, _ = ward
    found = nosos.watch(model, [f"{text} Dictated." for text in ordinary.texts])
    assert [row["word"] for row in found["drift"]["wording"]["commoner"]] == ["dictated"]
    assert not found["clusters"]


def test_a_surge_of_a_known_disease_is_drift_in_the_mix_and_no_group(english):
    model = nosos.Model()
    model.learn(english[::2])
    notes = Records.concatenate([english[1:20:2], english[23::22]])
    found = nosos.watch(model, notes)
    assert [row["label"] for row in found["drift"]["mix"]["diseases"]] == ["Asthma"]
    assert not found["clusters"]


def test_another_language_is_drift_in_novelty(ward, chinese):
    assert nosos.watch(ward[0], ward[1].texts + chinese.texts[::8])["drift"]["novelty"]["changed"]


def test_learned_notes_are_left_out_and_an_export_says_what_it_cannot_do(ward, english):
    model, ordinary, _ = ward
    assert nosos.watch(model, english[:220])["notes"] == len(ordinary)
    for notes in (english[1:5], []):
        with pytest.raises(NososError, match="no new note"):
            nosos.watch(model, notes)
    found = nosos.watch(model.export(), ordinary)
    assert found["drift"]["wording"] is None and "not looked for" in found["warnings"][-1]


def test_a_group_joins_a_records_other_diagnoses(english):
    model, ordinary, gout = split(english)
    model.learn(["wheeze, and a throbbing headache"], [["Asthma", "Migraine"]])
    notes = Records.of(gout.texts + ordinary.texts, ["Obesity"] * 64)
    (cluster,) = nosos.watch(model, notes)["clusters"]
    with pytest.raises(NososError, match="not found in these notes"):
        nosos.learn_cluster(model, notes[::-1], cluster, "Gout")
    assert nosos.learn_cluster(model, notes, cluster, "Gout").new_diseases == ["Gout", "Obesity"]


def test_the_printed_command_learns_a_group_from_a_file_of_texts_alone(cli, table, ward):
    model, ordinary, gout = ward
    model.save("ward.nosos")
    table("new notes.csv", [(text,) for text in gout.texts + ordinary.texts], ("story",))
    watching = "watch", "ward.nosos", "new notes.csv", "--text", "story"
    (cluster,) = json.loads(cli(*watching, "--json").out)["clusters"]
    (command,) = [line for line in cli(*watching).out.splitlines() if "--learn" in line]
    arguments = shlex.split(command.replace("=NAME", "=Gout"))[1:]
    assert (
        f"Learned {cluster['notes'] - 1} notes as Gout"
        in cli(*arguments, "--without", cluster["ids"][-1]).err
    )
    assert nosos.load("ward.nosos").diagnose("Hot, red big toe. Urate is high.").diagnoses[0].label == "Gout"
    assert "No group has the key" in cli(*arguments, status=2).err
