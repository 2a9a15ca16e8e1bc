"""Which stays there are, when each began, and when it ended."""

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from drift.errors import InputError, Option
from tee4ehr.cohort.cautions import TAKEN_TO_HAVE_ENDED
from tee4ehr.cohort.part import END_GIVEN, START
from tee4ehr.readers.assembly.linking import LEFT_OUT
from tee4ehr.readers.assembly.panels import SAMPLE_STAYS
from tee4ehr.readers.assembly.records import NO_VALUES, Ledger, RawRecords, single
from tee4ehr.readers.assembly.stored import RECALLED, STORED_END, recall

FROM_FIRST_ROW = "Stays without an admission time, timed from their first row"
HOUR = pd.Timedelta(hours=1)
CHARTED = f"FROM named WHERE (problem IS NULL OR problem = '{NO_VALUES}') AND hour IS NOT NULL"
DENSE = 2.0
"""Hours. Where hardly a pause between rows is longer, a stay ends soon after its last row."""


def list_stays(
    records: RawRecords,
    listed: pd.DataFrame | None,
    listed_only: bool,
    stored: pd.DataFrame | None,
    *,
    check_ids: bool,
) -> pd.DataFrame:
    """The listed stays and those that only the records name. Without an admission time, the first row's counts."""
    seen = records.database.sql(
        """SELECT stay AS patient_id, min(person) AS person_id, min(stamp) AS admitted
        FROM records WHERE stay IS NOT NULL AND problem IS NULL AND (stamp IS NOT NULL OR hour IS NOT NULL)
        GROUP BY stay ORDER BY stay"""
    ).df()
    seen = seen.astype({"patient_id": "str", "person_id": "str"}).set_index("patient_id")
    has_table = listed is not None
    if stored is not None:
        arriving = seen.index if listed is None else seen.index.union(listed["patient_id"].astype("str"))
        _check_zeros(
            stored.index[~stored.index.isin(arriving)],
            arriving[stored.index.get_indexer(arriving) < 0],
            "the stored records",
        )
        listed = recall(records.database, listed, stored)
    if listed is None:
        stays = seen[[]].reset_index()
    else:
        stays = listed.astype({"patient_id": "str"}).reset_index(drop=True)
        repeated = stays["patient_id"][stays["patient_id"].duplicated()]
        if len(repeated):
            raise InputError(f"The stay '{repeated.iloc[0]}' is listed more than once, with different facts.")
        if "discharged" in stays and "still_open" not in stays:
            stays["still_open"] = stays["discharged"].isna()
        unlisted = seen.index.difference(pd.Index(stays["patient_id"]))
        if len(unlisted) and has_table and check_ids:
            _check_ids(stays["patient_id"], seen.index, unlisted)
        if len(unlisted) and not listed_only:
            records.ledger.note(
                len(unlisted), "Stays that the patient table lacks, so their outcome is unknown"
            )
            stays = pd.concat([stays, pd.DataFrame({"patient_id": unlisted})], ignore_index=True)
    for name in ("person_id", "admitted"):
        found = seen[name].reindex(stays["patient_id"]).reset_index(drop=True)
        if found.notna().any():
            if name == "admitted":
                lacking = found.notna() & (stays[name].isna() if name in stays else True)
                records.ledger.note(lacking.sum(), FROM_FIRST_ROW)
            stays[name] = stays[name].fillna(found) if name in stays else found
    return stays


