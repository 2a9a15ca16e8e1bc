"""A stored cohort against the plain tables that it came from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from drift.errors import InputError
from tee4ehr.cohort import Draft, Settings, Variable, sorting, write_cohort, writing

SETTINGS = Settings(
    variables=(Variable(name="Na"), Variable(name="HR", event=False), Variable(name="K")), window=10
)
IDS = [f"{number:03}" for number in range(12)]


@pytest.fixture(autouse=True)
def small_row_groups(monkeypatch):
    """Stays and events then straddle row groups."""
    monkeypatch.setattr(writing, "ROW_GROUP", 7)
    monkeypatch.setattr(writing, "RUN", 50)
    monkeypatch.setattr(sorting, "PIECE", 30)


@pytest.fixture
def draft():
    """Many tied hours, some events without a value, and a stay (005) without observations."""
    random = np.random.default_rng(0)
    observations = pd.DataFrame(
        {
            "patient_id": random.choice([name for name in IDS if name != "005"], 300),
            "hour": random.integers(0, 14, 300).astype(float),
            "variable": random.choice(["Na", "HR", "K"], 300),
            "value": np.where(random.random(300) < 0.1, np.nan, random.normal(size=300)),
        }
    )
    observations["known_hour"] = observations["hour"] + random.choice([np.nan, -1, 2], 300)
    patients = pd.DataFrame({"patient_id": IDS, "end_hour": 14.0, "outcome": [1, 0, 0, np.nan] * 3})
    return Draft(patients, observations, SETTINGS)


def in_order(table):
    return table.astype({"variable": "str"}).sort_values(list(table), ignore_index=True)


def labs(draft):
    return draft.observations[draft.observations["variable"] != "HR"]


@pytest.mark.parametrize("rows", [range(12), [11, 0, 0, 6], [5], []])
def test_any_stays_come_back_whole(rows, draft, tmp_path):
    expected = draft.observations[draft.observations["patient_id"].isin([IDS[row] for row in rows])]
    expected = expected.assign(known_hour=expected[["hour", "known_hour"]].max(axis=1))
    found = write_cohort(draft, tmp_path).observations(rows)
    pd.testing.assert_frame_equal(in_order(found), in_order(expected))


def test_the_manifest_counts_what_was_written(draft, tmp_path):
    manifest = write_cohort(draft, tmp_path).manifest
    assert (manifest.patients, manifest.observations) == (12, 300)
    assert manifest.events == labs(draft).groupby(["patient_id", "hour"]).ngroups
    assert manifest.outcome_rate == pytest.approx(1 / 3)


@pytest.mark.parametrize(("until", "last"), [(None, 10), (0, 0), (4, 4), (99, 10)])
def test_events_are_the_labs_of_one_time_up_to_the_hour(until, last, draft, tmp_path):
    cohort, found = write_cohort(draft, tmp_path), {}
    for stays in cohort.blocks(size=5):
        events = cohort.events(stays, until)
        for stay, hour, marks in zip(events.stay, events.hour, events.marks, strict=True):
            found[IDS[stays.rows[stay]], hour] = set(np.array(["Na", "K"])[marks])
    early = labs(draft).query(f"hour <= {last}")
    assert found == early.groupby(["patient_id", "hour"])["variable"].agg(set).to_dict()


def test_the_fingerprint_follows_content_and_not_order(draft, tmp_path):
    edited = draft.observations.copy()
    edited.loc[0, "value"] = 99
    first, shuffled, changed, relabelled = (
        write_cohort(replace(draft, **change), tmp_path / str(number))
        for number, change in enumerate(
            [
                {},
                {"patients": draft.patients[::-1], "observations": draft.observations[::-1]},
                {"observations": edited},
                {"patients": draft.patients.assign(outcome=0)},
            ]
        )
    )
    assert first.fingerprint == shuffled.fingerprint
    assert len({first.fingerprint, changed.fingerprint, relabelled.fingerprint}) == 3
    assert np.flatnonzero(first.digests != changed.digests).tolist() == [
        first.row_of(edited["patient_id"][0])
    ]
    assert (first.digests == relabelled.digests).all()


def test_who_is_eligible_and_who_is_one_person(draft, tmp_path):
    patients = draft.patients[:4].assign(
        end_hour=[9, 10, 14, 14], outcome_hour=[None, None, 10, 11], person_id=["p", None, "p", None]
    )
    cohort = write_cohort(
        Draft(patients, draft.observations.query("patient_id == '001'"), SETTINGS), tmp_path
    )
    assert cohort.eligible.tolist() == [False, True, False, True]
    assert cohort.readout_hours(9.5).tolist() == [9, 9.5, 9.5, 9.5]
    assert pd.factorize(cohort.persons)[0].tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda patients: patients[:0], "no stays"),
        (lambda patients: patients.replace("001", "002"), "'002' is listed more than once"),
        (lambda patients: patients.assign(outcome=2), "1, 0 or blank"),
    ],
)
def test_an_unfit_patient_table_is_refused(spoil, message, draft, tmp_path):
    with pytest.raises(InputError, match=message):
        write_cohort(replace(draft, patients=spoil(draft.patients)), tmp_path)


def test_an_unknown_id_or_hour_is_refused(draft, tmp_path):
    cohort = write_cohort(draft, tmp_path)
    with pytest.raises(InputError, match="no patient '7'"):
        cohort.row_of("7")
    for hour in (-1, np.nan):
        with pytest.raises(InputError, match="0 or more"):
            cohort.readout_hours(hour)
