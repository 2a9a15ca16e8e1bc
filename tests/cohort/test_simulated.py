"""Each planted truth is found again by plain counting."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from drift.errors import InputError
from tee4ehr.cohort import simulated, write_cohort
from tee4ehr.cohort.simulated import TRUTHS, simulate_hospital

STRICT = 0.05 / 10_000


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(simulate_hospital(), tmp_path_factory.mktemp("hospital"))


@pytest.fixture(scope="module")
def patients(cohort):
    return cohort.patients.set_index("patient_id")


@pytest.fixture(scope="module")
def observations(cohort):
    return cohort.observations(np.arange(len(cohort)))


@pytest.fixture(scope="module")
def orders(cohort, observations):
    panels = {variable.name: variable.panel for variable in cohort.settings.events}
    labs = observations.assign(panel=observations["variable"].map(panels)).dropna(subset="panel")
    return labs[["patient_id", "hour", "panel"]].drop_duplicates()


@pytest.fixture(scope="module")
def first_day(patients, orders):
    """Orders of each panel in each stay's first 24 hours."""
    counts = orders[orders["hour"] < 24].groupby(["patient_id", "panel"]).size().unstack(fill_value=0)
    return counts.reindex(patients.index, fill_value=0)


def fisher(group, flag):
    return stats.fisher_exact(pd.crosstab(group, flag)).pvalue


def has(patients, *codes):
    return patients.filter(like="diagnosis_").isin(codes).any(axis=1)


def test_it_is_small_marked_and_keeps_its_secrets(cohort):
    assert cohort.settings.simulated
    assert sum(file.stat().st_size for file in cohort.folder.iterdir()) < 4e6
    assert cohort.settings.inputs == ["age", "sex", "weight", "unit"]
    assert not {"severity", "course"} & set(cohort.patients)
    assert cohort.patients["admitted"].dt.year.nunique() == 6
    assert 0.8 < cohort.eligible.mean() < 0.97


def test_the_seed_decides_everything(tmp_path):
    first, again, other = (
        write_cohort(simulate_hospital(40, seed), tmp_path / str(run)).fingerprint
        for run, seed in enumerate((1, 1, 2))
    )
    assert first == again != other


@pytest.mark.parametrize("stays", [1, 2, 50])
def test_any_size_streams_in_chunks(stays, tmp_path, monkeypatch):
    monkeypatch.setattr(simulated, "CHUNK", 16)
    small = write_cohort(simulate_hospital(stays), tmp_path)
    assert small.observations(range(stays))["patient_id"].nunique() == stays


def test_no_stays_is_refused():
    with pytest.raises(InputError, match="at least one stay"):
        simulate_hospital(0)


def test_readings_are_possible_and_within_the_stay(patients, observations):
    assert observations["hour"].between(0, observations["patient_id"].map(patients["end_hour"])).all()
    assert (observations["value"] > 0).all()
    possible = {
        "pH": (6.8, 7.8),
        "SpO2": (60, 100),
        "Temp": (33, 42),
        "K": (2, 9),
        "GCS": (3, 15),
        "HR": (30, 220),
    }
    for name, (lowest, highest) in possible.items():
        assert observations["value"][observations["variable"] == name].between(lowest, highest).all(), name


def test_only_survivors_come_back_and_as_themselves(patients):
    before = patients.groupby("person_id").shift().dropna(subset="admitted")
    after = patients.loc[before.index]
    assert len(after) > 200
    assert (before["outcome"] == 0).all()
    assert (before["sex"] == after["sex"]).all()
    assert (after["age"] - before["age"]).between(0, 2).all()
    assert (before["admitted"] + pd.to_timedelta(before["end_hour"], unit="h") < after["admitted"]).all()


