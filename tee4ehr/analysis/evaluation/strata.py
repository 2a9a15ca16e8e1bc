"""Stays by sex, age band and unit, from whichever patient columns hold those, or by any one column."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd
from natsort import natsorted

from drift.prepared.headcount import people_beyond
from drift.small_counts import FEW
from tee4ehr.analysis.demographics import FACTS, columns_for, per_year
from tee4ehr.cohort import Cohort, Column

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


def strata_by(cohort: Cohort, rows: np.ndarray, name: str) -> dict[tuple[str, str], np.ndarray]:
    """As `strata`, for one column. Many numbers are cut into bands, and dates into years or quarters."""
    values = cohort.patients[name].iloc[rows]
    if values.dtype.kind == "M":
        levels = _levels(values.dt.year.astype(float) if values.dt.year.nunique() > 1 else _quarters(values))
    elif values.dtype.kind in "iuf" and name in columns_for(cohort, "Age"):
        levels = _age_bands(values / per_year(cohort, name))
    elif values.dtype.kind in "iuf" and values.nunique() > MOST_LEVELS and not _names_levels(cohort, name):
        levels = _bands(values.to_numpy(dtype=float, na_value=np.nan), cohort.persons[rows])
    else:
        levels = _levels(values)
    title = cohort.settings.column_title(name)
    return {(title, level): members for level, members in levels.items() if members.any()}


def _names_levels(cohort: Cohort, name: str) -> bool:
    """Numbers that stand for a site or a code have no order."""
    is_id = re.search(r"(?i:(^|[\W_])id)$|[a-z]I[Dd]$", name)
    return bool(
        is_id or cohort.settings.columns.get(name, Column()).codes or name in columns_for(cohort, "Unit")
    )


def _quarters(dates: pd.Series) -> pd.Series:
    return dates.map(lambda date: f"{date.year} Q{date.quarter}", na_action="ignore")


def _bands(values: np.ndarray, persons: np.ndarray) -> dict[str, np.ndarray]:
    """Cut near the quartiles, at round numbers that several people lie on either side of."""
    known = np.isfinite(values)
    low, middle, high = np.quantile(values[known], [0.25, 0.5, 0.75])
    spread = high - low or np.ptp(values[known])
    rounded = np.unique(np.round([low, middle, high], 1 - int(np.ceil(np.log10(spread / 2)))))
    cuts = [cut for cut in rounded.tolist() if people_beyond(values, cut, persons) >= FEW]
    said = [f"{cut:.10g}" for cut in cuts]
    between = (f"Over {start} to {end}" for start, end in pairwise(said))
    names = [f"Up to {said[0]}", *between, f"Over {said[-1]}"] if cuts else ["Recorded"]
    band = np.searchsorted(cuts, values)
    return {name: known & (band == place) for place, name in enumerate(names)} | {UNKNOWN: ~known}


def _age_bands(ages: pd.Series) -> dict[str, np.ndarray]:
    years = ages.to_numpy(dtype=float, na_value=np.nan)
    band = np.where(np.isnan(years), -1, np.digitize(years, list(AGE_BANDS.values())) - 1)
    return {name: band == index for index, name in enumerate(AGE_BANDS)} | {UNKNOWN: band < 0}


def _levels(values: pd.Series) -> dict[str, np.ndarray]:
    text = values.map(lambda value: f"{value:.10g}" if isinstance(value, float) else str(value).strip())
    text = text.astype("str").where(values.notna(), UNKNOWN)
    common = text[text != UNKNOWN].value_counts().index[:MOST_LEVELS]
    text = text.where(text.isin([*common, UNKNOWN]), OTHER)
    return {level: (text == level).to_numpy() for level in [*natsorted(common), OTHER, UNKNOWN]}
