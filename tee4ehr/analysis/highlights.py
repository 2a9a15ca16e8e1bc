"""What is worth a first look in a cohort, read from stored results."""

from dataclasses import dataclass, field

import numpy as np

from drift.result import Result
from drift.text import listed
from tee4ehr.analysis.attention.patterns import Cell
from tee4ehr.analysis.grouping.subgroups import Outcomes, suggested_pair
from tee4ehr.analysis.monitoring import stored_monitor
from tee4ehr.analysis.monitoring.cohort_table import stored_cohort_drift
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import words_for
from tee4ehr.cohort import Cohort
from tee4ehr.training.minimum_events import enough, too_few
from tee4ehr.workspace import Workspace

FEWEST_IN_A_FIFTH = 10


@dataclass(frozen=True)
class Highlight:
    headline: str
    text: str
    query: dict[str, str] = field(default_factory=dict)
    """What makes its page open on it, whatever was chosen there before."""
    cell: Cell = (0, 0)
    """Of the matrices, for a highlight of theirs."""


def stored_changes(workspace: Workspace, cohort: Cohort, results: Prepared | None) -> Result | None:
    monitored = stored_monitor(workspace, results.model, cohort) if results else None
    return monitored or stored_cohort_drift(workspace, cohort)


def risk_highlight(results: Prepared) -> Highlight | None:
    """The two ends of predicted risk, among the stays that the model never saw."""
    cohort, embedded = results.cohort, results.embeddings
    fair = (~results.model.seen(cohort) & np.isfinite(cohort.outcomes))[embedded.rows]
    fair &= np.isfinite(embedded.risk)
    ranked = embedded.rows[fair][np.argsort(embedded.risk[fair], kind="stable")]
    if len(ranked) and not enough(cohort.outcomes[ranked], cohort.persons[ranked]):
        return Highlight("Too few outcomes to tell", too_few("the held-out stays"))
    fifth = len(ranked) // 5
    if fifth < FEWEST_IN_A_FIFTH:
        return None
    high, low = Outcomes.among(cohort, ranked[-fifth:]), Outcomes.among(cohort, ranked[:fifth])
    return Highlight(
        f"{high.positive / fifth:.1%} against {low.positive / fifth:.1%} {cohort.settings.outcome_label}",
        f"At highest and lowest predicted risk: {high.positive:,} and {low.positive:,} of {fifth:,} unseen stays.",
        {"colour": "risk"},
    )


def ordering_highlight(results: Prepared) -> Highlight | None:
    """The sequence of two panels whose frequency differs most between the suggested subgroups."""
    groups = suggested_pair(results.embeddings)
    if len(groups[0]) < FEWEST_IN_A_FIFTH or not results.attention.patterns:
        return None
    first, second = (results.attention.aggregate(group.rows).frequency for group in groups)
    gap = np.abs(first - second)
    if not gap.any():
        return None
    stay = words_for(results.cohort).stay
    cell = np.unravel_index(gap.argmax(), gap.shape)
    later, earlier = (results.attention.patterns[index].short for index in cell)
    return Highlight(
        f"Most different order: {earlier}, " + ("repeated" if later == earlier else f"then {later}"),
        f"{first[cell]:.1f} against {second[cell]:.1f} pairs per {stay} ({len(groups[0]):,} {stay}s each).",
        {"first": groups[0].key, "second": groups[1].key, "part": "ordering"},
        (int(cell[0]), int(cell[1])),
    )


def drift_highlight(result: Result) -> Highlight | None:
    """The verdicts in a few words, and the main change."""
    verdicts = dict(result.verdicts)
    if not result.summary or not {"changed", "no evidence"} & set(verdicts.values()):
        return None
    verdicts = ({"model": result.model.verdict} if result.model else {}) | verdicts
    changed = [name for name, verdict in verdicts.items() if verdict == "changed"]
    return Highlight(
        f"{listed(changed).capitalize()} changed" if changed else "No sign of change",
        result.lanes[0].text if result.lanes else result.summary[0],
    )
