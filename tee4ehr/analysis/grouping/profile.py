"""A group at a glance: who they are, and the values and orders that set them apart from everyone else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.text import capitalised
from tee4ehr.analysis.demographics import demographics
from tee4ehr.analysis.grouping.clusters.features import EXTREME, Values
from tee4ehr.analysis.grouping.describing import (
    MISSING,
    NOTABLE,
    OTHER,
    amount,
    ordering_rates,
    standardised_difference,
    table_one,
)
from tee4ehr.analysis.grouping.subgroups import Subgroup, everyone_else
from tee4ehr.analysis.patient import summary
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import CLINICAL, words_for

MOST_TRAITS, MOST_ORDERS = 4, 3


@dataclass(frozen=True)
class Line:
    """One measure, in the group and in the others."""

    name: str
    ours: str
    theirs: str
    smd: float
    stays: tuple[int, int]
    """That it rests on or, for a share, that have it."""


def profile(results: Prepared, values: Values, group: Subgroup) -> dict[str, list[Line]]:
    """By heading. A group that is everyone has none."""
    cohort, group = results.cohort, group.within(results.embeddings.rows)
    rest = everyone_else(group, results.embeddings)
    if not (len(group) and len(rest)):
        return {}
    traits = table_one(cohort, group, rest)
    telling = [name for name, column in cohort.settings.columns.items() if column.tells_outcome]
    orders = "Orders a day" if words_for(cohort) == CLINICAL else "Events in 24 time units"
    found = {
        "": _outcome(results, group, rest),
        "Who": trait_lines(traits[~traits["column"].isin(telling)], list(demographics(cohort).values())),
        "Values, mean": _values(values, group),
        orders: _orders(results, group, rest),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def trait_lines(table: pd.DataFrame, always: Sequence[str] = (), most: int = MOST_TRAITS) -> list[Line]:
    """Of a Table 1, a line for each of the columns in `always`, and then for those that differ most.

    A column of levels is shown by the one that the first group has most in excess.
    """
    table = table[(table["level"] != OTHER) & table["smd"].notna()]
    size = table["smd"].abs().where(table["kind"] != "share", table["smd"])
    ranked = table.assign(size=size, blank=table["level"] == MISSING, other=~table["column"].isin(always))
    ranked = ranked.sort_values(["other", "blank", "size"], ascending=[True, True, False])
    ranked = ranked[~ranked["other"] | (ranked["size"] >= NOTABLE)].drop_duplicates("column")
    return [
        Line(
            f"{row['trait']}: {row['level']}" if row["level"] else f"{row['trait']}, mean",
            _figure(row["first"], row["kind"]),
            _figure(row["second"], row["kind"]),
            row["smd"],
            (row["first_count"], row["second_count"]),
        )
        for row in ranked.head(most).to_dict("records")
    ]


def _figure(value: float, kind: str) -> str:
    """A mean date is given as its month."""
    return f"{int(value)}-{int(value % 1 * 12) + 1:02}" if kind == "year" else amount(value, kind)


def _outcome(results: Prepared, *groups: Subgroup) -> list[Line]:
    outcomes = (results.cohort.outcomes[group.rows] for group in groups)
    ours, theirs = (each[np.isfinite(each)] for each in outcomes)
    if not (len(ours) and len(theirs)):
        return []
    label, smd = capitalised(results.cohort.settings.outcome_label), standardised_difference(ours, theirs)
    return [
        Line(label, f"{ours.mean():.1%}", f"{theirs.mean():.1%}", smd, (int(ours.sum()), int(theirs.sum())))
    ]


def _values(values: Values, group: Subgroup) -> list[Line]:
    """A line's figures and its bar come from the same numbers, whose extremes are drawn in."""
    member, lines = np.isin(values.rows, group.rows), []
    for each in values.differences(group.rows):
        means = values.means[:, values.variables.index(each.variable)]
        means = np.clip(means, *np.nanquantile(means, [EXTREME, 1 - EXTREME]))
        ours, theirs = (means[side & np.isfinite(means)] for side in (member, ~member))
        if abs(smd := standardised_difference(ours, theirs)) >= NOTABLE:
            others = summary.with_unit(summary.amount(theirs.mean()), each.variable.unit)
            lines.append(Line(each.variable.title, summary.amount(ours.mean()), others, smd, each.stays))
    return lines


def _orders(results: Prepared, group: Subgroup, rest: Subgroup) -> list[Line]:
    """One lab stands for its panel."""
    labs = ordering_rates(results, group, rest)
    labs = labs[labs["smd"].abs() >= NOTABLE].sort_values("smd", key=np.abs, ascending=False)
    labs = labs[(labs["panel"] == "") | ~labs.duplicated("panel")].head(MOST_ORDERS)
    return [
        Line(
            lab["lab"],
            amount(lab["first"], "mean"),
            amount(lab["second"], "mean"),
            lab["smd"],
            (lab["first_count"], lab["second_count"]),
        )
        for lab in labs.to_dict("records")
    ]
