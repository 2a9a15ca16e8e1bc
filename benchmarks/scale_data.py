"""The large tables that `benchmarks.scale` imports: a long table and a patient table, as Parquet."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tee4ehr.cohort import Cohort
from tee4ehr.cohort.simulated import simulate_hospital

OBSERVATIONS, PATIENTS = "observations.parquet", "patients.parquet"
LAST_HOUR = 68
"""Cut here, a simulated stay has a little over 200 observations."""
START, YEARS = pd.Timestamp("2018-01-01"), 4


def write_copies(cohort: Cohort, copies: int, folder: Path) -> None:
    """In every copy but the first, a stay's clock runs up to 2% fast and each value is off by about 1%.

    P12 has no dates, so `monitor` gets random ones.
    """
    rng, stays = np.random.default_rng(0), cohort.stays(np.arange(len(cohort)))
    names = pa.array([variable.name for variable in cohort.settings.variables])
    facts = cohort.patients[["patient_id", "outcome", *cohort.settings.inputs]]
    tables = [facts.assign(patient_id=facts["patient_id"] + f"-{copy}") for copy in range(copies)]

    def jittered(copy: int) -> pa.Table:
        pace = 1 - 0.02 * bool(copy) * rng.random(len(cohort))
        error = 1 + 0.01 * bool(copy) * rng.standard_normal(len(stays.value))
        return pa.table(
            {
                "patient_id": pa.array(tables[copy]["patient_id"].tolist()).take(stays.stay),
                "time": stays.hour * pace[stays.stay],
                "variable": names.take(stays.variable),
                "value": (stays.value * error).round(3),
            }
        )

    patients = pd.concat(tables, ignore_index=True)
    patients["admitted"] = START + pd.to_timedelta(rng.integers(365 * YEARS, size=len(patients)), "D")
    _write(folder, patients, map(jittered, range(copies)))


def write_hospital(stays: int, folder: Path) -> None:
    draft = simulate_hospital(stays)
    kept = ["patient_id", "person_id", "admitted", "end_hour", "outcome", *draft.settings.inputs]
    made = draft.observations
    chunks = (
        pa.table(chunk.filter(pc.field("hour") <= LAST_HOUR))
        .rename_columns({"hour": "time"})
        .cast(pa.schema({"patient_id": "string", "time": "double", "variable": "string", "value": "double"}))
        for chunk in (made.to_batches() if isinstance(made, pa.Table) else made)
    )
    _write(folder, draft.patients[kept], chunks)


def _write(folder: Path, patients: pd.DataFrame, chunks: Iterable[pa.Table]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    first = next(chunks := iter(chunks))
    with pq.ParquetWriter(folder / OBSERVATIONS, first.schema) as writer:
        for chunk in chain([first], chunks):
            writer.write_table(chunk)
    patients.to_parquet(folder / PATIENTS, index=False)
