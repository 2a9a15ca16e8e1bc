import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.analysis.importing import import_cohort
from tee4ehr.analysis.importing.append import append_to_cohort
from tee4ehr.cohort import write_cohort
from tee4ehr.cohort.cautions import BY_THE_DAY
from tee4ehr.readers import ImportOptions, read
from tee4ehr.readers.omop import vocabulary
from tee4ehr.workspace import Workspace
from tests.readers.importing import rows_of, stays_of, write_tables

BIG = "9007199254740993"
"""A float can't tell it from its neighbor."""
VISITS = """visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date,\
visit_end_datetime,visit_type_concept_id,discharged_to_concept_id,discharged_to_source_value,care_site_id"""
MEASUREMENT = """person_id,visit_occurrence_id,measurement_concept_id,measurement_date,measurement_datetime,\
measurement_time,operator_concept_id,value_as_number,value_as_concept_id,unit_concept_id,\
measurement_source_value,unit_source_value,value_source_value"""
HOSPITAL = {
    "person": """person_id,gender_concept_id,gender_source_value,year_of_birth,month_of_birth,person_source_value
1,8532,,1950,6,MRN-771
2,0,male,1960,,MRN-772
3,8507,,1970,1,\n4,8507,,1970,1,\n5,8507,,1970,1,\n6,8507,,1970,1,\n7,8507,,1970,1,""",
    "visit_occurrence": f"""{VISITS}
10,1,9203,2021-03-01,2021-03-01 05:00:00,2021-03-01,2021-03-01 08:00:00,32817,0,,
{BIG},1,9201,2021-03-01,2021-03-01 08:00:00,2021-03-05,2021-03-05 12:00:00,32817,8536,,2
{BIG},1,9201,2021-03-01,2021-03-01 08:00:00,2021-03-05,2021-03-05 12:00:00,32817,8536,,2
12,1,9202,2021-03-02,,2021-03-02,,32817,0,,
-20,2,262,2021-04-01,2021-04-01 10:00:00,2021-04-03,2021-04-03 10:00:00,32817,0,,
30,3,9201,2021-04-01,2021-04-01 10:00:00,2021-04-03,2021-04-03 10:00:00,32817,4216643,,
40,4,9201,2021-04-01,2021-04-01 10:00:00,2021-04-03,2021-04-03 10:00:00,32817,8546,,
50,5,9201,2021-04-01,2021-04-01 10:00:00,2021-04-09,2021-04-09 10:00:00,32220,0,,
60,6,9201,2021-04-01,,2021-04-02,,32817,0,,
61,6,9201,2021-04-02,,2021-04-02,,32817,0,,
70,7,9201,2021-04-01,2021-04-01 10:00:00,2021-04-03,2021-04-03 10:00:00,32817,0,Expired,
71,7,9201,soon,,,,32817,0,,""",
    "death": """person_id,death_date,death_datetime
1,2021-03-05,2021-03-05 20:00:00
2,2021-04-03,2021-04-03 00:00:00
4,2021-04-03,
6,2021-04-02,""",
    "measurement": f"""{MEASUREMENT}
1,10,3016723,2021-03-01,2021-03-01 06:00:00,,4172703,1.1,0,8840,CREA,,1.1
1,{BIG},3016723,2021-03-01,2021-03-01 00:00:00,14:30:00,0,176.8,0,8749,CREA,,
1,,3016723,2021-03-02,2021-03-02 08:00:00,,4171756,0.2,0,8840,CREA,,
1,,3016723,2021-03-02,2021-03-02 08:00:00,,4171756,0.2,0,8840,CREA,,
1,{BIG},3016723,2021-03-03,,2021-03-03,0,,0,8840,CREA,,>15
1,12,3016723,2021-03-02,,,0,3,0,8840,CREA,,
1,,3016723,2021-09-02,2021-09-02 08:00:00,,0,4,0,8840,CREA,,
1,{BIG},3016723,never,,,0,5,0,8840,CREA,,
1,{BIG},3051825,2021-03-01,2021-03-01 09:00:00,,0,1.3,0,0,POC CREA,mg/dL,
2,-20,3004249,2021-04-01,2021-04-01 11:00:00,,0,120,0,8876,BP,,
2,-20,3012888,2021-04-01,2021-04-01 11:00:00,,0,80,0,8876,BP,,
2,-20,0,2021-04-01,2021-04-01 12:00:00,,0,,45884084,0,Flu swab,,
2,-20,0,2021-04-01,2021-04-01 13:00:00,,0,,0,0,Flu swab,,not detected
2,-20,0,2021-04-01,2021-04-01 13:00:00,,0,7,0,0,Local test,U/L,
2,-20,0,2021-04-01,2021-04-01 13:00:00,,0,7,0,0,,,
2,-20,0,2021-04-01,2021-04-01 14:00:00,,0,88,0,0,8867-4,,
6,,3016723,2021-04-03,,,0,6,0,8840,CREA,,""",
    "care_site": "care_site_id,care_site_name\n1,Ward A\n2,ICU",
    "visit_detail": f"""visit_occurrence_id,care_site_id,visit_detail_start_date,visit_detail_start_datetime
{BIG},2,2021-03-02,2021-03-02 08:00:00
{BIG},1,2021-03-01,2021-03-01 08:10:00
-20,2,2021-04-02,2021-04-02 08:00:00
60,2,2021-04-01,""",
    "condition_occurrence": f"""person_id,visit_occurrence_id,condition_concept_id,condition_start_date,\
condition_type_concept_id,condition_source_value
1,{BIG},0,2021-03-01,1,E8500
1,,0,2021-03-02,1,A419
2,-20,0,2021-04-01,1,E8500
2,-20,0,2021-04-02,1,0389
3,30,255848,2021-04-01,2,233604007
3,30,0,2021-04-02,2,4019
1,12,0,2021-03-02,1,I10""",
}
CONCEPTS = """concept_id\tconcept_name\tvocabulary_id\tconcept_class_id\tconcept_code
1\t"Sick" day 5" rule\tSNOMED\tClinical Finding\t1
3016723\tCreatinine [Mass/volume] in Serum or Plasma\tLOINC\tLab Test\t2160-0
3017250\tCreatinine [Mass/volume] in Urine\tLOINC\tLab Test\t2161-8
43055141\tPain severity\tLOINC\tClinical Observation\t72514-3
255848\tPneumonia\tSNOMED\tClinical Finding\t233604007
7\tAmyloidosis\tICD10CM\t4-char billing code\tE85.0
8\tExcision of appendix\tICD9Proc\t4-dig billing code\t47.09
9\tAspirin 81 MG, oral\tRxNorm\tClinical Drug\t243670"""
TWO_ROWS = f"""{MEASUREMENT}
2,-20,3016723,2021-04-01,2021-04-01 11:00:00,,0,1.5,0,8840,Creatinine,,
2,-20,3017250,2021-04-01,2021-04-01 11:00:00,,0,2.5,0,8840,Creatinine,,"""
LEAST = {name: HOSPITAL[name] for name in ("person", "visit_occurrence")} | {"measurement": TWO_ROWS}


