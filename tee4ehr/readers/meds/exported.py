"""A MEDS folder that `export` wrote. Beside the standard's files it keeps what they can't hold."""

from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from drift.errors import InputError
from tee4ehr.cohort import Settings
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.meds.files import header, parquet_files

SETTINGS, STAYS = "metadata/tee4ehr_settings.json", "metadata/tee4ehr_stays.parquet"
CONVERTER = "tee4ehr"
COLUMNS = ["stay_id", "hour", "known_hour", "exact_value"]


def settings_of(root: Path) -> Settings | None:
    if not (root / SETTINGS).is_file():
        return None
    try:
        return Settings.model_validate_json((root / SETTINGS).read_bytes())
    except ValidationError as error:
        raise InputError(f"{SETTINGS} is damaged. Remove it to import without.") from error


def is_whole(root: Path) -> bool:
    """Whether the table of stays and the extra columns are still there. Other MEDS tools may drop them."""
    if not (root / STAYS).is_file() or not {"patient_id", "end_hour"} <= set(header(root / STAYS)):
        return False
    return all(set(COLUMNS) <= set(header(shard)) for shard in parquet_files(root / "data"))


def restore(root: Path, records: RawRecords) -> pd.DataFrame:
    """Adds the records and returns the stays that are still in the data. A value that was edited counts as edited."""
    records.add_query(
        """SELECT stay_id AS stay, hour, known_hour AS result_hour, code AS variable,
            if(try_cast(exact_value AS FLOAT) IS NOT DISTINCT FROM numeric_value::FLOAT, exact_value, numeric_value)
                AS value
        FROM events WHERE hour IS NOT NULL OR (stay_id IS NULL AND time IS NOT NULL)"""
    )
    stays, there = (
        pd.read_parquet(root / STAYS),
        records.database.sql("SELECT DISTINCT stay_id FROM events").df(),
    )
    records.database.execute("DROP TABLE events")
    return stays[stays["patient_id"].isin(there["stay_id"])]
