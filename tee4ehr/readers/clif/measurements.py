"""Labs, which are events at their collection and known from their result, and vitals and assessments."""

from drift.progress import Progress, part
from tee4ehr.cohort import Variable
from tee4ehr.readers.assembly.records import RawRecords
from tee4ehr.readers.folder import Folder
from tee4ehr.readers.measured import add_measured
from tee4ehr.readers.stamps import end_of

TABLES = ("labs", "vitals", "patient_assessments")
UNITS = {
    "temp_c": "°C",
    "heart_rate": "bpm",
    "respiratory_rate": "/min",
    "spo2": "%",
    "height_cm": "cm",
    "weight_kg": "kg",
    **dict.fromkeys(("sbp", "dbp", "map"), "mmHg"),
}
"""The table of vitals has no units, since the format fixes them."""
UNMAPPED = ["other", "no_mapping", "unmapped", "unknown", "missing"]
"""What sites write for a test without a category. Such rows are of many tests."""
UNREAD = "time can''t be read"


def add_measurements(tables: Folder, records: RawRecords, progress: Progress) -> tuple[Variable, ...]:
    """Returns the variables that are no events. Each is named for its category, or else as the hospital names it."""
    records.ledger.notes += [f"There is no table {name}." for name in TABLES if name not in tables]
    if "labs" in tables:
        _add_labs(tables, records, part(progress, 0, 0.4))
    charted = []
    for table, of, number, words, share in (
        ("vitals", "vital", "vital_value", "", (0.4, 0.8)),
        ("patient_assessments", "assessment", "numerical_value", "categorical_value", (0.8, 1)),
    ):
        if table in tables:
            required, optional = (
                f"hospitalization_id recorded_dttm {of}_category {number}",
                f"{of}_name {words}",
            )
            tables.view(
                records, table, required, optional, times="recorded_dttm", progress=part(progress, *share)
            )
            name = f"coalesce({_category(of)}, {of}_name)"
            add_measured(
                records,
                f"""SELECT hospitalization_id AS stay, {name} AS variable, {end_of("recorded_dttm")} AS stamp,
                    recorded_dttm_day AS whole_day, recorded_dttm_unread AS written, {number} AS number,
                    {words or "NULL"}::VARCHAR AS shown, NULL::VARCHAR AS unit, NULL::VARCHAR AS loinc,
                    CASE WHEN written IS NOT NULL THEN '{UNREAD}'
                        WHEN number IS NULL AND shown IS NULL THEN 'charted without a number or a category'
                    END AS problem
                FROM {table}""",
            )
            charted += records.database.sql(
                f"SELECT DISTINCT {name} FROM {table} WHERE {name} IS NOT NULL"
            ).fetchall()
    return tuple(
        Variable(name=name, unit=UNITS.get(name, ""), event=False) for (name,) in sorted(set(charted))
    )


def _add_labs(tables: Folder, records: RawRecords, progress: Progress) -> None:
    """Without a time of collection, that of the result counts. An order may be written days ahead."""
    tables.view(
        records,
        "labs",
        "hospitalization_id lab_category",
        """lab_collect_dttm lab_result_dttm lab_name lab_value lab_value_numeric reference_unit
        lab_specimen_category lab_loinc_code""",
        times="lab_collect_dttm lab_result_dttm",
        progress=progress,
    )
    other_specimen = "regexp_matches(lab_specimen_category, '(?i)^(urine|csf|other)')"
    add_measured(
        records,
        f"""SELECT hospitalization_id AS stay,
            coalesce({_category("lab")}, lab_name) || if({other_specimen}, ', ' || replace(
                lower(lab_specimen_category), 'other', 'other specimen'), '') AS variable,
            if({_category("lab")} IS NULL, lab_loinc_code, NULL) AS loinc,
            nullif(reference_unit, '(no units)') AS unit,
            {end_of("lab_result_dttm")} AS result_stamp,
            coalesce(
                least({end_of("lab_collect_dttm")}, if(lab_collect_dttm_day, result_stamp, NULL)), result_stamp
            ) AS stamp,
            coalesce(lab_collect_dttm_unread, lab_result_dttm_unread) AS written,
            if(written IS NULL, NULL, '{UNREAD}') AS problem,
            lab_value_numeric AS number, nullif(lab_value, '___') AS shown
        FROM labs""",
    )


def _category(of: str) -> str:
    return f"if(lower({of}_category) IN {UNMAPPED}, NULL, lower({of}_category))"
