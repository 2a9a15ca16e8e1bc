"""What a cohort's outcome and window come to, and what may spoil a study on it."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from drift.text import some
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.settings import VisitKind
from tee4ehr.readers.assembly.variables import without_unit
from tee4ehr.training.minimum_events import FEWEST

JUDGEABLE = 5 * FEWEST
"""Only a fifth or less of the stays are test stays."""
SAMPLED, RUN = 2_000_000, 512
"""Of more observations, quantiles come from some runs of stays, which lie together on disk."""
CLUSTERS_APART = 5
"""How many times one quantile of a variable must exceed the one before for two units to be suspected."""


def summary(cohort: Cohort) -> list[str]:
    stays, settings, lines = cohort.patients, cohort.settings, []
    outcomes, window = stays["outcome"], settings.window
    if known := outcomes.count():
        lines.append(f"{outcomes.sum():,.0f} of {known:,} ({outcomes.mean():.1%}) {settings.outcome_label}.")
    if known < len(stays):
        lines.append(
            f"Stays whose outcome is unknown, and that count on neither side: {len(stays) - known:,}."
        )
    if withheld := [*cohort.task.withheld, *settings.withheld]:
        lines.append(f"Kept out of models, as it would give the outcome away: {some(withheld)}.")
    if not cohort.eligible.all():
        at_risk = outcomes[cohort.eligible]
        line = f"Models take the {len(at_risk):,} stays still at risk at hour {window:g}"
        if at_risk.count():
            line += f", of which {at_risk.sum():,.0f} ({at_risk.mean():.1%}) later {settings.outcome_label}"
        lines.append(
            f"{line}. The other {len(stays) - len(at_risk):,} ended or reached the outcome inside the window, "
            "or are still open in it; models count them at earlier hours, and drift always."
        )
    reads = f"the first {window:g} hours" if window else "each stay to its end"
    return [
        *lines,
        f"Models read {reads}, and these patient columns: {', '.join(settings.inputs) or 'none'}.",
        *kinds_of_visit(cohort.manifest.visits),
    ]


def kinds_of_visit(kinds: tuple[VisitKind, ...]) -> list[str]:
    said = {
        "Visits that count as stays": [f"{each.kind}: {each.stays:,}" for each in kinds if each.stays],
        "Visits that don't": [
            f"{each.kind}: {each.visits - each.stays:,}" for each in kinds if each.visits > each.stays
        ],
    }
    return [f"{what}, by kind: {some(counts, 20)}." for what, counts in said.items() if counts]


def cautions(cohort: Cohort) -> list[str]:
    """What may spoil a study on this cohort."""
    lines, outcomes = [], cohort.patients["outcome"][cohort.eligible]
    rarer = int(min(outcomes.sum(), outcomes.count() - outcomes.sum()))
    if not cohort.eligible.any():
        lines.append("No stay outlasts the window, so no model can be trained. Choose a shorter one.")
    elif outcomes.count() and rarer < JUDGEABLE:
        lines.append(
            f"The rarer outcome is that of {rarer:,} of the stays that models take. That is likely too few to "
            "judge a model, and then no score is shown."
        )
    if not cohort.manifest.events:
        lines.append("No variable is an event, so there is no ordering pattern to learn.")
    tests = {each.name: without_unit(each.name, each.unit) for each in cohort.settings.variables}
    units = Counter(tests.values())
    if apart := [name for name, test in tests.items() if name != test and units[test] > 1]:
        lines.append(f"In more than one unit, so kept apart: {some(apart)}.")
    lines += cohort.cautions
    if mixed := _in_two_clusters(cohort):
        lines.append(
            f"Values in two far-apart clusters, which may be two units under one name: {some(mixed)}."
        )
    return lines


def _in_two_clusters(cohort: Cohort) -> list[str]:
    """Variables of positive values with a gap that holds under 2% of them. A heap at the lowest value is no cluster."""
    every = 1 + cohort.manifest.observations // SAMPLED
    stays = cohort.stays(np.flatnonzero(np.arange(len(cohort)) // RUN % every == 0))
    if not len(stays.value):
        return []
    values = pd.Series(stays.value).groupby(stays.variable)
    quantiles = values.quantile(np.arange(1, 49) / 50, interpolation="lower").unstack()
    return [
        cohort.settings.variables[variable].name
        for variable, steps in quantiles[values.count() >= 200].iterrows()
        if any(0 < steps.iloc[0] < low < high / CLUSTERS_APART for low, high in pairwise(steps))
    ]
