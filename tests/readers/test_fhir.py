"""FHIR exports: a made-up hospital's, and the public samples."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.analysis.importing import import_cohort
from tee4ehr.analysis.importing.append import append_to_cohort
from tee4ehr.analysis.patient.new_patient import read_new_patient
from tee4ehr.cohort import write_cohort
from tee4ehr.readers import ImportOptions, fhir, read, reader_for
from tee4ehr.workspace import Workspace
from tests import fhir_export as made
from tests.readers.importing import imported

NAN = np.nan


def cohort_of(path, folder, **options):
    return write_cohort(read(path, options=ImportOptions(**options)), folder / "cohort")


def new_rows(new):
    stay, variables = new.patient.stay, new.patient.cohort.settings.variables
    found = zip(stay.variable, stay.hour, stay.known, stay.value.round(1), strict=True)
    return [(variables[index].name, *map(float, numbers)) for index, *numbers in found]


def rows(cohort, stay="a1"):
    table = cohort.observations([cohort.row_of(stay)]).astype({"variable": "str"}).round(3)
    return {name: own[["hour", "known_hour", "value"]].to_numpy() for name, own in table.groupby("variable")}


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    """The files' names mislead, and one is packed and has broken lines."""
    folder, resources = tmp_path_factory.mktemp("bulk"), made.hospital()
    made.write_lines(folder / "Patient.ndjson", resources[1::2])
    lines = [*map(json.dumps, resources[::2]), "", '{"resourceType": "Observation", "id', "[1]"]
    (folder / "1.ndjson.gz").write_bytes(gzip.compress("\r\n".join(lines).encode()))
    (folder / "manifest.json").write_text(
        '{"transactionTime": "2024", "output": [{"url": "elsewhere.ndjson"}]}'
    )
    return cohort_of(folder, tmp_path_factory.mktemp("stored"))


def test_hours_are_elapsed_hours_and_values_count_from_their_result(ward):
    expected = [
        *([0, 0, 1.0], [1, 2, 1.1], [2, 2, 1.2], [3, 3, 1.3], [4, 4, 0.2], [5, 5, NAN], [11, 11, 1.4]),
        *([12, 12, 1.5], [13, 15, 1.6], [14, 14, 1.7], [16, 20, 1.8]),
    ]
    np.testing.assert_allclose(rows(ward)["2160-0"], expected)
    stay = ward.patients.set_index("patient_id").loc["a1"]
    assert (stay["admitted"], stay["end_hour"]) == (pd.Timestamp("2024-03-09 20:00"), 48)


def test_a_result_with_a_bare_date_counts_from_the_end_of_that_day_in_its_stay(ward):
    assert rows(ward, "open")["2160-0"].tolist() == [[16, 16, 2]]


def test_every_kind_of_value_is_read_under_its_code(ward):
    values = {name: own[:, 2].tolist() for name, own in rows(ward).items() if name != "2160-0"}
    assert values == {
        "2345-7": [100, 110],
        "2345-7, urine": [15],
        "ANA": [160],
        "FLU": [0, 1],
        "8480-6": [120],
        "8462-4": [80],
        "59408-5": [93],
        "9269-2": [14],
    }
    assert {each.name for each in ward.settings.events} == {"2160-0", "2345-7", "2345-7, urine", "ANA", "FLU"}
    concepts = ward.settings.concepts
    assert [concepts[name] for name in ("2345-7", "2345-7, urine", "59408-5")] == ["glucose", None, "spo2"]


def test_what_is_left_out_is_counted(ward):
    assert ward.manifest.dropped == {
        "broken line: no JSON, or no FHIR resource": 2,
        "a copy or an earlier version of another resource": 2,
        "voided, cancelled or entered in error": 2,
        "not performed, not asked or not applicable": 1,
        "time is known only to the month or the year": 1,
        "time can't be read": 1,
        "a panel, whose members are read": 1,
        "no number, and no laboratory test": 1,
        "its encounter is of another patient": 1,
        "unmatched: the person had no admission at that time": 1,
    }
    notes = "\n".join(ward.manifest.notes)
    assert "not read: Immunization (1)." in notes and "not read: manifest.json." in notes
    assert "1 refuted, not done or entered in error; 1 without a code." in notes


