import gzip

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

import drift
from drift.errors import InputError
from tee4ehr.analysis.monitoring.cohort_table import groupings
from tee4ehr.analysis.monitoring.sources import cohort_source
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.summary import diagnoses
from tee4ehr.cohort import Column, write_cohort
from tee4ehr.readers import ImportOptions, read
from tee4ehr.readers.mimic.stays import corrected_periods

SMALL = {
    "hosp/patients": """subject_id,gender,anchor_age,anchor_year,anchor_year_group,dod
1,F,60,2150,2011 - 2013,
2,M,70,2120,2017 - 2019,2120-05-04""",
    "hosp/admissions": """subject_id,hadm_id,admittime,dischtime,deathtime,admission_type,admission_location,\
discharge_location,insurance,hospital_expire_flag
1,11,2150-01-01 08:00:00,2150-01-05 08:00:00,,URGENT,ED,HOME,Other,0
1,12,2155-01-01 08:00:00,2155-01-01 18:00:00,,ELECTIVE,CLINIC,HOME,Other,0
2,21,2120-05-01 00:00:00,2120-05-04 00:00:00,2120-05-04 06:00:00,URGENT,ED,DIED,Other,1""",
    "hosp/d_labitems": """itemid,label,fluid,category
50931,Glucose,Blood,Chemistry
50809,Glucose,Blood,Blood Gas
51478,Glucose,Urine,Hematology""",
    "hosp/labevents": """subject_id,hadm_id,itemid,charttime,storetime,value,valuenum,valueuom,comments
1,11,50931,2150-01-01 10:00:00,2150-01-01 11:30:00,___,101,mg/dL,"two
lines"
1,,50809,2150-01-01 06:00:00,2150-01-01 06:10:00,<20,,mg/dL,
1,,50931,2152-01-01 10:00:00,2152-01-01 11:00:00,90,90,mg/dL,
2,21,51478,2120-05-01 23:00:00,2120-05-02 03:00:00,100,100,mg/dL,
2,21,50931,2120-05-02 15:00:00,,___,,mg/dL,""",
    "hosp/diagnoses_icd": """subject_id,hadm_id,seq_num,icd_code,icd_version
1,11,2,E8788,9
1,11,1,0389,9
1,11,3,V4581,9
1,12,1,E878,10
2,21,1,A419,10""",
    "hosp/procedures_icd": """subject_id,hadm_id,seq_num,icd_code,icd_version
1,11,1,0066,9
2,21,1,02HV33Z,10""",
    "hosp/prescriptions": """subject_id,hadm_id,starttime,drug_type,drug
1,11,2150-01-02 08:00:00,MAIN,Aspirin
1,11,2150-01-01 09:00:00,MAIN,"Insulin, regular"
1,11,2150-01-03 08:00:00,MAIN,Aspirin
1,11,2150-01-01 09:00:00,BASE,Bag""",
    "hosp/transfers": """subject_id,hadm_id,careunit,intime
2,21,Medicine,2120-05-01 00:00:00
2,21,Coronary Care Unit (CCU),2120-05-02 12:00:00""",
    "icu/icustays": """subject_id,hadm_id,stay_id,first_careunit,intime,outtime
2,21,31,Coronary Care Unit (CCU),2120-05-02 12:00:00,2120-05-03 18:00:00""",
    "icu/d_items": """itemid,label,category
220045,Heart Rate,Routine Vital Signs
220621,Glucose (serum),Labs
223758,Code Status,General""",
    "icu/chartevents": """subject_id,hadm_id,stay_id,charttime,storetime,itemid,value,valuenum,valueuom
2,21,31,2120-05-02 13:00:00,2120-05-02 13:30:00,220045,88,88,bpm
2,21,31,2120-05-02 15:00:00,2120-05-02 16:00:00,220621,140,140,mg/dL
2,21,31,2120-05-02 15:00:00,2120-05-02 15:00:00,223758,Comfort measures only,,""",
}
PAIRS = [
    ("4019", "I10"),
    ("4280", "I509"),
    ("25000", "E119"),
    ("42731", "I4891"),
    ("5849", "N179"),
    ("0389", "A419"),
    ("2724", "E785"),
    ("32723", "G4733"),
    ("V1582", "Z87891"),
    ("78552", "R6521"),
    ("V5861", "Z7901"),
    ("27800", "E669"),
]


