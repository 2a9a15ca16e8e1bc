"""A patient from a file: put into a cohort's terms, and placed on its map. Nothing of the file is kept."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from drift.errors import InputError
from tee4ehr.analysis.neighbors import admission_columns
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.cohort import Cohort, Draft, Stays, write_cohort
from tee4ehr.readers import read
from tee4ehr.training.inputs import places, same_unit

MAP_NEIGHBORS = 10
NAMED = 8


@dataclass(frozen=True)
class Newcomer:
    patient: Patient
    notes: list[str]
    """What was not read, and what was missing."""


def read_newcomer(
    cohort: Cohort, path: Path, patient_id: str | None = None, facts: Path | None = None
) -> Newcomer:
    """From any file that can be imported. The stay counts as going on, and its outcome is not read."""
    with tempfile.TemporaryDirectory() as scratch:
        given = write_cohort(read(path, patients=facts), Path(scratch, "given"))
        if patient_id is None and len(given) > 1:
            raise InputError(f"'{path.name}' holds {len(given):,} stays. Say which, or give one stay's file.")
        row = 0 if patient_id is None else _row(given, patient_id, path)
        notes = [f"{rows:,} left out: {reason}." for reason, rows in given.manifest.dropped.items()]
        stay = given.stays([row])
        observations = _observations(cohort, given, stay, notes)
        table = _facts(cohort, given.patients.iloc[[row]], notes)
        observations["patient_id"] = table["patient_id"].iloc[0]
        own = write_cohort(Draft(table, observations, cohort.settings), Path(scratch, "own"))
        patient = Patient(own, own.stays([0]), float(math.ceil(observations["known_hour"].max())), new=True)
        own.row_of(patient.id)  # loads the patient table, before its folder goes
    return Newcomer(patient, notes)


def place_on_map(pool: Pool, patient: Patient, rows: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Among the nearest of the mapped `rows`: their weighted geometric median.

    A mean would land in the empty space between two clusters. The map itself doesn't change.
    """
    mapped = np.isin(pool.rows, rows) & ~patient.own_stays(pool.cohort)[pool.rows]
    distance = np.linalg.norm(pool.embeddings.vectors[mapped] - pool.position(patient).vector, axis=1)
    nearest = np.argsort(distance, kind="stable")[:MAP_NEIGHBORS]
    points, weight = (
        layout[np.searchsorted(rows, pool.rows[mapped][nearest])],
        1 / (distance[nearest] + 1e-6) ** 2,
    )
    place = np.average(points, axis=0, weights=weight)
    for _ in range(30):  # Weiszfeld's steps
        place = np.average(points, axis=0, weights=weight / (np.linalg.norm(points - place, axis=1) + 1e-6))
    return place


def _row(given: Cohort, patient_id: str, path: Path) -> int:
    if not (given.patients["patient_id"] == patient_id).any():
        raise InputError(f"'{path.name}' has no patient '{patient_id}'.")
    return given.row_of(patient_id)


def _observations(cohort: Cohort, given: Cohort, stay: Stays, notes: list[str]) -> pd.DataFrame:
    """Under the cohort's names. A variable is known by its name or its label, in any letter case."""
    ours, theirs = cohort.settings.variables, given.settings.variables
    names = [each.name for each in theirs]
    place = places([each.name for each in ours], names)
    place = np.where(place >= 0, place, places([each.title for each in ours], names))
    other_unit = np.array(
        [at >= 0 and not same_unit(ours[at].unit, each.unit) for at, each in zip(place, theirs, strict=True)]
    )
    known = place[stay.variable] >= 0
    if not known.any():
        examples = ", ".join(each.name for each in ours[:NAMED])
        raise InputError(f"The file has no observation of the cohort's variables, such as {examples}.")
    for what, unread in (
        ("Not in this cohort, so not read", ~known),
        ("In another unit than the cohort's, so read as orders without values", other_unit[stay.variable]),
    ):
        if unread.any():
            listed = [names[each] for each in np.unique(stay.variable[unread])]
            more = f" and {len(listed) - NAMED:,} more" * (len(listed) > NAMED)
            notes.append(f"{what}: {', '.join(listed[:NAMED])}{more} ({unread.sum():,} rows).")
    return pd.DataFrame(
        {
            "hour": stay.hour[known],
            "variable": [ours[at].name for at in place[stay.variable[known]]],
            "value": np.where(other_unit[stay.variable], np.nan, stay.value)[known],
            "known_hour": stay.known[known],
        }
    )


def _facts(cohort: Cohort, given: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    names = ["patient_id", "person_id", *admission_columns(cohort)]
    found = zip(names, places(list(given.columns), names), strict=True)
    table = pd.DataFrame({name: [given.iloc[0, at] if at >= 0 else np.nan] for name, at in found})
    if missing := [name for name in cohort.settings.inputs if table[name].isna().all()]:
        notes.append(f"Not given, so taken as unknown: {', '.join(missing)}.")
    return table.assign(end_hour=np.inf)
