import numpy as np
import pytest

import tee4ehr
from drift.errors import InputError
from tee4ehr.cohort import write_cohort
from tee4ehr.readers import read
from tests.readers.test_folder import write

CHARTED = "patientunitstayid,nursingchartoffset,nursingchartentryoffset,"
SMALL = {
    "patient.csv": """patientUnitStayID,uniquePID,gender,age,hospitalid,unitstaytype,unitdischargeoffset,\
hospitaldischargeoffset,hospitaldischargestatus
1,002-1,Female,> 89,7,admit,3000,9000,Expired
2,002-1,Female,> 89,7,readmit,1800,1800,Expired
3,002-2,Unknown,,8,admit,600,900,
4,002-3,Male,40,8,admit,,,Alive
""",
    "hospital.csv": "hospitalid,teachingstatus,region\n7,t,South\n8,f,\n",
    "lab.csv.gz": """patientunitstayid,labresultoffset,labname,labresult,labresulttext,labmeasurenamesystem,\
labresultrevisedoffset
1,60,creatinine,1.5,1.5,mg/dL,150
1,120,creatinine,1.6,1.6,mg/dL,30
1,60,troponin - I,,<0.02,ng/mL,
2,30,creatinine,2.5,2.5,mg/dL,60
9,30,creatinine,2.5,2.5,mg/dL,60
""",
    "vitalPeriodic.csv": "patientunitstayid,observationoffset,heartrate,sao2,temperature\n1,30,80,,36.5\n1,90,,97,\n",
    "vitalAperiodic.csv": "patientunitstayid,observationoffset,noninvasivemean,cardiacoutput\n1,30,70,0\n",
    "nurseCharting.csv": f"""{CHARTED}nursingchartcelltypevallabel,nursingchartcelltypevalname,nursingchartvalue
1,60,180,Heart Rate,Heart Rate,90
1,60,60,Temperature,Temperature (C),38
1,60,60,Temperature,Temperature (F),100.4
1,60,60,Temperature,Temperature Location,oral
1,120,120,Temperature,Temperature (F),98.6
1,60,60,Glasgow coma score,GCS Total,14
1,60,60,Glasgow coma score,Motor,6
""",
    "apachePatientResult.csv": """patientunitstayid,apacheversion,apachescore,predictedhospitalmortality
1,IV,80,0.5
1,IVa,80,4.0E-1
3,IVa,-1,-1
""",
    "diagnosis.csv": """patientunitstayid,diagnosisoffset,icd9code
1,20,"518.81, J96.00"
1,10,"E980.2, 965.00, T40.60"
1,30,E87.1
2,5,
""",
    "medication.csv": """patientunitstayid,drugstartoffset,drugname,drughiclseqno,drugordercancelled
1,5,"ASPIRIN, EC",1820,No
1,6,WARFARIN,2812,Yes
2,5,,1820,No
2,6,,99,No
""",
}


def rows(cohort, stay):
    table = cohort.observations([stay])[["variable", "hour", "value", "known_hour"]].round(2)
    return sorted(table.itertuples(index=False, name=None))


def test_stays_values_and_codes(tmp_path):
    cohort = write_cohort(read(write(tmp_path / "in", SMALL)), tmp_path / "cohort")
    stays = cohort.patients
    assert rows(cohort, 0) == [
        ("GCS Total", 1, 14, 1),
        ("Glasgow coma score: Motor", 1, 6, 1),
        ("creatinine", 1, 1.5, 2.5),
        ("creatinine", 2, 1.6, 2),
        ("heartrate", 0.5, 80, 0.5),
        ("heartrate", 1, 90, 3),
        ("noninvasivemean", 0.5, 70, 0.5),
        ("sao2", 1.5, 97, 1.5),
        ("temperature", 0.5, 36.5, 0.5),
        ("temperature", 1, 38, 1),
        ("temperature", 2, 37, 2),
        ("troponin - I", 1, 0.02, 1),
    ]
    assert [each.name for each in cohort.settings.events] == ["creatinine", "troponin - I"]
    assert sorted(cohort.manifest.dropped.values()) == [1, 1, 1, 1]
    np.testing.assert_array_equal(
        stays[["age", "end_hour", "outcome", "outcome_hour", "apache_risk"]].to_numpy(float).T,
        [
            [90, 90, np.nan, 40],
            [50, 30, 10, 0],
            [1, 1, np.nan, np.nan],
            [150, 30, np.nan, np.nan],
            [0.4, np.nan, np.nan, np.nan],
        ],
    )
    assert list(stays["still_open"]) == [False, False, False, True]
    assert list(stays.loc[0, ["site", "region", "teaching"]]) == ["7", "South", "Yes"]
    assert stays["diagnoses"][0] == "965.00;E980.2;518.81;E87.1"
    assert list(stays["prescriptions"][:2]) == ["aspirin ec", "aspirin ec;HICL 99"]
    assert cohort.settings.inputs == ["age", "sex"]
    assert "admitted" not in stays


def test_the_kinds_that_count_are_chosen_and_kept_for_later_files(tmp_path):
    workspace, folder = tee4ehr.open(), write(tmp_path / "in", SMALL)
    with pytest.raises(InputError, match=r"names 'ward', but no visit is of that kind\. There are: admit: 3"):
        workspace.import_data(folder, "icu", visits=["ward"])
    cohort = workspace.import_data(folder, "icu", visits=["ADMIT"])
    assert [(each.kind, each.visits, each.stays) for each in cohort.manifest.visits] == [
        ("admit", 3, 3),
        ("readmit", 1, 0),
    ]
    assert cohort.manifest.dropped["its visit is of a kind that is no stay"] == 1
    more = "5,002-4,Male,50,8,admit,60,90,Alive\n6,002-4,Male,50,8,transfer,60,90,Alive\n"
    done = workspace.append(write(folder, {"patient.csv": SMALL["patient.csv"] + more}), "icu")
    assert (done.added, done.updated) == (1, 0)
    assert rows(done.cohort, 0) == rows(cohort, 0)


@pytest.mark.parametrize(
    ("tables", "missing"),
    [(["lab.csv.gz", "vitalPeriodic.csv"], "patient"), (["patient.csv", "diagnosis.csv"], "lab")],
)
def test_a_missing_table_is_named(tmp_path, tables, missing):
    with pytest.raises(InputError, match=f"looks like eICU, but has no table {missing}"):
        read(write(tmp_path, {name: SMALL[name] for name in tables}))


@pytest.mark.slow
def test_the_demo(real_data, tmp_path):
    cohort = write_cohort(read(real_data / "eicu-demo"), tmp_path)
    stays = cohort.patients
    assert (len(stays), stays["person_id"].nunique(), stays["site"].nunique()) == (2520, 1841, 186)
    assert (stays["outcome"].sum(), stays["outcome"].isna().sum()) == (212, 28)
    assert stays["end_hour"].median() * 60 == pytest.approx(2120, abs=0.5)
    assert (stays["apache_risk"].count(), stays["apache_score"].count()) == (1838 - 155, 1838 - 41)
    assert {each.kind: each.stays for each in cohort.manifest.visits} == {
        "admit": 2064,
        "stepdown/other": 279,
        "readmit": 97,
        "transfer": 80,
    }
    values = cohort.observations(range(len(cohort))).groupby("variable", observed=True)["value"].median()
    assert list(values[["sodium", "noninvasivemean"]]) == [138, 79]
    assert cohort.settings.concepts["O2 Sat (%)"] == "sao2"
