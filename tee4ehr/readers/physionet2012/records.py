"""Parses the stays' files, all in one pass."""

import io
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from drift.errors import InputError
from drift.tables import as_numbers, read_table
from tee4ehr.readers.physionet2012.dictionary import DESCRIPTORS, SETTINGS, SEXES, UNITS, UNKNOWN
from tee4ehr.readers.physionet2012.files import Record

FIELDS = ("time", "parameter", "value")
HEADER = re.compile(rb"time,parameter,value(?=[\r\n]|\Z)", re.IGNORECASE)
NEXT_FILE = "\x1c"
VARIABLES = [variable.name for variable in SETTINGS.variables]
PARAMETERS = list(dict.fromkeys([*VARIABLES, *DESCRIPTORS]))
BLANK, STRANGE = -1, -2
NUMBERS = {name.lower(): number for number, name in enumerate(PARAMETERS)}
NUMBERS |= {"tropi": NUMBERS["troponini"], "tropt": NUMBERS["troponint"], "": BLANK}


def parse_records(records: dict[str, Record]) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, int]]:
    """The patient table, the observations, and how many rows were dropped for each reason."""
    dropped: Counter[str] = Counter()
    rows = _rows(records, dropped)

    def drop(reason: str, unfit: pd.Series) -> None:
        nonlocal rows
        if unfit.any():
            dropped[reason] += int(unfit.sum())
            rows = rows[~unfit]

    drop("blank parameter name", rows["parameter"] == BLANK)
    drop("unknown parameter name", rows["parameter"] == STRANGE)
    drop("time is not HH:MM", rows["minute"] < 0)
    drop("value is not a number", ~np.isfinite(rows["value"]))

    described = _descriptor_rows(rows)
    patients = _patients(records, rows.loc[described])
    rows = rows.drop(described)
    drop("descriptor given again", rows["parameter"] >= len(VARIABLES))
    drop("value unknown (-1)", rows["value"] == UNKNOWN)
    drop("exact repeat of another row", _repeats(rows))

    observations = pd.DataFrame(
        {
            "patient_id": pd.Categorical.from_codes(rows["stay"], list(records)),
            "hour": rows["minute"].to_numpy() / 60,
            "variable": pd.Categorical.from_codes(rows["parameter"], VARIABLES),
            "value": rows["value"].to_numpy(),
        },
        copy=False,
    )
    return patients, observations, dict(dropped)


def _rows(records: dict[str, Record], dropped: Counter[str]) -> pd.DataFrame:
    """Every row as numbers: `stay`, `minute` (-1 if unreadable), `parameter` and `value`."""

    def skip(row: csv.InvalidRow) -> str:
        dropped["row doesn't have three fields"] += 1
        return "skip"

    parts = (
        part
        for name, record in records.items()
        for part in (f"\n{NEXT_FILE},,".encode(), _body(name, record))
    )
    table = csv.read_csv(
        pa.py_buffer(b"".join(parts) + b"\n"),
        csv.ReadOptions(column_names=FIELDS, use_threads=False),
        csv.ParseOptions(invalid_row_handler=skip, quote_char=False),
        csv.ConvertOptions(column_types=dict.fromkeys(FIELDS, pa.dictionary(pa.int32(), pa.string()))),
    ).to_pandas()
    # Each distinct spelling is read once.
    times, parameters, values = (table[field].cat.categories.to_series().str.strip(" \t") for field in FIELDS)
    time, parameter, value = (table[field].cat.codes.to_numpy() for field in FIELDS)
    clock = times.str.extract(r"^([0-9]{1,3}):([0-5][0-9])(?::00)?$").astype(float)
    starts = (times == NEXT_FILE).to_numpy()[time]
    rows = pd.DataFrame(
        {
            "stay": np.cumsum(starts, dtype=np.int32) - 1,
            "minute": (60 * clock[0] + clock[1]).fillna(-1).to_numpy(np.int32)[time],
            "parameter": parameters.str.lower().map(NUMBERS).fillna(STRANGE).to_numpy(np.int8)[parameter],
            "value": pd.to_numeric(values, errors="coerce").to_numpy(float)[value],
        },
        copy=False,
    )
    return rows[~starts]


def _body(name: str, record: Record) -> bytes:
    """The rows under the header, in the publisher's form. A file saved in another is parsed on its own."""
    content = record.content
    header = HEADER.match(content)
    if header and content.isascii() and b'"' not in content and NEXT_FILE.encode() not in content:
        return content[header.end() :]

    file = io.BytesIO(content)
    file.name = f"{name}.txt"
    table = read_table(file, blanks=[""]).rename(columns=str.lower)
    if any(list(table).count(field) != 1 for field in FIELDS):
        raise InputError(f"{file.name} needs the columns Time, Parameter and Value, as in PhysioNet 2012.")
    rows = table[["time", "parameter"]].replace(r"[^\w:]", "?", regex=True)
    rows["value"] = as_numbers(table["value"].rename(f"Value of {file.name}"))
    return ("\n" + rows.to_csv(header=False, index=False)).encode()


def _descriptor_rows(rows: pd.DataFrame) -> pd.Index:
    """Each descriptor's first row. Weight is also a time series, and a descriptor only at 00:00."""
    admission_weight = (rows["parameter"] == NUMBERS["weight"]) & (rows["minute"] == 0)
    found = rows[(rows["parameter"] >= len(VARIABLES)) | admission_weight]
    return found.drop_duplicates(["stay", "parameter"]).index


def _patients(records: dict[str, Record], descriptors: pd.DataFrame) -> pd.DataFrame:
    facts = descriptors.pivot(index="stay", columns="parameter", values="value").replace(UNKNOWN, np.nan)
    facts = facts.rename(columns=dict(enumerate(PARAMETERS))).reindex(
        index=range(len(records)), columns=DESCRIPTORS
    )
    ids = pd.Series(list(records))
    misnamed = ids[facts["RecordID"].notna() & (facts["RecordID"] != ids.astype(float))]
    if len(misnamed):
        raise InputError(f"{misnamed.iloc[0]}.txt holds another RecordID than its name says.")
    return pd.DataFrame(
        {
            "patient_id": ids,
            "age": facts["Age"],
            "sex": facts["Gender"].map(SEXES).astype("str"),
            "height": facts["Height"],
            "weight": facts["Weight"],
            "unit": facts["ICUType"].map(UNITS).astype("str"),
            "set": pd.Series([record.set for record in records.values()], dtype="str"),
        }
    )


def _repeats(rows: pd.DataFrame) -> pd.Series:
    """Marks the later copies of a row. Values are compared only where stay, time and parameter recur."""
    key = (
        (rows["stay"].to_numpy(np.int64) << 24)
        | (rows["minute"].to_numpy() << 8)
        | rows["parameter"].to_numpy()
    )
    order = np.argsort(key, kind="stable")
    tied = np.flatnonzero(np.diff(key[order]) == 0)
    suspects = np.union1d(order[tied], order[tied + 1])
    repeated = np.zeros(len(rows), dtype=bool)
    repeated[suspects] = rows.iloc[suspects].duplicated()
    return pd.Series(repeated, rows.index)
