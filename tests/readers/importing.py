"""Imports of small tables, given as text or by the name of a file in `cases`."""

from pathlib import Path

from tee4ehr.analysis.importing import import_cohort
from tee4ehr.readers import ImportOptions
from tee4ehr.workspace import Workspace

CASES = Path(__file__).with_name("cases")
HEADER = "patient_id,time,variable,value\n"


def file_of(folder, given, name):
    if not isinstance(given, str):
        return given
    if "\n" not in given:
        return CASES / given
    (folder / name).write_text(given, encoding="utf-8")
    return folder / name


def imported(folder, labs, stays=None, name="ward", **options):
    options = ImportOptions(patients=file_of(folder, stays, "stays.csv"), **options)
    return import_cohort(Workspace.open(), file_of(folder, labs, "labs.csv"), name, options, force=True)


def column(cohort, name):
    return cohort.observations(range(len(cohort)))[name].tolist()


def write_tables(folder, tables):
    """A CSV file for each name."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text + "\n", encoding="utf-8")
    return folder


def stays_of(cohort):
    return cohort.patients.set_index("patient_id")


def rows_of(cohort, variable):
    rows = cohort.observations(range(len(cohort)))
    return rows[rows["variable"] == variable]
