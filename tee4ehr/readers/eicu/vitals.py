"""Values that are no events: the monitors', and what nurses charted, which counts from when they entered it."""

from drift.progress import Progress, part
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly import RawRecords
from tee4ehr.readers.eicu.stays import PROBLEM, hours
from tee4ehr.readers.folder import Folder

RESISTANCE = "dyn·s/cm5"
MONITORED = {
    "vitalperiodic": {
        "temperature": ("Temperature", "°C"),
        "sao2": ("SpO2", "%"),
        "heartrate": ("Heart rate", "bpm"),
        "respiration": ("Respiratory rate", "/min"),
        "cvp": ("Central venous pressure", "mmHg"),
        "etco2": ("End-tidal CO2", "mmHg"),
        "systemicsystolic": ("Invasive systolic blood pressure", "mmHg"),
        "systemicdiastolic": ("Invasive diastolic blood pressure", "mmHg"),
        "systemicmean": ("Invasive mean arterial pressure", "mmHg"),
        "pasystolic": ("Pulmonary artery systolic pressure", "mmHg"),
        "padiastolic": ("Pulmonary artery diastolic pressure", "mmHg"),
        "pamean": ("Pulmonary artery mean pressure", "mmHg"),
        "st1": ("ST segment, lead 1", ""),
        "st2": ("ST segment, lead 2", ""),
        "st3": ("ST segment, lead 3", ""),
        "icp": ("Intracranial pressure", "mmHg"),
    },
    "vitalaperiodic": {
        "noninvasivesystolic": ("Non-invasive systolic blood pressure", "mmHg"),
        "noninvasivediastolic": ("Non-invasive diastolic blood pressure", "mmHg"),
        "noninvasivemean": ("Non-invasive mean arterial pressure", "mmHg"),
        "paop": ("Pulmonary artery occlusion pressure", "mmHg"),
        "cardiacoutput": ("Cardiac output", "L/min"),
        "cardiacinput": ("Cardiac index", "L/min/m²"),
        "svr": ("Systemic vascular resistance", RESISTANCE),
        "svri": ("Systemic vascular resistance index", f"{RESISTANCE}·m²"),
        "pvr": ("Pulmonary vascular resistance", RESISTANCE),
        "pvri": ("Pulmonary vascular resistance index", f"{RESISTANCE}·m²"),
    },
}
"""Each column's label and unit. The column is the variable's name."""
TABLES = (*MONITORED, "nursecharting")
CELSIUS, FAHRENHEIT = "Temperature (C)", "Temperature (F)"
SAME_AS = {
    CELSIUS: "temperature",
    FAHRENHEIT: "temperature",
    "O2 Saturation": "sao2",
    "SpO2": "sao2",
    "Heart Rate": "heartrate",
    "Respiratory Rate": "respiration",
    "CVP": "cvp",
    "CVP (mmHg)": "cvp",
    "End Tidal CO2": "etco2",
    "ICP": "icp",
    "Invasive BP Systolic": "systemicsystolic",
    "Invasive BP Diastolic": "systemicdiastolic",
    "Invasive BP Mean": "systemicmean",
    "Arterial Line MAP (mmHg)": "systemicmean",
    "Non-Invasive BP Systolic": "noninvasivesystolic",
    "Non-Invasive BP Diastolic": "noninvasivediastolic",
    "Non-Invasive BP Mean": "noninvasivemean",
    "Score (Glasgow Coma Scale)": "GCS Total",
}
"""Charted items that go into another's variable."""
NEVER_ZERO = ("cardiacoutput", "cardiacinput", "svr", "svri", "pvr", "pvri")
ZERO = "0 for a flow or a resistance that was not measured"
NO_NUMBER, COPY = "charted without a number", "charted in °F as well as in °C"


