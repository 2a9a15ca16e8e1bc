"""MIMIC-IV's own tables: admissions or ICU stays, with labs, charted values and the tokens for DIS."""

from pathlib import Path

from drift.progress import part
from tee4ehr.cohort import Draft
from tee4ehr.readers import assembly, hospitals
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.mimic.measurements import add_measurements
from tee4ehr.readers.mimic.stays import COLUMNS, PERIODS, read_stays
from tee4ehr.readers.protocol import Reader, Reading

LOOKS_LIKE = "MIMIC-IV's folder, with admissions, patients and labevents in hosp/"
SHIFTED = (
    "MIMIC-IV shifts each person's dates, so none is kept. Drift compares the corrected periods in 'period', "
    "or else the raw 'anchor_year_group'."
)


def recognises(path: Path) -> bool:
    """A hospital's own export may well have admissions and patients, so it takes one of MIMIC's names too."""
    tables = Folder(path)
    own = any(name in tables for name in ("labevents", "chartevents", "d_labitems", "diagnoses_icd"))
    return own and ("admissions" in tables or "patients" in tables)


def read(reading: Reading) -> Draft:
    progress, tables, records = (
        reading.progress,
        Folder(reading.path, "MIMIC-IV"),
        assembly.RawRecords(reading.scratch),
    )
    in_icu = reading.options.stays == "icu"
    progress(0, "Reading the stays and their codes")
    stays = read_stays(tables, records, in_icu)
    known = hospitals.settings(
        stays,
        COLUMNS,
        add_measurements(tables, records, in_icu, part(progress, 0.1, 0.7)),
        periods=PERIODS,
        title=f"MIMIC-IV: {'ICU stays' if in_icu else 'hospital admissions'}",
        credit=hospitals.MIMIC_CREDIT,
    )
    return hospitals.assemble(records, stays, reading.between(0.7, 1), known, SHIFTED)


READER = Reader("MIMIC-IV", LOOKS_LIKE, assembly.TAKES | {"stays"}, recognises, read)
