"""The MIMIC-IV demo is the same hospital in each of its formats."""

import pandas as pd
import pytest

pytestmark = pytest.mark.slow
TABLES, MEDS, FHIR = "mimic-iv-demo", "mimic-iv-demo-meds", "mimic-iv-demo-fhir"


def creatinine(cohort):
    [name] = [each.name for each in cohort.settings.variables if "50912" in each.name]
    rows = cohort.observations(range(len(cohort))).astype({"patient_id": "str"}).round(3)
    return (
        rows[rows["variable"] == name].set_index(["patient_id", "hour", "value"])["known_hour"].sort_index()
    )


@pytest.mark.parametrize("name", [TABLES, MEDS, FHIR, "mimic-iv-demo-omop", "mimic-iv-demo-clif"])
def test_there_are_275_admissions_of_100_people_and_15_deaths(public_cohort, name):
    stays = public_cohort(name).patients
    assert (len(stays), stays["person_id"].nunique(), stays["outcome"].sum()) == (275, 100, 15)
    assert "admitted" not in stays


def test_meds_has_the_creatinine_values_and_hours_of_the_tables(public_cohort):
    assert list(creatinine(public_cohort(MEDS)).index) == list(creatinine(public_cohort(TABLES)).index)


def test_fhir_has_them_too_but_for_a_time_that_new_york_skipped(public_cohort):
    """The publisher wrote 02:52 of a night on which the clocks went forward as 03:52, which can't be undone."""
    tables, fhir = creatinine(public_cohort(TABLES)), creatinine(public_cohort(FHIR))
    [(stay, hour, value)] = tables.index.difference(fhir.index)
    assert list(fhir.index.difference(tables.index)) == [(stay, pytest.approx(hour + 1), value)]
    assert len(tables) == len(fhir) > 2500
    shared = tables.index.intersection(fhir.index)
    pd.testing.assert_series_equal(fhir[shared], tables[shared])


def test_fhir_has_the_deaths_and_codes_of_the_tables(public_cohort):
    def facts(name):
        stays = public_cohort(name).patients.set_index("patient_id")
        lists = stays[["diagnoses", "procedures"]].fillna("").map(lambda cell: sorted(cell.split(";")))
        return stays[["person_id", "sex", "outcome"]].join(lists)

    pd.testing.assert_frame_equal(facts(FHIR), facts(TABLES))
