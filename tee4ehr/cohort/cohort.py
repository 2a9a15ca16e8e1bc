"""A cohort: stored records, seen through a task, and read in blocks of stays."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import Filter
from drift.tables.identifiers import Identifier
from drift.text import some
from tee4ehr.cohort.cautions import NO_WINDOW
from tee4ehr.cohort.outcomes import Outcome, parse_outcome
from tee4ehr.cohort.part import DIGEST
from tee4ehr.cohort.records import Records
from tee4ehr.cohort.settings import Column, Manifest, Settings, Variable
from tee4ehr.cohort.stays import Events, Stays
from tee4ehr.cohort.task import Definition, Task, part_folders
from tee4ehr.display import Display, Displayed, left_out

IMPORTED_OUTCOME = "imported_outcome"
"""The column that keeps the records' own outcome, in a cohort that has another."""
BLOCK = 1024
MOST_VARIABLES = 500
"""That a model reads, and that stays are compared by. The rest are stored, and shown for one patient."""

Rows = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Step:
    criterion: str
    stays: int
    """How many are left after it."""


class Cohort(Displayed):
    """Stays are addressed by their row in `patients`; `row_of` finds an id's row."""

    def __init__(self, folder: Path, task: Task | None = None) -> None:
        """Given a `task`, the folder's records are seen through that in place of their own."""
        self.folder = folder
        self.records = Records(part_folders(folder))
        as_imported, stored = Task(window=self.records.settings.window), Definition.read(folder)
        self.task = task or (stored.task if stored else as_imported)
        self.defined = self.task != as_imported

    def __len__(self) -> int:
        return len(self.record_rows) if self.task.where else len(self.records)

    def _heading(self) -> Display:
        return Display(f"Cohort '{self.name}', {len(self):,} stays", simulated=self.settings.simulated)

    def _display(self) -> Display:
        manifest, settings, known = self.manifest, self.settings, self.patients["outcome"].dropna()
        outcomes = f"{known.sum():,.0f} of {len(known):,} ({known.mean():.1%}) {settings.outcome_label}."
        reads = f"the first {settings.window:g} hours" if settings.window else "each stay to its end"
        lines = [
            f"{manifest.observations:,} observations of {len(settings.variables):,} variables.",
            outcomes if len(known) else "No outcome is known.",
            f"Models read {reads}, and these facts: {', '.join(settings.inputs) or 'none'}.",
            *manifest.notes,
        ]
        flow = {"Stays left after each criterion": pd.DataFrame(self.flow)} if self.task.where else {}
        return replace(self._heading(), lines=lines, tables=flow | left_out(manifest.dropped))

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def settings(self) -> Settings:
        settings, task = self.records.settings, self.task
        columns = {
            name: column.model_copy(update={"input": False})
            if name in (*task.withheld, *self.identifiers)
            else column
            for name, column in settings.columns.items()
        }
        label = task.outcome_label or (
            self.defined_outcome.label(self.records) if self.defined_outcome else None
        )
        if self._keeps_imported_outcome:
            columns[IMPORTED_OUTCOME] = Column(
                label=f"Imported outcome: {settings.outcome_label}", tells_outcome=True
            )
        changes = {
            "columns": columns,
            "window": task.window,
            "withheld": task.withheld_variables,
            "outcome_label": label or settings.outcome_label,
        }
        return settings.model_copy(update=changes)

    @cached_property
    def fingerprint(self) -> str:
        if not self.defined:
            return self.records.fingerprint
        return hashlib.sha256((self.records.fingerprint + self.task.model_dump_json()).encode()).hexdigest()

    @cached_property
    def manifest(self) -> Manifest:
        """The records', with this cohort's settings and counts."""
        if not self.defined:
            return self.records.manifest
        counted = self.records.manifest.counting(self.patients, self.records.counts[self.record_rows])
        return counted.model_copy(update={"settings": self.settings, "fingerprint": self.fingerprint})

    @cached_property
    def patients(self) -> pd.DataFrame:
        """One row per stay: `patient_id`, `end_hour`, `outcome` (1, 0 or NaN) and the other columns."""
        table = self.records.patients
        if self._keeps_imported_outcome:
            table = table.assign(**{IMPORTED_OUTCOME: table["outcome"]})
        if self.defined_outcome:
            outcome, hour = self.defined_outcome.judge(self.records)
            table = table.drop(columns="outcome_hour", errors="ignore").assign(outcome=outcome)
            table = table if hour is None else table.assign(outcome_hour=hour)
        return table.take(self.record_rows).reset_index(drop=True) if self.task.where else table

    @property
    def identifiers(self) -> dict[str, Identifier]:
        """What format 1 stored although it identifies people. Only models that were trained on it still read it."""
        return self.records.identifiers

    @cached_property
    def described(self) -> pd.DataFrame:
        """The `patients` without the `identifiers`: what stays may be described, coloured or chosen by."""
        return self.patients.drop(columns=list(self.identifiers)) if self.identifiers else self.patients

    @property
    def cautions(self) -> list[str]:
        """What weakens every result here, from the import and from the task."""
        lines = [
            *self.manifest.cautions,
            *(self.defined_outcome.cautions(self.records) if self.defined_outcome else ()),
        ]
        if self.settings.window is None and self.manifest.outcome_rate is not None:
            lines.append(NO_WINDOW)
        early = {*self.records.settings.inputs, "patient_id", "person_id", "admitted", "site"}
        if later := [each.column for each in self.criteria if each.column not in early]:
            lines.append(
                f"The stays were chosen by {some(dict.fromkeys(later))}, which isn't marked as known at admission. "
                "If it is known only later, scores here won't hold for new patients."
            )
        return lines

    @cached_property
    def criteria(self) -> list[Filter]:
        return [Filter.parse(self.records.patients, each) for each in self.task.where]

    @cached_property
    def flow(self) -> list[Step]:
        """From all stays of the records, through each criterion, to the cohort's."""
        title = self.records.settings.column_title
        left = self._met.sum(axis=1).tolist() if self.criteria else []
        steps = map(Step, (each.text(title(each.column)) for each in self.criteria), left)
        return [Step("All stays in the records", len(self.records)), *steps]

    @cached_property
    def digests(self) -> np.ndarray:
        """A hash of each stay's id and observations."""
        return self.records.table[DIGEST].to_numpy()[self.record_rows]

    @cached_property
    def outcomes(self) -> np.ndarray:
        return self.patients["outcome"].to_numpy(dtype=float)

    @cached_property
    def eligible(self) -> np.ndarray:
        """The stays that a model takes: those that outlast the window without reaching the outcome in it."""
        return self.at_risk(self.settings.window)

    def at_risk(self, hour: float | None) -> np.ndarray:
        """Marks the stays that last to the hour without having reached the outcome. Without an hour, all."""
        if hour is None:
            return np.ones(len(self), dtype=bool)
        lasts = self.patients["end_hour"] >= hour
        if "outcome_hour" in self.patients:
            lasts &= ~(self.patients["outcome_hour"] <= hour)
        return lasts.to_numpy()

    @cached_property
    def persons(self) -> np.ndarray:
        """A number per stay, equal for stays of one person. Without `person_id`, each stay is its own."""
        alone = np.arange(len(self))
        if "person_id" not in self.patients:
            return alone
        person = pd.factorize(self.patients["person_id"])[0]
        return np.where(person < 0, alone, person + len(self))

    def row_of(self, patient_id: str) -> int:
        found = np.flatnonzero(self.patients["patient_id"] == patient_id)
        if not len(found):
            raise InputError(f"The cohort '{self.name}' has no patient '{patient_id}'.")
        return int(found[0])

    def readout_hours(self, until: float | None = None) -> np.ndarray:
        """The hour at which each stay is read: the first of `until`, the window's end and the stay's."""
        if until is not None and not until >= 0:
            raise InputError(f"The hour to read up to must be 0 or more, not {until}.")
        limit = min(np.inf if hour is None else hour for hour in (until, self.settings.window))
        return np.minimum(self.patients["end_hour"].to_numpy(dtype=float), limit)

    def stays(self, rows: Rows) -> Stays:
        """The observations of these stays, in row order."""
        rows = np.unique(np.asarray(rows, dtype=np.int64))
        return replace(self.records.stays(self.record_rows[rows]), rows=rows)

    def scan(self, *columns: str) -> Iterator[list[np.ndarray]]:
        """All observations, in batches and in no order: their stays' rows, then the `columns`."""
        return self.records.scan(columns, self.record_rows)

    def blocks(self, rows: Rows | None = None, size: int = BLOCK) -> Iterator[Stays]:
        rows = np.arange(len(self)) if rows is None else np.unique(rows)
        for start in range(0, len(rows), size):
            yield self.stays(rows[start : start + size])

    def events(self, stays: Stays, until: float | None = None) -> Events:
        """Their events up to the read-out hour, with marks in the order of `labs`."""
        return stays.events(self.lab_of, len(self.labs), self.readout_hours(until)[stays.rows])

    @cached_property
    def labs(self) -> list[Variable]:
        """The event variables or, of very many, those that are observed most inside the window."""
        return [self.settings.variables[index] for index in np.flatnonzero(self.lab_of >= 0)]

    @cached_property
    def lab_of(self) -> np.ndarray:
        """Each variable's place among the `labs`, or -1."""
        chosen = np.array([variable.event for variable in self.settings.variables], dtype=bool)
        if chosen.sum() > MOST_VARIABLES:
            times = sum(
                np.bincount(variable[hour <= (self.settings.window or np.inf)], minlength=len(chosen))
                for _, hour, variable in self.scan("hour", "variable")
            )
            chosen[np.argsort(-np.where(chosen, times, -1), kind="stable")[MOST_VARIABLES:]] = False
        return np.where(chosen, np.cumsum(chosen) - 1, -1)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many observations each stay has."""
        return self.records.counts[self.record_rows, 0]

    def observations(self, rows: Rows) -> pd.DataFrame:
        """A long table of these stays, whole: `patient_id`, `hour`, `variable`, `value`, `known_hour`."""
        stays = self.stays(rows)
        names = [variable.name for variable in self.settings.variables]
        return pd.DataFrame(
            {
                "patient_id": self.patients["patient_id"].array[stays.rows[stays.stay]],
                "hour": stays.hour,
                "variable": pd.Categorical.from_codes(stays.variable, names),
                "value": stays.value,
                "known_hour": stays.known,
            }
        )

    @cached_property
    def defined_outcome(self) -> Outcome | None:
        return None if self.task.outcome is None else parse_outcome(self.task.outcome, self.records)

    @property
    def _keeps_imported_outcome(self) -> bool:
        return self.defined_outcome is not None and bool(self.records.patients["outcome"].notna().any())

    @cached_property
    def _met(self) -> np.ndarray:
        """(criteria, the records' stays): those that are left after each."""
        return np.logical_and.accumulate([each.met(self.records.patients) for each in self.criteria])

    @cached_property
    def record_rows(self) -> np.ndarray:
        """Each stay's row in the records."""
        return np.flatnonzero(self._met[-1]) if self.task.where else np.arange(len(self.records))