def cohort_of(folder, tables, **options):
    return write_cohort(
        read(write_tables(folder / "cdm", tables), options=ImportOptions(**options)), folder / "cohort"
    )


@pytest.fixture(scope="module")
def hospital(tmp_path_factory):
    return cohort_of(tmp_path_factory.mktemp("omop"), HOSPITAL)


def test_death_in_hospital_is_told_from_death_after_it(hospital):
    stays = stays_of(hospital)
    assert stays["outcome"].dropna().to_dict() == {
        BIG: 0,
        "-20": 1,
        "30": 1,
        "40": 0,
        "60": 0,
        "61": 1,
        "70": 1,
    }
    assert stays["outcome_hour"].dropna().round(2).to_dict() == {"-20": 48, "30": 48, "61": 24, "70": 48}
    assert list(stays.index[stays["still_open"]]) == ["50"]


def test_a_death_without_a_time_leaves_the_last_stay_unknown_and_words_in_any_language_count(tmp_path):
    visits = HOSPITAL["visit_occurrence"].replace("Expired", "Verstorben")
    tables = LEAST | {"visit_occurrence": visits, "death": "person_id,death_date\n6,\n4,"}
    outcome = stays_of(cohort_of(tmp_path, tables))["outcome"].fillna(-1)
    assert outcome[["40", "60", "61", "70"]].tolist() == [0, 0, -1, 1]


def test_late_deaths_count_and_midnights_are_told_and_an_enclosed_visit_is_no_stay(tmp_path):
    rows = ((-20, 2, 0), (21, 2, 0), (30, 3, 0), (40, 4, 8536))
    span = "9201,2021-04-01,2021-04-01 00:00:00,2021-04-03,2021-04-03 10:00:00,32817"
    visits = "\n".join([VISITS, *(f"{visit},{person},{span},{place},," for visit, person, place in rows)])
    deaths = "person_id,death_date,death_datetime\n3,2021-04-03,2021-04-03 10:20:00\n4,2021-04-03,2021-04-03 10:20:00"
    cohort = cohort_of(tmp_path, LEAST | {"visit_occurrence": visits, "death": deaths})
    assert stays_of(cohort)["outcome"][["30", "40"]].tolist() == [1, 0]
    assert BY_THE_DAY in cohort.manifest.cautions
    assert list(stays_of(cohort).index) == ["-20", "30", "40"]
    assert any("within another stay" in note and note.endswith(": 1.") for note in cohort.manifest.notes)


