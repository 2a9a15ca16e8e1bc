"""Each of a model's inputs on a cohort, beside training's distribution, which the model's scales hold."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from drift.options import Frozen
from tee4ehr.cohort import Cohort, Column, Variable
from tee4ehr.training.inputs import RankScale, as_levels, by_variable, last_hours, places
from tee4ehr.training.inputs.samples import OBSERVATIONS, STAYS
from tee4ehr.training.models import Model

PERCENTILES = (10, 25, 50, 75, 90)
READ, CONVERTED, MISSING = "Read", "Converted", "Missing"
OTHER_UNIT, FAR = "Not read: another unit", "Not read: far from training's"


class Spread(Frozen):
    values: tuple[float, ...]
    """At the `PERCENTILES`."""
    ranks: tuple[float, ...]
    """The share of training's values below each."""

    @classmethod
    def of(cls, scale: RankScale, training: RankScale) -> "Spread | None":
        """A scale holds nobody's own value, and both sides are then estimated in the same way."""
        from scipy.special import ndtr, ndtri

        if RankScale() in (scale, training):
            return None
        values = np.interp(ndtri(np.divide(PERCENTILES, 100)), scale.scores, scale.values)
        return cls(values=values.tolist(), ranks=ndtr(training(values)).tolist())

    @property
    def median(self) -> float:
        return self.values[PERCENTILES.index(50)]

    def text(self) -> str:
        _, low, middle, high, _ = (f"{float(f'{value:.3g}'):g}" for value in self.values)
        return f"{middle} ({low} to {high})"


class Input(Frozen):
    name: str
    unit: str
    state: str
    source: str = ""
    """What the cohort calls it."""
    source_unit: str = ""
    concept: str = ""
    share: float = 0
    """Of the stays that were looked at, those with a value or a level that the model knows."""
    people: int = 0
    people_without: int = 0
    training: Spread | None = None
    here: Spread | None = None
    """In the model's unit, unless the values aren't read."""


def input_screen(model: Model, cohort: Cohort) -> list[Input]:
    """On an even sample of the stays at risk, up to the hour that the model reads."""
    hour = model.horizon(cohort)
    rows = np.flatnonzero(cohort.at_risk(hour))
    affordable = max(min(STAYS, OBSERVATIONS * len(cohort) // max(cohort.manifest.observations, 1)), 1)
    rows = rows[:: 1 + len(rows) // affordable]
    return [*_variables(model, cohort, rows), *_columns(model, cohort, rows)]


def _variables(model: Model, cohort: Cohort, rows: np.ndarray) -> Iterator[Input]:
    inputs, aligned, variables = model.card.inputs, model.alignment(cohort), cohort.settings.variables
    unread = dict.fromkeys(aligned.other_unit, OTHER_UNIT) | dict.fromkeys(aligned.far, FAR)
    by_name = places(inputs.variables, [aligned.renamed.get(each.name, each.name) for each in variables])
    sources, refused = defaultdict(list), defaultdict(list)
    for index, variable in enumerate(variables):
        if aligned.positions[index] >= 0:
            sources[int(aligned.positions[index])].append(index)
        elif variable.name in unread:
            refused[int(by_name[index])].append(index)

    stays = cohort.stays(rows)
    until = last_hours(cohort, rows, model.horizon(cohort))[stays.stay]
    inside = stays.hour <= until
    given = np.where(stays.known <= until, stays.value, np.nan)[inside]
    stay, value = stays.stay[inside], aligned.values(stays.variable[inside], given)
    found, persons = dict(by_variable(stays.variable[inside])), cohort.persons[rows]
    for place, (name, unit, scale) in enumerate(
        zip(inputs.variables, inputs.units, inputs.scales, strict=True)
    ):
        learnt = Variable(name=name, unit=unit, matched=inputs.concepts.get(name)).match(scale.quantiles)
        known: dict[str, Any] = {
            "name": name,
            "unit": unit or (learnt and learnt.unit) or "",
            "concept": learnt.concept.title if learnt else "",
            "training": Spread.of(scale, scale),
        }
        if not (own := sources.get(place) or refused.get(place)):
            yield Input(state=MISSING, **known)
            continue
        each = [found.get(index, np.empty(0, dtype=int)) for index in own]
        where, converted = np.concatenate(each), aligned.conversions.keys() & own
        met = [
            variables[index].match(given[at][~np.isnan(given[at])])
            for index, at in zip(own, each, strict=True)
        ]
        units = (
            variables[at].unit or (match.unit if match else "") for at, match in zip(own, met, strict=True)
        )
        yield Input(
            state=unread.get(variables[own[0]].name, CONVERTED if converted else READ),
            source=", ".join(variables[index].name for index in own),
            source_unit=", ".join(dict.fromkeys(filter(None, units))),
            here=Spread.of(RankScale.fit(value[where].astype(float), persons[stay[where]]), scale),
            **_having(np.bincount(stay[where], minlength=len(rows)) > 0, persons),
            **known,
        )


def _columns(model: Model, cohort: Cohort, rows: np.ndarray) -> Iterator[Input]:
    aligned, persons, patients = model.alignment(cohort), cohort.persons[rows], cohort.patients.iloc[rows]
    facts = aligned.facts(patients)
    far = {aligned.renamed.get(title, title).casefold(): title for title in aligned.far_columns}
    for static in model.card.inputs.statics:
        scale, units = static.scale, aligned.column_units.get(static.name)
        training = Spread.of(scale, scale) if scale else None
        if (title := aligned.columns.get(static.name) or far.get(static.name.casefold())) is None:
            yield Input(name=static.name, unit="", state=MISSING, training=training)
            continue
        cells, here = facts.get(static.name, patients[title]), None
        if scale:
            values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
            having, here = ~np.isnan(values), Spread.of(RankScale.fit(values, persons), scale)
        else:
            having = as_levels(cells).isin(static.levels).to_numpy()
        yield Input(
            name=static.name,
            unit=(units and units[1].unit) or "",
            state=FAR if static.name not in facts else CONVERTED if units else READ,
            source=title,
            source_unit=(units and units[0].unit) or cohort.settings.columns.get(title, Column()).unit,
            training=training,
            here=here,
            **_having(having, persons),
        )


def _having(having: np.ndarray, persons: np.ndarray) -> dict[str, Any]:
    return {
        "share": float(having.sum() / max(len(having), 1)),
        "people": len(np.unique(persons[having])),
        "people_without": len(np.unique(persons[~having])),
    }
