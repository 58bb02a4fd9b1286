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
    identical: int  # new records whose text the model has from another patient


def reconcile(
    dataset: Dataset, held: Fingerprints, withdrawn: Fingerprints, source: int
) -> tuple[Reconciled, Fingerprints]:
    """Also gives the records that are held afterwards. The new ones come last, under the number `source`."""
    rows = dataset.survey.fingerprints
    partners = repeated_records(rows, held, dataset.survey.probes)
    paired = partners != UNPAIRED
    now, then = rows[paired], held[partners[paired]]
    changed = (now.labels != then.labels) | (now.fields.astype(bool) & (now.fields != then.fields))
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
    return Reconciled(new, corrected, barred, then[changed], identical), held


def _withdrawn(dataset: Dataset, unknown: Array, withdrawn: Fingerprints) -> Array:
    """Which of the unknown records were forgotten for good, with or without an addendum since."""
    barred = np.zeros(len(unknown), bool)
    if len(withdrawn) and unknown.any():
        rows = dataset.survey.fingerprints[unknown]
        barred[unknown] = (
            named_records(replace(rows, labels=np.zeros_like(rows.labels)), withdrawn) != UNPAIRED
        )
        barred[earlier_versions(dataset, unknown & ~barred, withdrawn).rows] = True
    return barred
