import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.cohort import write_cohort
from tee4ehr.readers import read
from tests.readers.importing import rows_of, stays_of, write_tables

STAY = "2022-05-01 10:00:00+00:00,2022-05-03 10:00:00+00:00"
HOSPITAL = {
    "clif_patient": """patient_id,sex_category,birth_date,death_dttm
a,Female,1950-05-02,2022-05-03 15:00:00+00:00
b,Male,,2022-05-03 08:00:00+00:00
c,Unknown,,\nd,Male,,\ne,Male,,\nf,Male,,2022-05-03""",
    "clif_hospitalization": f"""patient_id,hospitalization_id,admission_dttm,discharge_dttm,age_at_admission,\
admission_type_category,discharge_category,zipcode_five_digit
a,01,{STAY},,ed,Hospice,60637
b,02,{STAY},50,ed,Missing,
c,03,{STAY},50,elective,Missing,
d,04,{STAY},50,ed,Still Admitted,
e,05,{STAY},50,ed,Expired,
f,06,{STAY},50,ed,Hospice,""",
    "clif_adt": """hospitalization_id,in_dttm,location_category,location_type
01,2022-05-01 09:00:00+00:00,,
01,2022-05-01 10:20:00+00:00,ward,
01,2022-05-01 18:00:00+00:00,icu,medical_icu
02,2022-05-02 10:00:00+00:00,icu,""",
    "clif_labs": """hospitalization_id,lab_collect_dttm,lab_result_dttm,lab_name,lab_category,lab_value,\
lab_value_numeric,reference_unit,lab_specimen_category
01,2022-05-01 07:00:00-05:00,2022-05-01 13:30:00+00:00,CREA,creatinine,___,1.2,mg/dL,blood/plasma/serum
01,,2022-05-01 15:00:00+00:00,CREA,creatinine,<0.2,,mg/dL,
01,2022-05-01 12:00:00+00:00,,UCREA,creatinine,5,5,mg/dL,urine
01,2022-05-01 12:00:00+00:00,,PH,ph_venous,7.3,7.3,(no units),
01,2022-05-01 12:00:00+00:00,,PH,ph_arterial,7.4,7.4,(no units),
01,2022-05-01 12:00:00+00:00,,Lipase,Other,40,40,U/L,
99,2022-05-01 12:00:00+00:00,,CREA,creatinine,1,1,mg/dL,""",
    "clif_vitals": "hospitalization_id,recorded_dttm,vital_category,vital_value\n01,2022-05-01 11:00:00Z,temp_c,37.5",
    "clif_patient_assessments": """hospitalization_id,recorded_dttm,assessment_category,numerical_value,\
categorical_value,text_value
01,2022-05-01 11:00:00Z,gcs_total,14,,
01,2022-05-01 11:00:00Z,cam_total,,Positive,
01,2022-05-01 11:00:00Z,sbt_fail_reason,,,Free text""",
    "clif_hospital_diagnosis": """hospitalization_id,diagnosis_code,diagnosis_code_format,diagnosis_primary
01,A419,ICD10CM,0\n01,J18.9,ICD10CM,1\n02,E8788,ICD9CM,1""",
    "clif_patient_procedures": """hospitalization_id,procedure_code,procedure_code_format
01,02HV33Z,ICD10PCS\n01,36556,CPT""",
    "clif_medication_admin_intermittent": """hospitalization_id,med_category,mar_action_category
01,cefepime,given\n01,morphine,not_given""",
}


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clif")
    return write_cohort(read(write_tables(folder / "tables", HOSPITAL)), folder / "cohort")


def test_a_hospice_is_left_alive_and_a_missing_discharge_goes_by_the_time_of_death(hospital):
    stays = stays_of(hospital)
    assert stays["outcome"].dropna().to_dict() == {"01": 0, "02": 1, "03": 0, "05": 1, "06": 0}
    assert stays["outcome_hour"].dropna().to_dict() == {"02": 46, "05": 48}
    assert list(stays.index[stays["still_open"]]) == ["04"]


