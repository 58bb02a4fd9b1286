"""Surveillance of new notes: groups that no learned disease explains, and drift."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from nosos.analysis.drift import mix_drift, novelty_drift, wording_drift
from nosos.analysis.frames import library_for
from nosos.analysis.new_notes import NewNotes
from nosos.analysis.scan import FALSE_ALARM_RATE, MOST_GROUPS, Group, scan
from nosos.analysis.word_table import WordTable
from nosos.methods.protocol import Counting
from nosos.model import Model, snapshot_of
from nosos.model.training.lesson import Lesson
from nosos.notes import Records
from nosos.notes.frames import make_frame
from nosos.notes.given import Given
from nosos.runtime.arrays import Array
from nosos.runtime.errors import NososError

_WORDS_SHOWN, _DIAGNOSES_SHOWN = 8, 5
_PRIOR_NOTES = 10  # what the learned mix is worth beside the batch's own
_SURGE = 4  # standard deviations
_LOOK_ALIKES = 1.5  # a surge is undercounted, as some of its notes are taken for other diseases


def watch(
    model: Model,
    notes: Any,
    labels: Iterable[Any] | None = None,
    *,
    frame: bool | str = False,
    **options: Any,
) -> Any:
    """What `nosos watch --json` prints. The notes need no labels.

    With `frame`, it is a data frame with a row for each note of each cluster.
    """
    snapshot = snapshot_of(model)
    new = NewNotes.of(snapshot, snapshot.datasets(notes, labels, labelled=False, **options))
    size, learned = len(new.tested), snapshot.history.notes
    counts = snapshot.history.counts()
    by_disease = np.array([counts[disease] for disease in snapshot.learner.diseases], float)
    expected, recorded = by_disease * size / learned, new.recorded_counts(snapshot.learner.diseases)
    observed = new.suggested_counts if recorded is None else recorded
    drift = {
        "mix": mix_drift(snapshot.diseases, observed, expected, size, learned, recorded is not None),
        "novelty": novelty_drift(new.novelty[new.tested]),
        "wording": None,
    }
    clusters, warnings = [], list(new.warnings)
    if isinstance(snapshot.learner, Counting) and snapshot.export != "diagnosing":
        table = WordTable.of(
            [new.read[row] for row in new.tested.tolist()], snapshot.reader, snapshot.learner
        )
        words = _expected_words(table, by_disease, expected, new.suggested_counts)
        drift["wording"] = wording_drift(table, words)
        groups = scan(table, words, new.novelty[new.tested], partial(_is_template, new))
        found = (_cluster(group, new, table, snapshot.diseases) for group in groups)
        clusters = list(islice((cluster for cluster in found if cluster["words"]), MOST_GROUPS))
        warnings += [f"Only the strongest {MOST_GROUPS} groups are shown."] * (len(clusters) == MOST_GROUPS)
    else:
        warnings.append(
            "Groups and wording were not looked for. They need counts of words, which only a working model "
            "of the default method keeps."
        )
    if frame:
        return make_frame(_as_columns(clusters), library_for(frame, notes))
    known = set(snapshot.learner.diseases)
    unlearned = Counter(
        disease for own in new.records.diagnoses or () for disease in own if disease not in known
    )
    return {
        "notes": len(new.records),
        "false_alarm_rate": FALSE_ALARM_RATE,
        "clusters": clusters,
        "drift": drift,
        "new_diseases": _listed(unlearned, new.spellings),
        "warnings": warnings,
    }


def learn_cluster(
    model: Model,
    notes: Any,
    cluster: Mapping[str, Any],
    label: str,
    *,
    without: Collection[str] = (),
    **options: Any,
) -> Lesson:
    """Learn a cluster that `watch` found in these notes as the disease `label`, less the ids in `without`.

    The label replaces a recorded diagnosis, or comes first among them in a model of several diagnoses.
    """
    snapshot = snapshot_of(model)
    datasets = snapshot.datasets(notes, labelled=False, **options)
    records = Records.concatenate(batch for dataset in datasets for batch in dataset)
    if (
        max(cluster["rows"]) >= len(records)
        or _key(records := records.take(cluster["rows"])) != cluster["key"]
    ):
        raise NososError("The cluster was not found in these notes. Give the notes that were watched.")
    if strangers := set(without) - set(cluster["ids"]):
        raise NososError(f"{len(strangers):,} of the ids to leave out are not in the group.")
    spellings = {key: own for dataset in datasets for key, own in dataset.spellings.items()}
    others = records.diagnoses or [] if snapshot.predictor().several else [()] * len(records)
    records = replace(records, diagnoses=[(label, *(spellings[key] for key in own)) for own in others])
    source = Given(records.where([own not in without for own in cluster["ids"]]))
    source.name = f"group {cluster['key']}"
    return model.learn(source, force=True)


def _expected_words(table: WordTable, by_disease: Array, expected: Array, suggested: Array) -> Array:
    """Each word's notes at its learned rate, and more where a known disease has clearly surged."""
    share = len(table.texts) / table.learned_notes
    excess = suggested - expected
    surges = _LOOK_ALIKES * excess * (excess > _SURGE * np.sqrt(expected * (1 + share) + 1))
    return np.asarray(table.learned * share + table.learned_by_disease @ (surges / by_disease))


