"""What each test and vital sign reads."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from tee4ehr.cohort.settings import Variable
from tee4ehr.cohort.simulated.orders import Orders, severity_at


class Test(NamedTuple):
    """Its readings are log-normal, so `spread` and `slope` are relative to the `typical` one."""

    name: str
    label: str
    unit: str
    typical: float
    spread: float
    slope: float  # per unit of severity
    decimals: int = 0


PANELS = {
    "Chemistry": [
        Test("Na", "Sodium", "mmol/L", 139, 0.027, 0.003),
        Test("K", "Potassium", "mmol/L", 4.1, 0.11, 0.025, 1),
        Test("HCO3", "Bicarbonate", "mmol/L", 24, 0.12, -0.06),
        Test("BUN", "Urea nitrogen", "mg/dL", 19, 0.42, 0.2),
        Test("Creatinine", "Creatinine", "mg/dL", 0.95, 0.3, 0.13, 1),
    ],
    "Glucose": [Test("Glucose", "Glucose", "mg/dL", 122, 0.22, 0.04)],
    "Blood count": [
        Test("Hb", "Haemoglobin", "g/dL", 11.6, 0.13, -0.025, 1),
        Test("WBC", "White cells", "10⁹/L", 9.5, 0.33, 0.1, 1),
        Test("Platelets", "Platelets", "10⁹/L", 210, 0.33, -0.12),
    ],
    "Blood gas": [
        Test("pH", "pH", "", 7.39, 0.006, -0.004, 2),
        Test("PaO2", "PaO2", "mmHg", 96, 0.2, -0.06),
        Test("PaCO2", "PaCO2", "mmHg", 40, 0.12, 0.015),
    ],
    "Ventilator setting": [Test("FiO2", "FiO2", "%", 38, 0.24, 0.14, -1)],
    "Lactate": [Test("Lactate", "Lactate", "mmol/L", 1.5, 0.35, 0.28, 1)],
    "Troponin": [Test("Troponin", "Troponin T", "ng/L", 16, 0.7, 0.25)],
    "Coagulation": [
        Test("INR", "INR", "", 1.2, 0.13, 0.06, 1),
        Test("aPTT", "aPTT", "s", 32, 0.18, 0.05),
    ],
    "Liver tests": [
        Test("ALT", "ALT", "IU/L", 32, 0.65, 0.22),
        Test("Bilirubin", "Bilirubin", "mg/dL", 0.8, 0.5, 0.2, 1),
        Test("Albumin", "Albumin", "g/dL", 3.2, 0.13, -0.06, 1),
    ],
    "Inflammation": [Test("CRP", "C-reactive protein", "mg/L", 24, 0.55, 0.2)],
    "Vitals": [
        Test("HR", "Heart rate", "/min", 85, 0.14, 0.06),
        Test("SBP", "Systolic pressure", "mmHg", 120, 0.12, -0.055),
        Test("RespRate", "Respiratory rate", "/min", 18, 0.18, 0.08),
        Test("SpO2", "SpO2", "%", 96.5, 0.018, -0.008),
        Test("Temp", "Temperature", "°C", 36.9, 0.013, 0.002, 1),
        Test("GCS", "Glasgow Coma Scale", "", 14.5, 0.15, -0.12),
    ],
}
LIMITS = {"SpO2": (60, 100), "GCS": (3, 15), "FiO2": (30, 100), "INR": (0.9, 10), "Bilirubin": (0.1, 40)}
FACTORS = {
    "J18.9": {"CRP": 5, "WBC": 1.4, "Temp": 1.025, "PaO2": 0.85, "SpO2": 0.98, "RespRate": 1.15, "FiO2": 1.2},
    "J44.1": {"PaCO2": 1.45, "HCO3": 1.25, "pH": 0.992, "PaO2": 0.75, "SpO2": 0.95},
    "I21.4": {"Troponin": 25, "aPTT": 1.7},
    "I50.23": {"Troponin": 2.5, "Na": 0.98, "SpO2": 0.985},
    "K92.2": {"Hb": 0.7, "BUN": 1.7},
    "I71.00": {"Hb": 0.85, "SBP": 1.1},
    "C18.9": {"Hb": 0.88, "CRP": 2},
    "A41.9": {"CRP": 6, "WBC": 1.6, "Temp": 1.03, "Lactate": 1.4, "SBP": 0.92},
    "K65.0": {"CRP": 7, "WBC": 1.6, "Temp": 1.025, "Lactate": 1.3},
    "E11.10": {"Glucose": 2.8, "HCO3": 0.5, "pH": 0.974, "PaCO2": 0.7, "RespRate": 1.3},
    "N17.0": {"Creatinine": 3.5, "BUN": 2.8, "K": 1.2, "HCO3": 0.85},
    "N18.3": {"Creatinine": 1.6, "BUN": 1.4},
    "N17.9": {"Creatinine": 1.5},
    "E11.9": {"Glucose": 1.3},
}
"""How a diagnosis multiplies the readings at admission."""
FADING = ("J18.9", "A41.9", "K65.0", "E11.10", "I21.4")
"""Diagnoses whose mark on the readings halves every two days."""

VARIABLES = tuple(
    Variable(name=test.name, label=test.label, unit=test.unit, panel=panel, event=panel != "Vitals")
    for panel, tests in PANELS.items()
    for test in tests
)
NAMES = pa.dictionary(pa.int32(), pa.string())
SCHEMA = pa.schema({"patient_id": NAMES, "hour": pa.float64(), "variable": NAMES, "value": pa.float64()})


def measure(stays: pd.DataFrame, orders: dict[str, Orders], rng: np.random.Generator) -> pa.RecordBatch:
    """One observation for each test of each order."""
    tests = [(test, orders[panel]) for panel, members in PANELS.items() for test in members]
    stay = np.concatenate([ordered.stay for _, ordered in tests], dtype=np.int32)
    variable = np.repeat(np.arange(len(tests), dtype=np.int32), [len(ordered.stay) for _, ordered in tests])
    columns = [
        pa.DictionaryArray.from_arrays(stay, stays["patient_id"].tolist()),
        np.concatenate([ordered.hour for _, ordered in tests]),
        pa.DictionaryArray.from_arrays(variable, [test.name for test, _ in tests]),
        np.concatenate([_readings(test, stays, ordered, rng) for test, ordered in tests]),
    ]
    return pa.record_batch(columns, schema=SCHEMA)


def _readings(test: Test, stays: pd.DataFrame, orders: Orders, rng: np.random.Generator) -> np.ndarray:
    personal = rng.normal(0, 0.85 * test.spread, len(stays))[orders.stay]
    shift = (
        personal + test.slope * severity_at(stays, orders) + rng.normal(0, 0.5 * test.spread, len(personal))
    )
    for code, factors in FACTORS.items():
        if test.name in factors:
            left = 0.5 ** (orders.hour / 48) if code in FADING else 1
            shift += np.log(factors[test.name]) * stays[code].to_numpy()[orders.stay] * left
    lowest, highest = LIMITS.get(test.name, (0, np.inf))
    return np.clip(test.typical * np.exp(shift), lowest, highest).round(test.decimals)
