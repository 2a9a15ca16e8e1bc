"""The files of a MEDS folder, each checked with its schema in the `meds` package."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import meds
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection
from flexible_schema import SchemaValidationError, TableValidationError

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.cohort.splits import ROLES, SPELLINGS, TRAIN, VAL
from tee4ehr.readers.assembly.records import Ledger

BATCH = 2**18
EVERY = 7
"""Without a tuning split, every seventh training subject is held out for it."""
STANDARD = ["subject_id", "time", "code", "numeric_value", "text_value"]
EXTRA = {
    "unit": "VARCHAR",
    "hadm_id": "VARCHAR",
    "icustay_id": "VARCHAR",
    "stay_id": "VARCHAR",
    "hour": "DOUBLE",
    "known_hour": "DOUBLE",
    "exact_value": "DOUBLE",
}
"""Columns that the standard leaves open: MIMIC-IV's, and those of `export`."""


def parquet_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*.parquet") if file.is_file())
    return sorted(
        file for file in files if not any(part[0] == "." for part in file.relative_to(folder).parts)
    )


def header(file: Path) -> list[str]:
    with _checking(file):
        return pq.read_schema(file).names


def load_events(root: Path, database: DuckDBPyConnection, progress: Progress) -> None:
    """Makes the table `events`. A 32-bit value is read by its shortest decimal, so that 7.35 stays 7.35."""
    database.execute(
        f"""CREATE TABLE events (
            subject_id BIGINT, time TIMESTAMP, code VARCHAR, numeric_value DOUBLE, text_value VARCHAR,
            {", ".join(f"{name} {kind}" for name, kind in EXTRA.items())}
        )"""
    )
    shards = parquet_files(root / meds.data_subdirectory)
    for number, shard in enumerate(shards):
        progress(number / len(shards), "Reading the events")
        names = [name for name in header(shard) if name in STANDARD or name in EXTRA]
        special = {
            "numeric_value": "if(isfinite(numeric_value), numeric_value::VARCHAR::DOUBLE, NULL)",
            "text_value": "if(length(text_value) <= 30, text_value, NULL)",
        } | {name: f"try_cast({name} AS {kind})" for name, kind in EXTRA.items()}
        selected = ", ".join(f"{special.get(name, name)} AS {name}" for name in names)
        with _checking(shard), pq.ParquetFile(shard) as file:
            for batch in file.iter_batches(BATCH, columns=names):
                database.register("batch", _aligned(meds.DataSchema, pa.Table.from_batches([batch])))
                database.execute(f"INSERT INTO events BY NAME SELECT {selected} FROM batch")
                database.unregister("batch")


def checked_table(file: Path, schema: Any, columns: list[str]) -> pd.DataFrame:
    """Only these columns are checked, since files of older versions have more than their schema now allows."""
    there = [name for name in columns if name in header(file)]
    with _checking(file), pq.ParquetFile(file) as table:
        return _aligned(schema, table.read(there)).to_pandas()


def dataset_name(root: Path) -> str:
    file = root / meds.dataset_metadata_filepath
    if not file.is_file():
        return ""
    try:
        return str(json.loads(file.read_bytes()).get("dataset_name") or "")
    except (ValueError, AttributeError) as error:
        raise InputError("metadata/dataset.json is no JSON object. Mend or remove it.") from error


def descriptions(root: Path) -> dict[str, str]:
    file = root / meds.code_metadata_filepath
    if not file.is_file() or "description" not in header(file):
        return {}
    table = checked_table(file, meds.CodeMetadataSchema, ["code", "description"]).dropna()
    return dict(zip(table["code"], table["description"], strict=True))


def roles(root: Path, ledger: Ledger) -> pd.Series:
    """Each subject's train, val or test: from the file of splits, or else from the folders of the shards."""
    file, data = root / meds.subject_splits_filepath, root / meds.data_subdirectory
    if file.is_file():
        parts = [checked_table(file, meds.SubjectSplitSchema, ["subject_id", "split"])]
    else:
        folders = {shard: shard.relative_to(data).parts[0] for shard in parquet_files(data)}
        parts = [
            pd.read_parquet(shard, columns=["subject_id"]).drop_duplicates().assign(split=folder)
            for shard, folder in folders.items()
            if SPELLINGS.get(folder, folder) in ROLES
        ]
    if not parts:
        return pd.Series(dtype="str")
    table = pd.concat(parts).drop_duplicates().sort_values("subject_id").astype("str")
    role = table.set_index("subject_id")["split"].str.lower().replace(SPELLINGS)
    if role.index.has_duplicates:
        raise InputError(f"The subject {role.index[role.index.duplicated()][0]} is in more than one split.")
    ledger.note((~role.isin(ROLES)).sum(), "Subjects in a split other than train, tuning and held_out")
    role = role[role.isin(ROLES)].copy()
    if not (role == VAL).any():
        moved = role.index[role == TRAIN][::EVERY]
        role[moved] = VAL
        ledger.note(len(moved), "Training subjects set aside for validation, as there is no tuning split")
    return role


def _aligned(schema: Any, table: pa.Table) -> pa.Table:
    """`align` casts the columns, and may then leave the blanks unchecked."""
    aligned = schema.align(table)
    schema.validate(aligned)
    return aligned


@contextmanager
def _checking(file: Path) -> Iterator[None]:
    try:
        yield
    except (SchemaValidationError, TableValidationError) as error:
        why = " ".join(str(error).split())[:200].rstrip(".")
        raise InputError(f"{file.parent.name}/{file.name} doesn't follow the MEDS schema. {why}.") from error
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.parent.name}/{file.name} is damaged, or no Parquet file.") from error