def _is_template(new: NewNotes, tested: Array) -> bool:
    """Notes that fit, and are of the same diseases as any others, share only a way of writing."""
    rows, size = new.tested[tested], len(new.learned_shares)
    if np.median(new.novelty[rows]) > 0.75:
        return False
    others = np.bincount(new.suggested[np.setdiff1d(new.tested, rows)], minlength=size)
    usual = (others + _PRIOR_NOTES * new.learned_shares) / (others.sum() + _PRIOR_NOTES)
    drawn = np.random.default_rng(0).multinomial(len(rows), usual, 10)
    counts = np.vstack([np.bincount(new.suggested[rows], minlength=size), drawn])
    shared, *by_chance = np.minimum(counts / len(rows), usual).sum(axis=1)
    return bool(shared > 0.7 * np.mean(by_chance))


def _cluster(group: Group, new: NewNotes, table: WordTable, diseases: Sequence[str]) -> dict[str, Any]:
    rows = new.with_repeats(new.tested[group.rows])
    records = new.records.take(rows.tolist())
    dates = sorted(filter(None, records.dates or ()))
    sites = Counter(filter(None, records.sites or ()))
    recorded = Counter(disease for own in records.diagnoses or () for disease in own)
    suggested = Counter(new.suggested[rows].tolist())
    return {
        "key": _key(records),
        "notes": len(records),
        "expected": round(group.expected, 1),
        "words": list(table.spelled(group.words, _WORDS_SHOWN)),
        "ids": records.ids,
        "rows": new.places[rows].tolist(),
        "dates": {"first": dates[0], "last": dates[-1]} if dates else None,
        "sites": [{"site": site, "notes": count} for site, count in sites.most_common()],
        "novelty": round(float(np.median(new.novelty[rows])), 2),
        "taken_for": _listed(suggested, diseases)[:_DIAGNOSES_SHOWN],
        "recorded": _listed(recorded, new.spellings)[:_DIAGNOSES_SHOWN],
        "score": round(group.score, 1),
    }


def _as_columns(clusters: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {
        "key": [own["key"] for own in clusters for _ in own["ids"]],
        "words": [", ".join(own["words"]) for own in clusters for _ in own["ids"]],
        "id": [each for own in clusters for each in own["ids"]],
    }


def _key(records: Records) -> str:
    """Names exactly these notes, so that a group which has since changed is never learned by mistake."""
    return xxh3_64_hexdigest("\0".join(sorted(records.texts)).encode(errors="replace"))[:6]


def _listed(counts: Counter[Any], labels: Any) -> list[dict[str, Any]]:
    return [{"label": labels[disease], "notes": count} for disease, count in counts.most_common()]
