"""A plain long table, one observation a row, and optionally a table of the patients."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.progress import Progress
from drift.tables import BLANKS, as_numbers, as_text, find_column, read_table
from tee4ehr.cohort import Column, Draft, Settings, Variable
from tee4ehr.readers.options import ImportOptions

TAKES = {"patients"}
LOOKS_LIKE = "a table (CSV, Excel or Parquet) with the columns patient_id, time, variable and value"
TABLE = re.compile(
    r".*\.((csv|tsv|txt)(\.(gz|bz2|xz|zip))?|parquet|pq|xlsx|xlsm|xlsb|xls|ods)", re.IGNORECASE
)
COLUMNS = ("patient_id", "time", "variable", "value")
VITALS = frozenset(
    """hr heartrate pulse sbp dbp map sysabp diasabp nisysabp nidiasabp nimap systolicpressure
    diastolicpressure meanpressure resp resprate respiratoryrate rr spo2 o2sat etco2 temp temperature gcs
    urine mechvent weight""".split()  # noqa: SIM905
)
"""Variables that are no events, in lower case and without spaces or punctuation."""
ANSWERS = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}
NO_INPUTS = ("person_id", "site")
HOURS = ("end_hour", "outcome_hour")


def recognises(path: Path) -> bool:
    return path.is_file() and bool(TABLE.fullmatch(path.name))


def read(path: Path, progress: Progress, options: ImportOptions, scratch: Path | None) -> Draft:
    patients = options.patients
    progress(0, "Reading the table")
    observations, dropped = _observations(path)
    stays = observations.groupby("patient_id")["hour"].max().rename("end_hour").reset_index()
    columns: dict[str, Column] = {}
    if patients is not None:
        facts = _facts(patients)
        if not facts["patient_id"].isin(stays["patient_id"]).any():
            raise InputError(f"No patient_id of '{patients.name}' occurs in '{path.name}'.")
        last = stays.set_index("patient_id")["end_hour"]
        stays = facts.merge(stays["patient_id"], how="outer")
        stays["end_hour"] = stays.get("end_hour", pd.Series(np.nan, stays.index))
        stays["end_hour"] = stays["end_hour"].fillna(stays["patient_id"].map(last)).fillna(0)
        own = [name for name in facts if name not in ("patient_id", "outcome", *NO_INPUTS, *HOURS)]
        columns = {name: Column(input=True) for name in own}
    variables = tuple(
        Variable(name=name, event=re.sub(r"[\W_]", "", name.casefold()) not in VITALS)
        for name in sorted(observations["variable"].unique())
    )
    return Draft(stays, observations, Settings(variables=variables, columns=columns), dropped)


def _observations(path: Path) -> tuple[pd.DataFrame, dict[str, int]]:
    try:
        table = read_table(path, blanks=[""])  # a variable called NA is sodium
        ids, times, variables, values = (table[find_column(table, name)] for name in COLUMNS)
    except InputError as error:
        raise InputError(
            f"{error} A long table needs the columns {', '.join(COLUMNS)}, "
            "and without them the file is in no format that can be imported."
        ) from error
    rows = pd.DataFrame(
        {
            "patient_id": as_text(ids),
            "hour": as_numbers(times) if times.dtype.kind not in "mM" else np.nan,
            "variable": _one_spelling(as_text(variables, BLANKS - {"NA"})),
            "value": as_numbers(values),
        }
    )
    unreadable = as_text(times)[rows["hour"].isna()].dropna()
    if 2 * len(unreadable) > len(rows):
        raise InputError(
            f"The time must be a number of hours since admission, such as 1.5, and not '{unreadable.iloc[0]}'."
        )
    worded = rows["value"].isna() & as_text(values).notna()
    reasons = {
        "no patient_id": rows["patient_id"].isna(),
        "no variable": rows["variable"].isna(),
        "time is not a number": rows["hour"].isna(),
        "time is before admission": rows["hour"] < 0,
        "exact repeat of another row": rows.duplicated(),
    }
    kept, dropped = pd.Series(True, rows.index), {}
    for reason, unfit in reasons.items():
        dropped[reason] = int((kept & unfit).sum())
        kept &= ~unfit
    dropped["value is not a number (the order is kept, without it)"] = int((kept & worded).sum())
    if not kept.any():
        raise InputError(f"No row of '{path.name}' has a patient_id, a variable and a time of 0 or more.")
    return rows[kept], {reason: count for reason, count in dropped.items() if count}


def _one_spelling(names: pd.Series) -> pd.Series:
    """Names that differ in letter case alone take the commonest spelling."""
    rarest_first = names.value_counts().sort_index(ascending=False).sort_values(kind="stable").index
    usual = {name.casefold(): name for name in rarest_first}
    return names.map({name: usual[name.casefold()] for name in rarest_first})


def _facts(path: Path) -> pd.DataFrame:
    table = read_table(path)
    meant = {name.replace("_", ""): name for name in ("outcome", *NO_INPUTS, *HOURS)}
    facts = pd.DataFrame({"patient_id": as_text(table.pop(find_column(table, "patient_id")))})
    for title, cells in table.items():
        name, text = meant.get(re.sub(r"[\s_-]", "", str(title).casefold()), str(title)), as_text(cells)
        if name in NO_INPUTS:
            facts[name] = text
            continue
        numbers = text.str.lower().map(ANSWERS).to_numpy(float) if name == "outcome" else as_numbers(cells)
        words = text[np.isnan(numbers)].dropna()
        if len(words) and name in ("outcome", *HOURS):
            wanted = "1, 0 or a blank" if name == "outcome" else "hours"
            raise InputError(
                f"The column '{title}' of '{path.name}' must hold {wanted}, not '{words.iloc[0]}'."
            )
        facts[name] = text if len(words) else numbers
    if facts["patient_id"].isna().any():
        raise InputError(f"A row of '{path.name}' has no patient_id.")
    return facts.drop_duplicates()
