"""An import, and its preview: the same work, with the result described and thrown away."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.dataset as ds

from drift.progress import Progress, part, silent
from tee4ehr.cohort import Cohort, Draft, write_cohort
from tee4ehr.cohort.cohort import OBSERVATIONS
from tee4ehr.cohort.database import connect, enough_room
from tee4ehr.readers import DEFAULTS, ImportOptions, read
from tee4ehr.readers.assembly.variables import some
from tee4ehr.training.judging import FEWEST
from tee4ehr.workspace.store import Workspace

JUDGEABLE = 5 * FEWEST
"""Only a fifth or less of the stays are test stays."""
SAMPLED = 2_000_000
CLUSTERS_APART = 5
"""How many times one quantile of a variable must exceed the one before for two units to be suspected."""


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
    proposed_merge: float
    variables: pd.DataFrame
    """`name`, `unit`, `event`, `rows`, `stays`, `lowest`, `median` and `highest`."""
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
        variables = _variables(cohort, scratch)
        admitted = cohort.patients.get("admitted", pd.Series()).dropna()
        return Preview(
            **cohort.manifest.model_dump(
                include={"patients", "observations", "events", "outcome_rate", "dropped"}
            ),
            period=(f"{admitted.min():%Y-%m-%d}", f"{admitted.max():%Y-%m-%d}") if len(admitted) else None,
            summary=summary(cohort),
            cautions=_cautions(cohort, variables),
            notes=draft.notes,
            examples=draft.examples,
            proposed_merge=draft.proposed_merge,
            variables=variables.drop(columns="two_clusters"),
            columns=_columns(cohort, draft),
        )


def cautions(cohort: Cohort) -> list[str]:
    """What may spoil a study on this cohort."""
    return _cautions(cohort, _variables(cohort, None))


def summary(cohort: Cohort) -> list[str]:
    stays, settings, lines = cohort.patients, cohort.settings, []
    outcomes, window = stays["outcome"], settings.window
    if known := outcomes.count():
        lines.append(f"{outcomes.sum():,.0f} of {known:,} ({outcomes.mean():.1%}) {settings.outcome_label}.")
    if known < len(stays):
        lines.append(f"No outcome was found for {len(stays) - known:,} stays. They don't count as survivors.")
    if not cohort.eligible.all():
        at_risk = outcomes[cohort.eligible]
        line = f"Models take the {len(at_risk):,} stays still at risk at hour {window:g}"
        if at_risk.count():
            line += f", of which {at_risk.sum():,.0f} ({at_risk.mean():.1%}) later {settings.outcome_label}"
        lines.append(
            f"{line}. The other {len(stays) - len(at_risk):,} ended, or reached the outcome, inside the window; "
            "drift still counts them."
        )
    return lines


def _cautions(cohort: Cohort, variables: pd.DataFrame) -> list[str]:
    lines, outcomes = [], cohort.patients["outcome"][cohort.eligible]
    rarer = int(min(outcomes.sum(), outcomes.count() - outcomes.sum()))
    if not cohort.eligible.any():
        lines.append("No stay outlasts the window, so no model can be trained. Choose a shorter one.")
    elif outcomes.count() and rarer < JUDGEABLE:
        lines.append(
            f"Only {rarer:,} of the stays that models take have the rarer outcome. That is likely too few to "
            "judge a model, and then no score is shown."
        )
    if cohort.settings.window is None and outcomes.count():
        lines.append(
            "Without a window, models read each stay to its end, and how a record ends can give the outcome away. "
            "Set one with --window."
        )
    if not cohort.manifest.events:
        lines.append("No variable is an event, so there is no ordering pattern to learn.")
    if len(mixed := variables["name"][variables["two_clusters"]]):
        lines.append(
            f"Values in two far-apart clusters, which may be two units under one name: {some(mixed)}."
        )
    return lines


def _variables(cohort: Cohort, scratch: Path | None) -> pd.DataFrame:
    """Counts and extremes are exact. In a very large cohort, quantiles come from a share of the stays."""
    every = 1 + cohort.manifest.observations // SAMPLED
    with enough_room(), connect(scratch) as database:
        database.register("observations", ds.dataset(cohort.folder / OBSERVATIONS))
        found = database.sql(
            f"""SELECT variable, count(*) AS rows, count(DISTINCT stay) AS stays, min(value) AS lowest,
                   max(value) AS highest,
                   quantile_disc(value, {[step / 50 for step in range(1, 50)]})
                       FILTER (stay % {every} = 0) AS quantiles
            FROM observations GROUP BY variable"""
        ).df()
    table = pd.DataFrame(
        [{"name": each.name, "unit": each.unit, "event": each.event} for each in cohort.settings.variables]
    ).join(found.set_index("variable"))
    blank = np.full(49, np.nan)
    quantiles = np.array([each if isinstance(each, np.ndarray) else blank for each in table.pop("quantiles")])
    table[["rows", "stays"]] = table[["rows", "stays"]].fillna(0).astype(int)
    table.insert(6, "median", quantiles[:, 24])
    jump = (quantiles[:, 2:-1] > CLUSTERS_APART * quantiles[:, 1:-2]) & (
        quantiles[:, 1:-2] > quantiles[:, :1]
    )
    return table.assign(two_clusters=(jump & (quantiles[:, :1] > 0)).any(axis=1) & (table["rows"] >= 200))


def _columns(cohort: Cohort, draft: Draft) -> pd.DataFrame:
    rows = [
        (name, each.input, draft.kept_out.get(name, "")) for name, each in cohort.settings.columns.items()
    ]
    return pd.DataFrame(rows, columns=["name", "input", "why_not"])
