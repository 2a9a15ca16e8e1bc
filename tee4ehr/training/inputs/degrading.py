"""Stays as other hospitals might have recorded them, so that a model learns to do without what they lack."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tee4ehr.cohort import Variable
from tee4ehr.cohort.stays import run_starts
from tee4ehr.training.inputs import Inputs, by_variable, places
from tee4ehr.training.inputs.encoding import EncodedStays

MOST_EVENTS_LACKING, MOST_CHARTED_LACKING = 0.4, 0.7
"""A hospital lacks each variable with a chance of its own, which is drawn evenly up to these."""
LABS_ALONE, COLUMN_LACKING, POOLED = 0.1, 0.3, 0.7
STEPS, STEP_CHANCES = (0, 1, 2, 4), (0.25, 0.5, 0.15, 0.1)


@dataclass(frozen=True)
class Hospitals:
    """How each of B stays is recorded."""

    lacks: np.ndarray  # (B, V)
    lacks_column: np.ndarray  # (B, C)
    filed_under: np.ndarray  # (B, V) the variable that takes each one's values
    step: (
        np.ndarray
    )  # (B,) the hours that a charted median covers, with labs by the hour; 0 leaves all as it is


@dataclass(frozen=True)
class Degrader:
    inputs: Inputs

    @cached_property
    def mark_of(self) -> np.ndarray:
        """Each variable's place among the marks, or -1 for one that is charted and not ordered."""
        return places(self.inputs.marks, self.inputs.variables)

    @cached_property
    def siblings(self) -> list[np.ndarray]:
        """Charted variables of one concept and unit, such as a pressure by cuff and by arterial line."""
        inputs, groups = self.inputs, dict[tuple[str, str], list[int]]()
        for place in np.flatnonzero(self.mark_of < 0).tolist():
            name, unit = inputs.variables[place], inputs.units[place]
            if concept := Variable(name=name, unit=unit, matched=inputs.concepts.get(name)).concept:
                groups.setdefault((concept, unit), []).append(place)
        return [np.array(group) for group in groups.values() if len(group) > 1]

    def draw(self, stays: int, rng: np.random.Generator) -> Hospitals:
        """Another hospital for each stay, whatever its data and its outcome."""
        charted, variables = self.mark_of < 0, len(self.mark_of)
        labs_alone = (rng.random((stays, 1)) < LABS_ALONE) & ~charted.all()
        chance = np.where(
            charted,
            np.where(labs_alone, 1, MOST_CHARTED_LACKING * rng.random((stays, 1))),
            MOST_EVENTS_LACKING * rng.random((stays, 1)),
        )
        filed_under = np.tile(np.arange(variables), (stays, 1))
        pooled = np.flatnonzero(rng.random(stays) < POOLED)
        for group in self.siblings:
            filed_under[np.ix_(pooled, group)] = rng.choice(group, (len(pooled), 1))
        return Hospitals(
            lacks=(rng.random((stays, variables)) < chance) | (filed_under != np.arange(variables)),
            lacks_column=rng.random((stays, len(self.inputs.statics))) < COLUMN_LACKING,
            filed_under=filed_under,
            step=rng.choice(STEPS, stays, p=STEP_CHANCES),
        )

    def __call__(self, stays: EncodedStays, hospitals: Hospitals) -> EncodedStays:
        """Nothing is known earlier than it was. A lab is ordered when its value is known."""
        count = len(stays)
        stay = np.arange(count).repeat(stays.observations)
        hour = stays.moment_hour[(np.cumsum(stays.moments) - stays.moments)[stay] + stays.moment - 1]
        variable = hospitals.filed_under[stay, stays.variable]
        value = self._rescaled(stays.value, stays.variable, variable)
        kept = ~hospitals.lacks[stay, variable]
        stay, hour, variable, value = (each[kept] for each in (stay, hour, variable, value))

        step = np.where(self.mark_of[variable] < 0, hospitals.step[stay], hospitals.step[stay] > 0)
        coarse = step > 0
        hour[coarse] = np.minimum(
            np.ceil(hour[coarse] / step[coarse]) * step[coarse], stays.until[stay[coarse]]
        )
        stay, hour, variable, value = _medians(stay, hour, variable, value, coarse)

        opens = run_starts(stay, hour)
        moment_stay, moment_hour, moment = stay[opens], hour[opens], np.cumsum(opens) - 1
        moments = np.bincount(moment_stay, minlength=count)
        within = np.arange(len(moment_stay)) + 1 - (np.cumsum(moments) - moments)[moment_stay]
        mark, marks = self.mark_of[variable], np.zeros((len(within), len(self.inputs.marks)), dtype=bool)
        marks[moment[mark >= 0], mark[mark >= 0]] = True
        is_event = marks.any(axis=1)
        return replace(
            stays,
            static=self.inputs.without(stays.static, hospitals.lacks, hospitals.lacks_column),
            observations=np.bincount(stay, minlength=count),
            variable=variable,
            value=value,
            moment=within[moment],
            moments=moments,
            moment_hour=moment_hour,
            events=np.bincount(moment_stay[is_event], minlength=count),
            event_hour=moment_hour[is_event],
            event_moment=within[is_event],
            marks=marks[is_event],
        )

    def at_random(self, stays: EncodedStays, rng: np.random.Generator) -> EncodedStays:
        return self(stays, self.draw(len(stays), rng))

    def _rescaled(self, score: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The scores of the same values on the `other` variables' scales."""
        moved, score = np.flatnonzero(own != other), score.copy()
        values = np.empty(len(moved))
        for place, where in by_variable(own[moved]):
            scale = self.inputs.scales[place]
            values[where] = np.interp(score[moved[where]], scale.scores, scale.values)
        score[moved] = np.where(np.isnan(score[moved]), np.nan, self.inputs.scaled(other[moved], values))
        return score


def _medians(
    stay: np.ndarray, hour: np.ndarray, variable: np.ndarray, value: np.ndarray, coarse: np.ndarray
) -> tuple[np.ndarray, ...]:
    """In time order, with the `coarse` observations of one stay, hour and variable replaced by their median."""
    order = np.lexsort((value, variable, hour, stay))
    stay, hour, variable, value = (each[order] for each in (stay, hour, variable, value))
    opens = run_starts(stay, hour, variable) | ~coarse[order]
    first = np.flatnonzero(opens)
    valued = np.bincount((np.cumsum(opens) - 1)[~np.isnan(value)], minlength=len(first))  # Blanks sort last.
    median = (value[first + np.maximum(valued - 1, 0) // 2] + value[first + valued // 2]) / 2
    return stay[first], hour[first], variable[first], median
