"""The one step between a comparison and its report: whatever rests on 1 to 4 people goes.

The shareable comparison is built field by field. A hidden value is NaN, and a hidden number of people is `HIDDEN`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.prepared.headcount import people_behind
from drift.small_counts import FEW, few
from drift.tables.identifiers import identifiers
from tee4ehr.analysis.attention.ablation import Ablation
from tee4ehr.analysis.attention.patterns import Pattern, named_anew
from tee4ehr.analysis.comparison import Comparison, pattern_people
from tee4ehr.analysis.comparison.differences import Differences
from tee4ehr.analysis.comparison.findings import Finding, Findings
from tee4ehr.analysis.comparison.resampling import Contrast
from tee4ehr.analysis.grouping.describing import SIDES, TABLE_ONE, table_one_rows
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.trust import Reading, Trust
from tee4ehr.figures.report.people import People

HIDDEN = -1
UNNAMED = ("First group", "Second group")
UNTOLD = "Its name and origin are left out, since they quote what few people have."

Pair = tuple[Subgroup, Subgroup]


def suppressed(comparison: Comparison, people: People) -> Comparison:
    if min(people.among(group.rows) for group in comparison.groups) < FEW:
        raise InputError(
            f"A report needs at least {FEW} people in each subgroup, so that it shows no single one."
        )
    groups = _groups(comparison.groups, people)
    kept, patterns = _patterns(comparison.differences.patterns, comparison.pattern_people, people)
    table_one, outcomes = (
        _table_one(comparison.table_one, groups, people),
        _outcomes(comparison.outcomes, groups, people),
    )
    shorts = {
        comparison.differences.patterns[place].short: each.short
        for place, each in zip(kept, patterns, strict=True)
    }
    findings = _findings(comparison.found, table_one, outcomes, shorts, people)
    return Comparison(
        groups=groups,
        left_out=comparison.left_out,
        view=comparison.view,
        words=comparison.words,
        differences=_differences(comparison.differences, groups, kept, patterns, findings),
        table_one=table_one,
        outcomes=outcomes,
        ordering=_ordering(comparison.ordering, groups, people),
        people_left_out=comparison.people_left_out,
        people_in_both=comparison.people_in_both,
        pattern_people=comparison.pattern_people[kept],
        until=comparison.until,
    )


def suppressed_check(checked: Trust, people: People) -> Trust:
    """Without the panels of few people. It is made with the usual view, whatever the comparison's."""
    counted = people.results.attention
    behind = dict(zip(counted.patterns, pattern_people(counted, people.results.cohort), strict=True))
    kept, patterns = _patterns(
        checked.patterns, np.array([behind.get(each, 0) for each in checked.patterns]), people
    )

    def cells(matrix: list[list[float | None]]) -> list[list[float | None]]:
        return [[matrix[later][earlier] for earlier in kept] for later in kept]

    def reading(each: Reading) -> Reading:
        removal = each.removal and Ablation(
            kept=cells(each.removal.kept),
            removed=cells(each.removal.removed),
            error=cells(each.removal.error),
            people=[each.removal.people[place] for place in kept],
        )
        return Reading(name=each.name, source="", interaction=cells(each.interaction), removal=removal)

    return Trust(
        patterns=patterns,
        stays=checked.stays,
        own=reading(checked.own),
        untrained=reading(checked.untrained),
        others=list(map(reading, checked.others)),
    )


def _groups(groups: Pair, people: People) -> Pair:
    """One group's origin may name the other, as "Not in …" does."""
    quoting = [people.are_quoted_in(group.name) or people.are_quoted_in(group.origin) for group in groups]
    hidden = [group.name for group, quotes in zip(groups, quoting, strict=True) if quotes]
    first, second = (
        Subgroup(unnamed, group.rows, origin=UNTOLD, descriptive=group.descriptive, verdict=group.verdict)
        if quotes or any(name in group.name or name in group.origin for name in hidden)
        else Subgroup(
            group.name, group.rows, origin=group.origin, descriptive=group.descriptive, verdict=group.verdict
        )
        for group, quotes, unnamed in zip(groups, quoting, UNNAMED, strict=True)
    )
    return first, second


def _outcomes(found: pd.DataFrame, groups: Pair, people: People) -> pd.DataFrame:
    outcome, shown = people.results.cohort.outcomes, found[["stays", "known"]].copy()
    parts = (outcome == 1, outcome == 0, np.isnan(outcome))
    hidden = few([[people.among(group.rows[part[group.rows]]) for part in parts] for group in groups]).any(
        axis=1
    )
    for name in ("positive", "rate", "low", "high"):
        shown[name] = found[name].mask(hidden)
    return shown.assign(subgroup=[group.name for group in groups])


def _ordering(found: pd.DataFrame, groups: Pair, people: People) -> pd.DataFrame:
    def behind(rows: np.ndarray, *, having: bool = True) -> np.ndarray:
        """Two labs of one title are vouched for by the rarer."""
        titles = [lab.title for lab in people.results.cohort.labs]
        return (
            found["lab"].map(pd.Series(people.per_lab(rows, having=having)).groupby(titles).min()).to_numpy()
        )

    shown = found[["lab", "panel", *SIDES]].copy()
    for side, group in zip(SIDES, groups, strict=True):
        small = few(behind(group.rows))
        shown[side], shown[f"{side}_total"] = found[side].mask(small), found[f"{side}_total"]
        shown[f"{side}_count"] = found[f"{side}_count"].mask(small | few(behind(group.rows, having=False)))
    return shown[behind(np.union1d(*(group.rows for group in groups))) >= FEW]


