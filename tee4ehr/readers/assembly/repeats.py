"""Rows that were exported more than once."""

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from tee4ehr.readers.assembly.records import Ledger, single

KEY = "number, hour, code, value"
MOST_HASHES = 125_000_000


def drop_repeats(database: DuckDBPyConnection, ledger: Ledger) -> None:
    """Makes the view `kept`. Of rows that agree in stay, time, variable and value, the first known stays.

    Only rows that share their hash with another are grouped: grouping them all would spill to disk.
    """
    database.execute(
        f"""CREATE VIEW hashed AS
        SELECT {KEY}, greatest(known_hour, hour) AS known_hour, line, hash({KEY}) AS hash
        FROM named WHERE problem IS NULL;
        CREATE TABLE shared (hash UBIGINT)"""
    )
    shares = 1 + single(database, "SELECT count(*) FROM records")[0] // MOST_HASHES
    for share in range(shares):
        found = _repeated(database, f"SELECT hash FROM hashed WHERE hash % {shares} = {share}")
        database.from_df(pd.DataFrame({"hash": found})).insert_into("shared")
    database.execute(
        f"""CREATE TABLE grouped AS
        SELECT {KEY}, min(known_hour) AS known_hour, count(*) - 1 AS repeats, max(line) AS line
        FROM hashed SEMI JOIN shared USING (hash) GROUP BY {KEY};
        CREATE VIEW kept AS
        SELECT {KEY}, known_hour FROM hashed ANTI JOIN shared USING (hash)
        UNION ALL SELECT {KEY}, known_hour FROM grouped"""
    )
    ledger.drop(
        database,
        """SELECT 'exact repeat of another row' AS problem, repeats AS rows, line, patient_id AS who,
                  'hour ' || round(hour, 2) AS time, name AS variable, value::VARCHAR AS value
        FROM grouped JOIN stays USING (number) JOIN variables USING (code) WHERE repeats > 0""",
    )


def _repeated(database: DuckDBPyConnection, query: str) -> np.ndarray:
    gathered = bytearray()  # grows in place, where joining the batches would hold them twice
    for batch in database.sql(query).to_arrow_reader(2**20):
        gathered += batch["hash"].to_numpy().tobytes()
    hashes = np.frombuffer(gathered, np.uint64)
    hashes.sort()
    return hashes[1:][hashes[1:] == hashes[:-1]]
