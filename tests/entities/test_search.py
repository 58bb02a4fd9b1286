import pandas
import polars
import pytest

import nosos

NOTE = "Chief complaint: wheeze\nFinal diagnosis: asthma"


def test_entities_agree_with_what_a_model_leaves_out():
    model = nosos.Model()
    model.learn(["wheeze", "hot toe"], ["asthma", "gout"])
    (left_out,) = model.diagnose(NOTE).left_out
    whole = nosos.find_entities(NOTE)
    kept = [entity for entity in whole if not left_out.start <= entity.start < left_out.end]
    assert len(whole) == 2 and len(kept) == 1
    assert nosos.find_entities(NOTE, model=model) == nosos.find_entities(NOTE, sections="admission") == kept
    with pytest.raises(nosos.NososError, match="brings its own"):
        nosos.find_entities(NOTE, model=model, sections="all")


@pytest.mark.parametrize("library", [pandas, polars])
def test_a_frame_goes_in_and_can_come_out(library):
    notes = library.DataFrame({"id": ["a", "b", "c"], "said": ["No fever or rash", "", "cough"]})
    assert list(map(len, nosos.find_entities(notes, text="said"))) == [2, 0, 1]
    table = nosos.find_entities(notes, text="said", frame=True)
    assert isinstance(table, library.DataFrame)
    assert list(table["id"]) == ["a", "a", "b", "c"]
    assert list(table["assertion"])[::3] == ["negated", "present"]
