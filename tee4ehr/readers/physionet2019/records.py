"""Parses the stays' files, many in one pass."""

import io
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from drift.errors import InputError
from drift.tables import BLANKS, as_numbers, read_table
from tee4ehr.readers.physionet2019.dictionary import FIELDS, HEADER, HOUR, LABEL

NAMES = {name.lower().replace("_", ""): name for name in FIELDS}


def parse_records(records: dict[str, bytes], dropped: Counter[str]) -> pd.DataFrame:
    """The hourly rows as numbers, with the publisher's columns and the `stay`, a position in `records`."""
    rows = _as_published(list(records.values()))
    if rows is None:
        parts = (_one(stay, content, dropped) for stay, content in records.items())
        rows = pd.concat((part.assign(stay=stay) for stay, part in enumerate(parts)), ignore_index=True)

    mislabelled = rows[rows[LABEL].notna() & ~rows[LABEL].isin([0, 1])]
    if len(mislabelled):
        stay, label = list(records)[mislabelled["stay"].iloc[0]], mislabelled[LABEL].iloc[0]
        raise InputError(f"{stay}.psv has the {LABEL} {label:g}. It must be 0 or 1.")
    timed = rows[HOUR] >= 0
    recurring = rows.duplicated(["stay", HOUR], keep=False) & timed
    repeated = rows[recurring].duplicated().reindex(rows.index, fill_value=False)
    dropped[f"no hour in {HOUR}"] += int((~timed).sum())
    dropped["exact repeat of another row"] += int(repeated.sum())
    rows = rows[timed & ~repeated]

    empty = np.setdiff1d(np.arange(len(records)), rows["stay"])
    if len(empty):
        raise InputError(f"{list(records)[empty[0]]}.psv has no row with an hour in {HOUR}.")
    return rows


def _as_published(contents: list[bytes]) -> pd.DataFrame | None:
    """The rows of files in the publisher's form, or None if one of them is in another."""
    files = [content.rstrip().splitlines() for content in contents]
    if any(len(lines) < 2 or lines[0] != HEADER.encode() for lines in files):
        return None
    try:
        rows = csv.read_csv(
            pa.py_buffer(b"\n".join(line for lines in files for line in lines[1:]) + b"\n"),
            csv.ReadOptions(column_names=FIELDS, use_threads=False),
            csv.ParseOptions(delimiter="|", quote_char=False),
            csv.ConvertOptions(column_types=dict.fromkeys(FIELDS, pa.float64())),
        ).to_pandas(use_threads=False)
    except pa.ArrowInvalid:
        return None
    stay = np.repeat(np.arange(len(files)), [len(lines) - 1 for lines in files])
    if len(stay) != len(rows) or np.isinf(rows.to_numpy()).any():
        return None
    return rows.assign(stay=stay)


def _one(stay: str, content: bytes, dropped: Counter[str]) -> pd.DataFrame:
    """One file's rows, however it was saved. Without labels, the outcome is unknown."""
    if (rows := _as_published([content])) is not None:
        return rows
    file = io.BytesIO(content)
    file.name = f"{stay}.psv"
    table = read_table(file, blanks=BLANKS | {"NAN", "Nan"})
    table = table.rename(columns=lambda name: NAMES.get(re.sub(r"[\W_]", "", name.lower()), name))
    if LABEL not in table:
        table[LABEL] = np.nan
    for field in FIELDS:
        if list(table).count(field) != 1:
            raise InputError(f"{file.name} needs one column called {field}, as in PhysioNet 2019.")
    rows = pd.DataFrame({name: as_numbers(table[name].rename(f"{name} of {file.name}")) for name in FIELDS})
    unreadable = table[FIELDS].notna().to_numpy() & rows.isna().to_numpy()
    if unreadable[:, -1].any():
        label = table[LABEL][unreadable[:, -1]].iloc[0]
        raise InputError(f"{file.name} has the {LABEL} '{label}'. It must be 0 or 1.")
    dropped["value is not a number"] += int(unreadable[rows[HOUR].notna()].sum())
    return rows
