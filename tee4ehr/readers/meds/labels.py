"""A task's label files. Each label is one stay, which ends at its prediction time, so no model can see past it."""

from pathlib import Path

import meds
import pandas as pd

from drift.errors import InputError, Option
from drift.text import some
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import single, store
from tee4ehr.readers.meds import measurements
from tee4ehr.readers.meds.files import checked_table, header, parquet_files

FOLDERS = ("labels", "tasks", "task_labels")
SHARD_NAMES = (meds.train_split, meds.tuning_split, meds.held_out_split)
COLUMNS = ["subject_id", "prediction_time", "boolean_value"]
MOST_ROWS = 2_000_000_000
HOUR = pd.Timedelta(hours=1)


def find_task(root: Path, given: Path | None) -> list[Path] | None:
    """The label files that the user named, or else those of the folder's only task."""
    places = [given.expanduser()] if given else [root / name for name in FOLDERS]
    if given and places[0].is_file():
        return places
    tasks: dict[Path, list[Path]] = {}
    for place in places:
        for file in parquet_files(place):
            parts = file.relative_to(place).parts
            named = [part for part in parts if not _is_shard(part.removesuffix(".parquet"))]
            tasks.setdefault(place.joinpath(*named), []).append(file)
    if len(tasks) > 1:
        names = some(str(task.relative_to(places[0].parent)) for task in tasks)
        raise InputError(
            f"There are labels for several tasks: {names}. Choose one with ", Option("labels"), "."
        )
    if given and not tasks:
        raise InputError(f"There is no Parquet file of labels at {given}.")
    return next(iter(tasks.values()), None)


def labelled_stays(
    records: RawRecords, admissions: pd.DataFrame, files: list[Path], window: float | None
) -> tuple[pd.DataFrame, float | None]:
    """A stay begins `window` hours before its label, or else with the admission around it, or the subject's record.

    Returns the stays, and their length if they all have the same.
    """
    labels = _read(files)
    first = records.database.sql(
        "SELECT subject_id::VARCHAR, min(time) FILTER (kind <> 'birth') FROM classed GROUP BY 1"
    ).fetchall()
    began = pd.Series(dict(first), dtype="M8[us]")
    known = labels["person_id"].isin(began.index)
    if not known.any():
        raise InputError(f"No subject of {files[0].name} occurs in the data.")
    records.ledger.note((~known).sum(), "Labels left out, since their subject has no events")

    around = admissions[["person_id", "admitted", "hadm_id", "first", "last"]].sort_values("admitted")
    stays = pd.merge_asof(labels[known], around, left_on="discharged", right_on="admitted", by="person_id")
    inside = stays["admitted"].notna() & ~(stays["last"] < stays["discharged"])
    record = began.reindex(stays["person_id"]).set_axis(stays.index).fillna(stays["discharged"])
    start = stays["admitted"].where(inside, record).clip(upper=stays["discharged"])
    if window:
        start = stays["discharged"] - pd.Timedelta(hours=window).ceil("us")
    lengths = ((stays["discharged"] - start) / HOUR).unique()
    number = (stays.groupby("person_id").cumcount() + 1).astype("str")
    stays = stays.assign(
        patient_id=stays["person_id"] if stays["person_id"].is_unique else stays["person_id"] + "-" + number,
        admitted=start.astype("M8[us]"),
        hadm_id=stays["hadm_id"].where(inside),
        first=stays["first"].where(inside, start),
        last=stays["last"].where(inside, stays["discharged"]),
        early=inside & (window is None),
    )
    records.ledger.notes.append(
        f"The outcomes are the labels in {files[0].parent.name}/{files[0].name}"
        f"{' and its other shards' * (len(files) > 1)}. Each label is one stay, which ends at its prediction time."
    )
    return stays, float(lengths[0]) if len(lengths) == 1 and lengths[0] > 0 else None


def add_records(records: RawRecords, stays: pd.DataFrame, look_back: float) -> None:
    """A row counts in every stay that it falls into. Only an admission has a look-back."""
    opens = stays["admitted"] - stays.pop("early").astype(int) * pd.Timedelta(hours=look_back)
    store(records.database, "labelled", stays[["patient_id", "person_id", "discharged"]].assign(opens=opens))
    joined = "measured LEFT JOIN labelled ON person = person_id AND stamp BETWEEN opens AND discharged"
    if single(records.database, f"SELECT count(*) FROM (FROM {joined} LIMIT {MOST_ROWS + 1})")[0] > MOST_ROWS:
        raise InputError(
            f"The labels' stays overlap so much that they hold over {MOST_ROWS:,} rows, which is the limit. "
            "Shorten them with ",
            Option("window"),
            ".",
        )
    records.add_query(
        f"""SELECT patient_id AS stay, {measurements.COLUMNS},
            coalesce(problem, if(patient_id IS NULL, 'outside the stay of every label', NULL)) AS problem
        FROM {joined}"""
    )


def _read(files: list[Path]) -> pd.DataFrame:
    if lacking := next((file for file in files if "boolean_value" not in header(file)), None):
        raise InputError(
            f"{lacking.name} has no column boolean_value. Only yes-or-no labels can be an outcome."
        )
    labels = pd.concat(checked_table(file, meds.LabelSchema, COLUMNS) for file in files).drop_duplicates()
    if (twice := labels.duplicated(COLUMNS[:2])).any():
        raise InputError(
            f"The subject {labels['subject_id'][twice].iloc[0]} has opposite labels at one time."
        )
    return (
        pd.DataFrame(
            {
                "person_id": labels["subject_id"].astype("str").to_numpy(),
                "discharged": labels["prediction_time"].to_numpy(),
                "outcome": labels["boolean_value"].to_numpy(dtype=float),
            }
        )
        .astype({"person_id": "str"})
        .sort_values(["discharged", "person_id"], ignore_index=True)
    )


def _is_shard(name: str) -> bool:
    return name in SHARD_NAMES or name.rstrip("0123456789_-") in ("", "shard", "part", "data", *SHARD_NAMES)
