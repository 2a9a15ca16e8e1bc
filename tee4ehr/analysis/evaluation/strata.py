"""Stays by sex, age band and unit, from whichever patient columns hold those."""

import numpy as np
import pandas as pd
from natsort import natsorted

from tee4ehr.analysis.demographics import FACTS, columns_for, per_year
from tee4ehr.cohort import Cohort

AGE_BANDS = {"Under 18": 0, "18 to 44": 18, "45 to 64": 45, "65 to 79": 65, "80 and over": 80}
MOST_LEVELS = 12
OTHER, UNKNOWN = "Other", "Not recorded"


def strata(cohort: Cohort, rows: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
    """For each fact and level that occurs, which of the `rows` have it."""
    found: dict[tuple[str, str], np.ndarray] = {}
    for fact in FACTS:
        for name in columns_for(cohort, fact):
            values = cohort.patients[name].iloc[rows]
            if values.notna().any():
                in_bands = fact == "Age" and pd.api.types.is_numeric_dtype(values)
                levels = _age_bands(values / per_year(cohort, name)) if in_bands else _levels(values)
                found |= {(fact, level): members for level, members in levels.items() if members.any()}
                break
    return found


def _age_bands(ages: pd.Series) -> dict[str, np.ndarray]:
    years = ages.to_numpy(dtype=float, na_value=np.nan)
    band = np.where(np.isnan(years), -1, np.digitize(years, list(AGE_BANDS.values())) - 1)
    return {name: band == index for index, name in enumerate(AGE_BANDS)} | {UNKNOWN: band < 0}


def _levels(values: pd.Series) -> dict[str, np.ndarray]:
    text = values.map(lambda value: f"{value:g}" if isinstance(value, float) else str(value).strip())
    text = text.astype("str").where(values.notna(), UNKNOWN)
    common = text[text != UNKNOWN].value_counts().index[:MOST_LEVELS]
    text = text.where(text.isin([*common, UNKNOWN]), OTHER)
    return {level: (text == level).to_numpy() for level in [*natsorted(common), OTHER, UNKNOWN]}
