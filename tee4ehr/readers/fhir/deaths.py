"""Death in hospital, from the discharge disposition and from the Patient's time of death."""

import numpy as np
import pandas as pd

from tee4ehr.readers.assembly.records import Ledger

DAY = pd.Timedelta(days=1)
LAST_SECOND = pd.Timedelta(seconds=86_399)


def with_deaths(
    visits: pd.DataFrame, admission: np.ndarray, is_stay: np.ndarray, ledger: Ledger
) -> pd.DataFrame:
    """The stays, with `outcome` and `outcome_time`. One that is part of an `admission` ends as that does."""
    said = visits.index.isin(admission[visits["said_dead"].to_numpy(dtype=bool)])
    ends = _ends(visits.assign(said_dead=said)[admission == np.arange(len(visits))])
    stays = visits[is_stay].copy()
    ends = ends.reindex(admission[is_stay]).set_axis(stays.index)
    if len(stays) and not visits[["said_dead", "said_alive"]].any(axis=None) and visits["dead"].isna().all():
        ledger.notes.append("No discharge disposition and no death is recorded, so the outcome is unknown.")
        ends["outcome"] = np.nan
    died, whole = ends["outcome"] == 1, admission[is_stay] == stays.index
    until_death = died & (stays["still_open"] | (whole & ~(stays["discharged"] >= ends["outcome_time"])))
    stays["discharged"] = ends["outcome_time"].where(until_death).fillna(stays["discharged"])
    stays["still_open"] &= ~died
    return stays.join(ends)


def _ends(visits: pd.DataFrame) -> pd.DataFrame:
    """A death that is known only to the day of discharge counts, unless the patient is said to have left alive."""
    start, end, death = visits["admitted"], visits["discharged"], visits["died"]
    first_day, last_day, day = (
        visits[name].dt.normalize() for name in ("admitted_local", "discharged_local", "died_local")
    )
    timed, going_on = visits["died_local"] > day, visits["still_open"]
    begun = (timed & (start <= death)) | (~timed & (first_day <= day))
    latest = start == start.where(begun | day.isna()).groupby(visits["person_id"]).transform("max")
    by_the_clock = timed & ~visits["stop_day"]
    left_before = visits["said_alive"] & (
        day >= last_day - DAY
    )  # The discharge may be dated in another zone.
    by_the_day = ~by_the_clock & latest & (day <= last_day) & ~left_before
    before_the_end = (by_the_clock & (death <= end)) | by_the_day
    died = visits["said_dead"] | (begun & (before_the_end | (going_on & latest)))
    end_of_day = day + LAST_SECOND - (visits["admitted_local"] - start)
    time = death.where(timed & ~(death - end > DAY)).fillna(end_of_day.where(~(day >= last_day)))
    may_have = visits["dead"].fillna(False).astype(bool) & (
        start.isna() | (latest & (day.isna() | end.isna()))
    )
    unknown = ~died & ~visits["said_alive"] & (may_have | ~visits["has_patient"])
    return pd.DataFrame(
        {
            "outcome": died.astype(float).mask(unknown),
            "outcome_time": time.where(begun).fillna(end).where(died),
        }
    )
