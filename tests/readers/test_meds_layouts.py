import json

import numpy as np
import pandas as pd
import pytest

from drift.errors import InputError
from tests.readers.test_meds import at, imported, labels, observations

BORN = -24 * 365.25 * 60


def converted(folder, events, name="", codes=None):
    """Each event is a subject, an hour, a code and maybe further columns."""
    table = pd.DataFrame(
        {"subject_id": subject, "time": hour, "code": code, "numeric_value": None} | dict(*more)
        for subject, hour, code, *more in events
    ).astype({"numeric_value": np.float32})
    (folder / "in/data").mkdir(parents=True)
    (folder / "in/metadata").mkdir()
    timed = {column: at(table[column]).dt.round("s") for column in ("time", "end") if column in table}
    table.assign(**timed).to_parquet(folder / "in/data/0.parquet")
    (folder / "in/metadata/dataset.json").write_text(json.dumps({"dataset_name": name}))
    if codes:
        listed = pd.DataFrame(codes, columns=["code", "description", "parent_codes"])
        listed.to_parquet(folder / "in/metadata/codes.parquet")
    return folder / "in"


def number(value, **more):
    return {"numeric_value": value, **more}


def valued(cohort, variable):
    """Each hour, value and hour of the result."""
    table = observations(cohort).query("variable == @variable")
    return table[["hour", "value", "known_hour"]].fillna(-1).round(2).to_numpy().tolist()


def events(cohort):
    return {each.name for each in cohort.settings.events}


@pytest.fixture(scope="module")
def mimic(tmp_path_factory):
    def lab(item, taken, results):
        specimens = [(1, hour, f"LAB//SPECIMEN_COLLECTED//{item}//STAT") for hour in taken]
        return specimens + [
            (1, hour, f"LAB//RESULT//{item}//mg/dL", number(value)) for hour, value in results
        ]

    stay = [
        (1, 0, "HOSPITAL_ADMISSION//URGENT//EMERGENCY ROOM"),
        (1, 0, "INSURANCE//Medicare"),
        *lab(50912, [1, 2], [(3, 1.1), (4, 1.2)]),
        *lab(50931, [1, 10, 11, 20], [(12, 100), (13, 110)]),
        *lab(51006, [5, 20], [(6, 30), (7, 31), (21, 40)]),
        *lab(50893, [5, 20], [(4.5, 8), (19.5, 9)]),
        (1, 1, "ICU_CHART//220615//mg/dL", number(1.1)),
        (1, 10, "ICU_CHART//225664//UNK", number(100)),
        (1, 11, "LAB//220045//bpm", number(110)),
        (1, 16, "Weight (Lbs)", {"text_value": "176.4"}),
        (1, 16, "Blood Pressure", {"text_value": "120/80"}),
        (1, 17, "MEDICATION//END//Heparin//00641"),
        (1, 72, "PROCEDURE//ICD//9CM//0066"),
        (1, 72, "DIAGNOSIS//ICD//10CM//I509"),
        (1, 72, "HOSPITAL_DISCHARGE//DIED"),
    ]
    return converted(tmp_path_factory.mktemp("mimic"), stay)


def test_mimic_since_0_1_has_events_at_the_specimen_and_values_from_the_result(mimic):
    cohort = imported(mimic)
    assert events(cohort) == {"50912", "50931", "51006", "50893"}
    assert valued(cohort, "50912") == [[1, 1.1, 3], [2, 1.2, 4]]
    assert valued(cohort, "50931") == [[1, -1, 1], [10, 100, 12], [11, 110, 13], [20, -1, 20]]
    assert valued(cohort, "51006") == [[5, 30, 6], [5, 31, 7], [20, 40, 21]]
    assert valued(cohort, "50893") == [[5, 8, 5], [20, 9, 20]]

    assert cohort.manifest.dropped == {"charted copy of a lab result": 1}
    assert (valued(cohort, "225664"), valued(cohort, "220045")) == ([[10, 100, 10]], [[11, 110, 11]])
    assert valued(cohort, "Weight (Lbs)") == [[40, 176.4, 40]]
    assert valued(cohort, "Blood Pressure diastolic") == [[40, 80, 40]]
    columns = ["outcome", "insurance", "diagnoses", "procedures", "prescriptions"]
    assert cohort.patients.loc[0, columns].tolist() == [1, "Medicare", "I50.9", "00.66", "Heparin"]
    assert "admitted" not in cohort.patients


