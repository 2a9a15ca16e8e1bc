"""The neighbors' values, outcomes and traits, against slow versions and planted truths."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tee4ehr
from drift.errors import InputError
from tee4ehr.analysis.demographics import demographics, may_be_child
from tee4ehr.analysis.grouping.subgroups import Outcomes
from tee4ehr.analysis.neighbors import Search
from tee4ehr.analysis.patient.answer import answer, interval
from tee4ehr.analysis.patient.follow_up import ENDED, OPEN, OUTCOME
from tee4ehr.analysis.patient.incidence import cumulative_incidence, incidence
from tee4ehr.analysis.patient.likeness import compare_traits, likeness, unmatched_values
from tee4ehr.analysis.patient.pool import pool_at
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.patient.salience import relevance
from tee4ehr.analysis.patient.trajectories import band, trajectories
from tee4ehr.cohort import Cohort, Draft, Settings, Task, Variable
from tee4ehr.figures.similar import course_figure, incidence_figure, traits_figure
from tee4ehr.readers.physionet2012.dictionary import SETTINGS as P12
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace

DEMO = Workspace.demo()
HOUR, NAN = 24, np.nan
NASTY = "<b>$x$ %{y}"


@pytest.fixture(scope="module")
def found():
    pool = pool_at(DEMO, load_model(DEMO, "demo"), DEMO.cohort("demo"))
    return answer(pool, Patient.of(pool.cohort, "SIM-0003"))


def changed(found, own=None, theirs=None):
    """The answer with other observations."""
    other = replace(found, patient=replace(found.patient, stay=own or found.patient.stay))
    vars(other)["stays"] = theirs or found.stays
    return other


def slow_incidence(time, event, day):
    free, share = 1.0, 0.0
    for moment in sorted(set(time[time <= day])):
        at_risk, now = (time >= moment).sum(), event[time == moment]
        share += free * (now == OUTCOME).sum() / at_risk
        free *= 1 - (now != OPEN).sum() / at_risk
    return share


def planted(rng, stays):
    """Hazards of 0.1 for the outcome, 0.3 for discharge and 0.15 for censoring."""
    times = rng.exponential(1 / np.array([0.15, 0.1, 0.3]), (stays, 3))
    return times.min(axis=1), np.array([OPEN, OUTCOME, ENDED])[times.argmin(axis=1)]


def test_the_estimate_is_aalen_and_johansens_with_ties_and_stops_with_the_follow_up():
    rng = np.random.default_rng(0)
    for _ in range(30):
        time, event = rng.integers(0, 6, 12).astype(float), rng.integers(0, 3, 12)
        curve = cumulative_incidence(time, event, OUTCOME, np.arange(0, 8, 0.5))
        assert curve["share"].tolist() == pytest.approx(
            [slow_incidence(time, event, day) for day in curve["day"]]
        )
        assert curve["day"].max() == (time.max() if OPEN in event[time == time.max()] else 7.5)


def test_planted_hazards_are_recovered_and_covered_by_ten_stays():
    rng, days = np.random.default_rng(1), np.array([1.0, 3.0, 6.0])
    truth = 0.25 * (1 - np.exp(-0.4 * days))
    curve = cumulative_incidence(*planted(rng, 50_000), OUTCOME, days)
    assert curve["share"].to_numpy() == pytest.approx(truth, abs=0.006)
    small = pd.concat(cumulative_incidence(*planted(rng, 10), OUTCOME, days) for _ in range(300))
    covered = (small["low"] <= truth[small.index]) & (truth[small.index] <= small["high"])
    assert covered.groupby(small["day"]).mean().min() > 0.92
    none = cumulative_incidence(np.ones(10), np.full(10, ENDED), OUTCOME, days)
    assert none[["low", "high"]].iloc[-1].tolist() == pytest.approx(interval(Outcomes(0, 10)))


def followed(tmp_path, settings=None, task=None, hour=HOUR, **columns):
    """Of four stays, which are all neighbors."""
    stays = {"end_hour": [48.0, 72, 96, 120], "outcome": [1.0, 0, 1, 0], "still_open": False} | columns
    patients = pd.DataFrame({"patient_id": list("abcd")} | {k: v for k, v in stays.items() if v is not None})
    settings = settings or Settings(
        variables=(Variable(name="A", unit="g"),), window=24, outcome_label="died"
    )
    rows = pd.DataFrame(
        {"patient_id": list("abcd"), "hour": 1.0, "variable": settings.variables[0].name, "value": 1.0}
    )
    cohort = Workspace(tmp_path).add_cohort("c", Draft(patients, rows, settings))
    cohort = Cohort(cohort.folder, task and Task(window=24, outcome=task))
    there = np.flatnonzero(cohort.at_risk(hour))
    pool = SimpleNamespace(cohort=cohort, hour=hour)
    result = incidence(SimpleNamespace(pool=pool, found=pd.DataFrame({"row": there}), others=there))
    assert len(incidence_figure(result).data) == 4 * len(result.titles)
    return result


SEPSIS = Settings(variables=(Variable(name="A", unit="g"),), window=24, outcome_label="had sepsis")
PEOPLE = {"person_id": list("ppqr"), "admitted": pd.to_datetime(["2020-01", "2020-02", "2020-03", "2021-01"])}
IN_DAYS = {
    "end_hour": 48.0,
    "still_open": None,
    "length_of_stay": [4, 3, 1, NAN],
    "survival": [3, 90, 1, NAN],
}
CUT = {"end_hour": 48.0, "still_open": None}


@pytest.mark.parametrize(
    ("given", "expected", "note"),
    [
        (
            {},
            {"Stay ended: died": [1 / 4, 1 / 4], "Discharged, and survived": [0, 1 / 4]},
            "no time of its own",
        ),
        (
            {"settings": SEPSIS},
            {"Stay ended: had sepsis": [1 / 4, 1 / 4], "Stay ended without it": [0, 1 / 4]},
            "no time of its own",
        ),
        (
            {"settings": SEPSIS, "outcome_hour": [10, NAN, 30, NAN]},
            {"Had sepsis": [1 / 3, 1 / 3], "Stay ended without it": [0, 1 / 3]},
            "",
        ),
        (
            {"outcome_hour": [400, NAN, 96, NAN]},
            {"Died, during the stay": [0, 0], "Discharged alive": [1 / 4, 2 / 4]},
            "after the stay, so they count for its end: 1 neighbor",
        ),
        (
            {"outcome_hour": [400, NAN, 96, NAN], "still_open": None},
            {"Died": [0, 0], "Record ended, and no outcome later": [0, 1 / 4]},
            "give no end",
        ),
        (
            {
                "settings": SEPSIS.model_copy(update={"outcome_label": "expired"}),
                "outcome_hour": [48, NAN, 96, NAN],
            },
            {"Expired": [1 / 4, 1 / 4], "Discharged alive": [0, 1 / 4]},
            "",
        ),
        (
            {"settings": P12.model_copy(update={"columns": {}})}
            | IN_DAYS
            | {"survival": [9, 90, 1, NAN], "length_of_stay": [3, 3, 1, NAN]},
            {"Died in hospital": [1 / 3, 2 / 3], "Discharged alive": [0, 1 / 3]},
            "whole days",
        ),
        (
            {"still_open": [True, False, False, False], "outcome": [NAN, 1, 0, 0]},
            {"Stay ended: died": [0, 1 / 3], "Discharged, and survived": [0, 0]},
            "Still open, and counted up to their last row: 1 neighbor",
        ),
        (
            {"outcome": [1, 0, NAN, 0]},
            {"Stay ended: died": [1 / 3, 1 / 3], "Discharged, and survived": [0, 1 / 3]},
            "Left out",
        ),
        (
            {"still_open": None},
            {"Record ended: died": [1 / 4, 1 / 4], "Record ended without it": [0, 1 / 4]},
            "give no end",
        ),
        (CUT | {"outcome_hour": [40, NAN, 200, NAN]}, {"Died": [1 / 4, 1 / 4]}, "when stays ended"),
        ({"outcome": NAN}, {"Stay ended": [1 / 4, 2 / 4]}, "No outcome is recorded"),
        ({"task": "long-stay:80"}, {"Stay ended": [1 / 4, 2 / 4]}, "length of the stay"),
        ({"task": "readmission:60"} | PEOPLE, {"Stay ended": [1 / 4, 2 / 4]}, "after discharge"),
        (
            {"settings": P12.model_copy(update={"columns": {}})} | IN_DAYS,
            {"Died in hospital": [1 / 3, 2 / 3], "Discharged alive": [0, 1 / 3]},
            "none ends sooner",
        ),
    ],
)
def test_each_kind_of_follow_up_gives_its_shares_after_one_and_two_days(tmp_path, given, expected, note):
    result = followed(tmp_path, **given)
    days = result.table.query("group == 'neighbors' and day in (1, 2)")
    shares = {title: days["share"][days["event"] == event].tolist() for event, title in result.titles.items()}
    assert shares == {title: pytest.approx(each) for title, each in expected.items()}
    assert note in " ".join(result.notes) and bool(note) == bool(result.notes)
    if any("1 neighbor" in each for each in result.notes):
        assert "1 neighbor" in result.notes[0]


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (CUT, "neither when stays ended"),
        ({"hour": None}, "choose an hour"),
        ({"hour": 500}, "no neighbors"),
        ({"outcome": NAN, "settings": Settings(variables=(Variable(name="A"),))}, "sequences"),
    ],
)
def test_curves_that_cant_be_honest_give_way_to_the_reason(tmp_path, given, reason):
    result = followed(tmp_path, **given)
    assert reason in result.reason and result.table.empty


def test_the_curves_end_at_the_neighbors_plain_rate(found):
    last = incidence(found).table.query("event == 'outcome' and group == 'neighbors'").iloc[-1]
    assert [last["events"], last["stays"]] == [found.near.positive, found.near.known]
    assert [last["low"], last["high"]] == pytest.approx(interval(found.near))


def test_the_band_counts_each_neighbor_once_with_a_known_and_fresh_value():
    rng, hours = np.random.default_rng(2), np.arange(40.0)
    rows = pd.DataFrame(
        {"neighbor": rng.choice(8, 200, p=[0.58, *[0.06] * 7]), "hour": rng.uniform(0, 30, 200)}
    )
    rows = rows.assign(known=rows["hour"] + rng.choice([0, 0, 5], 200), value=rng.normal(size=200))
    rows, last = rows.sort_values(["neighbor", "hour"], ignore_index=True), rng.uniform(15, 45, 8)
    drawn = band(rows, last, hours, fresh=6)
    for hour, row in zip(hours, drawn.itertuples(), strict=True):
        latest = rows[rows["known"] <= hour].groupby("neighbor").last()
        held = latest["value"][(hour - latest["known"] <= 6) & (hour <= last[latest.index])]
        expected = [held.median() if len(held) >= 3 else NAN]
        expected += held.quantile([0.25, 0.75]).tolist() if len(held) >= 5 else [NAN, NAN]
        assert [row.neighbors, row.median, row.low, row.high] == pytest.approx(
            [len(held), *expected], nan_ok=True
        )
    assert {0, 8} <= set(drawn["neighbors"])


def test_the_course_goes_past_the_window_and_loses_those_who_leave(found):
    [pulse] = trajectories(found, ["heart rate"]).panels
    ends = found.found["end_hour"].to_numpy()
    later = pulse.band[pulse.band["hour"] > 48]
    assert later["neighbors"].tolist() == [(ends >= hour).sum() for hour in later["hour"]]
    assert later["hour"].max() == ends.max() and pulse.reference == (60, 100)
    record = found.pool.cohort.observations([found.found["row"][3]]).query("variable == 'HR'")
    assert pulse.theirs.query("neighbor == 3")["value"].tolist() == record["value"].tolist()
    died = replace(found, found=found.found.assign(outcome=1.0, outcome_hour=50.0))
    assert trajectories(died, ["HR"]).panels[0].band["hour"].max() == 50
    with pytest.raises(InputError, match="no variable 'Pulsar'"):
        trajectories(found, ["Pulsar"])


def test_the_future_chooses_nothing_and_shows_only_when_asked_for(found):
    own, theirs = (
        replace(each, value=np.where(each.known > 48, 999, each.value))
        for each in (found.patient.stay, found.stays)
    )
    course, other = trajectories(found), trajectories(changed(found, own))
    assert course_figure(course).to_json() == course_figure(other).to_json()
    assert course_figure(course, future=True).to_json() != course_figure(other, future=True).to_json()
    both = changed(found, own, theirs)
    assert [each.variable for each in trajectories(both).panels] == [each.variable for each in course.panels]
    pd.testing.assert_frame_equal(compare_traits(both).table, compare_traits(found).table)
    late = replace(found.patient.stay, known=found.patient.stay.hour + 49)
    assert trajectories(changed(found, late)).reason


def test_a_planted_value_is_shown_and_is_a_shared_or_a_differing_trait(found):
    index = [each.name for each in found.pool.cohort.settings.variables].index("Na")
    own, theirs = (
        replace(each, value=np.where(each.variable == index, 115, each.value))
        for each in (found.patient.stay, found.stays)
    )
    assert "Na" not in set(trajectories(found).table["variable"])
    assert "Na" in set(trajectories(changed(found, own)).table["variable"])
    assert "Sodium" in [each.name for each in compare_traits(changed(found, own)).different]
    assert "Sodium" in [each.name for each in unmatched_values(changed(found, own))]
    assert "Sodium" not in [each.name for each in unmatched_values(changed(found, own, theirs))]
    nearest = found.stays.rows[found.stays.stay] == found.found["row"][0]
    lone = replace(found.stays, value=np.where(nearest, theirs.value, found.stays.value))
    assert "Sodium" in [each.name for each in compare_traits(changed(found, theirs=lone)).different]
    shared = compare_traits(changed(found, own, theirs))
    assert shared.alike[0].name == "Sodium" and set(shared.alike[0].values) == {115}


def test_the_planted_risk_factor_is_relevant_on_its_dangerous_side(found):
    model = found.pool.model
    places = np.array(
        [model.card.inputs.variables.index(name) for name in ("Lactate", "Lactate", "Bilirubin")]
    )
    high, low, other = relevance(model, places, np.array([2.0, -2.0, 2.0]))
    assert high > 3 * max(low, other)


def test_the_reference_range_is_in_the_cohorts_unit_and_for_adults(found):
    cohort = Cohort(found.pool.cohort.folder)
    variables = [
        each.model_copy(update={"unit": "umol/L"}) if each.name == "Creatinine" else each
        for each in cohort.settings.variables
    ]
    index = [each.name for each in variables].index("Creatinine")
    vars(cohort)["settings"] = cohort.settings.model_copy(update={"variables": tuple(variables)})
    own, theirs = (
        replace(each, value=each.value * np.where(each.variable == index, 88.4, 1))
        for each in (found.patient.stay, found.stays)
    )
    molar = changed(
        replace(found, pool=replace(found.pool, cohort=cohort), patient=Patient.at(cohort, 2)), own, theirs
    )
    [mass], [moles] = (trajectories(each, ["Creatinine"]).panels for each in (found, molar))
    assert moles.reference == pytest.approx(np.multiply(mass.reference, 88.4), rel=0.01)
    vars(cohort)["patients"] = cohort.patients.assign(age=4.0)
    assert trajectories(molar, ["Creatinine"]).panels[0].reference is None


@pytest.mark.parametrize(
    ("title", "child", "adult"),
    [
        ("age_months", 200, 220),
        ("AgeDays", 400, 9000),
        ("age_at_admit", 17.5, 18),
        ("Alter", "10-19", "90+"),
        ("age band", "<18", "18-44"),
    ],
)
def test_a_child_is_known_by_any_title_unit_or_band(title, child, adult):
    table = pd.DataFrame({title: [child, adult], "icu_admission": 1, "race": "a", "first_careunit": "MICU"})
    cohort = SimpleNamespace(patients=table, described=list(table), settings=SEPSIS)
    assert demographics(cohort) == {"age": title, "unit": "first_careunit"}
    assert [may_be_child(cohort, facts) for _, facts in table.iterrows()] == [True, False]


def test_the_picture_and_the_phrases_agree_on_one_neighbor(found):
    one = answer(found.pool, found.patient, Search(1))
    table, phrases = compare_traits(one).table, likeness(one.pool, one.patient, one.found).iloc[0]
    alike = table["trait"][table["alike"] & (table["kind"] == "value")]
    assert table["gap"][table["alike"]].max() <= 0.5 and table["gap"][~table["alike"]].min() >= 1
    assert not [name for name in alike for each in phrases["values_differ"] if each.startswith(f"{name} ")]


def test_no_match_is_made_of_nothing_or_of_the_search_itself(found):
    for row in found.pool.rows[:4]:
        near = answer(found.pool, Patient.at(found.pool.cohort, row), Search(same=("unit",)))
        phrases = likeness(near.pool, near.patient, near.found)["ordering_matches"].explode().dropna()
        table = compare_traits(near).table
        assert len(phrases) and not phrases.str.contains(" 0× and 0×").any()
        assert (
            "Unit" not in set(table["trait"])
            and (table.query("alike and kind == 'ordering'")["own"] > 0).all()
        )


@pytest.mark.parametrize("search", [Search(1), Search(where=("age=200..",))])
def test_too_few_neighbors_give_no_band_and_no_error(found, search):
    few = answer(found.pool, found.patient, search)
    course = trajectories(few)
    assert len(course.panels) == 6 and course.table[["median", "low"]].isna().all(axis=None)
    assert course_figure(course).data and bool(traits_figure(compare_traits(few)).data) == (
        len(few.found) > 0
    )


def test_users_text_stays_text(found):
    course, curves, shared = trajectories(found), incidence(found), compare_traits(found)
    variable = Variable(name=NASTY, unit=NASTY)
    course = replace(
        course, panels=[replace(course.panels[0], variable=variable, unit=NASTY)], neighbors=[NASTY]
    )
    trait = replace(shared.alike[0], kind="level", name=NASTY, unit=NASTY, values=np.full(11, NASTY))
    for figure in (
        course_figure(course, neighbor=0),
        incidence_figure(replace(curves, titles={"outcome": NASTY})),
        traits_figure(replace(shared, alike=[trait], neighbors=[NASTY] * 10, outcome_label=NASTY)),
    ):
        drawn = str(figure.to_dict())
        assert "&lt;b&gt;" in drawn and "$" not in drawn and "<b>&#36;" not in drawn and "; %{y}" not in drawn


def test_the_python_result_has_the_tables_and_marked_figures(tmp_path):
    like = tee4ehr.open(tmp_path).study("demo", "demo").similar("SIM-0003")
    stays = like.study.cohort.patients.set_index("patient_id").loc[like.table["patient_id"]]
    facts = ["age", "sex", "unit"]
    assert like.table[facts].to_numpy().tolist() == stays[facts].to_numpy().tolist()
    assert set(like.course("Lactate")["unit"]) == {"mmol/L"} and len(like.traits)
    assert set(like.incidence["title"]) == {"Died in hospital", "Discharged alive"}
    for figure in (
        *map(like.figure, ("course", "incidence", "traits")),
        like.course_figure("HR", neighbor=0),
    ):
        assert figure.layout.title.text == "Simulated patients"
