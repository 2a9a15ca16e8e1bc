"""The OMOP Common Data Model, versions 5.3 and 5.4: visits, measurements, deaths, and codes for drift."""

from pathlib import Path

from drift.progress import part
from tee4ehr.cohort import Draft
from tee4ehr.readers import assembly, folder, hospitals, visits
from tee4ehr.readers.omop import codes, stays
from tee4ehr.readers.omop.measurements import add_measurements
from tee4ehr.readers.omop.sources import source_of
from tee4ehr.readers.omop.tables import load
from tee4ehr.readers.protocol import Reader, Reading

NAME = "OMOP"
LOOKS_LIKE = "an OMOP CDM folder, with person, visit_occurrence and measurement"


def recognises(path: Path) -> bool:
    """Any export may have a person and a measurement table, so those must have OMOP's columns."""
    if not path.is_dir():
        return False
    tables = folder.Folder(path)
    if any(name in tables for name in ("visit_occurrence", "condition_occurrence", "drug_exposure")):
        return True
    return "measurement" in tables and tables.has_column("person", "gender_concept_id")


def read(reading: Reading) -> Draft:
    tables, records = folder.Folder(reading.path, NAME, reading.options), assembly.RawRecords(reading.scratch)
    tables.require("person", "visit_occurrence", "measurement")
    load(tables, records, ("visit_occurrence", "person", "death", "cdm_source", "care_site"))
    source = source_of(records.database)
    listed = stays.read_stays(tables, records, reading, source)
    later = ("measurement", "visit_detail", *(each.table for each in codes.SOURCES))
    load(tables, records, later, part(reading.progress, 0.05, 0.45))
    reading.progress(0.45, "Reading the measurements and the codes")
    listed = codes.with_codes(tables, records, stays.with_places(records, tables, listed))
    variables = add_measurements(tables, records, reading, source)
    known = hospitals.settings(listed, stays.COLUMNS | codes.COLUMNS, variables, **vars(source))
    return hospitals.assemble(records, listed, reading.between(0.6, 1), known)


READER = Reader(NAME, LOOKS_LIKE, assembly.TAKES | folder.TAKES | visits.TAKES, recognises, read)