def test_a_result_after_a_labels_prediction_time_stays_unknown(mimic, tmp_path):
    cohort = imported(mimic, labels=labels(tmp_path / "task.parquet", (1, 3.5, True)))
    assert cohort.patients["end_hour"].tolist() == [3.5]
    assert valued(cohort, "50912") == [[1, 1.1, 3], [2, 1.2, 4]]


def test_eicu_has_drugs_codes_and_no_dates(tmp_path):
    hospital, path = {"hadm_id": 73}, "DIAGNOSIS//renal|acute renal failure"
    stays = [
        *[(n, 0, "HOSPITAL_ADMISSION//Floor//South//f//100 - 249", hospital) for n in (1, 2, 3)],
        (1, 1 / 60, "HOSPITAL_ADMISSION//Floor//South//f//100 - 249", hospital),
        (1, 1, "ICU_ADMISSION//Floor//admit", hospital),
        (1, 2, "CAREPLAN_GENERAL//Care Limitation//Comfort measures only"),
        (1, 2, "LAB//SPECIMEN_DRAWN//lactate//mmol/L"),
        (1, 3, "LAB//RESULT//lactate//mmol/L", number(3)),
        (1, 3, "VITALS//APERIODIC//BP//NONINVASIVE_MEAN", number(70)),
        (1, 4, "MEDICATION//STARTED//HEPARIN"),
        (1, 4, "MEDICATION//STARTED//UNK"),
        (1, 5, "INFUSION_DRUG", number(5, text_value="Norepinephrine STD 4 mg in 250 ml (mcg/min)")),
        (1, 6, "DIAGNOSIS//ICD//9//518.81, J96.00, E878.8, E87.8"),
        (1, 6, "DIAGNOSIS//ICD//9//UNK"),
        (1, 7, "DIAGNOSIS//ICD//9//E87.1"),
        (2, 2, "LAB//troponin - I//ng/mL", {"text_value": "<0.02"}),
        (2, 6, path),
        (1, 48, "HOSPITAL_DISCHARGE//Expired//Death", hospital),
        (2, 48, "HOSPITAL_DISCHARGE//Alive//Home", hospital),
        (3, 48, "HOSPITAL_DISCHARGE//UNK//UNK", hospital),
    ]
    cohort = imported(converted(tmp_path, stays, codes=[(path, None, ["ICD9CM/584.9", "ICD10CM/N17.9"])]))
    table = cohort.patients
    assert table["outcome"].fillna(-1).tolist() == [1, 0, -1]
    assert table["diagnoses"][:2].tolist() == ["518.81;E878.8;E87.1", "584.9"]
    assert table.loc[0, "prescriptions"] == "HEPARIN;Norepinephrine STD 4 mg in 250 ml"
    assert table["icu_transfers"].tolist() == ["ICU", "No ICU", "No ICU"]
    assert "admitted" not in table
    assert events(cohort) == {"lactate", "troponin - I"}
    assert (valued(cohort, "lactate"), valued(cohort, "troponin - I")) == ([[2, 3, 3]], [[2, 0.02, 2]])
    assert "map" in {each.concept for each in cohort.settings.variables}


def test_a_death_ends_one_stay_and_one_without_a_time_leaves_the_last_unknown(tmp_path):
    midnight = 48 - at(pd.Series([0]))[0].hour
    spans = [(1, 0, midnight + 2), (1, midnight + 3, midnight + 9), (2, 0, 9), (2, 30, 50), (3, 0, 9)]
    stays = [(1, midnight, "MEDS_DEATH"), (2, None, "MEDS_DEATH")]
    for subject, start, end in spans:
        stays += [(subject, start, "HOSPITAL_ADMISSION"), (subject, end, "HOSPITAL_DISCHARGE")]
        stays += [(subject, start + 1, "LAB//lactate", number(2))]
    outcome = imported(converted(tmp_path, stays)).patients.set_index("patient_id")["outcome"]
    assert outcome.fillna(-1).to_dict() == {"1-1": 0, "1-2": 1, "2-1": 0, "2-2": -1, "3-1": 0}


