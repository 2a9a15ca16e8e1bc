"""How a cohort's variables and columns meet those that a model was trained on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.text import some
from tee4ehr import concepts
from tee4ehr.cohort import Cohort, Column, Variable
from tee4ehr.training.inputs import LEVELS, Inputs, RankScale, Static, as_levels, places
from tee4ehr.training.inputs.alignment import NAMED, Alignment
from tee4ehr.training.inputs.distances import Distance
from tee4ehr.training.inputs.samples import Sample, measured_alike, sample_of
from tee4ehr.training.inputs.spellings import column_like, level_like, title_key, unit_in

LEAST_SHARE = 0.5
"""Of a model's variables, and of its events, that a cohort must have. One that travels needs only the events."""
MANY_UNKNOWN = 0.1
"""The share of stays from which levels that the model doesn't know are pointed out."""
MOST_LEVELS = 200
AGREEING = 1.05
"""The factor within which two medians are the same."""


@dataclass(frozen=True)
class Match:
    missing: list[str]
    """The model's variables that the cohort lacks, or whose values can't be read."""
    new: list[str]
    other_unit: list[str]
    missing_columns: list[str]
    share: float
    renamed: dict[str, str]
    """The model's name for a variable or a column that the cohort calls otherwise."""
    converted: list[str]
    far: list[str]
    """Variables and columns whose values lie far from training's."""
    reads_lacking: bool = False
    """Whether the model is told what the cohort lacks, and was trained to do without."""

    @classmethod
    def of(cls, inputs: Inputs, cohort: Cohort, aligned: Alignment) -> "Match":
        found = {inputs.variables[index] for index in aligned.positions if index >= 0}
        unread = [cohort.settings.variables[index].name for index in np.flatnonzero(aligned.positions < 0)]
        marks = len(set(aligned.marks) - {-1}) / len(inputs.marks) if inputs.marks else 1
        left_out = {*aligned.other_unit, *aligned.far}
        return cls(
            missing=[name for name in inputs.variables if name not in found],
            new=[name for name in unread if name not in left_out],
            other_unit=aligned.other_unit,
            missing_columns=[static.name for static in inputs.statics if static.name not in aligned.columns],
            share=marks
            if inputs.reads_lacking and inputs.marks
            else min(len(found) / len(inputs.variables), marks),
            renamed=aligned.renamed,
            converted=aligned.converted,
            far=[*aligned.far, *aligned.far_columns],
            reads_lacking=inputs.reads_lacking,
        )

    @property
    def sentences(self) -> list[str]:
        """What is missing, new or named otherwise. What is on another scale is among the model's cautions."""
        told = {self.renamed.get(name, name).casefold() for name in (*self.other_unit, *self.far)}
        missing, columns = (
            [name for name in names if name.casefold() not in told]
            for names in (self.missing, self.missing_columns)
        )
        taken = "not recorded at this hospital" if self.reads_lacking else "never measured"
        lists = {
            f"Missing from this cohort, so taken as {taken}": missing,
            "New to the model, or too rare where it was trained, so not read": self.new,
            "Patient columns missing from this cohort, so taken as blank": columns,
            "Matched under another name": [f"{own} as {name}" for own, name in self.renamed.items()],
        }
        return [f"{what}: {some(names, NAMED)}." for what, names in lists.items() if names]


def align(inputs: Inputs, cohort: Cohort, until: float | None) -> Alignment:
    """For another cohort than the model's own: by name and then by concept, judged on the values up to an hour."""
    sample, variables = sample_of(cohort, until), cohort.settings.variables
    learnt = [_meaning(inputs, place) for place in range(len(inputs.variables))]
    position = places(inputs.variables, [each.name for each in variables])
    renamed = _by_concept(inputs, learnt, sample, position)
    position[list(renamed)] = list(renamed.values())
    names = [
        inputs.variables[renamed[at]] if at in renamed else each.name for at, each in enumerate(variables)
    ]
    aligned = Alignment(position.astype(np.int32), places(inputs.marks, names), {})
    aligned.renamed.update({variables[index].name: names[index] for index in renamed})
    for index in np.flatnonzero(position >= 0).tolist():
        place = position[index]
        _settle_scale(aligned, sample, index, inputs.scales[place], inputs.units[place], learnt[place])
    titles = [title for title in cohort.patients if title in cohort.records.patients]
    for static in inputs.statics:
        others = {each.name for each in inputs.statics} - {static.name}
        if title := column_like([each for each in titles if each not in others], static.name):
            unit = cohort.settings.columns.get(title, Column()).unit or unit_in(title)
            _settle_column(aligned, static, title, unit, cohort.records.patients[title])
    return aligned


