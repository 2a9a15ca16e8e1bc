"""`eicu-hourly` as another hospital would import it: its own titles, and no mapping by hand."""

from pathlib import Path

import pandas as pd

from tee4ehr import Cohort, Workspace

APACHE = "apache"


def stays(data: Path) -> pd.DataFrame:
    """The hourly set's own facts, with the person, the end, death in hospital and APACHE IVa from eICU's tables."""
    tables = data / "eicu-demo"
    units = pd.read_csv(tables / "patient.csv.gz", index_col="patientunitstayid")
    scores = pd.read_csv(tables / "apachePatientResult.csv.gz", index_col="patientunitstayid")
    predicted = scores.loc[scores["apacheversion"] == "IVa", "predictedhospitalmortality"]
    facts = {
        "person_id": units["uniquepid"],
        "end_hour": units["unitdischargeoffset"] / 60,
        "died_in_hospital": units["hospitaldischargestatus"].map({"Expired": 1, "Alive": 0}),
        APACHE: predicted[predicted >= 0],
    }
    return pd.read_parquet(data / "eicu-hourly" / "los" / "sta.parquet").join(
        pd.DataFrame(facts), on="stay_id"
    )


def cohort(workspace: Workspace, data: Path, name: str = "eicu") -> Cohort:
    return workspace.import_data(
        data / "eicu-hourly" / "los" / "dyn.parquet",
        name,
        patients=stays(data),
        window=24,
        outcome_label="died in hospital",
        force=True,
    )
