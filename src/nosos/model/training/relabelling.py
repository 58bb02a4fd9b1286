"""Rename or join diseases, with no note at hand."""

from collections.abc import Mapping
from dataclasses import replace

from nosos.methods.protocol import Additive
from nosos.model.training.snapshot import Snapshot
from nosos.runtime.errors import NososError


def relabel(snapshot: Snapshot, changes: Mapping[str, str]) -> tuple[Snapshot, list[str]]:
    """The model that learned each new label in place of the old one, and the old labels that it lacked."""
    snapshot.check_can("relabel")
    labels = snapshot.labels
    if not changes or not all(label.strip() for pair in changes.items() for label in pair):
        raise NososError("Give each old label with the label that replaces it. Neither may be blank.")
    unrenamed = replace(labels, renamed={})
    if deep := [old for old in changes if unrenamed.resolve(old)[1] != old.strip()]:
        raise NososError(
            f"The model learns codes at level {labels.level}, so it has no {deep[0]!r} of its own."
        )
    known = {key: labels.standard_key(label) for key, label in labels.spellings.items()}
    standard = set(known.values())
    if len(unknown := [old for old in changes if labels.standard_key(old) not in standard]) == len(changes):
        raise NososError(f"The model does not know {unknown[0]!r}. Its info lists its diseases.")

    # A disease can be given back a name that it had before.
    replaced = {labels.standard_key(old): new.strip() for old, new in changes.items()}
    earlier = {old: new for old, new in labels.renamed.items() if labels.standard_key(new) not in replaced}
    renamed = {old: replaced.get(labels.standard_key(new), new) for old, new in labels.renamed.items()}
    renamed |= {old: earlier.get(labels.standard_key(new), new) for old, new in replaced.items()}
    renamed = {old: new for old, new in renamed.items() if labels.standard_key(new) != old}
    if chained := [new for new in renamed.values() if labels.standard_key(new) in renamed]:
        raise NososError(f"{chained[0]!r} is both an old label and a new one. Give each its final name.")

    labels = replace(labels, renamed=renamed)
    names = {key: labels.resolve(replaced[old]) for key, old in known.items() if old in replaced}
    keys = {old: key for old, (key, _) in names.items()}
    spellings = labels.spellings | dict(names.values())
    return renaming(replace(snapshot, labels=replace(labels, spellings=spellings)), keys), unknown


def renaming(
    snapshot: Snapshot, keys: Mapping[str, str], spellings: dict[str, str] | None = None
) -> Snapshot:
    """With these diseases under other keys."""
    if not (keys := {old: new for old, new in keys.items() if old != new}):
        return snapshot
    records = snapshot.history.records
    for digest in set(records.labels.tolist()):
        together = records.diagnoses[digest]
        if len(joined := [keys.get(disease, disease) for disease in together]) > len(set(joined)):
            both = [old for old, new in zip(together, joined, strict=True) if joined.count(new) > 1]
            first, second = (snapshot.labels.spellings[disease] for disease in both[:2])
            raise NososError(
                f"Some records have both {first!r} and {second!r}, so the sums cannot join them exactly. "
                "Learn those records again with one of the two, and then relabel."
            )
    assert isinstance(snapshot.learner, Additive)
    return snapshot.changed(snapshot.learner.renamed(keys), snapshot.history.relabelled(keys), spellings)