def test_only_what_is_known_at_admission_is_an_input(hospital):
    stays = stays_of(hospital)
    assert hospital.settings.inputs == ["age", "sex", "unit"]
    assert stays.loc[[BIG, "-20"], ["age", "sex"]].to_numpy().tolist() == [[70, "F"], [61, "M"]]
    assert stays["unit"].dropna().to_dict() == {BIG: "Ward A"}
    assert stays.loc[BIG, "admitted"] == pd.Timestamp("2021-03-01 08:00")
    assert "MRN" not in stays.to_csv()


def test_times_limits_and_units(hospital):
    rows = rows_of(hospital, "CREA")
    assert rows["hour"].round(2).tolist() == [0, 6.5, 24, 64]
    assert rows["value"].tolist() == pytest.approx([1.1, 2, 0.2, 15], abs=0.01)
    assert any("beyond a limit" in note and "CREA (3)" in note for note in hospital.manifest.notes)


def test_without_a_concept_table_tests_have_their_source_values(hospital):
    assert {each.name: (each.concept, each.event) for each in hospital.settings.variables} == {
        "CREA": ("creatinine", True),
        "POC CREA": ("creatinine", True),
        "BP (concept 3004249)": ("sbp", False),
        "BP (concept 3012888)": ("dbp", False),
        "8867-4": ("heart_rate", False),
        "Flu swab": (None, True),
        "Local test": (None, True),
    }
    assert rows_of(hospital, "Flu swab")["value"].tolist() == [1, 0]


def test_every_row_is_kept_or_counted(hospital):
    dropped = dict(hospital.manifest.dropped)
    assert dropped.pop("visit_occurrence: its start is missing or can't be read") == 1
    assert dropped.pop("unmatched: the person had no admission at that time") == 2
    assert list(dropped.values()) == [1] * 4
    assert hospital.manifest.observations + 6 == HOSPITAL["measurement"].count("\n")


def test_a_code_that_fits_both_icd_versions_takes_that_of_its_stay(hospital):
    stays = stays_of(hospital)
    assert stays["diagnoses"].dropna().to_dict() == {BIG: "E85.00;A41.9", "-20": "E850.0;038.9"}
    assert stays["conditions"].dropna().to_dict() == {"30": "233604007;4019"}


def test_the_concept_table_names_tests_and_codes(tmp_path):
    coded = "person_id,visit_occurrence_id,{0}_concept_id,{0}_source_concept_id,{0}_source_value\n".format
    tables = LEAST | {
        "CONCEPT": CONCEPTS,
        "measurement": TWO_ROWS + "\n2,-20,43055141,2021-04-01,2021-04-01 11:00:00,,0,3,0,0,,,",
        "condition_occurrence": coded("condition") + "2,-20,0,7,E850\n2,-20,255848,255848,233604007",
        "procedure_occurrence": coded("procedure") + "2,-20,0,8,4709",
        "drug_exposure": coded("drug") + "2,-20,9,0,ASA",
    }
    cohort = cohort_of(tmp_path, tables)
    assert {each.name: (each.concept, each.event) for each in cohort.settings.variables} == {
        "Creatinine [Mass/volume] in Serum or Plasma": ("creatinine", True),
        "Creatinine [Mass/volume] in Urine": (None, True),
        "Pain severity": (None, False),
    }
    lists = stays_of(cohort).loc["-20", ["diagnoses", "conditions", "procedures", "prescriptions"]]
    assert lists.tolist() == ["E85.0", "Pneumonia", "47.09", "Aspirin 81 MG oral"]


def test_other_visits_can_count_and_nothing_tells_their_outcome(tmp_path):
    cohort = cohort_of(
        tmp_path, LEAST | {"measurement": HOSPITAL["measurement"]}, visits=("9203", "outpatient")
    )
    assert sorted(stays_of(cohort).index) == ["10", "12"]
    assert stays_of(cohort)["outcome"].isna().all()


def test_offsets_and_decimal_commas(tmp_path):
    tables = LEAST | {
        "visit_occurrence": f"{VISITS}\n1,1,9201,,2021-03-27 12:00:00+01,,9999-12-31,,,,",
        "measurement": f'{MEASUREMENT}\n1,1,3016723,,2021-03-28 12:00:00+02,,,"1,25",,8840,CREA,,',
    }
    cohort = cohort_of(tmp_path, tables)
    assert rows_of(cohort, "CREA")[["hour", "value"]].to_numpy().tolist() == [[23, 1.25]]
    assert stays_of(cohort).loc["1", ["admitted", "still_open"]].tolist() == [
        pd.Timestamp("2021-03-27 12:00"),
        True,
    ]