def test_death_in_hospital_comes_from_the_disposition_or_the_time_of_death(ward):
    stays = ward.patients.set_index("patient_id")
    assert stays["outcome_hour"].dropna().to_dict() == {"said": 48, "that-day": 48, "timed": 24}
    assert list(stays.index[stays["outcome"] == 0]) == ["a1", "at-home", "before", "later", "newborn"]
    assert list(stays.index[stays["outcome"].isna()]) == ["nameless", "open", "sometime"]
    assert list(stays.index[stays["still_open"]]) == ["open"]


def test_a_finished_encounter_without_an_end_is_counted(tmp_path):
    stays = [
        made.encounter("a1", "a", made.at(0), status="finished"),
        made.encounter("b1", "b", made.at(0), made.at(9)),
    ]
    file = made.write_lines(tmp_path / "all.ndjson", [*stays, made.observation(made.at(1), 1.0)])
    assert any("ended at an unknown time" in note for note in read(file).notes)


def test_inpatient_encounters_are_the_stays_and_their_parts_are_none(ward):
    assert {each.kind: (each.visits, each.stays) for each in ward.manifest.visits} == {
        "Inpatient (IMP)": (11, 11),
        "Inpatient acute (ACUTE)": (1, 0),
        "Emergency (EMER)": (1, 0),
        "Ambulatory (AMB)": (1, 0),
    }
    facts = ward.patients.set_index("patient_id").loc[["a1", "that-day", "newborn"], ward.settings.inputs]
    assert facts.to_numpy().tolist() == [[73, "F"], [33, "M"], [0, "F"]]


def test_codes_are_lists_and_nothing_that_names_a_person_is_stored(ward):
    assert ward.patients.set_index("patient_id").loc["a1", ward.settings.lists].to_dict() == {
        "diagnoses": "N17.9;E11.9",
        "conditions": "Hypertension",
        "procedures": "5A1D70Z",
        "prescriptions": "Heparin;Insulin;Meropenem",
    }
    stored = ward.patients.to_csv() + ward.manifest.model_dump_json()
    assert not [word for word in ("Quillfeather", "MRN-", "1950") if word in stored]
    assert rows(ward, "nameless")["2160-0"].tolist() == [[48, 48, 4]]


