"""The Common Longitudinal ICU data Format, version 2: hospitalizations, labs, vitals, assessments and codes."""

from pathlib import Path

from drift.progress import part
from tee4ehr.cohort import Draft, Settings
from tee4ehr.readers import assembly, endings, folder, visits
from tee4ehr.readers.clif.measurements import TABLES, add_measurements
from tee4ehr.readers.clif.stays import COLUMNS, is_mimic, read_stays
from tee4ehr.readers.protocol import Reader, Reading

NAME = "CLIF"
LOOKS_LIKE = "a CLIF folder, with clif_hospitalization and clif_labs"
WINDOW = 24.0
MIMIC = {
    "title": "MIMIC-IV (CLIF)",
    "credit": "MIMIC-IV: Johnson et al., MIT Laboratory for Computational Physiology, on PhysioNet. "
    "Converted by the CLIF consortium.",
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
    known = Settings(
        variables=add_measurements(tables, records, part(reading.progress, 0.1, 0.6)),
        columns={name: column for name, column in COLUMNS.items() if name in stays},
        window=WINDOW,
        outcome_label=endings.DIED,
    ).model_copy(update=MIMIC if is_mimic(stays) else {})
    draft = assembly.assemble(records, stays, reading.between(0.6, 1), known, listed_only=True)
    return assembly.without_dates(draft, endings.SHIFTED) if endings.are_shifted(stays) else draft


READER = Reader(NAME, LOOKS_LIKE, assembly.TAKES | folder.TAKES | visits.TAKES, recognises, read)