def write(folder, tables):
    for name, text in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode() + b"\n", 1))
    return folder


def imported(source, folder, **options):
    return write_cohort(read(source, options=ImportOptions.of(**options)), folder)


def rows(cohort):
    table = cohort.observations(np.arange(len(cohort))).astype({"variable": str})
    return table.fillna({"value": -1}).round(3).to_numpy().tolist()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write(tmp_path_factory.mktemp("mimic [1]"), SMALL)


@pytest.fixture(scope="module")
def admissions(small, tmp_path_factory):
    return imported(small, tmp_path_factory.mktemp("cohort"))


def test_values_count_from_their_result_and_only_labs_are_events(admissions):
    assert rows(admissions) == [
        ["11", 0, "50809", 20, 0],
        ["11", 2, "50931", 101, 3.5],
        ["21", 23, "51478", 100, 27],
        ["21", 37, "220045", 88, 37.5],
        ["21", 39, "50931", -1, 39],
    ]
    assert admissions.manifest.dropped == {
        "unmatched: the person had no admission at that time": 1,
        "charted copy of a lab result": 1,
        "charted without a number": 1,
    }
    titles = {each.title: each.event for each in admissions.settings.variables}
    assert titles == {
        "Heart Rate": False,
        "Glucose, blood gas": True,
        "Glucose": True,
        "Glucose, urine": True,
    }


def test_results_in_comments_and_bedside_tests_are_kept(tmp_path):
    comments = {
        "<0.01.  cTropnT > 0.10 ng/mL suggests Acute MI.": 0.01,
        "GREATER THAN 500 MG/DL.": 500,
        ">182*.": 182,
        "NEG.  80 (THESE UNITS) = 0.08 (% BY WEIGHT).": 0,
        "LESS THAN 1,000.\nVERIFIED.": 1000,
        "HOLD.  DISCARD GREATER THAN 8 HOURS OLD.": -1,
        "Using this patient's serum creatinine value of 0.7,.  Estimated GFR = >75.": -1,
        "> 0.10 SUGGESTS ACUTE MI.": -1,
        "24 HOURS.": -1,
        "1. Hemolysed 2. Redrawn": -1,
        "120/80.": -1,
        "Marker 5 called.": -1,
    }
    labs = [
        f'1,{stay},59999,2150-01-01 10:{minute:02}:00,,___,,mg/dL,"{text}"'
        for minute, text in enumerate(comments)
        for stay in (11, 99)
    ]
    tables = {
        "hosp/labevents": "\n".join(
            [
                SMALL["hosp/labevents"].partition("\n")[0],
                *labs,
                "1,11,59999,2150-01-01 12:00:00,,90,90,mg/dL,<5.",
            ]
        ),
        "icu/d_items": SMALL["icu/d_items"] + "\n225664,Glucose finger stick (range 70-100),Labs",
        "icu/chartevents": SMALL["icu/chartevents"] + "\n2,21,31,2120-05-02 15:00:00,,225664,150,150,",
    }
    cohort = imported(write(tmp_path / "in", SMALL | tables), tmp_path / "cohort")
    assert [row[3] for row in rows(cohort) if row[2] == "59999"] == [*comments.values(), 90]
    assert ["21", 39, "225664", 150, 39] in rows(cohort)
    assert not any(word in cohort.manifest.model_dump_json() for word in ("Marker", "HOLD", "cTropnT"))


def test_admissions_have_their_facts_periods_and_tokens(admissions):
    table = admissions.patients.set_index("patient_id")
    assert table["age"].tolist() == [60, 65, 70]
    assert table["period"].tolist() == ["2011 - 2013", "2017 - 2019", "2017 - 2019"]
    assert table["anchor_year_group"].tolist() == ["2011 - 2013", "2011 - 2013", "2017 - 2019"]
    assert table["diagnoses"].tolist() == ["038.9;E878.8;V45.81", "E87.8", "A41.9"]
    assert table["procedures"].dropna().tolist() == ["00.66", "02HV33Z"]
    assert table.loc["11", "prescriptions"] == "Insulin regular;Aspirin"
    assert table["icu_transfers"].tolist() == ["No ICU", "No ICU", "Coronary Care Unit (CCU)"]
    assert table.loc["21", ["outcome", "outcome_hour", "end_hour"]].tolist() == [1, 78, 78]
    assert admissions.settings.window == 24
    assert admissions.eligible.tolist() == [True, False, True]
    assert "admitted" not in table
    assert groupings(admissions)[:2] == ["period", "anchor_year_group"]


