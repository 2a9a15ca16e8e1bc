"""What P19's columns mean."""

from tee4ehr.cohort import Column, Settings, Variable

SEXES = {0: "Female", 1: "Male"}
UNITS = {"Unit1": "Medical ICU", "Unit2": "Surgical ICU"}
FIRST_ID_OF_B = 100_000

HEADER = (
    "HR|O2Sat|Temp|SBP|MAP|DBP|Resp|EtCO2|BaseExcess|HCO3|FiO2|pH|PaCO2|SaO2|AST|BUN|Alkalinephos|Calcium|"
    "Chloride|Creatinine|Bilirubin_direct|Glucose|Lactate|Magnesium|Phosphate|Potassium|Bilirubin_total|"
    "TroponinI|Hct|Hgb|PTT|WBC|Fibrinogen|Platelets|Age|Gender|Unit1|Unit2|HospAdmTime|ICULOS|SepsisLabel"
)
FIELDS = HEADER.split("|")
MEASUREMENTS, FACTS, (HOUR, LABEL) = FIELDS[:-7], FIELDS[-7:-2], FIELDS[-2:]

PANELS = {
    "Chemistry": [
        ("BUN", "Urea nitrogen", "mg/dL"),
        ("Creatinine", "Creatinine", "mg/dL"),
        ("HCO3", "Bicarbonate", "mmol/L"),
        ("Chloride", "Chloride", "mmol/L"),
        ("Potassium", "Potassium", "mmol/L"),
        ("Magnesium", "Magnesium", "mg/dL"),
        ("Calcium", "Calcium", "mg/dL"),
        ("Phosphate", "Phosphate", "mg/dL"),
    ],
    "Glucose": [("Glucose", "Glucose", "mg/dL")],
    "Blood count": [
        ("Hct", "Haematocrit", "%"),
        ("Hgb", "Haemoglobin", "g/dL"),
        ("Platelets", "Platelets", "10⁹/L"),
        ("WBC", "White cells", "10⁹/L"),
    ],
    "Ventilator setting": [("FiO2", "FiO2", "fraction")],
    "Blood gas": [("pH", "pH", ""), ("PaCO2", "PaCO2", "mmHg"), ("SaO2", "SaO2", "%")],
    "Lactate": [("Lactate", "Lactate", "mmol/L")],
    "Liver tests": [
        ("Alkalinephos", "Alkaline phosphatase", "IU/L"),
        ("AST", "AST", "IU/L"),
        ("Bilirubin_total", "Bilirubin", "mg/dL"),
        ("Bilirubin_direct", "Direct bilirubin", "mg/dL"),
    ],
    "Coagulation": [("PTT", "Partial thromboplastin time", "s"), ("Fibrinogen", "Fibrinogen", "mg/dL")],
    "Troponin": [("TroponinI", "Troponin I", "µg/L")],
}
"""The 25 event variables of the TEE4EHR paper's Appendix A: every laboratory value but base excess."""

VITALS = [
    ("HR", "Heart rate", "/min"),
    ("O2Sat", "Pulse oximetry", "%"),
    ("Temp", "Temperature", "°C"),
    ("SBP", "Systolic pressure", "mmHg"),
    ("DBP", "Diastolic pressure", "mmHg"),
    ("MAP", "Mean pressure", "mmHg"),
    ("Resp", "Respiratory rate", "/min"),
    ("EtCO2", "End-tidal CO2", "mmHg"),
]

SETTINGS = Settings(
    variables=(
        *(
            Variable(name=name, label=label, unit=unit, panel=panel)
            for panel, members in PANELS.items()
            for name, label, unit in members
        ),
        Variable(name="BaseExcess", label="Base excess", unit="mmol/L", panel="Blood gas", event=False),
        *(
            Variable(name=name, label=label, unit=unit, panel="Vitals", event=False)
            for name, label, unit in VITALS
        ),
    ),
    columns={
        "age": Column(label="Age", unit="years", input=True),
        "sex": Column(label="Sex", input=True),
        "unit": Column(label="Unit", input=True),
        "hours_before_icu": Column(label="Time in hospital before the ICU", unit="hours", input=True),
        "hospital": Column(label="Hospital"),
    },
    outcome_label="developed sepsis",
    credit="PhysioNet/Computing in Cardiology Challenge 2019 (Reyna, Josef, Jeter, Shashikumar, Westover, "
    "Nemati, Clifford and Sharma), under the Open Database License v1.0",
)
