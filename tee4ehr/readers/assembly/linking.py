"""Gives each record its stay and its hour in it, or the reason why it has none."""

import pandas as pd
from duckdb import DuckDBPyConnection

from tee4ehr.readers.assembly.records import UNMET, Ledger, single, store
from tee4ehr.readers.assembly.stored import STORED_END

LEFT_OUT = "__left_out"
"""Marks the listed stays that a condition leaves out. They are there so that no other stay gets their rows."""

TOO_EARLY = "before admission, by more than the look-back"


def link(database: DuckDBPyConnection, stays: pd.DataFrame, look_back: float, ledger: Ledger) -> None:
    """Makes the table `stays` and the view `linked`.

    A row without a stay goes to the person's stay that was going on, or else to one that began within the look-back.
    """
    spans = stays.reindex(columns=["patient_id", "person_id", "admitted", "discharged"]).astype(
        {"patient_id": "str", "person_id": "str", "admitted": "M8[us]", "discharged": "M8[us]"}
    )
    if STORED_END in stays:
        spans["discharged"] = spans["discharged"].fillna(stays[STORED_END])
    left_out = stays.reindex(columns=[LEFT_OUT])[LEFT_OUT].eq(True)
    store(database, "stays", spans.assign(number=range(len(spans)), left_out=left_out))
    database.execute(
        f"""
        CREATE TABLE links AS
        WITH spans AS (
            SELECT number, person_id, admitted, coalesce(
                discharged,
                lead(admitted) OVER (PARTITION BY person_id ORDER BY admitted) - INTERVAL 1 MICROSECOND,
                'infinity'
            ) AS ended
            FROM stays
        ), candidates AS (
            SELECT person, stamp, number, stamp < admitted AS early
            FROM (
                SELECT person, stamp, if(bool_or(whole_day), stamp - INTERVAL 86399 SECOND, stamp) AS soonest
                FROM records WHERE stay IS NULL GROUP BY person, stamp
            )
            JOIN spans ON person = person_id
                AND stamp >= admitted - to_seconds({look_back * 3600}) AND soonest <= ended
            QUALIFY early = min(early) OVER (PARTITION BY person, stamp)
        )
        SELECT person, stamp, min(number) AS number, count(*) AS matches FROM candidates GROUP BY ALL;

        CREATE VIEW linked AS
        WITH placed AS (
            SELECT records.*, matches, coalesce(own.number, links.number) AS number
            FROM records
            LEFT JOIN stays AS own ON stay = patient_id
            LEFT JOIN links ON (CASE WHEN stay IS NULL THEN records.person END) = links.person
                AND records.stamp = links.stamp
        ), timed AS (
            SELECT placed.* REPLACE (coalesce(hour, epoch(stamp - admitted) / 3600) AS hour),
                   coalesce(result_hour, epoch(result_stamp - admitted) / 3600) AS known_hour, left_out
            FROM placed LEFT JOIN stays USING (number)
        )
        SELECT * REPLACE (CASE
            WHEN left_out THEN 'its stay {UNMET}'
            WHEN problem IS NOT NULL THEN problem
            WHEN stay IS NULL AND person IS NULL THEN 'no patient id'
            WHEN variable IS NULL THEN 'no variable'
            WHEN stamp IS NULL AND hour IS NULL THEN 'no time'
            WHEN number IS NULL AND stay IS NOT NULL THEN 'its stay is not listed'
            WHEN number IS NULL THEN 'unmatched: the person had no admission at that time'
            WHEN matches > 1 THEN 'ambiguous: fits several admissions of the person'
            WHEN hour IS NULL THEN 'its stay has no admission time'
            WHEN hour < -{look_back} THEN '{TOO_EARLY}'
        END AS problem) FROM timed
        """
    )
    early, by_person = single(
        database, "SELECT count(*) FILTER (hour < 0), count(matches) FROM linked WHERE problem IS NULL"
    )
    ledger.note(
        by_person, f"Rows linked to a stay by person and time, with a look-back of {look_back:g} hours"
    )
    ledger.note(early, f"Rows from up to {look_back:g} hours before admission, which count at hour 0")