def _findings(
    found: Findings, table_one: pd.DataFrame, outcomes: pd.DataFrame, shorts: dict[str, str], people: People
) -> Findings:
    """Each rests on ten people or more, but one group's figure may not. `shorts` renames the patterns that stay.

    A trait or an outcome shows no figure that the suppressed tables don't, since a total could give away another.
    """

    def shareable(finding: Finding) -> Finding | None:
        hidden = few(finding.people)
        match finding.kind:
            case "C" | "I":
                if not {finding.subject, finding.level} <= shorts.keys():
                    return None
                finding = replace(finding, subject=shorts[finding.subject], level=shorts[finding.level])
            case "trait":
                column = table_one[table_one["column"] == finding.source]
                if column.empty:
                    return None
                hidden |= column.loc[column["level"] == finding.level, list(SIDES)].isna().all().to_numpy()
            case "outcome":
                hidden |= outcomes["rate"].isna().to_numpy()
        if not hidden.any():
            return finding
        (first, second), (ours, theirs) = (
            np.where(hidden, np.nan, finding.figures),
            np.where(hidden, HIDDEN, finding.people),
        )
        return replace(
            finding,
            figures=(first, second),
            people=(ours, theirs),
            low=np.nan,
            high=np.nan,
            p_adjusted=np.nan,
        )

    return Findings(tuple(filter(None, map(shareable, found.ranked))), found.tested)


def _table_one(found: pd.DataFrame, groups: Pair, people: People) -> pd.DataFrame:
    """A row goes where its column or level rests on few people of both groups together, or identifies them."""
    cohort, both = people.results.cohort, np.union1d(*(group.rows for group in groups))
    columns = {
        name for name in set(found["column"]) if people_behind(cohort.patients[name], cohort.persons) >= FEW
    }
    columns -= identifiers(cohort.patients, sorted(columns)).keys()
    named: dict[tuple[str, str], bool] = {}
    small: dict[tuple[str, str], np.ndarray] = {}
    for name, level, kind, values in table_one_rows(cohort, *groups):
        key, has = (name, level), values == 1 if kind == "share" else np.isfinite(values)
        named[key] = named.get(key, True) and name in columns and people.among(both[has[both]]) >= FEW
        behind = [
            [people.among(rows[has[rows]]), people.among(rows[~has[rows]])]
            if kind == "share"
            else [people.among(rows[has[rows]]), people_behind(values[rows], cohort.persons[rows])]
            for rows in (group.rows for group in groups)
        ]
        small[key] = np.logical_or(small.get(key, False), few(behind).any(axis=1))
    table, keys = found[TABLE_ONE].copy(), list(zip(found["column"], found["level"], strict=True))
    for place, side in enumerate(SIDES):
        hidden = _with_the_next_smallest(
            found, side, np.array([small[key][place] for key in keys], dtype=bool)
        )
        table.loc[hidden, [side, f"{side}_sd", "smd"]] = np.nan
        table[f"{side}_count"] = table[f"{side}_count"].mask(hidden)
    return table[np.array([named[key] for key in keys], dtype=bool)]


def _with_the_next_smallest(table: pd.DataFrame, side: str, hidden: np.ndarray) -> np.ndarray:
    """A column's levels add up to the group. So beside a small one the next smallest goes too."""
    counts, shares = table[f"{side}_count"].to_numpy(), (table["kind"] == "share").to_numpy()
    for column in table["column"][hidden & shares].unique():
        levels = np.flatnonzero((table["column"] == column) & shares & (counts > 0) & ~hidden)
        hidden[levels[np.argsort(counts[levels])[:1]]] = True
    return hidden


def _patterns(patterns: list[Pattern], behind: np.ndarray, people: People) -> tuple[list[int], list[Pattern]]:
    """The places of those that stay, and their names, which may have told them from one that goes."""
    kept = [
        place
        for place, pattern in enumerate(patterns)
        if behind[place] >= FEW and people.common_marks.issuperset(pattern.variables)
    ]
    if len(kept) == len(patterns):
        return kept, patterns
    return kept, named_anew([patterns[place] for place in kept], people.results.cohort.settings.variables)


def _differences(
    found: Differences, groups: Pair, kept: list[int], patterns: list[Pattern], findings: Findings
) -> Differences:
    def cells(matrices: np.ndarray) -> np.ndarray:
        return matrices[..., kept, :][..., kept]

    small = few(cells(found.people))
    hidden = np.stack([*small, small.any(axis=0)])

    def without(measure: Contrast) -> Contrast:
        value, low, high = (
            np.where(hidden, np.nan, cells(each)) for each in (measure.value, measure.low, measure.high)
        )
        return Contrast(value, low, high, np.where(hidden[2], np.nan, cells(measure.p_adjusted)))

    return Differences(
        patterns=patterns,
        names=(groups[0].name, groups[1].name),
        stays=found.stays,
        people=np.where(small, HIDDEN, cells(found.people)),
        frequency=without(found.frequency),
        interaction=without(found.interaction),
        repeats=found.repeats,
        findings=findings,
    )
