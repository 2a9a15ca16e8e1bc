"""What is known of MIMIC-IV's items, in its own tables and in their conversions."""

NO_NUMBER = "charted without a number"
LAB_COPY = "charted copy of a lab result"
MASKED = "___"
INTENSIVE_CARE = "ICU|CCU|Intensive Care"
"""Found in the name of a care unit."""
FIRST_CHARTED_ITEM = 200_000
BEDSIDE = {
    "220507": "Activated clotting time",
    "220734": "Urine pH, dipstick",
    "225664": "Glucose, finger stick",
}
"""Tests that `d_items` lists as labs, but that are done at the bedside, and so are not in `labevents`."""
VITALS = {
    "220045": "Heart rate",
    "220050": "Systolic pressure, arterial line",
    "220051": "Diastolic pressure, arterial line",
    "220052": "Mean pressure, arterial line",
    "220179": "Systolic pressure, cuff",
    "220180": "Diastolic pressure, cuff",
    "220181": "Mean pressure, cuff",
    "220210": "Respiratory rate",
    "220277": "Oxygen saturation",
    "220739": "GCS, eyes",
    "223761": "Temperature in Fahrenheit",
    "223762": "Temperature in Celsius",
    "223835": "Inspired oxygen",
    "223900": "GCS, speech",
    "223901": "GCS, movement",
    "224639": "Weight",
}
