"""The unit that a stay was admitted to. Later ones would tell how it went on."""

import pandas as pd
from duckdb import DuckDBPyConnection

GRACE = pd.Timedelta(hours=1)
"""A bed is often booked a little after the admission."""


def first_units(database: DuckDBPyConnection, moves: str, stays: pd.DataFrame) -> pd.Series:
    """The query has `key`, `unit` and `entered`. A first unit counts if it alone is first, and was entered in time."""
    first = database.sql(
        f"""SELECT key, min(unit) AS unit, min(entered) AS entered FROM (
            FROM ({moves}) WHERE unit IS NOT NULL AND entered IS NOT NULL
            QUALIFY entered = min(entered) OVER (PARTITION BY key)
        ) GROUP BY key HAVING min(unit) = max(unit)"""
    ).df()
    first = first.astype({"key": "str", "unit": "str"}).set_index("key").reindex(stays["patient_id"])
    first = first.set_axis(stays.index)
    return first["unit"].where(first["entered"] <= stays["admitted"] + GRACE)