def add_vitals(folder: Folder, records: RawRecords, progress: Progress) -> list[Variable]:
    variables = [
        Variable(name=name, label=label, unit=unit, event=False)
        for columns in MONITORED.values()
        for name, (label, unit) in columns.items()
    ]
    there = [name for name in TABLES if name in folder]
    for number, name in enumerate(there):
        step = part(progress, number / len(there), (number + 1) / len(there))
        if name in MONITORED:
            _add_monitored(folder, records, name, step)
        else:
            variables += _add_charted(folder, records, step)
    if absent := [name for name in TABLES if name not in there]:
        records.ledger.notes.append(f"Tables of vitals that aren't there: {', '.join(absent)}.")
    return variables


def _add_monitored(folder: Folder, records: RawRecords, name: str, progress: Progress) -> None:
    columns = MONITORED[name]
    folder.view(records, name, "patientunitstayid observationoffset", " ".join(columns), progress=progress)
    records.add_query(
        f"""SELECT stay, hour, variable, try_cast(cell AS DOUBLE) AS value,
            if(value IS NULL, left(cell, 30), NULL) AS text, coalesce(left_out, CASE
                WHEN value IS NULL THEN '{NO_NUMBER}' WHEN value = 0 AND variable IN {NEVER_ZERO} THEN '{ZERO}'
            END) AS problem
        FROM (
            SELECT *, patientunitstayid AS stay, {hours("observationoffset")} AS hour, {PROBLEM} AS left_out FROM {name}
        ) UNPIVOT (cell FOR variable IN ({", ".join(columns)}))"""
    )


def _add_charted(folder: Folder, records: RawRecords, progress: Progress) -> list[Variable]:
    """Returns the items that no monitor gives, such as the Glasgow coma score."""
    database, label, name = records.database, "nursingchartcelltypevallabel", "nursingchartcelltypevalname"
    required = f"patientunitstayid nursingchartoffset {label} {name} nursingchartvalue"
    folder.view(records, "nursecharting", required, "nursingchartentryoffset", progress=progress)
    pairs = database.sql(
        f"SELECT DISTINCT coalesce({label}, ''), coalesce({name}, '') FROM nursecharting"
    ).fetchall()
    items = [(*pair, SAME_AS.get(_item(*pair), _item(*pair))) for pair in pairs]
    database.execute(
        "CREATE TABLE items AS SELECT item[1] AS label, item[2] AS name, item[3] AS variable "
        "FROM unnest(?::VARCHAR[][]) AS given(item)",
        [[list(item) for item in items]],
    )
    records.add_query(
        f"""SELECT patientunitstayid AS stay, {hours("nursingchartoffset")} AS hour, nullif(variable, '') AS variable,
            {hours("nursingchartentryoffset")} AS result_hour, try_cast(nursingchartvalue AS DOUBLE) AS value,
            CASE name WHEN '{FAHRENHEIT}' THEN '°F' END AS unit,
            coalesce({PROBLEM}, CASE WHEN value IS NULL THEN '{NO_NUMBER}' WHEN in_celsius THEN '{COPY}' END) AS problem
        FROM nursecharting JOIN items ON coalesce({label}, '') = label AND coalesce({name}, '') = name
        LEFT JOIN (
            SELECT DISTINCT patientunitstayid, nursingchartoffset, '{FAHRENHEIT}' AS {name}, true AS in_celsius
            FROM nursecharting WHERE {name} = '{CELSIUS}' AND try_cast(nursingchartvalue AS DOUBLE) IS NOT NULL
        ) USING (patientunitstayid, nursingchartoffset, {name})"""
    )
    own = {variable for *_, variable in items} - {"", *(name for each in MONITORED.values() for name in each)}
    return [Variable(name=variable, event=False) for variable in sorted(own)]


def _item(label: str, name: str) -> str:
    """`Value` says nothing, and `Motor` little, without the label above it."""
    if name in ("", "Value"):
        return label
    repeats = name.casefold().startswith((*label.casefold().split()[:1], "gcs"))
    return name if repeats or not label else f"{label}: {name}"