def test_midnights_are_dates_only_for_a_test_that_heaps_there(tmp_path):
    row = "5,50,0,,2021-04-0{} {:02}:00:00,,,{},,,{},,".format
    rows = [row(day, 0, day, "Daily") for day in range(2, 8)] + [
        row(2, hour, 1, "Hourly") for hour in range(24)
    ]
    cohort = cohort_of(tmp_path, LEAST | {"measurement": "\n".join([MEASUREMENT, *rows])})
    assert rows_of(cohort, "Daily")["hour"].min() == pytest.approx(38, abs=0.01)
    assert rows_of(cohort, "Hourly")["hour"].min() == 14


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({"visit_occurrence": VISITS}, "has no table person or measurement"),
        (LEAST | {"death": "person_id,cause\n1,2"}, "death has no column death_date or death_datetime"),
        (
            LEAST | {"visit_occurrence": f"{VISITS}\n1,1,9202,2021-03-01,,2021-03-01,,,,,"},
            r"Outpatient \(9202\): 1",
        ),
    ],
)
def test_what_is_missing_is_named(tmp_path, tables, said):
    with pytest.raises(InputError, match=said):
        cohort_of(tmp_path, tables)


@pytest.mark.slow
def test_a_later_export_ends_an_open_stay_and_adds_to_a_stored_one(tmp_path):
    workspace = Workspace.open()
    cohort = import_cohort(workspace, write_tables(tmp_path / "april", LEAST), "cdm")
    later = LEAST | {
        "visit_occurrence": f"{VISITS}\n50,5,9201,,2021-04-01 10:00:00,,2021-04-11 10:00:00,32817,4216643,,",
        "measurement": f"{MEASUREMENT}\n2,-20,3016723,,2021-04-02 11:00:00,,0,1.9,0,8840,Creatinine,,",
    }
    cohort = append_to_cohort(workspace, write_tables(tmp_path / "may", later), cohort).cohort
    assert stays_of(cohort).loc["50", ["outcome", "end_hour"]].tolist() == [1, 240]
    assert rows_of(cohort, "Creatinine (concept 3016723)")["value"].tolist() == [1.5, 1.9]


@pytest.mark.slow
def test_the_mimic_demo(public_cohort):
    cohort = public_cohort("mimic-iv-demo-omop")
    stays = stays_of(cohort)
    assert (len(stays), stays["outcome"].sum(), stays["outcome"].count()) == (275, 15, 275)
    assert stays.drop_duplicates("person_id")["sex"].value_counts().to_dict() == {"M": 57, "F": 43}
    assert "admitted" not in stays
    assert "MIMIC" in cohort.settings.credit
    assert stays["diagnoses"].notna().sum() > 250
    assert not stays["diagnoses"].str.contains(" ").any()
    assert cohort.manifest.observations + sum(cohort.manifest.dropped.values()) == 100
    excess = rows_of(cohort, "Base Excess, blood gas")["value"]
    assert (len(excess), excess.median()) == (29, 1)  # Two more were drawn outside any admission.
    assert cohort.settings.concepts["Base Excess, blood gas"] == "base_excess"


@pytest.mark.slow
def test_synthea(real_data, tmp_path):
    folder = real_data / "synthea-omop"
    draft = read(folder)
    assert {each.kind: (each.visits, each.stays) for each in draft.visits} == {
        "Outpatient (9202)": (1722, 0),
        "Emergency (9203)": (56, 0),
        "Inpatient (9201)": (13, 13),
    }
    assert (draft.patients["person_id"].nunique(), draft.patients["outcome"].sum()) == (7, 0)
    assert draft.settings.simulated
    assert sum(draft.dropped.values()) + draft.observations.read_all().num_rows == 10_040

    cohort = write_cohort(read(folder, options=ImportOptions(visits=("all",))), tmp_path)
    given = pd.read_csv(folder / "MEASUREMENT.csv")
    given = given.drop_duplicates(
        ["visit_occurrence_id", "measurement_concept_id", "measurement_date", "value_as_number"]
    )
    for number, name, concept in (
        (3051825, "Creatinine [Mass/volume] in Blood", "creatinine"),
        (3016723, "Creatinine [Mass/volume] in Serum or Plasma", "creatinine"),
        (3000285, "Sodium [Moles/volume] in Blood", "sodium"),
        (3000963, "Hemoglobin [Mass/volume] in Blood", "hemoglobin"),
    ):
        expected = given.loc[given["measurement_concept_id"] == number, "value_as_number"]
        assert sorted(rows_of(cohort, name)["value"]) == pytest.approx(sorted(expected))
        assert cohort.settings.concepts[name] == concept


def test_the_built_in_loinc_codes_agree_with_a_published_vocabulary(real_data):
    published = pd.read_csv(real_data / "synthea-omop/CONCEPT.csv", index_col="concept_id")["concept_code"]
    ours = pd.Series(vocabulary.LOINC)
    both = ours.index.intersection(published.index)
    assert len(both) > 40
    assert ours[both].tolist() == published[both].tolist()
