"""A patient from a file: put into a cohort's terms, and placed on its map. Nothing of the file is kept."""

import math
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.text import some
from tee4ehr.analysis.neighbors import admission_columns
from tee4ehr.analysis.patient.new_patient.account import Account, Entry, How
from tee4ehr.analysis.patient.new_patient.facts import fact_entry, fact_named
from tee4ehr.analysis.patient.new_patient.files import Given, read_given
from tee4ehr.analysis.patient.new_patient.observations import Terms, as_given, in_panels
from tee4ehr.analysis.patient.pool import Pool
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.summary import amount, readings, with_unit
from tee4ehr.cohort import Cohort, Draft, write_cohort
from tee4ehr.readers.assembly.records import VOIDED
from tee4ehr.training.models import Model

MAP_NEIGHBORS = 10
NAMED = 8
RARE = 3.09
"""The normal score beyond which a value is among the highest or lowest 0.1%."""


@dataclass(frozen=True)
class NewPatient:
    patient: Patient
    account: Account

    @property
    def notes(self) -> list[str]:
        """What was read, what was not, and what was missing."""
        return self.account.sentences

    def cautions(self, model: Model) -> list[str]:
        """What the model doesn't read of it, and values that look as if they were in another unit."""
        stay, hour, lines = self.patient.stay, self.patient.latest_hour(model), []
        if late := int((stay.hour > hour).sum()):
            lines.append(f"The model reads {hour:g} hours. Later rows are not matched on: {late:,}.")
        values = readings(model, self.patient, hour)
        if len(unread := values["name"][values["score"].isna()]):
            lines.append(f"The model doesn't read the values of: {some(unread, NAMED)}.")
        rare = values[values["score"].abs() > RARE].head(NAMED).to_dict("records")
        if rare:
            listed = (f"{row['name']} {with_unit(amount(row['latest']), row['unit'])}" for row in rare)
            lines.append(f"Read, but hardly ever seen in training, so check the unit: {', '.join(listed)}.")
        return lines


def read_new_patient(
    cohort: Cohort,
    path: Path,
    patient_id: str | None = None,
    facts: Path | None = None,
    within: Path | None = None,
) -> NewPatient:
    """From any file that can be imported. The stay counts as going on, and its outcome is not read.

    Its files pass through a temporary folder `within` a workspace's scratch, or else in the system's.
    """
    with tempfile.TemporaryDirectory(dir=within) as scratch:
        given = read_given(cohort, path.expanduser().resolve(), patient_id, facts, Path(scratch))
        entries, known, observations = _entries(cohort, given)
        tried = {entry.variable for entry in entries}
        lacking = tuple(name for name in cohort.settings.inputs if name not in tried)
        account = Account(tuple(entries), lacking, given.from_first_row, given.notes)
        if observations.empty:
            examples = ", ".join(each.name for each in cohort.settings.variables[:NAMED])
            raise InputError(
                f"There is no observation of the cohort's variables, such as {examples}. "
                + " ".join(replace(account, lacking=()).sentences[1:])
            )
        if (window := cohort.settings.window) and observations["hour"].min() > window:
            raise InputError(
                f"'{path.name}' has no observation in the first {window:g} hours, which are what is matched. "
                "The time must be a timestamp, or hours since admission."
            )
        columns = {name: known.get(name, np.nan) for name in admission_columns(cohort)}
        table = pd.DataFrame([given.ids | columns]).assign(end_hour=np.inf)
        observations = in_panels(observations, cohort).assign(patient_id=given.ids["patient_id"])
        own = write_cohort(Draft(table, observations, cohort.settings), Path(scratch, "own"))
        stay = own.stays([0])
        patient = Patient(own, stay, float(math.ceil(stay.known.max())), among=cohort)
        own.row_of(patient.id)  # loads the patient table, before its folder goes
    return NewPatient(patient, account)


def place_on_map(pool: Pool, patient: Patient, rows: np.ndarray, layout: np.ndarray) -> np.ndarray:
    """Among the nearest of the mapped `rows`: their weighted geometric median.

    A mean would land in the empty space between two clusters. The map itself doesn't change.
    """
    mapped = np.isin(pool.rows, rows) & ~patient.own_stays(pool.cohort)[pool.rows]
    distance = pool.distances(pool.position(patient).vector)[mapped]
    nearest = np.argsort(distance, kind="stable")[:MAP_NEIGHBORS]
    points, weight = (
        layout[np.searchsorted(rows, pool.rows[mapped][nearest])],
        1 / (distance[nearest] + 1e-6) ** 2,
    )
    place = np.average(points, axis=0, weights=weight)
    for _ in range(30):  # Weiszfeld's steps
        place = np.average(points, axis=0, weights=weight / (np.linalg.norm(points - place, axis=1) + 1e-6))
    return place


def _entries(cohort: Cohort, given: Given) -> tuple[list[Entry], dict[str, float | str], pd.DataFrame]:
    """What became of each value; the facts; and the observations. A value that is lost leaves its order."""
    terms, entries, observations = Terms(cohort), [], {}
    facts: dict[str, float | str] = {}

    def add_fact(name: str, entry: Entry) -> None:
        entry = fact_entry(cohort, name, entry)
        if entry.value is not None and facts.setdefault(name, entry.value) != entry.value:
            entry = replace(entry, how=How.GIVEN_BEFORE, detail=f"as {facts[name]}")
        entries.append(entry)

    for title, text in given.facts.items():
        if name := fact_named(cohort, title):
            add_fact(name, Entry(title, text, How.AS_GIVEN))
        else:
            entries.append(Entry(title, "", How.NO_SUCH_NAME))
    rows = given.rows.sort_values("hour", kind="stable", na_position="first").astype(object)
    named = {title: fact_named(cohort, title) for title in rows["variable"].dropna().unique()}
    observed = {title for title, name in named.items() if not name or terms.has(title)}
    for row in rows.where(rows.notna(), None).to_dict("records"):
        name, timed = named.get(row["variable"]), row["hour"] is not None
        if row["problem"] == VOIDED:
            name = None
        if name and as_given(row) and (row["variable"] not in observed or not (row["hour"] or name in facts)):
            add_fact(name, Entry(row["variable"], as_given(row), How.AS_GIVEN, row["line"]))
            if row["variable"] not in observed or not timed:
                continue
        entry = terms.entry(row)
        key = entry.hour, entry.variable, entry.value
        if entry.variable and key in observations:
            entry = replace(entry, how=How.GIVEN_BEFORE) if entry.how.read else entry
        elif entry.variable:
            observations[key] = (*key, max(row["hour"], row["known_hour"] or row["hour"]))
        entries.append(entry)
    table = pd.DataFrame(observations.values(), columns=["hour", "variable", "value", "known_hour"])
    return entries, facts, table.astype({"value": float})
