"""The files of a MEDS folder, each checked with its schema in the `meds` package."""

import json
from collections.abc import Iterable, Iterator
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
from tee4ehr.readers.meds.layouts.layout import Code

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
OF_LAYOUTS = {"visit_id": "VARCHAR", "end": "TIMESTAMP", "table": "VARCHAR", "comments": "VARCHAR"}
"""Those that are loaded only for a layout that reads them."""
WHOLE_NUMBERS = ("hadm_id", "icustay_id", "visit_id")
"""Ids that become floats in a shard where some are blank."""
LONGEST_TEXT = 200


def parquet_files(folder: Path) -> list[Path]:
    files = (file for file in folder.rglob("*.parquet") if file.is_file())
    return sorted(
        file for file in files if not any(part[0] == "." for part in file.relative_to(folder).parts)
    )


def header(file: Path) -> list[str]:
    with _checking(file):
        return pq.read_schema(file).names


def codes_in(root: Path) -> list[str]:
    codes: set[str] = set()
    for shard in parquet_files(root / meds.data_subdirectory):
        if "code" in header(shard):
            with _checking(shard), pq.ParquetFile(shard, read_dictionary=["code"]) as file:
                for batch in file.iter_batches(BATCH, columns=["code"]):
                    codes.update(batch["code"].unique().cast(pa.string()).drop_null().to_pylist())
    return sorted(codes)


def load_events(root: Path, database: DuckDBPyConnection, further: Iterable[str], progress: Progress) -> None:
    """Makes the table `events`. A 32-bit value is read by its shortest decimal, so that 7.35 stays 7.35.

    `added` is for a layout to mark the events that it adds.
    """
    extra = EXTRA | {name: OF_LAYOUTS[name] for name in further}
    database.execute(
        f"""CREATE TABLE events (
            subject_id BIGINT, time TIMESTAMP, code VARCHAR, numeric_value DOUBLE, text_value VARCHAR, added BOOLEAN,
            {", ".join(f'"{name}" {kind}' for name, kind in extra.items())}
        )"""
    )
    shards = parquet_files(root / meds.data_subdirectory)
    for number, shard in enumerate(shards):
        progress(number / len(shards), "Reading the events")
        names = [name for name in header(shard) if name in STANDARD or name in extra]
        special = {
            "numeric_value": "if(isfinite(numeric_value), numeric_value::VARCHAR::DOUBLE, NULL)",
            "text_value": f"if(length(text_value) <= {LONGEST_TEXT}, text_value, NULL)",
        } | {name: f'try_cast("{name}" AS {kind})' for name, kind in extra.items()}
        special |= {
            name: rf"regexp_replace({name}::VARCHAR, '\.0$', '')" for name in WHOLE_NUMBERS if name in extra
        }
        selected = ", ".join(f'{special.get(name, name)} AS "{name}"' for name in names)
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


def names(root: Path) -> tuple[str, str]:
    """Of the data set, and of its converter."""
    file = root / meds.dataset_metadata_filepath
    try:
        about = json.loads(file.read_bytes()) if file.is_file() else {}
        return str(about.get("dataset_name") or ""), str(about.get("etl_name") or "")
    except (ValueError, AttributeError) as error:
        raise InputError("metadata/dataset.json is no JSON object. Mend or remove it.") from error


def described_codes(root: Path) -> dict[str, Code]:
    file = root / meds.code_metadata_filepath
    if not file.is_file() or not {"description", "parent_codes"} & set(header(file)):
        return {}
    table = checked_table(file, meds.CodeMetadataSchema, ["code", "description"]).reindex(
        columns=["code", "description"]
    )
    with _checking(file):
        there = "parent_codes" in header(file)
        parents = pq.read_table(file, columns=["parent_codes"])[0].to_pylist() if there else [()] * len(table)
    return {
        code: Code(code, text if isinstance(text, str) else "", tuple(map(str, listed or ())))
        for code, text, listed in zip(table["code"], table["description"], parents, strict=True)
    }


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
