"""Sort an export's records into new ones, repeats, corrections and those that were withdrawn."""

from dataclasses import dataclass, replace

import numpy as np

from nosos.model.training.dataset import Dataset
from nosos.model.training.identity.addenda import earlier_versions
from nosos.model.training.identity.fingerprints import IDENTIFIERS, Fingerprints
from nosos.model.training.identity.matching import named_records, repeated_records
from nosos.model.training.identity.pairing import UNPAIRED
from nosos.runtime.arrays import Array


@dataclass(frozen=True, repr=False)
class Reconciled:
    """The arrays have a truth value for each of the export's records. Any other record is a repeat."""

    new: Array
    corrected: Array
    withdrawn: Array
    replaced: Fingerprints  # each corrected record as it was learned
    completed: (
        Fingerprints | None
    )  # the new and corrected records, if any keeps a field that the export lacks
    identical: int  # new records whose text the model has from another patient


def reconcile(
    dataset: Dataset, held: Fingerprints, withdrawn: Fingerprints, source: int
) -> tuple[Reconciled, Fingerprints]:
    """Also gives the records that are held afterwards. The new ones come last, under the number `source`."""
    rows = dataset.survey.fingerprints
    partners = repeated_records(rows, held, dataset.survey.probes)
    paired = partners != UNPAIRED
    now, then = rows[paired], held[partners[paired]]
    complete = _with_absent_fields(dataset, paired, now, then)
    if complete is not now:
        now, rows = complete, rows.updated(paired, fields=complete.fields)
    changed = (now.labels != then.labels) | (now.fields != then.fields)
    corrected = paired.copy()
    corrected[paired] = changed
    barred = _withdrawn(dataset, ~paired, withdrawn)
    new = ~paired & ~barred
    identical = int(np.isin(rows.text[new], held.text).sum())

    # A later export can bring identifiers that the first one lacked.
    gained = {
        name: getattr(then, name) | getattr(now, name) * (getattr(then, name) == 0) for name in IDENTIFIERS
    }
    if gained := {name: column for name, column in gained.items() if (column != getattr(then, name)).any()}:
        held = held.updated(partners[paired], **gained)
    if changed.any():
        held = held.updated(
            partners[corrected],
            labels=now.labels[changed],
            fields=now.fields[changed],
            rules=now.rules[changed],
        )
    if changed.any() or new.any():
        held = Fingerprints.concatenate(
            [held, replace(rows[new], source=np.full(new.sum(), source, np.uint64))]
        )
    return Reconciled(
        new,
        corrected,
        barred,
        then[changed],
        None if rows is dataset.survey.fingerprints else rows[new | corrected],
        identical,
    ), held


def _with_absent_fields(
    dataset: Dataset, paired: Array, now: Fingerprints, then: Fingerprints
) -> Fingerprints:
    """A record keeps each learned field that the export has no column for. A blank cell clears a field."""
    places = np.flatnonzero(then.fields.astype(bool) & (now.fields != then.fields))
    if not len(places):
        return now
    chosen, sealed = np.zeros(len(paired), bool), list[bytes]()
    chosen[np.flatnonzero(paired)[places]] = True
    for records in dataset.rows(chosen):
        learned = then[places[len(sealed) :][: len(records)]].as_learned(records)
        sealed += Fingerprints.of(replace(records, fields=learned.fields | records.fields)).fields.tolist()
    return now.updated(places, fields=np.array(sealed, object))


def _withdrawn(dataset: Dataset, unknown: Array, withdrawn: Fingerprints) -> Array:
    """Which of the unknown records were forgotten for good, with or without an addendum since."""
    barred = np.zeros(len(unknown), bool)
    if len(withdrawn) and unknown.any():
        rows = dataset.survey.fingerprints[unknown]
        if unknown.all() and rows.identified.all():  # all new patients: a short text alone bars none of them
            withdrawn = withdrawn[withdrawn.identified | withdrawn.long]
        barred[unknown] = (
            named_records(replace(rows, labels=np.zeros_like(rows.labels)), withdrawn) != UNPAIRED
        )
        barred[earlier_versions(dataset, unknown & ~barred, withdrawn).rows] = True
    return barred
