"""One panel whose tests were stamped over a few minutes."""

import numpy as np
from duckdb import DuckDBPyConnection

from tee4ehr.readers.assembly.records import Ledger, single

TOLERANCES = (1, 2, 3, 5, 10, 15)
SAMPLE_STAYS = 5000
SLACK = 1e-6  # hours; keeps a gap of exactly the tolerance inside it
STAMPS = "SELECT DISTINCT number, hour FROM kept JOIN variables USING (code) WHERE event"


def propose_merge(database: DuckDBPyConnection) -> float:
    """The minutes after which short gaps between events die out, or 0 where there is no heap of short gaps."""
    every = 1 + single(database, "SELECT count(*) FROM stays")[0] // SAMPLE_STAYS
    minutes = database.sql(
        f"""SELECT 60 * (hour - lag(hour) OVER (PARTITION BY number ORDER BY hour) - {SLACK}) AS gap
        FROM ({STAMPS} AND number % {every} = 0) QUALIFY gap IS NOT NULL"""
    ).fetchnumpy()["gap"]
    short = np.count_nonzero(minutes <= TOLERANCES[-1])
    beyond = np.count_nonzero(minutes <= 2 * TOLERANCES[-1]) - short
    if short < max(5, 0.15 * len(minutes), 4 * beyond):
        return 0.0
    return float(next(t for t in TOLERANCES if np.count_nonzero(minutes <= t) >= 0.99 * (short - beyond)))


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