def test_without_times_of_death_a_missing_discharge_is_unknown(tmp_path):
    tables = {name.removeprefix("clif_"): HOSPITAL[name] for name in ("clif_hospitalization", "clif_vitals")}
    stays = read(write_tables(tmp_path, tables | {"patient": "patient_id,sex_category\na,Male"})).patients
    assert stays.set_index("patient_id")["outcome"].dropna().to_dict() == {"01": 0, "05": 1, "06": 0}


def test_the_hospitals_own_word_tells_a_death_that_has_no_category(tmp_path):
    stays = HOSPITAL["clif_hospitalization"].replace("zipcode_five_digit", "discharge_name")
    tables = {name: HOSPITAL[name] for name in ("clif_patient", "clif_vitals")}
    tables["clif_hospitalization"] = stays.replace("elective,Missing,", "elective,Missing,Expired")
    assert read(write_tables(tmp_path, tables)).patients.set_index("patient_id").loc["03", "outcome"] == 1


def test_facts_and_codes(hospital):
    stays = stays_of(hospital)
    assert hospital.settings.inputs == ["age", "sex", "admission_type", "unit"]
    assert stays.loc["01", ["age", "sex", "admitted"]].tolist() == [71, "F", pd.Timestamp("2022-05-01 10:00")]
    assert stays["unit"].dropna().to_dict() == {"01": "ward"}
    lists = ["diagnoses", "procedures", "other_procedures", "prescriptions", "icu_transfers"]
    assert stays.loc["01", lists].tolist() == [
        "J18.9;A41.9",
        "02HV33Z",
        "CPT 36556",
        "cefepime",
        "medical_icu",
    ]
    assert stays.loc["02", "diagnoses"] == "E878.8"
    assert "60637" not in stays.to_csv()
    assert not hospital.settings.credit


def test_a_lab_is_an_event_at_its_collection_and_known_from_its_result(hospital):
    rows = rows_of(hospital, "creatinine")
    assert rows[["hour", "known_hour"]].to_numpy().tolist() == [[2, 3.5], [5, 5]]
    assert rows["value"].tolist() == pytest.approx([1.2, 0.2])
    assert hospital.manifest.dropped == {
        "its stay is not listed": 1,
        "charted without a number or a category": 1,
    }


def test_categories_find_their_concepts(hospital):
    assert {each.name: (each.concept, each.event) for each in hospital.settings.variables} == {
        "creatinine": ("creatinine", True),
        "creatinine, urine": (None, True),
        "ph_arterial": ("ph", True),
        "ph_venous": (None, True),
        "Lipase": ("lipase", True),
        "temp_c": ("temperature", False),
        "gcs_total": ("gcs", False),
        "cam_total": (None, False),
    }
    assert rows_of(hospital, "cam_total")["value"].tolist() == [1]


def test_missing_tables_are_named(tmp_path):
    with pytest.raises(InputError, match="looks like CLIF, but has no table hospitalization or patient"):
        read(write_tables(tmp_path, {"clif_labs": HOSPITAL["clif_labs"]}))


@pytest.mark.slow
def test_the_mimic_demo(public_cohort):
    cohort = public_cohort("mimic-iv-demo-clif")
    stays = stays_of(cohort)
    assert (len(stays), stays["outcome"].sum(), stays["outcome"].count()) == (275, 15, 275)
    assert stays.drop_duplicates("person_id")["sex"].value_counts().to_dict() == {"M": 57, "F": 43}
    assert stays["admission_type"].value_counts().to_dict() == {"ed": 232, "elective": 31, "direct": 12}
    assert (stays["age"].median(), (stays["icu_transfers"] != "No ICU").sum()) == (63, 128)
    assert "admitted" not in stays
    assert "MIMIC" in cohort.settings.credit
    assert len(cohort.settings.events) == 44
    assert cohort.manifest.observations + sum(cohort.manifest.dropped.values()) == 43_419 + 89_085 + 30_803
    medians = [
        rows_of(cohort, name)["value"].median()
        for name in ("creatinine", "sodium", "hemoglobin", "heart_rate")
    ]
    assert medians == pytest.approx([1, 137, 9.5, 90])
