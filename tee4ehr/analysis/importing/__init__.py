"""An import, and its preview: the same work, with the result described and thrown away."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from drift.progress import Progress, part, silent
from tee4ehr.analysis.importing import summary
from tee4ehr.cohort import Cohort, Draft, write_cohort
from tee4ehr.cohort.database import connect, enough_room, register_observations
from tee4ehr.cohort.leakage import without_leaks
from tee4ehr.readers import DEFAULTS, ImportOptions, read
from tee4ehr.workspace.store import Workspace


@dataclass(frozen=True)
class Preview:
    patients: int
    observations: int
    events: int
    outcome_rate: float | None
    period: tuple[str, str] | None
    """The first and the last day of admission."""
    summary: list[str]
    """The outcomes, and what the window does, in sentences."""
    cautions: list[str]
    notes: list[str]
    dropped: dict[str, int]
    examples: dict[str, list[str]]
    example_ids: list[str]
    proposed_merge: float
    settled: dict[str, Any]
    """The options that the reader chose itself."""
    simulated: bool
    visits: list[dict[str, Any]]
    """Each `kind` of visit, how many `visits` there are of it, and how many of them count as `stays`."""
    variables: pd.DataFrame
    """`name`, `label`, `concept`, `unit`, `unit_is` (how it was settled), `event`, `rows`, `stays`, `lowest`,
    `median` and `highest`."""
    concepts: dict[str, str | None]
    columns: pd.DataFrame
    """The patient table's `name`, `input` and `why_not`."""


def import_cohort(
    workspace: Workspace,
    path: str | Path,
    name: str,
    options: ImportOptions = DEFAULTS,
    progress: Progress = silent,
    *,
    force: bool = False,
) -> Cohort:
    workspace.check_name("cohort", name, force=force)
    with workspace.scratch() as scratch:
        draft = read(path, part(progress, 0, 0.75), options, scratch)
        progress(0.75, "Storing the cohort")
        return workspace.add_cohort(name, draft, force=force)


def preview(
    workspace: Workspace, path: str | Path, options: ImportOptions = DEFAULTS, progress: Progress = silent
) -> Preview:
    """What an import with these options would store. Nothing stays in the workspace."""
    with workspace.scratch() as scratch:
        draft = read(path, part(progress, 0, 0.7), options, scratch)
        progress(0.7, "Counting")
        cohort = write_cohort(draft, scratch / "preview")
        cohort = Cohort(cohort.folder, without_leaks(cohort, draft.trusted))
        admitted = cohort.patients.get("admitted", pd.Series()).dropna()
        return Preview(
            **cohort.manifest.model_dump(
                include={"patients", "observations", "events", "outcome_rate", "dropped"}
            ),
            period=(f"{admitted.min():%Y-%m-%d}", f"{admitted.max():%Y-%m-%d}") if len(admitted) else None,
            summary=summary.summary(cohort),
            cautions=summary.cautions(cohort),
            notes=draft.notes,
            examples=draft.examples,
            example_ids=sorted(set(draft.example_ids)),
            proposed_merge=draft.proposed_merge,
            settled=draft.settled,
            simulated=cohort.settings.simulated,
            visits=[each.model_dump() for each in draft.visits],
            variables=_variables(cohort, draft, scratch),
            concepts=cohort.settings.concepts,
            columns=_columns(cohort, draft),
        )


def _variables(cohort: Cohort, draft: Draft, scratch: Path) -> pd.DataFrame:
    every = 1 + cohort.manifest.observations // summary.SAMPLED
    with enough_room(), connect(scratch) as database:
        register_observations(database, cohort)
        found = database.sql(
            f"""SELECT variable, count(*) AS rows, count(DISTINCT stay) AS stays, min(value) AS lowest,
                   median(value) FILTER (stay % {every} = 0) AS median, max(value) AS highest
            FROM observations GROUP BY variable"""
        ).df()
    table = pd.DataFrame(
        [each.model_dump(include={"name", "label", "unit", "event"}) for each in cohort.settings.variables]
    )
    table.insert(2, "concept", [each.concept or "" for each in cohort.settings.variables])
    table.insert(4, "unit_is", [draft.units.get(each.name, "") for each in cohort.settings.variables])
    return (
        table.join(found.set_index("variable"))
        .fillna({"rows": 0, "stays": 0})
        .astype({"rows": int, "stays": int})
    )


def _columns(cohort: Cohort, draft: Draft) -> pd.DataFrame:
    rows = [
        (name, each.input, draft.kept_out.get(name, "")) for name, each in cohort.settings.columns.items()
    ]
    return pd.DataFrame(rows, columns=["name", "input", "why_not"])
