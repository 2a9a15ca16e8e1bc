"""Choosing the stay whose neighbors are shown."""

import numpy as np

from drift.errors import InputError
from tee4ehr.analysis.prepare import Prepared

SUGGESTIONS = 5


def opening_stay(results: Prepared) -> int:
    """A stay that the model never saw, with labs to show, at the 90th centile of risk among those.

    Its outcome plays no part in the choice.
    """
    embeddings = results.embeddings
    chosen = np.ones(len(embeddings.rows), dtype=bool)
    labs = embeddings.counts.sum(axis=1)
    for wish in (np.isin(results.roles[embeddings.rows], ("test", "")), labs >= np.median(labs)):
        if (chosen & wish).any():
            chosen &= wish
    ranked = embeddings.rows[chosen][np.argsort(embeddings.risk[chosen], kind="stable")]
    return int(ranked[int(0.9 * (len(ranked) - 1))])


def find_stay(results: Prepared, text: str) -> int:
    """The row of the stay with this id. A part of an id is answered with the ids that hold it."""
    ids, text = results.cohort.patients["patient_id"], text.strip()
    found = np.flatnonzero(ids == text)
    if not len(found):
        found = np.flatnonzero(ids.str.lower() == text.lower())
    if len(found) != 1:
        alike = ids[ids.str.contains(text, case=False, regex=False)].head(SUGGESTIONS)
        hint = f" Ids that contain it: {', '.join(alike)}." if len(alike) else ""
        raise InputError(f"No patient has the id '{text}'.{hint}")
    return int(found[0])
