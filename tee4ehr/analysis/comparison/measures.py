"""What two groups are compared by. Each measure is a ratio of two sums over stays, so one test covers them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse

from tee4ehr.analysis.attention import Attention
from tee4ehr.analysis.comparison.resampling import FEWEST, Amounts
from tee4ehr.analysis.grouping.describing import OTHER, column_title, table_one_rows
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.stay_means import StayMeans
from tee4ehr.cohort import Cohort, Column
from tee4ehr.workspace.threads import in_background

MOST_LEVELS = 200
"""Of one column."""

Kind = Literal["trait", "outcome", "value", "recorded", "ordered", "rate", "C", "I"]
Scale = Literal["share", "rate", "number", "year"]


@dataclass(frozen=True, eq=False)
class Measure:
    kind: Kind
    scale: Scale
    subject: str
    """The title of a column or a variable, the outcome's label, or a cell's later pattern."""
    top: Amounts
    bottom: Amounts
    level: str = ""
    """A column's level, or a cell's earlier pattern."""
    unit: str = ""
    source: str = ""
    """The name of the column or the variable."""
    family: str = ""
    """Equal for measures that say much the same: the levels of a column, or the orders of a panel."""
    numbers: np.ndarray | None = None
    """Of the stays of `bottom`, where `top` holds their ranks."""
    tests: frozenset[str] = frozenset()
    """Whose orders it counts."""
    may_test: bool = True


def stay_measures(results: Prepared, rows: np.ndarray) -> list[Measure]:
    """Who the stays of these ascending rows are, what happened to them, their results and their orders."""
    cohort, everyone = results.cohort, Amounts.of(np.ones(len(rows)))
    place = np.searchsorted(results.embeddings.rows, rows)
    hours, counts = results.hours[place], results.embeddings.counts[place]
    values = in_background(lambda: list(_values(cohort, results.stay_means(rows), everyone)))
    patients, orders = list(_patients(cohort, rows, everyone)), list(_orders(cohort, counts, hours, everyone))
    return [*patients, *values(), *orders]


def cell_measures(counted: Attention, rows: np.ndarray, *, repeats: bool) -> list[Measure]:
    """All of C, and then all of I, which is tested only if it `repeats` between training runs."""
    names, everyone = [pattern.short for pattern in counted.patterns], Amounts.of(np.ones(len(rows)))
    place = np.full(max(counted.stays["row"].max(), rows.max()) + 1, -1, dtype=np.int32)
    place[rows] = np.arange(len(rows))
    stay, cells = place.take(counted.pairs["row"]), counted.pairs["cell"].to_numpy()
    chosen = np.flatnonzero(stay >= 0) if stay.min(initial=0) < 0 else slice(None)
    at, shape = (cells[chosen], stay[chosen]), (len(names) ** 2, len(rows))
    # A complex number carries both counts through one sort, by cell and then stay.
    both = np.empty(len(at[0]), dtype=np.complex64)
    both.real, both.imag = (counted.pairs[name].to_numpy()[chosen] for name in ("pairs", "strong"))
    table = sparse.csc_array((both, at), shape).tocsr()
    pairs, strong = table.data.real, table.data.imag
    may_test, frequency, interaction = repeats and not np.isnan(strong).any(), [], []
    for cell, (later, earlier) in enumerate(np.ndindex(len(names), len(names))):
        own = slice(*table.indptr[cell : cell + 2])
        stays = table.indices[own].astype(np.intp)
        every, extra = Amounts(stays, pairs[own]), Amounts(stays, strong[own])
        tests = frozenset(counted.patterns[later].variables + counted.patterns[earlier].variables)
        about = partial(Measure, subject=names[later], level=names[earlier], tests=tests)
        frequency.append(about("C", "rate", top=every, bottom=everyone))
        interaction.append(about("I", "share", top=extra, bottom=every, may_test=may_test))
    return frequency + interaction


def _patients(cohort: Cohort, rows: np.ndarray, everyone: Amounts) -> Iterator[Measure]:
    outcome, label = cohort.outcomes[rows], cohort.settings.outcome_label
    had, known = Amounts.of(outcome == 1), Amounts.of(np.isfinite(outcome))
    yield Measure("outcome", "share", label, had, known, source="outcome")
    for name, level, kind, values in table_one_rows(cohort, most_levels=MOST_LEVELS):
        column, own = cohort.settings.columns.get(name, Column()), values[rows]
        title = column.label or (name if column.unit else column_title(cohort, name))
        about = partial(Measure, "trait", subject=title, source=name, family=name)
        if kind != "share":
            stays = np.flatnonzero(np.isfinite(own))
            top, bottom = _ranks(stays, own[stays])
            scale: Scale = "year" if kind == "year" else "number"
            yield about(scale, top=top, bottom=bottom, unit=column.unit, numbers=own[stays])
        elif level != OTHER:
            yield about("share", top=Amounts.of(own), bottom=everyone, level=level)


def _values(cohort: Cohort, read: StayMeans, everyone: Amounts) -> Iterator[Measure]:
    """Each stay's mean of a variable and, where that is no test to be ordered, whether it was recorded at all."""
    for index in np.flatnonzero(read.stays >= FEWEST).tolist():
        each, means = cohort.settings.variables[index], read.means(index)
        stays = np.flatnonzero(np.isfinite(means))
        means = means[stays]
        ranked = _ranks(stays, means)
        yield Measure("value", "number", each.title, *ranked, unit=each.unit, source=each.name, numbers=means)
        if cohort.lab_of[index] < 0:
            has = Amounts.of(read.recorded(index))
            yield Measure("recorded", "share", each.title, has, everyone, source=each.name)


def _orders(cohort: Cohort, counts: np.ndarray, hours: np.ndarray, everyone: Amounts) -> Iterator[Measure]:
    days = Amounts.of(hours / 24)
    for lab, own in zip(cohort.labs, np.ascontiguousarray(counts.T), strict=True):
        family, tests = lab.panel or lab.name, frozenset([lab.name])
        about = partial(Measure, subject=lab.title, source=lab.name, family=family, tests=tests)
        yield about("ordered", "share", top=Amounts.of(own > 0), bottom=everyone)
        yield about("rate", "rate", top=Amounts.of(own * (hours > 0)), bottom=days)


def _ranks(stays: np.ndarray, numbers: np.ndarray) -> tuple[Amounts, Amounts]:
    """Numbers are compared by rank, so that a few extreme ones hide nothing. The commonest has the rank 0."""
    _, place, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - (counts - 1) / 2) / max(len(numbers), 1)
    ranks -= ranks[counts.argmax()] if len(ranks) else 0
    return Amounts(stays, ranks[place]), Amounts.ones(stays)
