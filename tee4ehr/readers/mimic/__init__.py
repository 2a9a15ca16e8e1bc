"""MIMIC-IV's own tables: admissions or ICU stays, with labs, charted values and the tokens for DIS."""

from pathlib import Path

from drift.progress import part
from tee4ehr.cohort import Draft, Settings
from tee4ehr.readers import assembly
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.mimic.measurements import add_measurements
from tee4ehr.readers.mimic.stays import COLUMNS, PERIODS, read_stays
from tee4ehr.readers.protocol import Reader, Reading

LOOKS_LIKE = "MIMIC-IV's folder, with admissions, patients and labevents in hosp/"
WINDOW = 24.0
CREDIT = "MIMIC-IV: Johnson et al., MIT Laboratory for Computational Physiology, on PhysioNet."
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
    known = Settings(
        variables=add_measurements(tables, records, in_icu, part(progress, 0.1, 0.7)),
        columns={name: column for name, column in COLUMNS.items() if name in stays},
        window=WINDOW,
        outcome_label="died in hospital",
        periods=PERIODS,
        title=f"MIMIC-IV: {'ICU stays' if in_icu else 'hospital admissions'}",
        credit=CREDIT,
    )
    draft = assembly.assemble(records, stays, reading.between(0.7, 1), known, listed_only=True)
    return assembly.without_dates(draft, SHIFTED)


READER = Reader("MIMIC-IV", LOOKS_LIKE, assembly.TAKES | {"stays"}, recognises, read)
