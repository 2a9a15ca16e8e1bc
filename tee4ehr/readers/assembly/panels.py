"""One panel whose tests were stamped over a few minutes."""

import numpy as np
from duckdb import DuckDBPyConnection

from tee4ehr.cohort.stays import run_starts
from tee4ehr.readers.assembly.records import Ledger, single

TOLERANCES = (1, 2, 3, 5, 10, 15, 20, 30)
CLOSE = 10.001  # minutes
SAMPLE_STAYS = 5000
SLACK = 1e-6  # hours; keeps a gap of exactly the tolerance inside it
STAMPS = "SELECT DISTINCT number, hour FROM named JOIN variables USING (code) WHERE problem IS NULL AND event"


def propose_merge(database: DuckDBPyConnection) -> float:
    """The minutes that nearly all clusters of close stamps span, or 0 where short gaps don't heap up."""
    every = 1 + single(database, "SELECT count(*) FROM stays")[0] // SAMPLE_STAYS
    stamps = database.sql(f"{STAMPS} AND number % {every} = 0 ORDER BY ALL").fetchnumpy()
    minute = 60 * np.asarray(stamps["hour"])
    gap = np.where(run_starts(np.asarray(stamps["number"])), np.inf, np.diff(minute, prepend=0))
    short = np.count_nonzero(gap <= CLOSE)
    beyond = np.count_nonzero(gap <= 2 * CLOSE) - short
    if short < max(5.0, 0.15 * len(gap), 4.0 * int(beyond)):
        return 0.0
    first = np.flatnonzero(gap > CLOSE)
    spans = np.maximum.reduceat(minute, first) - minute[first]
    needed = np.quantile(spans, 0.97) - 60 * SLACK
    return float(next((tolerance for tolerance in TOLERANCES if tolerance >= needed), 0))


def merged(database: DuckDBPyConnection, minutes: float, window: float | None, ledger: Ledger) -> str:
    """A query for the kept rows, with each panel at its first stamp. Values stay unknown until their own.

    A panel spans at most `minutes`, so that a stream of close stamps doesn't chain, and never the window's end.
    """
    if not minutes:
        return "FROM kept"
    span = minutes / 60 + SLACK
    database.execute(
        f"""CREATE TABLE moves AS
        WITH stamps AS (SELECT *, hour > '{window or np.inf}'::DOUBLE AS late FROM ({STAMPS})),
        gaps AS (SELECT *, hour - lag(hour) OVER (PARTITION BY number, late ORDER BY hour) AS gap FROM stamps),
        runs AS (
            SELECT *, max(CASE WHEN gap IS NULL OR gap > {span} THEN hour END)
                OVER (PARTITION BY number ORDER BY hour) AS run
            FROM gaps
        )
        SELECT number, hour, min(hour) OVER (PARTITION BY number, run, floor((hour - run) / {span})) AS panel
        FROM runs QUALIFY panel < hour"""
    )
    moved = single(database, "SELECT count(*) FROM moves")[0]
    ledger.note(moved, f"Stamps merged into a panel that began up to {minutes:g} minutes earlier")
    return """SELECT number, CASE WHEN event THEN coalesce(panel, hour) ELSE hour END AS hour, code, value, known_hour
        FROM kept JOIN variables USING (code) LEFT JOIN moves USING (number, hour)"""
