"""The Common Longitudinal ICU data Format, version 2: hospitalizations, labs, vitals, assessments and codes."""

from pathlib import Path

from drift.progress import part
from tee4ehr.cohort import Draft
from tee4ehr.readers import assembly, folder, hospitals, visits
from tee4ehr.readers.clif.measurements import TABLES, add_measurements
from tee4ehr.readers.clif.stays import COLUMNS, is_mimic, read_stays
from tee4ehr.readers.protocol import Reader, Reading

NAME = "CLIF"
LOOKS_LIKE = "a CLIF folder, with clif_hospitalization and clif_labs"
MIMIC = {
    "title": "MIMIC-IV (CLIF)",
    "credit": f"{hospitals.MIMIC_CREDIT} Converted by the CLIF consortium.",
}


def recognises(path: Path) -> bool:
    """Without the prefix, it takes the columns to tell CLIF from any folder of tables."""
    if not path.is_dir():
        return False
    tables = folder.Folder(path)
    if any(f"clif_{name}" in tables for name in ("hospitalization", *TABLES)):
        return True
    return tables.has_column("hospitalization", "admission_dttm")


def read(reading: Reading) -> Draft:
    tables, records = folder.Folder(reading.path, NAME, reading.options), assembly.RawRecords(reading.scratch)
    tables.without_prefix("clif_")
    tables.require("hospitalization", "patient", *(() if "vitals" in tables else ["labs"]))
    reading.progress(0, "Reading the stays and their codes")
    stays = read_stays(tables, records, reading)
    variables = add_measurements(tables, records, part(reading.progress, 0.1, 0.6))
    known = hospitals.settings(stays, COLUMNS, variables, **MIMIC if is_mimic(stays) else {})
    return hospitals.assemble(records, stays, reading.between(0.6, 1), known)


READER = Reader(NAME, LOOKS_LIKE, assembly.TAKES | folder.TAKES | visits.TAKES, recognises, read)
