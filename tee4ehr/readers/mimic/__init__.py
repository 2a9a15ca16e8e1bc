"""MIMIC-IV's own tables: admissions or ICU stays, with labs, charted values and the tokens for DIS."""

from dataclasses import replace
from pathlib import Path

from drift.progress import Progress, part, silent
from tee4ehr.cohort import Draft, Settings
from tee4ehr.readers import assembly
from tee4ehr.readers.mimic.files import Tables
from tee4ehr.readers.mimic.measurements import add_measurements
from tee4ehr.readers.mimic.stays import COLUMNS, PERIODS, read_stays
from tee4ehr.readers.options import ImportOptions

LOOKS_LIKE = "MIMIC-IV's folder, with admissions, patients and labevents in hosp/"
TAKES = assembly.TAKES | {"stays"}
WINDOW = 24.0
CREDIT = "MIMIC-IV: Johnson et al., MIT Laboratory for Computational Physiology, on PhysioNet."
SHIFTED = (
    "MIMIC-IV shifts each person's dates, so none is kept. Drift compares the corrected periods in 'period', "
    "or else the raw 'anchor_year_group'."
)


def recognises(path: Path) -> bool:
    return path.is_dir() and Tables(path).are_there()


def read(
    path: Path, progress: Progress = silent, options: ImportOptions | None = None, scratch: Path | None = None
) -> Draft:
    options, tables, records = options or ImportOptions(), Tables(path), assembly.Records(scratch)
    in_icu = options.stays == "icu"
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
    draft = assembly.assemble(records, stays, options, known, part(progress, 0.7, 1), listed_only=True)
    return replace(draft, patients=draft.patients.drop(columns="admitted"), notes=[SHIFTED, *draft.notes])