def finish_stays(
    database: DuckDBPyConnection,
    stays: pd.DataFrame,
    window: float | None,
    ledger: Ledger,
    stored: pd.DataFrame | None,
    ends: str | None,
) -> pd.DataFrame:
    """With `end_hour`, and where the times are given `outcome_hour` and `still_open`.

    `ends` is as in the options, or `ask`. It counts only where no stay's end is given.
    """
    found = database.sql(f"SELECT number, greatest(max(hour), 0) AS last {CHARTED} GROUP BY number").df()
    if LEFT_OUT in stays:
        ledger.note(stays[LEFT_OUT].eq(True).sum(), "Stays that the conditions leave out")
        stays = stays[stays[LEFT_OUT].ne(True)].drop(columns=LEFT_OUT)
    last = found.set_index("number")["last"].reindex(stays.index)
    if RECALLED in stays:
        arrived = stays[RECALLED].isna() | last.notna()
        stays, last = stays[arrived].drop(columns=[RECALLED, STORED_END]), last[arrived]
    new = np.full(len(stays), True) if stored is None else stored.index.get_indexer(stays["patient_id"]) < 0
    ledger.note((last.isna() & new).sum(), "Stays without any observation")
    stays, last = stays.copy(), last.fillna(0)
    stamped = single(database, "SELECT count(stamp) FROM records")[0] or (
        stored is not None and stored["stamped"].any()
    )
    if stamped and "admitted" in stays:
        stays[START] = stays["admitted"]
    for stamp, hour in (("discharged", "end_hour"), ("outcome_time", "outcome_hour")):
        if stamp in stays and "admitted" not in stays:
            ledger.notes.append(f"Without a time of admission, '{stamp}' gives no hour and is left out.")
            del stays[stamp]
        elif stamp in stays:
            stays[hour] = (stays.pop(stamp) - stays["admitted"]) / HOUR
    end = stays.get("end_hour", pd.Series(np.nan, stays.index))
    ledger.note((end < 0).sum(), "Stays that end before they begin, taken to end at their last row")
    if "still_open" in stays and end.notna().any():
        untold = end.isna() & stays["still_open"].ne(True) & new
        ledger.note(untold.sum(), "Stays that ended at an unknown time, taken to end at their last row")
    end = end.where(end >= 0)
    if "still_open" in stays:
        stays["still_open"] = going_on = stays["still_open"].eq(True)
        ledger.note(
            (going_on & new).sum(), "Stays still open, whose outcome is unknown unless it was reached"
        )
        if "outcome" in stays:
            stays["outcome"] = stays["outcome"].mask(going_on & (stays["outcome"] == 0))
    ledger.note((last > end).sum(), "Stays with rows after their end, which are kept but reach no model")
    cut_at_window = window and last.max() <= window and (stored is None or (stored["hours"] == window).all())
    if window and ends == "after-window" and end.isna().all():
        ledger.notes.append("No end of stay is given, and all stays are said to outlast the window.")
        last = last.clip(lower=window)
    elif cut_at_window and end.isna().all() and ends != "last-row":
        ledger.notes.append(
            "No end of stay is given and no row lies past the window, so all stays count as lasting it."
        )
        last[:] = window
    elif window and end.isna().all() and new.any():
        if ends == "ask" and "still_open" not in stays and (short := int((last[new] < window).sum())):
            _doubt_ends(database, stays, short, window, ledger)
        ledger.notes.append("No end of stay is given, so each stay is taken to end at its last row.")
    return stays.assign(end_hour=end.fillna(last), **{END_GIVEN: end.notna()})


def _doubt_ends(
    database: DuckDBPyConnection, stays: pd.DataFrame, short: int, window: float, ledger: Ledger
) -> None:
    """The last row tells a stay's end only where rows are close together. Otherwise the healthiest would be lost."""
    (pause,) = single(
        database,
        f"""SELECT quantile_cont(pause, 0.95) FROM (
            SELECT hour - lag(hour) OVER (PARTITION BY number ORDER BY hour) AS pause
            FROM (SELECT DISTINCT number, hour {CHARTED} AND number % {1 + len(stays) // SAMPLE_STAYS} = 0)
        ) WHERE pause > 0.25""",
    )
    if pause is not None and pause <= DENSE:
        return
    doubt = (
        f"No end of stay is given, and {short:,} of {len(stays):,} stays have no row after hour {window:g}"
    )
    if "outcome" in stays and stays["outcome"].notna().any():
        raise InputError(
            f"{doubt}. They may have left, or only have had no more tests. Name the column of the ends with ",
            Option("map", "discharged=COLUMN"),
            ", or say with ",
            Option("ends"),
            " whether each ended at its last row (last-row) or all outlasted the window (after-window).",
        )
    ledger.cautions.append(f"{doubt}. {TAKEN_TO_HAVE_ENDED}")


def _check_zeros(idle: pd.Index, unknown: pd.Index, where: str) -> None:
    idle = idle[idle.str.lstrip("0").isin(unknown.str.lstrip("0"))]
    unpadded = dict(zip(idle.str.lstrip("0"), idle, strict=True))
    if alike := [(each, unpadded[each.lstrip("0")]) for each in unknown if each.lstrip("0") in unpadded]:
        raise InputError(
            f"The id '{alike[0][0]}' is '{alike[0][1]}' in {where}: one file has lost its leading zeros, "
            "as spreadsheets do. Export the ids as text."
        )


def _check_ids(listed: pd.Series, seen: pd.Index, unlisted: pd.Index) -> None:
    _check_zeros(pd.Index(listed[~listed.isin(seen)]), unlisted, "the patient table")
    if len(unlisted) == len(seen):
        raise InputError(
            f"No id of the patient table, such as '{listed.iloc[0]}', occurs among the observations, "
            f"which have ids such as '{seen[0]}'. Say which columns hold the ids with ",
            Option("map"),
            ".",
        )
