"""The PhysioNet/Computing in Cardiology Challenge 2012 (P12): the first 48 hours of ICU stays."""

import pandas as pd

from drift.progress import part
from tee4ehr.cohort import Draft
from tee4ehr.readers import fixed
from tee4ehr.readers.physionet2012.dictionary import HOURS, SETTINGS
from tee4ehr.readers.physionet2012.files import find_files, recognises
from tee4ehr.readers.physionet2012.outcomes import read_outcomes, stay_times
from tee4ehr.readers.physionet2012.records import parse_records
from tee4ehr.readers.protocol import Reader, Reading

LOOKS_LIKE = (
    "PhysioNet 2012: set-a, set-b or set-c as .tar.gz, .zip or a folder, the folder that holds them, "
    "or one stay's file"
)


def read(reading: Reading) -> Draft:
    path, progress = reading.path, reading.progress
    records, outcome_files = find_files(path, part(progress, 0, 0.6))
    progress(0.6, "Reading the measurements")
    patients, observations, dropped = parse_records(records)
    patients["end_hour"] = float(HOURS)
    if outcome_files:
        outcomes = read_outcomes(outcome_files)
        patients = pd.merge(patients, outcomes, on="patient_id", how="left")
    columns = {name: column for name, column in SETTINGS.columns.items() if name in patients}
    draft = Draft(patients, observations, SETTINGS.model_copy(update={"columns": columns}), dropped)
    return fixed.adjusted(draft, reading.options)


READER = Reader("PhysioNet 2012", LOOKS_LIKE, fixed.TAKES, recognises, read, stay_times)
