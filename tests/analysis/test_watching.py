"""A watch's tests, on arrays with planted changes."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tee4ehr.analysis.watching import budget, sentences
from tee4ehr.analysis.watching.calendar import Calendar
from tee4ehr.analysis.watching.looking import Batch, Watcher, news
from tee4ehr.analysis.watching.records import Baseline, Memory, Plan, action_for
from tee4ehr.analysis.watching.stays import Input, StayArrays

LAB = Input("Lab")


def stays(seed, size=400, *, odds=1.0, slope=1.0, sicker=0.0):
    rng = np.random.default_rng(seed)
    log_odds, counts = rng.normal(-2.2 + sicker, 1.4, size), 1 + rng.poisson(3, (size, 1))
    outcome = rng.logistic(size=size) < slope * (log_odds + 2.2) - 2.2 + np.log(odds)
    return StayArrays(
        person=seed * 10_000 + np.arange(size),
        risk=expit(log_odds),
        outcome=outcome.astype(float),
        followed=np.ones(size, dtype=bool),
        open=np.zeros(size, dtype=bool),
        rows=counts,
        values=counts.copy(),
        value=rng.lognormal(0, 0.5, (size, 1)),
        converted=np.zeros((size, 1)),
    )


@pytest.fixture(scope="module")
def watcher():
    baseline = stays(0, 4000)
    return Watcher(baseline, [baseline], [LAB], 0.3)


def run(watcher, *months, memory=None, unread=(), complete=True):
    batches = [Batch(at, str(at), each, complete) for at, each in enumerate(months)]
    return watcher.run(memory or Memory(), batches, unread)


def verdict(memory):
    return action_for(list(memory.findings))[0], [each.kind for each in memory.open]


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("missing", lambda s: {"rows": 0 * s.rows, "values": 0 * s.rows, "value": np.nan * s.value}),
        ("blank", lambda s: {"values": 0 * s.rows, "value": np.nan * s.value}),
        ("thinned", lambda s: {"values": (s.rows + 2) // 3}),
        ("scale", lambda s: {"value": 2 * s.value}),
        ("outliers", lambda s: {"value": s.value * np.where(np.arange(400) < 80, 88, 1)[:, None]}),
        ("stuck", lambda s: {"value": np.ones_like(s.value)}),
        ("converted", lambda s: {"converted": s.converted + 1}),
    ],
)
def test_a_fault_of_the_feed_is_named_without_outcomes(watcher, kind, change):
    month = replace(stays(1), outcome=np.full(400, np.nan))
    assert verdict(run(watcher, month)) == ("nothing", [])
    assert verdict(run(watcher, replace(month, **change(month)))) == ("fix the feed", [kind])


def test_a_broken_feed_explains_the_risks_and_keeps_its_outcomes_out(watcher):
    month = stays(1, sicker=-1, odds=4)
    broken = run(watcher, month, unread=[LAB])
    assert verdict(broken) == ("fix the feed", ["unread", "risks", "alerts"])
    assert broken.open[1].explained_by == ("feed:variable:Lab",)
    assert verdict(run(watcher, month, stays(2), memory=broken)) == ("nothing", [])


def lost(month):
    return replace(month, rows=0 * month.rows, values=0 * month.rows, value=np.nan * month.value)


def reason(memory, period=None):
    return sentences.advice(SimpleNamespace(memory=memory, plan=Plan(period=period, parts=1)))[1]


def test_a_fault_that_comes_and_goes_within_a_run_is_new_once(watcher):
    months = lost(stays(1)), stays(2)
    first = run(watcher, *months)
    assert [(each.kind, each.status) for each in news(Memory(), first)] == [("missing", "new")]
    assert verdict(first) == ("nothing", [])
    assert "Lab is missing for every stay (0)" in reason(first)
    later = run(watcher, *months, stays(3), memory=first)
    assert (news(first, later), reason(later)) == ([], "No finding is open.")


def test_a_lasting_fault_that_leaves_the_risks_alone_hides_no_outcomes(watcher):
    months = [lost(stays(1))]
    first = run(watcher, *months)
    months += [lost(stays(seed, odds=3)) for seed in (2, 3)]
    later = run(watcher, *months, memory=first)
    assert [(each.kind, each.status) for each in later.open] == [
        ("missing", "ongoing"),
        ("calibration", "new"),
    ]
    assert verdict(run(watcher, *months, stays(4), memory=later)) == ("nothing", [])


def test_the_reason_names_the_stays_to_adapt_on(watcher):
    months = stays(1), stays(2, odds=3), lost(stays(3, sicker=-1)), stays(4, odds=3)
    memory = watcher.run(Memory(), [Batch(at, f"2024Q{at + 1}", each) for at, each in enumerate(months)])
    assert "since 2024Q2 (admitted=2024-04..), without 2024Q3," in reason(memory, "quarter")


def test_the_reason_vouches_for_the_ranking_only_if_it_was_tested(watcher):
    assert "nor the ranking shows a fault" in reason(run(watcher, stays(1, odds=3)))
    assert "too few outcomes to test the ranking" in reason(run(watcher, stays(1, odds=0.03)))


def test_the_baseline_states_its_own_calibration_and_the_threshold():
    text = sentences.baseline_sentence(Baseline(stays=700, observed_expected=1.28, threshold=0.32))
    assert "expected is 1.28" in text
    assert "32.0% or more" in text


def test_outcomes_tell_sicker_patients_from_a_wrong_model(watcher):
    def after(**change):
        return verdict(run(watcher, *(stays(seed, **change) for seed in (1, 2, 3))))

    assert after(sicker=0.7) == ("nothing", ["risks", "alerts"])
    assert after(odds=1.8) == after(odds=0.4) == ("recalibrate", ["calibration"])
    assert after(slope=0.3)[0] == "retrain"


@pytest.mark.parametrize("marked_open", [True, False])
def test_deaths_that_are_known_first_are_no_higher_mortality(watcher, marked_open):
    month = stays(1)
    due = (month.outcome == 0) & (np.arange(400) % 4 > 0)
    early = run(watcher, replace(month, outcome=np.where(due, np.nan, month.outcome), open=due & marked_open))
    assert (early.findings, early.looks[0].judged, early.looks[0].observed_expected) == ((), False, None)
    later = run(watcher, stays(1, odds=3), memory=early)
    assert [(each.id, each.status) for each in later.findings] == [("calibration:more", "new")]
    assert [each.status for each in run(watcher, stays(1, odds=3), memory=later).findings] == ["ongoing"]


def test_the_outcomes_of_a_part_filled_period_wait(watcher):
    assert verdict(run(watcher, stays(1, odds=3), complete=False)) == ("nothing", [])


def test_one_person_counts_once_however_often_they_come(watcher):
    month = stays(1)
    often = month.take(np.r_[np.arange(400), np.full(60, np.argmax(month.outcome - month.risk))])
    assert verdict(run(watcher, often)) == ("nothing", [])
    assert verdict(run(watcher, replace(often, person=np.arange(460))))[0] != "nothing"


def test_nothing_is_kept_of_fewer_than_five_people(watcher):
    month = stays(1)
    month.rows[3:], month.values[3:], month.value[3:] = 0, 0, np.nan
    month.outcome[:], month.risk[:] = np.arange(400) < 4, np.where(np.arange(400) < 2, 0.9, 0.1)
    memory = run(watcher, month)
    assert (memory.open[0].before, memory.open[0].after) == (1, None)
    assert (memory.looks[0].alerts, memory.looks[0].observed_expected, memory.looks[0].auroc) == (None,) * 3


def test_the_limit_holds_for_twelve_looks_that_share_a_baseline():
    rng, paths, weight = np.random.default_rng(1), 40_000, 0.25
    differences = rng.normal(size=(24, paths)) - np.sqrt(weight) * rng.normal(size=paths)
    passed = [
        differences[end - span : end].mean(axis=0) / np.sqrt(1 / span + weight) - extra
        > budget.limit(0.04, weight)
        for end in range(13, 25)
        for span, extra in budget.SPANS.items()
    ]
    assert np.any(passed, axis=0).mean() == pytest.approx(0.04, abs=0.004)


def test_late_and_undated_stays_count_with_their_append_and_a_mistyped_year_moves_nothing():
    days = [*["2024-01-30"] * 6, "2042-01-05", "2024-01-20", None, *["2024-02-10"] * 6]
    cohort = SimpleNamespace(patients=pd.DataFrame({"admitted": pd.to_datetime(days), "end_hour": 48.0}))
    calendar = Calendar.of(cohort, np.repeat([0, 1], [7, 8]), "month")
    assert [calendar.label(each) for each in calendar.number] == [
        *["2024-01"] * 6,
        "2042-01",
        *["2024-02"] * 8,
    ]
    assert (calendar.complete(calendar.number[0]), calendar.complete(calendar.number[-1])) == (True, False)
    assert calendar.elapsed[-1] == 48
