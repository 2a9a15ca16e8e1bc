"""A simulated intensive care service with known truths planted in it. No real person is in it."""

import numpy as np
import pyarrow as pa

from drift.errors import InputError
from tee4ehr.cohort.settings import Settings
from tee4ehr.cohort.simulated.admissions import COLUMNS, admit
from tee4ehr.cohort.simulated.measurements import SCHEMA, VARIABLES, measure
from tee4ehr.cohort.simulated.orders import place_orders
from tee4ehr.cohort.simulated.truths import TRUTHS
from tee4ehr.cohort.writing import Draft

__all__ = ["TRUTHS", "simulate_hospital"]

CHUNK = 5000
SETTINGS = Settings(
    variables=VARIABLES,
    columns=COLUMNS,
    window=48,
    outcome_label="died in hospital",
    title="Simulated hospital: six years of intensive care",
    credit="Simulated patients. No real person's data was used.",
    simulated=True,
)


def simulate_hospital(stays: int = 4000, seed: int = 0) -> Draft:
    """The same arguments give the same hospital.

    Above 5,000 stays the observations are a stream, made chunk by chunk, which can be read once.
    """
    if stays < 1 or seed < 0:
        raise InputError("A simulated hospital needs at least one stay, and a seed of 0 or more.")
    admissions = admit(stays, np.random.default_rng([seed, 0]))

    def observe(start: int) -> pa.RecordBatch:
        chunk, rng = admissions.iloc[start : start + CHUNK], np.random.default_rng([seed, 1, start])
        return measure(chunk, place_orders(chunk, rng), rng)

    stream = pa.RecordBatchReader.from_batches(SCHEMA, map(observe, range(0, stays, CHUNK)))
    patients = admissions[
        ["patient_id", "person_id", "admitted", "end_hour", "outcome", "outcome_hour", *COLUMNS]
    ]
    return Draft(patients, stream if stays > CHUNK else stream.read_all(), SETTINGS)
