"""Death in hospital, from the discharge disposition and from the Patient's time of death."""

import numpy as np
import pandas as pd

from tee4ehr.readers.assembly.records import Ledger
from tee4ehr.readers.endings import with_outcomes


def with_deaths(
    visits: pd.DataFrame, admission: np.ndarray, is_stay: np.ndarray, ledger: Ledger
) -> pd.DataFrame:
    """The stays, with `outcome` and `outcome_time`. One that is part of an `admission` ends as that does."""
    said = visits.index.isin(admission[visits["said_dead"].to_numpy(dtype=bool)])
    recorded = (
        not is_stay.any()
        or visits[["said_dead", "said_alive"]].any(axis=None)
        or visits["dead"].notna().any()
    )
    ends = _ends(visits.assign(said_dead=said)[admission == np.arange(len(visits))], ledger, bool(recorded))
    stays = visits[is_stay].copy()
    ends = ends.reindex(admission[is_stay]).set_axis(stays.index)
    died = ends["outcome"] == 1
    as_its_admission = (admission[is_stay] == stays.index) | (died & stays["still_open"])
    return stays.assign(
        discharged=stays["discharged"].mask(as_its_admission, ends["discharged"]),
        still_open=stays["still_open"] & ~died,
        outcome=ends["outcome"],
        outcome_time=ends["outcome_time"],
    )


def _ends(visits: pd.DataFrame, ledger: Ledger, recorded: bool) -> pd.DataFrame:
    start, local = visits["admitted"], visits["died_local"]
    whole_day = local == local.dt.normalize()
    told = visits[["patient_id", "person_id", "admitted", "discharged", "still_open", "dead"]].assign(
        died=visits["said_dead"].astype(float).where(visits["said_dead"] | visits["said_alive"]),
        death=visits["died"].mask(whole_day, local - (visits["admitted_local"] - start)),
        death_day=whole_day,
        discharged_day=visits["stop_day"],
    )
    ends = with_outcomes(told, ledger, deaths_listed=recorded)
    return ends.assign(outcome=ends["outcome"].mask(told["died"].isna() & ~visits["has_patient"]))