@pytest.mark.slow
def test_bundles_give_the_same_stays_and_a_later_export_is_appended(ward, tmp_path):
    resources, workspace = made.hospital(), Workspace.open()
    own = len(made.first_patient())
    made.write_bundle(tmp_path / "all/a.json", resources[:own], link=[{"relation": "next", "url": "page2"}])
    nested = {
        "resourceType": "Bundle",
        "entry": [{"resource": each} for each in [resources[0], *resources[own:]]],
    }
    made.write_lines(tmp_path / "all/others.ndjson", [nested])
    (tmp_path / "all/cut.json").write_text('{\n"resourceType": "Bundle", "entry": [')
    cohort = import_cohort(workspace, tmp_path / "all", "bundles")
    pd.testing.assert_frame_equal(cohort.patients, ward.patients)
    pd.testing.assert_frame_equal(*(each.observations(range(len(ward))) for each in (cohort, ward)))
    notes = "\n".join(cohort.manifest.notes)
    assert "which is not fetched: 1." in notes and "are left out: 1 (cut.json)" in notes

    later = made.observation("2024-06-03T12:00:00Z", 2.5, visit="open", person="open")
    appended = append_to_cohort(workspace, made.write_lines(tmp_path / "later.ndjson", [later]), cohort)
    assert rows(appended.cohort, "open")["2160-0"][-1].tolist() == [48, 48, 2.5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps(made.patient("a")), "no Encounter and no Observation resources. It has: Patient"),
        ('{"transactionTime": "2024", "output": [{"url": "elsewhere"}]}', "Nothing is fetched"),
        ('{\n"resourceType": "Bundle", "entry": [', "no valid JSON"),
        (json.dumps([*made.first_patient(), made.patient("a", birthDate="2001")]), "different people"),
    ],
    ids=["no visits", "manifest", "cut off", "two servers"],
)
def test_a_refusal_says_why(tmp_path, content, message):
    (tmp_path / "export.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_other_json_and_a_stray_bundle_among_tables_are_not_fhir(tmp_path):
    events = made.write_lines(tmp_path / "train.json", [{"dim_process": 2, "type_event": [0, 1]}])
    assert reader_for(events) is not fhir.READER and reader_for(tmp_path) is not fhir.READER
    made.write_bundle(tmp_path / "tables/bundle.json", made.first_patient())
    (tmp_path / "tables/labs.csv").write_text("patient_id,time,variable,value\n1,1,Sodium,140\n")
    assert reader_for(tmp_path / "tables").name == "a table"


@pytest.mark.slow
def test_a_bundle_is_a_new_patient_in_the_terms_of_any_cohort(tmp_path):
    labs = "patient_id,time,variable,value,unit\n1,1,Krea,80,umol/L\n2,30,Krea,95,umol/L\n1,2,SBP,130,mmHg\n"
    stays = "patient_id,age,sex,end_hour\n1,60,Male,40\n2,70,Female,40\n"
    cohort = imported(tmp_path, labs, stays, concepts={"Krea": "creatinine"})
    earlier = [
        made.encounter("old", "a", "2020-01-01T08:00:00Z", "2020-01-02T08:00:00Z"),
        made.observation("2020-01-01T09:00:00Z", 3.0, visit="old"),
    ]
    new = read_new_patient(cohort, made.write_bundle(tmp_path / "new.json", made.first_patient() + earlier))
    assert new.patient.cohort.patients[["patient_id", "age", "sex"]].to_numpy().tolist() == [
        ["a1", 73, "Female"]
    ]
    assert new_rows(new)[:3] == [("Krea", 0, 0, 88.4), ("Krea", 1, 2, 97.2), ("SBP", 1, 1, 120)]
    notes = "\n".join(new.notes)
    for words in (
        "entered in error): Creatinine",
        "not in this cohort: ",
        "Immunization (1)",
        "Condition (5)",
        "read: a1.",
        "not read: 1.",
    ):
        assert words in notes


def test_a_new_patient_needs_no_encounter_and_local_codes_match_the_cohorts(ward, tmp_path):
    flu = made.concept("FLU", "Influenza A", "http://hospital.example/tests")
    given = [
        made.patient("a"),
        made.observation(made.at(3), 2.2),
        made.observation(made.at(8), None, flu, valueString="pos"),
    ]
    new = read_new_patient(ward, made.write_bundle(tmp_path / "new.json", given))
    assert new_rows(new) == [("2160-0", 0, 0, 2.2), ("FLU", 5, 5, 1)]
    assert new.account.from_first_row and not new.account.unread and not new.account.lacking


@pytest.mark.slow
def test_synthea_has_its_published_counts_and_is_marked_as_simulated(real_data, tmp_path):
    cohort = cohort_of(real_data / "synthea-fhir", tmp_path, visits=("all",))
    assert [each.visits for each in cohort.manifest.visits] == [205, 10, 2] and cohort.settings.simulated
    assert cohort.patients.drop_duplicates("person_id")["sex"].value_counts().to_dict() == {"M": 5, "F": 4}
    values = (
        cohort.observations(range(217)).groupby("variable", observed=True)["value"].agg(["count", "median"])
    )
    expected = [[49, 1.10], [49, 139.35], [49, 87.33], [83, 122.69], [83, 81.97]]
    np.testing.assert_allclose(
        values.loc[["38483-4", "2947-0", "2339-0", "8480-6", "8462-4"]], expected, atol=0.006
    )
    assert values.loc["718-7", "count"] == 28
