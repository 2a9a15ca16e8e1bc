"""The eICU Collaborative Research Database: unit stays, timed in minutes since each began."""

from pathlib import Path

from drift.progress import part
from tee4ehr.cohort import Draft
from tee4ehr.readers import assembly, hospitals, visits
from tee4ehr.readers.eicu.codes import add_codes
from tee4ehr.readers.eicu.labs import add_labs
from tee4ehr.readers.eicu.stays import COLUMNS, read_stays
from tee4ehr.readers.eicu.vitals import TABLES, add_vitals
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.protocol import Reader, Reading

NAME, LOOKS_LIKE = "eICU", "eICU's folder, with patient and lab"
OWN_TABLES = (*TABLES, "apachepatientresult", "apacheapsvar", "admissiondx")
CREDIT = (
    "eICU Collaborative Research Database: Pollard et al., Philips and the MIT Laboratory for Computational "
    "Physiology, on PhysioNet."
)
NO_DATES = "eICU has no dates, so the cohort has none. Drift can compare regions, or the years of discharge."


def recognises(path: Path) -> bool:
    """By the id that all its tables have, since any hospital may call a table patient or lab."""
    folder = Folder(path)
    there = [name for name in ("patient", *OWN_TABLES, "lab") if name in folder]
    return bool(there) and folder.has_column(there[0], "patientunitstayid")


def read(reading: Reading) -> Draft:
    folder, records = Folder(reading.path, NAME, reading.options), assembly.RawRecords(reading.scratch)
    folder.require("patient", *["lab"] * (not any(name in folder for name in TABLES)))
    progress = reading.progress
    progress(0, "Reading the stays and their codes")
    stays = add_codes(folder, records, read_stays(folder, records, reading))
    labs = add_labs(folder, records, part(progress, 0.1, 0.2))
    variables = (*labs, *add_vitals(folder, records, part(progress, 0.2, 0.6)))
    known = hospitals.settings(stays, COLUMNS, variables, title="eICU: unit stays", credit=CREDIT)
    return hospitals.assemble(records, stays, reading.between(0.6, 1), known, NO_DATES)


READER = Reader(NAME, LOOKS_LIKE, assembly.TAKES | visits.TAKES | {"encoding"}, recognises, read)