def test_diagnoses_are_shown_and_no_model_can_read_them(admissions):
    assert admissions.settings.inputs == ["age", "sex", "admission_type", "admission_location"]
    shown = diagnoses(Patient.of(admissions, "11"))
    assert shown.iloc[0].tolist() == ["038.9", "Unspecified septicemia"]
    assert "electrolyte" in diagnoses(Patient.of(admissions, "12"))["meaning"].item()
    with pytest.raises(ValidationError, match="only at discharge"):
        Column(codes="icd", input=True)


def test_icu_stays_count_from_the_icu_and_end_in_the_admissions_outcome(small, tmp_path):
    cohort = imported(small, tmp_path, stays="icu")
    assert rows(cohort) == [["31", 1, "220045", 88, 1.5], ["31", 3, "50931", -1, 3]]
    stay = cohort.patients.iloc[0]
    assert stay[["end_hour", "outcome", "outcome_hour", "diagnoses"]].tolist() == [30, 1, 42, "A41.9"]


def test_plain_csv_parquet_and_upper_case_give_the_same_cohort(admissions, small, tmp_path):
    (flat := tmp_path / "flat").mkdir()
    for number, file in enumerate(sorted(small.glob("*/*.gz"))):
        name, table = file.name.partition(".")[0], pd.read_csv(file, dtype=str).rename(columns=str.upper)
        if number % 2:
            table.to_parquet(flat / f"{name}.parquet")
        else:
            table.to_csv(flat / f"{name.upper()}.csv", index=False)
    assert imported(flat, tmp_path / "cohort").fingerprint == admissions.fingerprint


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hosp/patients": "subject_id,gender\n1,F"}, "no column 'anchor_age'"),
        (
            {"hosp/admissions": SMALL["hosp/admissions"].replace("2150-01-01", "1/1/2150")},
            "stay 11 has a time",
        ),
    ],
)
def test_a_broken_table_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, SMALL | change))


def test_a_broken_line_is_counted_and_a_cut_off_file_refused(tmp_path):
    folder = write(tmp_path, SMALL | {"hosp/labevents": SMALL["hosp/labevents"] + "\n2,21"})
    assert [rows for reason, rows in read(folder).dropped.items() if "broken line" in reason] == [1]
    labs = folder / "hosp" / "labevents.csv.gz"
    labs.write_bytes(labs.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"labevents\.csv\.gz is damaged"):
        read(folder)


def test_a_corrected_period_holds_at_least_two_of_the_three_possible_years():
    cases = [(first, shift) for first in range(2008, 2021, 3) for shift in range(-1, 12)]
    groups = pd.Series([f"{first} - {first + 2}" for first, _ in cases])
    periods = corrected_periods(groups, pd.Series([shift for _, shift in cases]))
    for (first, shift), period in zip(cases, periods, strict=True):
        start, end = map(int, period.split(" - "))
        assert (start - 2008) % 3 == 0
        assert sum(start <= first + shift + year <= end for year in range(3)) >= 2


