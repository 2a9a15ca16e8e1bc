"""A cohort in the Medical Event Data Standard. Every file passes its schema in the `meds` package."""

import json
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import meds
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from drift import icd
from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.cohort import Cohort, splits
from tee4ehr.cohort.database import connect, enough_room, register_observations
from tee4ehr.readers.assembly.records import store
from tee4ehr.readers.meds.exported import COLUMNS, CONVERTER, SETTINGS, STAYS

SPLITS = {splits.VAL: meds.tuning_split, splits.TEST: meds.held_out_split}
NO_DATE = pd.Timestamp("2100-01-01")
"""Where stays have no dates. As in MIMIC-IV, a year to come shows that these are made up."""
GAP_HOURS, MOST_HOURS = 24 * 30, 24 * 365 * 7000
BATCH = 2**17
MOMENT = pd.Timedelta(seconds=1)


def write_meds(cohort: Cohort, folder: Path, progress: Progress) -> None:
    stays = _stays(cohort)
    described = _described(cohort, stays)
    (folder / "metadata").mkdir()
    with enough_room(), connect(folder) as database:
        _write_events(database, cohort, stays, described, folder, progress)
    _write_metadata(cohort, stays, described, folder)
    _write_labels(cohort, stays, folder)
    cohort.patients.to_parquet(folder / STAYS, index=False)
    (folder / SETTINGS).write_text(cohort.settings.model_dump_json(indent=1), encoding="utf-8")


def _stays(cohort: Cohort) -> pd.DataFrame:
    """Each stay's subject, split and start. A person's undated stays follow each other, any with the outcome last."""
    patients = cohort.patients
    person = patients["person_id"].astype("str") if "person_id" in patients else patients["patient_id"]
    whole_numbers = person.str.fullmatch(r"0|[1-9][0-9]{0,17}").all()
    subject = person.astype("int64") if whole_numbers else pd.Series(pd.factorize(cohort.persons)[0] + 1)

    order = patients.sort_values([*cohort.settings.periods[:1], "outcome"], kind="stable").index
    taken = np.ceil(patients["end_hour"] / 24) * 24 + GAP_HOURS
    until = taken[order].groupby(subject).cumsum().sort_index()
    if until.max() > MOST_HOURS:
        raise InputError(
            "The cohort's times run over thousands of years, which MEDS's timestamps can't hold."
        )
    start = _after(pd.Series(NO_DATE, patients.index), until - taken)
    if "admitted" in patients and patients["admitted"].dtype.kind == "M":
        start = patients["admitted"].dt.tz_localize(None).astype("M8[us]").fillna(start)

    roles = splits.own_split(cohort)
    if roles is None:
        roles = splits.stratified_split(cohort, cohort.at_risk(0 if cohort.settings.window else None))
    split = pd.Series(roles).map(SPLITS).astype("str").groupby(subject).transform("first")
    predicted = _prediction_times(cohort, start)
    return pd.DataFrame(
        {
            "stay": np.arange(len(cohort)),
            "stay_id": patients["patient_id"],
            "subject_id": subject,
            "split": split.fillna(meds.train_split),
            "start": start,
            "predicted": predicted,
        }
    )


def _prediction_times(cohort: Cohort, start: pd.Series) -> pd.Series:
    """For the stays that a model takes and that have an outcome: the time up to which it reads them, but not past
    the outcome. An outcome other than death may be one of the observations, so the prediction is just before it."""
    time = _after(start, pd.Series(cohort.readout_hours()))
    if "outcome_hour" in cohort.patients:
        reached = _after(start, cohort.patients["outcome_hour"].where(cohort.outcomes == 1))
        latest = reached if _is_death(cohort) else reached - MOMENT
        time = time.mask(latest < time, latest)
    return time.where(cohort.eligible & ~np.isnan(cohort.outcomes) & (time >= start))


def _past_prediction(stays: pd.DataFrame, hours: pd.Series) -> pd.Series:
    """MEDS counts an event at the prediction time as known, so one that tells how the stay ended follows it."""
    time = _after(stays["start"], hours)
    return time.mask(time <= stays["predicted"], stays["predicted"] + MOMENT)


def _is_death(cohort: Cohort) -> bool:
    return cohort.settings.outcome_label.startswith("died")


def _described(cohort: Cohort, stays: pd.DataFrame) -> pd.DataFrame:
    """The events that are no observations: each stay's ends, its inputs, and its diagnoses, at discharge."""
    patients, settings = cohort.patients, cohort.settings
    end = _past_prediction(stays, patients["end_hour"])
    ended = ~patients["still_open"].eq(True) if "still_open" in patients else pd.Series(True, stays.index)
    parts = [
        stays.assign(time=stays["start"], code="HOSPITAL_ADMISSION"),
        stays.assign(time=end, code="HOSPITAL_DISCHARGE")[ended],
    ]
    if _is_death(cohort) and "outcome_hour" in patients:
        died = (patients["outcome"] == 1) & patients["outcome_hour"].notna()
        deaths = stays.assign(time=_past_prediction(stays, patients["outcome_hour"]), code=meds.death_code)[
            died
        ]
        parts.append(deaths.sort_values("time").drop_duplicates("subject_id", keep="last"))
    facts = stays.assign(time=stays["start"].where(pd.Series(not stays["subject_id"].is_unique, stays.index)))
    for name, column in settings.columns.items():
        values = patients[name].dropna()
        if column.input and pd.api.types.is_numeric_dtype(values):
            parts.append(facts.loc[values.index].assign(code=name, exact_value=values.astype(float)))
        elif column.input:
            parts.append(facts.loc[values.index].assign(code=f"{name}//" + values.astype("str")))
        elif column.diagnoses:
            listed = values.astype("str").str.split(";").explode()
            codes = {
                code: _diagnosis(code, column.codes == "icd9", column.codes == "icd") for code in set(listed)
            }
            parts.append(stays.assign(time=end).loc[listed.index].assign(code=listed.map(codes).to_numpy()))
    return pd.concat(parts, ignore_index=True).reindex(columns=["stay", "time", "code", "exact_value"])


