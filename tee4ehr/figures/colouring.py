"""What the dots of the patient map can be coloured by."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, product

import numpy as np
import pandas as pd
from natsort import natsorted

from drift.style import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, YELLOW
from drift.text import capitalised
from tee4ehr.analysis.grouping.subgroups import EVERYONE_ELSE, Subgroup
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.stay_means import StayMeans
from tee4ehr.analysis.words import words_for

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, YELLOW)
CIRCLE, DIAMOND = 0, 2
SYMBOLS = tuple(dict.fromkeys([CIRCLE, DIAMOND, 5, 1, 3, 17, 6, 4, *range(25)]))
"""Plotly's numbers, the plainest first. All are filled, since WebGL draws no open one without an outline."""
PALE = "#BDBDBD"
UNKNOWN, SUBGROUPS = "Not recorded", "Subgroup"
NOT_COLOURS = ("patient_id", "person_id", "outcome")


@dataclass(frozen=True)
class Level:
    name: str
    colour: str
    members: np.ndarray  # (n,) bool
    symbol: int = CIRCLE


@dataclass(frozen=True)
class Colouring:
    """Stays in one of the `levels` take its colour. The others take theirs from `values`, on a scale."""

    title: str
    levels: Sequence[Level]
    values: np.ndarray | None = None
    number_format: str = ".4~g"
    note: str = ""
    """What the values are."""
    by_orders: bool = False
    """The levels follow from what was ordered, so their orders differ from the others' by construction."""


def column_titles(results: Prepared) -> dict[str, str]:
    """The patient columns that can colour the map."""
    cohort = results.cohort
    hidden = {*NOT_COLOURS, *cohort.settings.lists}
    titles = {name: cohort.settings.column_title(name) for name in cohort.described if name not in hidden}
    if titles.get("end_hour") == "end_hour":
        titles["end_hour"] = f"Length of record ({words_for(cohort).time_unit})"
    return titles


def colour_choices(results: Prepared) -> dict[str, str]:
    """`outcome` and `risk`, where there are such."""
    known = {"outcome": results.cohort.manifest.outcome_rate is not None, "risk": results.model.card.has_risk}
    return {
        name: title for name, title in {"outcome": "Outcome", "risk": "Predicted risk"}.items() if known[name]
    }


def by_choice(results: Prepared, name: str) -> Colouring:
    """One of `colour_choices`."""
    cohort, embedded = results.cohort, results.embeddings
    if name == "risk":
        return by_risk(embedded.risk)
    return by_outcome(cohort.outcomes[embedded.rows], cohort.settings.outcome_label)


def by_patient_column(results: Prepared, name: str) -> Colouring:
    return by_column(
        results.cohort.patients[name].iloc[results.embeddings.rows], column_titles(results)[name]
    )


def by_value(results: Prepared, read: StayMeans, variable: int) -> Colouring:
    """Each stay's mean of a lab or vital. `read` is of the stays and hours that the model reads."""
    cohort, means = results.cohort, read.means(variable)
    measured, words, until = (
        cohort.settings.variables[variable],
        words_for(cohort),
        results.model.horizon(cohort),
    )
    span = f"by hour {until:g}" if until is not None and np.isfinite(until) else f"in the whole {words.stay}"
    ordered, lacking = read.recorded(variable), np.isnan(means)
    levels = [
        Level("Not measured", PALE, lacking & ~ordered),
        Level("No result known", GREY, lacking & ordered, DIAMOND),
    ]
    title = f"Mean {measured.title}" + f" ({measured.unit})" * bool(measured.unit)
    return Colouring(
        title,
        levels,
        means,
        note=f"Colour is each {words.stay}'s mean of the results known {span}.",
        by_orders=True,
    )


def by_outcome(outcomes: np.ndarray, label: str) -> Colouring:
    levels = [
        Level(UNKNOWN, GREY, np.isnan(outcomes)),
        Level("No", SKY, outcomes == 0),
        Level("Yes", VERMILION, outcomes == 1),
    ]
    return Colouring(capitalised(label), levels)


def by_risk(risk: np.ndarray) -> Colouring:
    return Colouring("Predicted risk", [Level(UNKNOWN, GREY, np.isnan(risk))], risk, ".0%")


def by_subgroup(rows: np.ndarray, groups: Sequence[Subgroup]) -> Colouring:
    """Once the colours are spent, they come again in another shape."""
    looks = cycle(product(SYMBOLS, COLOURS))
    levels = [
        Level(group.name, colour, np.isin(rows, group.rows), symbol)
        for group, (symbol, colour) in zip(groups, looks, strict=False)
    ]
    rest = ~np.any([np.zeros(len(rows), dtype=bool), *(level.members for level in levels)], axis=0)
    return Colouring(SUBGROUPS, [Level(EVERYONE_ELSE, GREY, rest), *levels])


def by_column(column: pd.Series, title: str) -> Colouring:
    """Dates and numbers with many values go on a scale. Of other values, the commonest get a colour each."""
    unknown = Level(UNKNOWN, GREY, column.isna().to_numpy())
    if pd.api.types.is_datetime64_any_dtype(column):
        years = column.dt.year + (column.dt.day_of_year - 1) / 366
        return Colouring(title, [unknown], years.to_numpy(dtype=float, na_value=np.nan), ".1f")
    counts = column.value_counts()
    numeric = pd.api.types.is_numeric_dtype(column)
    if numeric and len(counts) > len(COLOURS):
        return Colouring(title, [unknown], column.to_numpy(dtype=float, na_value=np.nan))

    common = natsorted(counts.index[: len(COLOURS)])
    levels = [
        Level(
            f"{value:g}" if isinstance(value, float) else str(value), colour, column.isin([value]).to_numpy()
        )
        for value, colour in zip(common, COLOURS, strict=False)
    ]
    rare = Level("Other values", PALE, ~column.isin(common).to_numpy() & ~unknown.members)
    return Colouring(title, [unknown, rare, *levels])
