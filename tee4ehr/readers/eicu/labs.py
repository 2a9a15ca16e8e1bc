"""Labs: events when the sample was drawn, with values that are known once they were entered or revised."""

from drift.progress import Progress
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.eicu.stays import PROBLEM, hours
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.measured import add_measured

PANELS = {"1": "Chemistry", "2": "Drug level", "3": "Hematology", "7": "Blood gas"}
NAME = "if(labname IN ('Temperature', 'Respiratory Rate'), labname || ', blood gas', labname)"
"""These two are noted beside a blood gas, and are not the charted vitals."""
CONCEPTS = {"O2 Sat (%)": "sao2"}
"""Where the name alone suggests another."""


def add_labs(folder: Folder, records: RawRecords, progress: Progress) -> list[Variable]:
    if "lab" not in folder:
        records.ledger.notes.append("There is no table lab, so the stays have no labs.")
        return []
    folder.view(
        records,
        "lab",
        "patientunitstayid labresultoffset labname labresult",
        "labresulttext labmeasurenamesystem labresultrevisedoffset labtypeid",
        progress=progress,
    )
    add_measured(
        records,
        f"""SELECT patientunitstayid AS stay, {NAME} AS variable, {hours("labresultoffset")} AS hour,
            {hours("labresultrevisedoffset")} AS result_hour, replace(labmeasurenamesystem, '&#176;', '°') AS unit,
            labresult AS number, labresulttext AS shown, NULL::VARCHAR AS loinc, {PROBLEM} AS problem
        FROM lab""",
    )
    tests = records.database.sql(
        f"SELECT {NAME}, min(labtypeid) FROM lab WHERE labname IS NOT NULL GROUP BY ALL"
    )
    return [
        Variable(name=name, panel=PANELS.get(kind, ""), matched=CONCEPTS.get(name))
        for name, kind in tests.fetchall()
    ]
