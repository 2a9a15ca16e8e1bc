"""MEDS has subjects and no stays. These come from the admissions, or else each subject's record is one."""

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from drift.errors import InputError, Option
from tee4ehr.readers import endings, hospitals
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.assembly.records import Ledger
from tee4ehr.readers.meds.measurements import COLUMNS
from tee4ehr.readers.meds.whole_records import check_records
from tee4ehr.readers.options import ImportOptions

IDS = {"": "hadm_id", "icu_": "icustay_id"}


def find_stays(records: RawRecords, options: ImportOptions, *, needed: bool) -> tuple[pd.DataFrame, str]:
    """The stays and what their outcome is. Without admissions there are none, unless they are `needed`.

    `id_column` is the column in which rows name a stay. `hadm_id`, `first` and `last` bound its tokens.
    """
    database, wanted = records.database, options.stays
    deaths = database.sql(
        "SELECT subject_id::VARCHAR AS person_id, min(time) AS death FROM classed WHERE kind = 'death' GROUP BY 1"
    ).df()
    death = deaths.astype({"person_id": "str", "death": "M8[us]"}).set_index("person_id")["death"]
    hospital, icu = _spans(database, "", death, records.ledger), _spans(database, "icu_", death, Ledger())
    if wanted and (icu if wanted == "icu" else hospital).empty:
        code = "ICU_ADMISSION" if wanted == "icu" else "HOSPITAL_ADMISSION"
        raise InputError(
            f"No event has the code {code}, so there are no such stays. Leave out ", Option("stays"), "."
        )
    if wanted != "icu" and len(hospital):
        stays, label = hospital.rename(columns={"kind": "admission_type"}), hospitals.DIED
    elif len(icu) and len(hospital):
        stays, label = _within(icu, hospital).rename(columns={"kind": "unit"}), hospitals.DIED
    elif len(icu) or not needed:
        stays, label = icu.rename(columns={"kind": "unit"}), "died in intensive care"
    else:
        check_records(database, options.window is not None)
        records.ledger.notes.append(
            "No admission is coded, so each subject's record is one stay, timed from its first event."
        )
        return _whole_records(database, death), "died"
    if stays["discharged"].isna().all():
        return stays.drop(columns=["discharged", "still_open"]), "died"
    return stays, label


def add_records(records: RawRecords, stays: pd.DataFrame) -> None:
    """A row that names its stay goes there. The others are linked by subject and time."""
    column = stays["id_column"].iloc[0] if len(stays) else "NULL"
    records.add_query(f"SELECT {COLUMNS}, problem, {column} AS stay FROM measured")


def _spans(database: DuckDBPyConnection, prefix: str, death: pd.Series, ledger: Ledger) -> pd.DataFrame:
    """A discharge belongs to the admission with its id or, without ids, to the last one before it."""
    starts, ends = (
        database.sql(
            f"""SELECT subject_id::VARCHAR AS person_id, time, {IDS[prefix]} AS id, min(detail) AS detail,
                bool_or(died) AS died
            FROM classed WHERE kind = '{prefix}{kind}' AND time IS NOT NULL GROUP BY ALL ORDER BY time, 1, id"""
        )
        .df()
        .astype({"person_id": "str", "time": "M8[us]", "id": "str", "detail": "str", "died": "boolean"})
        for kind in ("admission", "discharge")
    )
    named = all(each["id"].notna().all() for each in (starts, ends)) and starts["id"].is_unique
    if not named:
        starts["id"] = starts["person_id"] + "-" + (starts.groupby("person_id").cumcount() + 1).astype("str")
        earlier = starts[["person_id", "time", "id"]]
        ends = pd.merge_asof(
            ends.drop(columns="id"), earlier, "time", by="person_id", allow_exact_matches=False
        )
    end = ends.dropna(subset="id").drop_duplicates("id", keep="last").set_index("id").reindex(starts["id"])
    stays = pd.DataFrame(
        {
            "patient_id": starts["id"],
            "person_id": starts["person_id"],
            "admitted": starts["time"],
            "discharged": end["time"].to_numpy(),
            "kind": starts["detail"],
            "id_column": IDS[prefix] if named else "NULL",
            "hadm_id": starts["id"].where(pd.Series(named and not prefix, starts.index)),
        }
    )
    following = stays.groupby("person_id")["admitted"].shift(-1)
    stays["first"], stays["last"] = stays["admitted"], stays["discharged"].fillna(following)
    return _with_deaths(stays, end["died"].set_axis(stays.index), death, ledger)


def _with_deaths(stays: pd.DataFrame, said: pd.Series, deaths: pd.Series, ledger: Ledger) -> pd.DataFrame:
    """A discharge that names no death tells of survival only where others name one. A midnight is a bare date."""
    ended, named = stays["discharged"].notna(), bool(said.any())
    death = deaths.reindex(stays["person_id"]).set_axis(stays.index)
    told = stays.assign(
        died=said.astype(float) if named else np.nan,
        death=death,
        death_day=death == death.dt.normalize(),
        discharged_day=stays["discharged"]
        == stays["discharged"].dt.normalize() + endings.DAY - endings.SECOND,
        dead=stays["person_id"].isin(deaths.index),
    )
    found = endings.with_outcomes(told, ledger, deaths_listed=True)
    survived = found["outcome"] != 1
    unsure = survived & ~ended & ended.any()
    return found.assign(
        outcome=found["outcome"].mask(unsure | (survived & ended & said.isna()))
        if named or len(deaths)
        else np.nan,
        discharged=found["discharged"].where(ended),
        still_open=unsure & stays["last"].isna(),
    )


def _within(icu: pd.DataFrame, hospital: pd.DataFrame) -> pd.DataFrame:
    """ICU stays with the outcome and the tokens of their admission. One may begin just before the admission."""
    inherited = ["outcome", "outcome_time", "hadm_id", "first", "last"]
    own = icu.drop(columns=inherited).assign(time=icu["discharged"].fillna(icu["admitted"]))
    own["time"] = own["admitted"] + (own["time"] - own["admitted"]) / 2
    around = hospital[["person_id", *inherited]].assign(time=hospital["admitted"])
    found = pd.merge_asof(own.sort_values("time"), around, "time", by="person_id").drop(columns="time")
    outside = found["first"].isna() | (found["last"] < found["admitted"])
    for name in inherited:
        found[name] = found[name].mask(outside)
    return found.assign(
        first=found["first"].fillna(found["admitted"]), last=found["last"].mask(outside, found["discharged"])
    )


def _whole_records(database: DuckDBPyConnection, death: pd.Series) -> pd.DataFrame:
    stays = database.sql(
        """SELECT person AS patient_id, person AS person_id, min(stamp) AS admitted, max(stamp) AS discharged
        FROM measured WHERE problem IS NULL GROUP BY person"""
    ).df()
    died = stays["person_id"].isin(death.index)
    time = death.reindex(stays["person_id"]).set_axis(stays.index).fillna(stays["discharged"]).where(died)
    return stays.assign(
        discharged=stays["discharged"].mask(time > stays["discharged"], time),
        outcome=died.astype(float) if len(death) else np.nan,
        outcome_time=time,
        id_column="person",
        hadm_id=None,
        first=pd.NaT,
        last=pd.NaT,
    )
