"""Who is in two subgroups: a Table 1, outcome rates, ordering rates per lab, and a portrait in words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.icd import with_meaning
from drift.prepared.codes import read_codes
from drift.prepared.columns import commonest_first
from drift.small_counts import RARE
from drift.statistics.intervals import wilson
from drift.tables import as_text
from drift.text import capitalised
from tee4ehr.analysis.grouping.subgroups import Subgroup, everyone_else
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import CLINICAL, words_for
from tee4ehr.cohort import Cohort, Column

NOT_TRAITS = ("patient_id", "person_id", "outcome", "outcome_hour")
MOST_LEVELS = 8
NOTABLE = 0.3
"""The standardised difference from which a trait is worth a mention."""
NO_OVERLAP = "no overlap"
"""Stands for an infinite standardised difference: neither group varies, and they differ."""
MISSING, OTHER = "not recorded", "other"
SIDES = ("first", "second")
TABLE_ONE = ["column", "trait", "level", "kind", "smd"] + [
    f"{side}{ending}" for side in SIDES for ending in ("", "_sd", "_count", "_total")
]

Commonest = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class LabDifference:
    lab: str
    more_often: bool

    @property
    def label(self) -> str:
        # Not "more lactate", which a doctor reads as a higher result.
        return f"{'frequent' if self.more_often else 'infrequent'} {self.lab}"

    def __str__(self) -> str:
        return self.label


@dataclass(frozen=True)
class TraitDifference:
    """A row of Table 1."""

    trait: str
    level: str
    kind: str
    first: float
    second: float

    @property
    def label(self) -> str:
        if not self.level:
            return f"{self.trait} {amount(self.first, self.kind)}"
        lacking = "" if self.first > self.second else "less often " if self.first else "never "
        return f"{self.trait}: {lacking}{self.level}"

    def __str__(self) -> str:
        own = f", {amount(self.first, self.kind)}" * bool(self.level)
        return f"{self.label}{own} against {amount(self.second, self.kind)}"


def column_title(cohort: Cohort, name: str) -> str:
    title = cohort.settings.column_title(name)
    if title != "end_hour":
        return title
    return "Length of record" + " (hours)" * (words_for(cohort) == CLINICAL)


def table_one(cohort: Cohort, first: Subgroup, second: Subgroup) -> pd.DataFrame:
    """A row per number (`kind` "mean" or "year") and per common level ("share"), with the standardised difference.

    `first_count` of `first_total` stays have the level or, for a mean, a value.
    """
    rows = []
    for name, level, kind, values in table_one_rows(cohort, first, second):
        row: dict[str, object] = {
            "column": name,
            "trait": column_title(cohort, name),
            "level": level,
            "kind": kind,
        }
        samples = [values[group.rows] for group in (first, second)]
        samples = [sample[np.isfinite(sample)] for sample in samples]
        if kind == "share" and not any(sample.any() for sample in samples):
            continue
        for side, group, sample in zip(SIDES, (first, second), samples, strict=True):
            mean, sd = _mean_and_sd(sample)
            count = int(sample.sum()) if kind == "share" else len(sample)
            row |= {side: mean, f"{side}_sd": sd, f"{side}_count": count, f"{side}_total": len(group)}
        rows.append(row | {"smd": standardised_difference(*samples)})
    return pd.DataFrame(rows, columns=TABLE_ONE)


def table_one_rows(
    cohort: Cohort, *groups: Subgroup, most_levels: int = MOST_LEVELS, columns: Sequence[str] | None = None
) -> Iterator[tuple[str, str, str, np.ndarray]]:
    """Each possible row of Table 1: its column, level and kind, and a number per stay.

    Of many levels, those are taken that are commonest in one of the `groups`, or else in the cohort.
    """
    shares = [np.bincount(group.rows, minlength=len(cohort)) / max(len(group), 1) for group in groups]

    def commonest(level: np.ndarray, row: np.ndarray, levels: int) -> np.ndarray:
        """From each mention's level and row. A rare level could be somebody's name."""
        counts = np.bincount(level, minlength=levels)
        most = np.max([np.bincount(level, each[row], levels) for each in shares] or [counts], axis=0)
        ranked = np.lexsort([-counts, -most])
        chosen = np.sort(ranked[counts[ranked] >= RARE][:most_levels])
        return chosen[np.argsort(-counts[chosen], kind="stable")]

    for name in cohort.described.columns.drop(list(NOT_TRAITS), errors="ignore"):
        if columns is not None and name not in columns:
            continue
        column, cells = cohort.settings.columns.get(name, Column()), cohort.patients[name]
        found = _code_traits(cells, column, commonest) if column.listed else _traits(cells, commonest)
        yield from ((name, *each) for each in found)


def standardised_difference(first: np.ndarray, second: np.ndarray) -> float:
    """The difference of the means, in units of the root of the mean variance."""
    (ours, our_sd), (theirs, their_sd) = _mean_and_sd(first), _mean_and_sd(second)
    spread = np.sqrt((our_sd**2 + their_sd**2) / 2)
    with np.errstate(divide="ignore"):
        return 0.0 if ours == theirs else float((ours - theirs) / spread)


def outcome_rates(cohort: Cohort, *groups: Subgroup) -> pd.DataFrame:
    """With Wilson's 95% interval, widened by as much as one person's stays resemble each other."""
    rows = []
    for group in groups:
        known = group.rows[np.isfinite(cohort.outcomes[group.rows])]
        outcome, rate, bounds = cohort.outcomes[known], np.nan, np.full(2, np.nan)
        if len(known):
            rate = outcome.mean()
            person = np.unique(cohort.persons[known], return_inverse=True)[1]
            clustered, independent = (
                (np.bincount(person, outcome - rate) ** 2).sum(),
                len(known) * outcome.var(),
            )
            design = max(clustered / independent, 1) if independent else len(known) / (person.max() + 1)
            bounds = np.clip(wilson(np.asarray(rate), np.asarray(len(known) / design)), 0, 1)
        rows.append((group.name, len(group), len(known), int(outcome.sum()), rate, *bounds))
    return pd.DataFrame(rows, columns=["subgroup", "stays", "known", "positive", "rate", "low", "high"])


def outcome_sentence(row: pd.Series, label: str) -> str:
    """Of a row of `outcome_rates`. Without a known outcome there is nothing to say."""
    if np.isnan(row["rate"]):
        return "The outcome rate rests on too few to show." if row["known"] else ""
    rate = f"{row['rate']:.1%} (95% interval {row['low']:.1%} to {row['high']:.1%})"
    return f"{row['positive']:,.0f} of {row['known']:,} {label}: {rate}"


def ordering_rates(results: Prepared, first: Subgroup, second: Subgroup) -> pd.DataFrame:
    """Orders a day of each lab in the hours that the model reads, the most different first.

    `smd` is that of the stays' own rates. `first_count` stays had the lab at all, and `share_smd` compares those.
    """
    cohort, embeddings, hours = results.cohort, results.embeddings, results.hours
    labs = [lab.title for lab in cohort.labs]
    table, own = pd.DataFrame({"lab": labs, "panel": [lab.panel for lab in cohort.labs]}), []
    had = []
    for side, group in zip(SIDES, (first, second), strict=True):
        member = np.isin(embeddings.rows, group.rows)
        counts, days = embeddings.counts[member], hours[member] / 24
        table[side] = counts[days > 0].sum(axis=0) / days.sum() if days.sum() else np.nan
        table[f"{side}_count"], table[f"{side}_total"] = (counts > 0).sum(axis=0), len(counts)
        own.append((counts[days > 0] / days[days > 0, None]).T)
        had.append(counts.T > 0)
    table["smd"] = [standardised_difference(*pair) for pair in zip(*own, strict=True)]
    table["share_smd"] = [standardised_difference(*pair) for pair in zip(*had, strict=True)]
    return table.iloc[np.argsort(-_larger_smd(table).abs().to_numpy(), kind="stable")].reset_index(drop=True)


def portrait(results: Prepared, group: Subgroup) -> str:
    return capitalised("; ".join(map(str, distinctions(results, group))))


def distinctions(results: Prepared, group: Subgroup) -> list[LabDifference | TraitDifference]:
    """What sets a subgroup apart from everyone else: up to two labs, then up to two traits."""
    rest = everyone_else(group, results.embeddings)
    if not (len(group) and len(rest)):
        return []
    labs = ordering_rates(results, group, rest)
    labs = labs.assign(smd=_larger_smd(labs))
    labs = labs.assign(name=labs["panel"].where(labs.duplicated("panel", keep=False) & (labs["panel"] != "")))
    labs = labs.assign(name=labs["name"].fillna(labs["lab"])).drop_duplicates("name")
    labs = labs[labs["smd"].abs() >= NOTABLE].sort_values("smd", key=lambda smd: smd < 0, kind="stable")
    ordered = [LabDifference(lab["name"], lab["smd"] > 0) for lab in labs.head(2).to_dict("records")]
    return [*ordered, *notable_traits(table_one(results.cohort, group, rest))[:2]]


def notable_traits(table: pd.DataFrame) -> list[TraitDifference]:
    """Of a Table 1, the columns that differ most. In naming one, a level that the first group lacks counts half."""
    notable = table[(table["level"] != OTHER) & (table["smd"].abs() >= NOTABLE)]
    lacking = (notable["kind"] == "share") & (notable["smd"] < 0)
    notable = notable.iloc[np.lexsort([lacking, -notable["smd"].abs() / (1 + lacking)])].drop_duplicates(
        "column"
    )
    notable = notable.sort_values("smd", key=np.abs, ascending=False, kind="stable")
    columns = notable[["trait", "level", "kind", *SIDES]]
    return [TraitDifference(*row) for row in columns.itertuples(index=False)]


def amount(value: float, kind: str) -> str:
    if np.isnan(value):
        return "–"
    return format(value, {"share": ".0%", "year": ".1f"}.get(kind, ",.1f" if abs(value) >= 1 else ".2g"))


def smd_text(smd: float) -> str:
    if not np.isfinite(smd):
        return "–" if np.isnan(smd) else NO_OVERLAP
    return f"{smd:z.2f}".replace("-", "−")


def worded(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """For a spreadsheet: with words for the infinite standardised differences of these columns."""
    return table.assign(
        **{
            name: table[name].astype(object).mask(np.isinf(table[name].astype(float)), NO_OVERLAP)
            for name in columns
        }
    )


def readable(table: pd.DataFrame, names: tuple[str, str]) -> pd.DataFrame:
    """A Table 1 as a paper prints it."""

    def cell(row: pd.Series, side: str) -> str:
        if np.isnan(row[side]):
            return "–"
        if row["kind"] == "share":
            return f"{row[f'{side}_count']:,.0f} ({row[side]:.1%})"
        return f"{amount(row[side], row['kind'])} ({amount(row[f'{side}_sd'], 'mean')})"

    def trait(row: pd.Series) -> str:
        ending = {"share": f": {row['level']}", "year": ", mean year (SD)", "mean": ", mean (SD)"}
        return f"{row['trait']}{ending[row['kind']]}"

    rows = [
        (trait(row), *(cell(row, side) for side in SIDES), smd_text(row["smd"]))
        for _, row in table.iterrows()
    ]
    return pd.DataFrame(rows, columns=["Trait", *headings(names), "Standardised difference"])


def headings(names: tuple[str, str]) -> list[str]:
    """Column names that can't clash with each other, or with a table's own."""
    return [f"1. {names[0]}", f"2. {names[1]}"]


def _larger_smd(ordering: pd.DataFrame) -> pd.Series:
    return ordering["smd"].where(ordering["smd"].abs() >= ordering["share_smd"].abs(), ordering["share_smd"])


def _traits(column: pd.Series, commonest: Commonest) -> Iterator[tuple[str, str, np.ndarray]]:
    """The level, the kind and a number per stay. The levels that aren't among the commonest are "other"."""
    if column.nunique(dropna=False) < 2:
        return
    missing = column.isna().to_numpy()
    if pd.api.types.is_datetime64_any_dtype(column):
        years = column.dt.year + (column.dt.day_of_year - 1) / 366
        yield "", "year", years.to_numpy(dtype=float, na_value=np.nan)
    elif pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
        yield "", "mean", column.to_numpy(dtype=float, na_value=np.nan)
    else:
        codes, levels = commonest_first(as_text(column, blanks=()))
        if len(levels) == 1 and not missing.any():
            return
        common = commonest(codes[codes >= 0], np.flatnonzero(codes >= 0), len(levels))
        for code in common:
            yield str(levels[code]), "share", (codes == code).astype(float)
        if len(common):
            yield OTHER, "share", (~np.isin(codes, common) & ~missing).astype(float)
    yield MISSING, "share", missing.astype(float)


def _code_traits(
    cells: pd.Series, column: Column, commonest: Commonest
) -> Iterator[tuple[str, str, np.ndarray]]:
    """The share with each of a list's commonest codes."""
    codes = read_codes(str(cells.name), cells.to_frame(), column.codes or "text")
    for code in commonest(codes.level, codes.row, len(codes.levels)):
        has = np.bincount(codes.row[codes.level == code], minlength=len(cells)) > 0
        yield with_meaning(codes.levels[code], codes.system), "share", has.astype(float)


def _mean_and_sd(values: np.ndarray) -> tuple[np.float64, np.float64]:
    if not len(values):
        return np.float64(np.nan), np.float64(np.nan)
    if values.min() == values.max():  # rounding would give a constant a spread
        return np.float64(values[0]), np.float64(0)
    return values.mean(), values.std(ddof=1)
