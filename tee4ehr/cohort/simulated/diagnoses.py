"""The simulated hospital's conditions, in ICD-10-CM."""

import pandas as pd

MAIN = pd.DataFrame(
    [
        ("J18.9", "Respiratory", "Medical ICU", 0, 0.85),  # pneumonia, whose share follows the season
        ("J44.1", "Respiratory", "Medical ICU", 7, -0.1),  # COPD exacerbation
        ("I21.4", "Cardiac", "Coronary care", 12, -0.4),  # NSTEMI
        ("I50.23", "Cardiac", "Coronary care", 8, 0.1),  # acute on chronic systolic heart failure
        ("K92.2", "Surgical or bleeding", "Medical ICU", 6, -0.3),  # gastrointestinal bleeding
        ("I71.00", "Surgical or bleeding", "Surgical ICU", 4, 0.3),  # aortic dissection
        ("C18.9", "Surgical or bleeding", "Surgical ICU", 8, -0.7),  # colon cancer
        ("A41.9", "Septic", "Medical ICU", 13, 0.7),  # sepsis
        ("K65.0", "Septic", "Surgical ICU", 4, 0.5),  # peritonitis
        ("E11.10", "Metabolic", "Medical ICU", 7, -0.9),  # diabetic ketoacidosis
        ("N17.0", "Metabolic", "Medical ICU", 7, 0.0),  # acute tubular necrosis
    ],
    columns=["code", "kind", "unit", "weight", "severity"],
).set_index("code")

CHRONIC = {
    "N18.3": 0.20,  # stage 3 kidney disease
    "I48.91": 0.18,  # atrial fibrillation
    "E11.9": 0.22,  # type 2 diabetes
    "I10": 0.38,  # hypertension
    "E78.5": 0.25,  # hyperlipidaemia
    "Z87.891": 0.15,  # former smoker
}
"""The share of people who have each."""

COMPLICATIONS = {
    "R57.9": 2.4,  # shock
    "J96.01": 1.9,  # acute hypoxic respiratory failure
    "N17.9": 1.7,  # acute kidney injury
    "G93.41": 2.8,  # metabolic encephalopathy
}
"""The severity around which each becomes likely."""

COVERED_BY = {"E11.9": "E11.10", "N17.9": "N17.0", "I10": "N18.3"}
"""A code is not listed beside the one that covers it."""
