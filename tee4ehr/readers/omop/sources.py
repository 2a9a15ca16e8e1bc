"""The public data sets that an export can be recognised as."""

from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from tee4ehr.readers import hospitals
from tee4ehr.readers.assembly.records import single


@dataclass(frozen=True)
class Source:
    title: str = ""
    credit: str = ""
    simulated: bool = False


MIMIC = Source(
    "MIMIC-IV (OMOP)",
    f"{hospitals.MIMIC_CREDIT} In OMOP: Kallfelz et al.",
)
SYNTHEA = Source("Synthea (OMOP)", hospitals.SYNTHEA_CREDIT, simulated=True)
SYNPUF = Source(
    "SynPUF (OMOP)", "Synthetic claims by the Centers for Medicare & Medicaid Services.", simulated=True
)
MIMIC_VISIT, MIMIC_ADMISSION = r"1\d{7}\|.+", r"1\d{7}\|2\d{7}"
"""OHDSI's conversion gives as a visit's source value the subject, and then the admission or else the day."""


def source_of(database: DuckDBPyConnection) -> Source:
    (said,) = single(
        database, "SELECT coalesce(lower(string_agg(concat_ws(' ', *COLUMNS(*)))), '') FROM cdm_source"
    )
    if "synthea" in said:
        return SYNTHEA
    if "synpuf" in said:
        return SYNPUF
    (is_mimic,) = single(
        database,
        f"""SELECT avg(coalesce(regexp_full_match(visit_source_value, '{MIMIC_VISIT}'), false)::INTEGER) > 0.9
            AND bool_or(regexp_full_match(visit_source_value, '{MIMIC_ADMISSION}')) FROM visit_occurrence""",
    )
    return MIMIC if is_mimic else Source()
