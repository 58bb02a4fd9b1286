"""The lifelong study's page, at the size of the paper's experiments. The scores are made up."""

import numpy as np

from nosos.reports.lifelong import write_lifelong_study
from nosos.reports.lifelong_figures import OTHER_DISEASES, disease_styles, row_styles
from nosos.studies.lifelong import ABLATIONS, METHODS
from nosos.studies.lifelong_run import mean_over_seeds

DISEASES = [
    *(f"Chronic obstructive pulmonary disease with acute exacerbation, type {n}" for n in range(7)),
    *(f"慢性阻塞性肺疾病伴有急性下呼吸道感染以及慢性呼吸衰竭第{n}型" for n in range(7)),
]


def row(method, level):
    runs = [
        {
            "matrix": [[level + seed / 100] * stage for stage in range(1, 11)],
            "aggregation": [level] * 10,
            **dict.fromkeys(("ece", "learning_seconds", "testing_seconds", "notes_kept"), 0.5),
        }
        for seed in range(3)
    ]
    return {"method": method, **mean_over_seeds(runs)}


def test_it_fits_a_phone_prints_whole_and_opens_with_its_answer(check_report, tmp_path):
    names = ["咳嗽", "¬fever", "progressive shortness of breath on exertion"]
    earlier = "e2mc (dimensions=300, hidden=200, learning_rate=0.001, seeds=1)"
    study = {
        "seeds": 3,
        "stages": [[{"values": [], "diseases": DISEASES[:4], "train": 900, "test": 200}] * 10],
        "settings": {"memory": 64},
        "warnings": ["Left out 2 rows: no text."],
        "methods": {"e2mc": row("e2mc", 0.6), "replay": row("replay", 0.55), earlier: row("e2mc", 0.3)},
        "ablations": {"e2mc": row("e2mc", 0.6), "without entities": row("e2mc", 0.5)},
        "memory": [
            {"size": size, "with_entities": 0.5, "without_entities": 0.4, "differs": differs}
            for size, differs in [(32, ""), (64, ""), (64, " (seeds=1)")]
        ],
        "entity_map": {
            "entities": [{"name": names[n % 3], "disease": DISEASES[n % 14]} for n in range(60)],
            "stages": [1, 10],
            "points": np.random.default_rng(0).uniform(-9, 9, (2, 60, 2)).tolist(),
        },
    }
    write_lifelong_study(tmp_path / "lifelong.html", study, "notes.csv: 11,000 notes")
    checked = check_report(tmp_path / "lifelong.html")
    assert checked.answer == (
        "After 10 stages, “e2mc” is right for 61% of test notes, the best of the 4 compared. "
        "E²MC is 5.0 points ahead of plain replay, which is more than the spread between seeds."
    )
    assert checked.warnings == study["warnings"] and checked.pages < 8
    assert all(name in checked.text for name in [*DISEASES, *names, earlier, "64 (seeds=1)"])


def test_a_method_has_one_colour_that_no_other_row_has():
    every, few = row_styles([*METHODS, *ABLATIONS]), row_styles(["gem (margin=0)", "gem"])
    assert every["gem"] == few["gem"] != few["gem (margin=0)"]
    assert every.pop("without alignment") == every["replay"]
    assert len({style.colour for style in every.values()}) == len(every)


def test_no_two_diseases_share_a_colour():
    colours = [style.colour for style in [*disease_styles(DISEASES).values(), OTHER_DISEASES]]
    assert len(set(colours)) == len(colours) == 10
