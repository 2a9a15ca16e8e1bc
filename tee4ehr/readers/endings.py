"""How stays ended, where a database tells of a death both at the discharge and with the person."""

import numpy as np
import pandas as pd

from drift.tables.meanings import DEATH
from tee4ehr.readers.assembly.records import EXAMPLES, Ledger

DAY, SECOND, YEAR = pd.Timedelta(days=1), pd.Timedelta(seconds=1), pd.Timedelta(days=366)
GRACE = pd.Timedelta(hours=1)
"""A death is often certified a little after the stay was closed."""
NEVER = r"\b(?:9999|4712|2999)\b"
"""The years by which databases say that something hasn't ended."""
UNKNOWN = "Nothing tells who died, so the stays have no outcome."


def says_died(words: str) -> str:
    """SQL for whether a discharge's words name a death."""
    words = f"lower({words})"
    return rf"coalesce(regexp_matches({words}, '{DEATH}') AND NOT regexp_matches({words}, '\b(not|no|non)\b'), false)"


def with_times(visits: pd.DataFrame, table: str, ledger: Ledger) -> pd.DataFrame:
    """The visits that have an id, a start, and no end or a readable one. An end in the far future is none.

    `admitted_unread` and `discharged_unread` hold the texts that are no times.
    """
    unread = visits["discharged_unread"].astype("str")
    problems = {
        "no id": visits["patient_id"].isna(),
        "its start is missing or can't be read": visits["admitted"].isna(),
        "its end can't be read": unread.notna() & ~unread.str.contains(NEVER),
    }
    texts, kept = ["admitted_unread", "discharged_unread"], pd.Series(True, visits.index)
    for reason, marked in problems.items():
        if len(rows := visits.loc[marked & kept, ["patient_id", *texts]]):
            shown = rows.head(EXAMPLES)
            ledger.dropped[f"{table}: {reason}"] = len(rows)
            ledger.examples[f"{table}: {reason}"] = [
                ", ".join(row.dropna())[:200] for _, row in shown.iterrows()
            ]
            ledger.example_ids += list(shown["patient_id"].dropna())
        kept &= ~marked
    visits, now = visits[kept].drop(columns=texts).reset_index(drop=True), pd.Timestamp.now()
    unended = (visits["discharged"] > now + 10 * YEAR) & (visits["admitted"] <= now)
    return visits.assign(discharged=visits["discharged"].mask(unended))


def without_enclosed(stays: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """A visit that lies within another of the person's is part of that admission, and so is its death.

    Only an end with a time of day can enclose, since two stays may share a day.
    """
    ordered = stays.sort_values(["admitted", "discharged", "patient_id"], ascending=[True, False, True])
    person, end = ordered["person_id"], ordered["discharged"]
    reach = end.mask(ordered["discharged_day"].eq(True)).groupby(person).cummax()
    enclosed = end <= reach.groupby(person).ffill().groupby(person).shift()
    admission = ordered["patient_id"].mask(enclosed).groupby(person).ffill()
    died = ordered["died"].astype(float).groupby(admission).transform("max")
    ledger.note(enclosed.sum(), "Visits within another stay of the same person, taken as part of it")
    return stays.assign(died=died.fillna(stays["died"].astype(float)))[~enclosed.reindex(stays.index)]


def with_outcomes(stays: pd.DataFrame, ledger: Ledger, *, deaths_listed: bool) -> pd.DataFrame:
    """Gives `outcome` and `outcome_time` in place of these columns:

    `died` is 1 where the discharge was by death, 0 where it was to a named place, and else null.
    `death` is the person's time of death. `death_day` and `discharged_day` mark times known only to the day, of
    which a death stands at the first second and a discharge at the last. `dead` is optional, and marks a death that
    may have no time.

    Where a death can't be placed, the person's last stay may have been fatal, and its outcome is unknown. So it is
    for a stay that lacks its end though `still_open`, which is optional too, says that it has ended.
    """
    stays = stays.copy()
    said, death = stays.pop("died").astype(float), stays.pop("death")
    death_day, end_day = stays.pop("death_day").eq(True), stays.pop("discharged_day").eq(True)
    dead = death.notna() | (stays.pop("dead").fillna(False).astype(bool) if "dead" in stays else False)
    start, end = stays["admitted"], stays["discharged"]
    if "still_open" in stays:
        death = death.mask(end.isna() & ~stays["still_open"] & (said != 1))
    latest = death.mask(death_day, death + DAY - SECOND)
    following = stays.sort_values(["admitted", "patient_id"]).groupby("person_id")["admitted"].shift(-1)
    following = following.reindex(stays.index)
    overlaps = following < end.mask(end_day, end - DAY + SECOND)
    ledger.note(overlaps.sum(), "Stays that overlap the person's next, so that one admission may count twice")
    moved_on = (following <= latest) & ~overlaps
    left_that_day = (said == 0) & (death_day | end_day) & (end - death < DAY)
    after = death > end.mask(said.isna() & ~death_day & ~end_day, end + GRACE)
    during = (latest >= start) & ~after & ~moved_on & ~left_that_day
    died = during | (said == 1)
    # A discharge by death may carry only the day, so the stay lasts until a later time of that death.
    fits = (latest >= start) & ~(death > end + DAY)
    time = latest.mask(death_day & (end < latest), end.mask(end < death, death)).where(fits, end).where(died)
    ledger.note(
        (~died & ((death - end).abs() < DAY)).sum(), "Stays that were left alive within a day of a death"
    )
    ledger.note(
        (~died & (latest < start)).sum(), "Stays after the person's recorded death, taken as survived"
    )
    ledger.note(
        (during & (said == 0)).sum(), "Deaths during a stay whose discharge names a place, taken as deaths"
    )
    unplaced = dead & said.isna() & ~died & following.isna() & (death.isna() | start.isna())
    ledger.note(unplaced.sum(), "Last stays of people who died at an unknown time, so the outcome is unknown")
    known = deaths_listed or bool(died.any())
    if not known:
        ledger.notes.append(UNKNOWN)
    return stays.assign(
        discharged=end.mask(time.notna() & ~(time <= end), time),
        outcome=died.astype(float).mask(unplaced) if known else np.nan,
        outcome_time=time,
    )
