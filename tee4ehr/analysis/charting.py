"""What was charted early in each stay, as columns: how often each thing was ordered, and its first value."""

import numpy as np
import pandas as pd

from tee4ehr.cohort import Cohort, Variable
from tee4ehr.cohort.stays import run_starts

FIRST_HOURS = 24


def count_columns(cohort: Cohort) -> list[str]:
    """Each variable's. A panel's members share one, and a variable that is no event has its own."""
    hours = min(FIRST_HOURS, cohort.settings.window or FIRST_HOURS)
    when = "on day 1" if hours == FIRST_HOURS else f"in the first {hours:g} h"
    return [
        f"{each.panel or each.title} orders {when}" if each.event else f"{each.title} readings {when}"
        for each in cohort.settings.variables
    ]


def value_column(variable: Variable) -> str:
    return f"{variable.name}, first value"


def charted(cohort: Cohort) -> pd.DataFrame:
    """A row per stay. Unlike a mean or an extreme, a first value doesn't depend on how many follow it."""
    variables, until = cohort.settings.variables, cohort.readout_hours(FIRST_HOURS)
    column_of, columns = pd.factorize(pd.Series(count_columns(cohort)))
    counts = np.zeros((len(cohort), len(columns)), dtype=np.int32)
    values = np.full((len(cohort), len(variables)), np.nan)
    for stays in cohort.blocks():
        early = stays.hour <= until[stays.rows][stays.stay]
        row, hour, variable, value = (
            each[early] for each in (stays.rows[stays.stay], stays.hour, stays.variable, stays.value)
        )
        moment = np.cumsum(run_starts(row, hour))
        orders = _firsts(moment * len(columns) + column_of[variable])
        np.add.at(counts, (row[orders], column_of[variable[orders]]), 1)
        filled = np.flatnonzero(~np.isnan(value))
        first = filled[_firsts(row[filled] * len(variables) + variable[filled])]
        values[row[first], variable[first]] = value[first]
    firsts = pd.DataFrame(values, columns=[value_column(each) for each in variables])
    return pd.DataFrame(counts, columns=columns).join(firsts)


def _firsts(keys: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~pd.Series(keys).duplicated())