def test_meds_etl_gives_one_stay_for_each_admission_of_mimic(tmp_path):
    first, second = {"visit_id": 11}, {"visit_id": 12}
    low = {"unit": "ng/mL", "comments": "<0.01.  cTropnT > 0.10 ng/mL suggests Acute MI."}
    stays = [
        (1, BORN, "MEDS_BIRTH"),
        (1, BORN, "MIMIC_IV_Gender/F"),
        (1, 0, "MIMIC_IV_Admission/URGENT", first | {"end": 48}),
        (1, 0, "MIMIC_IV_Race/WHITE", first),
        (1, 1, "MIMIC_IV_LABITEM/51003", first | low),
        (1, 2, "MIMIC_IV_ITEM/220045", number(80, unit="bpm", **first)),
        (1, 2, "MIMIC_IV_Transfer/Coronary Care Unit (CCU)", first),
        (1, 3, "MIMIC_IV_Drug/Aspirin", first),
        (1, 48, "HCFA/291", first),
        (1, 9000, "MIMIC_IV_Admission/ELECTIVE", second | {"end": 9060}),
        (1, 8992, "ICD9Proc/00.66", second),
        (1, 9040, "MEDS_DEATH"),
        (1, 9060, "MIMIC_IV_Discharge_Location/DIED", second),
    ]
    cohort = imported(converted(tmp_path, stays))
    table = cohort.patients.fillna({"procedures": "", "prescriptions": ""})
    columns = ["patient_id", "end_hour", "outcome", "gender", "procedures", "prescriptions", "icu_transfers"]
    assert table[columns].to_numpy().tolist() == [
        ["11", 48, 0, "F", "", "Aspirin", "Coronary Care Unit (CCU)"],
        ["12", 60, 1, "F", "00.66", "", "No ICU"],
    ]
    assert (events(cohort), valued(cohort, "51003")) == ({"51003"}, [[1, 0.01, 1]])
    assert cohort.settings.inputs == ["age", "admission_type", "gender"]
    assert cohort.manifest.dropped == {"billing code, known only at discharge": 1}


OMOP = [
    (1, BORN, "MEDS_BIRTH", {"table": "person"}),
    (1, BORN, "Gender/F", {"table": "person"}),
    (1, -3, "Visit/ER", {"table": "visit", "visit_id": 5, "end": 0}),
    (1, -1, "LOINC/2160-0", number(1.5, table="measurement", visit_id=5, unit="mg/dL")),
    (1, 0, "Visit/IP", {"table": "visit", "visit_id": 6, "end": 54}),
    (1, 2, "LOINC/8867-4", number(90, table="measurement", visit_id=6)),
    (1, 3, "Visit/IP", {"table": "visit_detail", "visit_id": 6, "end": 9}),
    (1, 4, "SNOMED/91302008", {"table": "condition", "visit_id": 6}),
    (1, 5, "LOINC/18842-5", {"table": "note", "visit_id": 6, "text_value": "Mrs Marker"}),
    (1, 64 - 1 / 3600, "MEDS_DEATH", {"table": "death"}),
]


def test_meds_etl_gives_the_inpatient_visits_of_omop(tmp_path):
    source = converted(tmp_path, OMOP, "Synthea")
    cohort = imported(source)
    columns = ["patient_id", "outcome", "outcome_hour", "gender", "conditions", "admitted"]
    assert cohort.patients[columns].to_numpy().tolist() == [["6", 1, 54, "F", "SNOMED/91302008", at([0])[0]]]
    assert {each.title: each.event for each in cohort.settings.variables} == {
        "Creatinine": True,
        "Heart rate": False,
    }
    assert valued(cohort, "LOINC/2160-0") == [[0, 1.5, 0]]
    assert cohort.settings.simulated
    assert imported(source, visits=["Emergency"]).patients["patient_id"].tolist() == ["5"]


@pytest.mark.parametrize(
    ("stays", "message"),
    [
        ([(1, 0, "ENCOUNTER_START//ward"), (1, 1, "K", number(4))], "can't be told.*ENCOUNTER_START"),
        ([(1, 0, "K", number(4)), (1, 9, "DISCHARGE"), (1, 90, "DISCHARGE")], "can't be told.*DISCHARGE"),
        ([(1, BORN, "Sex/F"), (1, 0, "K", number(4))], "can't be told.*1 of 1 subjects pause"),
        ([(1, 0, "Visit/IP"), (1, 1, "LOINC/2160-0", number(1))], "No visit has an end"),
        ([(1, 0, "Visit/OP", {"end": 1}), (1, 1, "LOINC/2160-0", number(1))], "No visit is of a kind"),
    ],
)
def test_stays_that_cannot_be_told_are_refused(tmp_path, stays, message):
    with pytest.raises(InputError, match=message):
        imported(converted(tmp_path, stays))


def test_a_window_says_that_long_records_are_meant(tmp_path):
    source = converted(tmp_path, [(1, 0, "ADMISSION_WEIGHT", number(70)), (1, 9000, "K", number(4))])
    assert imported(source, window=8760).patients["end_hour"].tolist() == [9000]