def simulate(folder, seed, obesity_rises, people=5000):
    """Twelve years in which ICD-10 arrives in October 2015, and nothing else changes unless obesity rises."""
    random = np.random.default_rng(seed)
    ids, year = np.arange(people) + 100, random.uniform(2008, 2020, people)
    since = np.minimum(random.integers(0, 5, people), year.astype(int) - 2008)
    first = pd.Series(2008 + (year.astype(int) - since - 2008) // 3 * 3)
    admitted = pd.to_datetime(pd.Series(2150 + since).astype(str) + "-03-01")
    chance = np.tile(np.linspace(0.4, 0.1, len(PAIRS)), (people, 1))
    chance[:, -1] += 0.25 * obesity_rises * (year >= 2011)
    has, ten = random.random(chance.shape) < chance, (year >= 2015.75).astype(int)
    has[:, 0] |= ~has.any(axis=1)
    died = random.random(people) < 0.06 + 0.25 * has[:, 5]
    stay, code = np.nonzero(has)
    keys = {"subject_id": ids, "hadm_id": ids}
    tables = {
        "patients": keys
        | {"gender": random.choice(["F", "M"], people), "anchor_age": random.integers(30, 90, people) - since}
        | {"anchor_year": 2150, "anchor_year_group": first.astype(str) + " - " + (first + 2).astype(str)},
        "admissions": keys
        | {"admittime": admitted, "dischtime": admitted + pd.Timedelta(days=4), "deathtime": None}
        | dict.fromkeys(["admission_type", "admission_location", "insurance"], "Other")
        | {"hospital_expire_flag": died.astype(int)},
        "labevents": keys
        | {"itemid": 50931, "charttime": admitted, "storetime": admitted, "value": None, "valueuom": "mg/dL"}
        | {"valuenum": random.normal(120, 20, people).round()},
        "diagnoses_icd": {"hadm_id": ids[stay], "seq_num": random.permutation(len(stay))}
        | {"icd_code": np.array(PAIRS)[code, ten[stay]], "icd_version": 9 + ten[stay]},
        "procedures_icd": {"hadm_id": ids, "seq_num": 1, "icd_version": 9 + ten}
        | {"icd_code": np.array([["3893", "02HV33Z"], ["9671", "5A1945Z"]])[ids % 2, ten]},
    }
    texts = {f"hosp/{name}": pd.DataFrame(table).to_csv(index=False) for name, table in tables.items()}
    return write(folder, texts | {"hosp/d_labitems": SMALL["hosp/d_labitems"]})


@pytest.mark.slow
@pytest.mark.parametrize("time", [None, "anchor_year_group"])
def test_the_move_to_icd_10_is_one_recoding_and_nothing_else(tmp_path, time):
    source = cohort_source(imported(simulate(tmp_path / "in", 0, False), tmp_path / "cohort"))
    result = drift.analyse(source.frame, source.options(time=time, steps="2"))
    (finding,) = result.findings
    assert (finding.kind, finding.level, finding.successors) == ("recoding", "ICD-9", ("ICD-10",))
    assert "Diagnoses at discharge and Procedures" in finding.text
    assert finding.before > 0.8 > 0.2 > finding.after
    assert (result.verdicts.patients, result.verdicts.recording) == ("no evidence", "changed")
    if time is None:
        assert finding.period == "2014 - 2016"


@pytest.mark.slow
def test_a_real_change_is_found_beside_the_recoding(tmp_path):
    source = cohort_source(imported(simulate(tmp_path / "in", 1, True), tmp_path / "cohort"))
    findings = drift.analyse(source.frame, source.options(steps="2")).findings
    assert sum(each.kind == "recoding" for each in findings) == 1
    assert ("distribution", "278.00", "2011 - 2013") in [(f.kind, f.level, f.period) for f in findings]


def test_the_demo_agrees_with_its_published_counts(real_data, tmp_path):
    source = real_data / "mimic-iv-demo"
    cohort = imported(source, tmp_path / "admissions")
    table, manifest = cohort.patients, cohort.manifest
    assert (len(table), table["person_id"].nunique(), table["outcome"].sum()) == (275, 100, 15)
    assert manifest.observations + sum(manifest.dropped.values()) == 107_727
    troponins = [row[3] for row in rows(cohort) if row[2] == "51003"]
    assert (len(troponins), min(troponins)) == (255, 0.01)
    listed = pd.read_csv(source / "hosp/diagnoses_icd.csv.gz", dtype=str)
    codes = table["diagnoses"].str.split(";").explode()
    ninth = codes.map(lambda code: drift.icd.is_ninth(code, "icd"))
    assert len(listed) == len(codes) == 4506
    assert (ninth.sum(), (~ninth).sum()) == (2193, 2313)
    assert len(imported(source, tmp_path / "icu", stays="icu")) == 140