def _meaning(inputs: Inputs, place: int) -> concepts.Match | None:
    name = inputs.variables[place]
    variable = Variable(name=name, unit=inputs.units[place], matched=inputs.concepts.get(name))
    return variable.match(inputs.scales[place].quantiles)


def _by_concept(
    inputs: Inputs, learnt: list[concepts.Match | None], sample: Sample, position: np.ndarray
) -> dict[int, int]:
    """For variables that the model has under no such name, the place of one that no name has taken."""
    taken = set(position.tolist())
    free = {place: each.concept for place, each in enumerate(learnt) if each and place not in taken}
    found = {}
    for index in np.flatnonzero(position < 0).tolist() if free else ():
        if (own := sample.meaning(index)) and (own.stated or len(sample.values(index))):
            alike = [place for place, concept in free.items() if concept == own.concept] or [
                place for place, concept in free.items() if concept.quantity == own.concept.quantity
            ]
            if alike:
                candidates = [Variable(name=inputs.variables[place]) for place in alike]
                found[index] = alike[measured_alike(sample.variables[index], candidates)]
    return found


def _settle_scale(
    aligned: Alignment, sample: Sample, index: int, scale: RankScale, unit: str, learnt: concepts.Match | None
) -> None:
    """Converts the variable, leaves its values out, or lets them pass as they are."""
    variable, values, own = sample.variables[index], sample.values(index), sample.meaning(index)
    distance, left_out = Distance.of(scale, values, sample.stays.get(index, 0)), None
    if own and learnt and own.converts_to(learnt):
        read = own.read(values, learnt)
        after = Distance.of(scale, read, sample.stays.get(index, 0))
        if (
            own.scale != learnt.scale
            and distance
            and _is_refuted(distance, after, own.stated and learnt.stated)
        ):
            left_out = aligned.far if distance.far else None
        elif after and after.gross:
            left_out = aligned.far
        elif own.scale != learnt.scale or (read != values)[~np.isnan(read)].any():
            aligned.conversions[index] = own, learnt
            change = f"from {own.unit}" if own.scale != learnt.scale else "some values"
            aligned.converted.append(f"{variable.name} ({change} to {learnt.unit})")
    elif not concepts.same_unit(variable.unit, unit) or (own and learnt and own.concept != learnt.concept):
        left_out = aligned.other_unit
    elif distance and distance.far:
        left_out = aligned.far
    if left_out is not None:
        left_out.append(variable.name)
        aligned.positions[index] = -1


def _is_refuted(before: Distance, after: Distance | None, stated: bool) -> bool:
    """A conversion must bring the values nearer to training's. Stated units yield only to values that agree already."""
    if after is None or after.gap <= before.gap:
        return False
    return not stated or (not before.few and before.gap < AGREEING and after.gap > AGREEING**3)


def _settle_column(aligned: Alignment, static: Static, title: str, unit: str, column: pd.Series) -> None:
    if title.casefold() != static.name.casefold():
        aligned.renamed[title] = static.name
    if static.scale:
        values = pd.to_numeric(column, errors="coerce").dropna().to_numpy(dtype=float)
        learnt = concepts.match(title_key(static.name), unit_in(static.name), static.scale.quantiles)
        own = concepts.match(title_key(static.name), unit, values) if unit else None
        if own and learnt and own.converts_to(learnt):
            if own.scale != learnt.scale:
                values, aligned.column_units[static.name] = own.read(values, learnt), (own, learnt)
        elif not concepts.same_unit(unit, unit_in(static.name)):
            aligned.far_columns.append(title)
            return
        distance = Distance.of(static.scale, values, len(values))
        recoded = len(static.scale.values) == 2 and distance and distance.outside > 2 * MANY_UNKNOWN
        if 2 * len(values) < column.count() or recoded or (distance and distance.far):
            aligned.far_columns.append(title)
            return
        if units := aligned.column_units.get(static.name):
            aligned.converted.append(f"{title} (from {units[0].unit} to {units[1].unit})")
    else:
        shares = as_levels(column).value_counts(normalize=True)
        unknown = shares[~shares.index.isin(static.levels)]
        spelled = {each: level_like(static.levels, each, static.name) for each in unknown.index[:MOST_LEVELS]}
        if found := {given: level for given, level in spelled.items() if level}:
            aligned.levels[static.name] = found
        share = float(unknown.drop(list(found)).sum())
        if share > (MANY_UNKNOWN if len(static.levels) < LEVELS else 1 - MANY_UNKNOWN):
            aligned.unknown_levels[title] = share
    aligned.columns[static.name] = title