def _diagnosis(code: str, ninth: bool, either: bool) -> str:
    version = 9 if ninth or (either and icd.is_ninth(code, "icd")) else 10
    return f"DIAGNOSIS//ICD//{version}//{code.replace('.', '')}"


def _write_events(
    database: DuckDBPyConnection,
    cohort: Cohort,
    stays: pd.DataFrame,
    described: pd.DataFrame,
    folder: Path,
    progress: Progress,
) -> None:
    """A shard per split. An observation's `time` is when its value was known, so that no reader sees it sooner."""
    names = pd.Series([each.name for each in cohort.settings.variables], dtype="str")
    store(database, "stays", stays)
    store(database, "described", described.assign(place=range(len(described))))
    store(database, "names", names.rename_axis("variable").reset_index(name="code"))
    register_observations(database, cohort)
    events = database.sql(
        """SELECT split, subject_id, time, code, try_cast(exact_value AS FLOAT) AS numeric_value,
            stay_id, hour, known_hour, exact_value
        FROM (
            SELECT stay, start + to_microseconds((coalesce(known_hour, hour) * 3.6e9)::BIGINT) AS time,
                code, value AS exact_value, hour, known_hour
            FROM observations JOIN stays USING (stay) JOIN names USING (variable)
            UNION ALL BY NAME FROM described
        ) JOIN stays USING (stay)
        ORDER BY split, subject_id, time NULLS FIRST, place, hour, code, exact_value"""
    ).to_arrow_reader(BATCH)
    pieces = (
        (split.as_py(), batch.filter(pc.equal(batch["split"], split)).drop_columns("split"))
        for batch in events
        for split in batch["split"].unique()
    )
    written, total = 0, cohort.manifest.observations + len(described)
    for split, shard in groupby(pieces, key=lambda piece: piece[0]):
        (place := folder / meds.data_subdirectory / split).mkdir(parents=True)
        schema = meds.DataSchema.align(events.schema.empty_table().drop_columns("split")).schema
        with pq.ParquetWriter(place / "0.parquet", schema, compression="zstd") as writer:
            for _, batch in shard:
                writer.write_table(meds.DataSchema.align(pa.Table.from_batches([batch])))
                written += len(batch)
                progress(written / total, "Writing the events")


def _write_metadata(cohort: Cohort, stays: pd.DataFrame, described: pd.DataFrame, folder: Path) -> None:
    settings = cohort.settings
    texts: dict[str, str | None] = dict.fromkeys(sorted(described["code"].unique()))
    texts |= {each.name: each.title + (f" [{each.unit}]" if each.unit else "") for each in settings.variables}
    codes = pa.table(
        {
            "code": list(texts),
            "description": list(texts.values()),
            "parent_codes": pa.nulls(len(texts), pa.list_(pa.string())),
        }
    )
    pq.write_table(meds.CodeMetadataSchema.align(codes), folder / meds.code_metadata_filepath)
    subjects = _arrow(stays[["subject_id", "split"]].drop_duplicates())
    pq.write_table(meds.SubjectSplitSchema.align(subjects), folder / meds.subject_splits_filepath)
    dataset = {
        "dataset_name": settings.title or cohort.name,
        "etl_name": CONVERTER,
        "etl_version": version("tee4ehr"),
        "meds_version": meds.__version__,
        "raw_source_id_columns": COLUMNS[:1],
        "other_extension_columns": COLUMNS[1:],
    }
    meds.DatasetMetadataSchema.validate(dataset)
    (folder / meds.dataset_metadata_filepath).write_text(json.dumps(dataset, indent=1), encoding="utf-8")


def _write_labels(cohort: Cohort, stays: pd.DataFrame, folder: Path) -> None:
    labels = pd.DataFrame(
        {
            "subject_id": stays["subject_id"],
            "prediction_time": stays["predicted"],
            "boolean_value": cohort.outcomes == 1,
        }
    ).dropna()
    if len(labels):
        (folder / "labels").mkdir()
        table = _arrow(labels.sort_values(["subject_id", "prediction_time"]))
        pq.write_table(meds.LabelSchema.align(table), folder / "labels" / "outcome.parquet")


def _after(start: pd.Series, hours: pd.Series) -> pd.Series:
    return start.astype("M8[us]") + (hours * 3.6e9).round().to_numpy().astype("m8[us]")


def _arrow(frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