def test_death_can_be_predicted_well_but_not_perfectly(cohort, patients, observations):
    second_day = observations[observations["hour"].between(24, 48)]
    means = second_day.groupby(["patient_id", "variable"])["value"].mean().unstack()
    means = np.log(means).reindex(patients.index[cohort.eligible]).join(patients["age"])
    features, died = ((means - means.mean()) / means.std()).fillna(0), patients["outcome"][means.index]
    risk = LogisticRegression().fit(features[::2], died[::2]).decision_function(features[1::2])
    assert 0.8 < roc_auc_score(died[1::2], risk) < 0.92


def test_each_kind_orders_its_own_panels_most(patients, first_day):
    rates = first_day.groupby(patients[TRUTHS.kinds.column]).mean()
    for kind, habit in TRUTHS.kinds.habits.items():
        for panel in habit:
            assert rates.loc[kind, panel] > 1.5 * rates[panel].drop(kind).max(), (kind, panel)


def test_the_trigger_acts_forward_in_time_in_every_kind(patients, orders):
    trigger = TRUTHS.trigger
    alone = orders.drop_duplicates(["patient_id", "hour"], keep=False)
    earlier, later = (alone[alone["panel"] == panel] for panel in (trigger.earlier, trigger.later))
    pairs = earlier.merge(later, on="patient_id")
    lag, kind = pairs["hour_y"] - pairs["hour_x"], pairs["patient_id"].map(patients["kind"])
    after, before = (gap.between(*trigger.hours).groupby(kind).sum() for gap in (lag, -lag))
    assert len(after) == len(TRUTHS.kinds.habits)
    assert (after > 2 * before).all()
    assert stats.binom.sf(after - 1, after + before, 0.5).max() < STRICT


def test_the_recording_changes_in_a_column_and_in_orders(patients, first_day):
    recording = TRUTHS.recording
    since = patients["admitted"] >= recording.date
    assert patients[recording.column].notna().equals(since)
    near = (patients["admitted"] - recording.date).abs() < pd.Timedelta(days=90)
    assert fisher(since[near], first_day[recording.panel][near] >= 3) < STRICT


def test_the_recoding_changes_the_code_but_not_the_patients(patients):
    recoding = TRUTHS.recoding
    since = patients["admitted"] >= recoding.date
    old, new = has(patients, recoding.code), has(patients, *recoding.successors)
    assert not old[since].any() and not new[~since].any()
    near = (patients["admitted"] - recoding.date).abs() < pd.Timedelta(days=90)
    assert fisher(since[near], old[near]) < STRICT
    assert fisher(since, old | new) > 0.01


def test_the_treatment_saves_patients_with_one_diagnosis_only(patients):
    treatment = TRUTHS.treatment
    since, died = patients["admitted"] >= treatment.date, patients["outcome"]
    ill, treated = has(patients, treatment.code), patients[treatment.column] == treatment.level
    assert treated[ill & since].mean() > 0.8 > 0.1 > treated[ill & ~since].mean()
    assert died[ill & since].mean() < died[ill & ~since].mean() / 2
    assert fisher(since[ill], died[ill]) < STRICT
    assert died[~ill & since].mean() > 0.85 * died[~ill & ~since].mean()


def test_age_rises_slowly(patients):
    year = patients["admitted"].dt.year
    steps = patients["age"].groupby(year).mean().diff().dropna()
    assert steps.between(-0.5, 4).all()
    ends = year.isin([year.min(), year.max()])
    assert fisher(year[ends], patients["age"][ends] >= 65) < STRICT


def test_the_season_returns_every_year(patients):
    admitted, ill = patients["admitted"].dt, patients[TRUTHS.season.column] == TRUTHS.season.code
    shares = ill.groupby([admitted.year, admitted.quarter]).mean().unstack()
    assert (shares[1] > 2 * shares[3]).all()
    extremes = admitted.quarter.isin([1, 3])
    assert fisher(admitted.quarter[extremes], ill[extremes]) < STRICT


def test_what_is_not_planted_holds_still(patients):
    quarter = patients["admitted"].dt.to_period("Q")
    for flag in (patients["sex"], patients["weight"] > 78, has(patients, "I48.91")):
        assert stats.chi2_contingency(pd.crosstab(quarter, flag)).pvalue > 0.003
