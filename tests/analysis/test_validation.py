import re
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, precision_score, recall_score, roc_auc_score

import tee4ehr
from drift.errors import InputError
from tee4ehr.analysis.card import performance
from tee4ehr.analysis.embeddings import embeddings
from tee4ehr.analysis.evaluation import stored_scores
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample
from tee4ehr.analysis.evaluation.strata import strata_by
from tee4ehr.analysis.validation import Choices, Validation, wording
from tee4ehr.analysis.validation.against import Against
from tee4ehr.analysis.validation.decisions import Decision, DecisionCurve, as_many_alerts
from tee4ehr.analysis.validation.estimates import Estimate
from tee4ehr.analysis.validation.flow import Stage
from tee4ehr.analysis.validation.groups import Groups
from tee4ehr.analysis.validation.inputs import FAR, MISSING, READ, input_screen
from tee4ehr.analysis.validation.score_in_use import blank_codes, score_columns, score_in_use
from tee4ehr.cohort import Column
from tee4ehr.figures.report.card import card_html
from tee4ehr.figures.report.card_suppression import Ledger, shared_card, shared_flow
from tests.made_up import SETTINGS, random_draft

HOSTILE = "<script>alert(1)</script>"


def hospital(stays, seed=0):
    rng = np.random.default_rng(seed)
    risk = rng.beta(1, 4, stays)
    return Sample((rng.random(stays) < risk).astype(float), np.arange(stays)), risk, rng


def by_unit(unit):
    return {("Unit", str(each)): unit == each for each in np.unique(unit)}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    workspace = tee4ehr.open(tmp_path_factory.mktemp("validation"))
    workspace.train(workspace.add_cohort("ward", random_draft(stays=150, most_rows=12)), "model", epochs=1)
    draft, (sample, risk, rng) = random_draft(seed=1, stays=600, most_rows=12), hospital(600)
    patients = draft.patients.assign(
        outcome=sample.outcome,
        vendor=risk,
        coded=np.where(np.arange(600) < 2, -1, risk),
        survival_pct=100 * (1 - risk),
        signs=[f"{100 * each}%" for each in risk],
        glasgow=15 - np.round(12 * risk),
        noise=np.arange(600) % 50,
        mirrored=50 - np.arange(600) % 50,
        points=np.where(np.arange(600) < 30, -1, np.round(100 * risk)),
        flag=(risk > 0.3).astype(float),
        site=["Rarely", "Rarely", *rng.choice(["North", "South", HOSTILE, HOSTILE], 598)],
    ).drop(columns="outcome_hour", errors="ignore")
    observations = draft.observations.query("variable != 'A'").assign(
        value=lambda rows: rows["value"].where(rows["variable"] != "B", 1000 + 1000 * rows["value"].abs())
    )
    settings = SETTINGS.model_copy(
        update={
            "simulated": True,
            "columns": SETTINGS.columns | {"coded": Column(score=True)},
            "variables": tuple(each for each in SETTINGS.variables if each.name != "A"),
        }
    )
    renumbered = {"patient_id": lambda rows: "other-" + rows["patient_id"]}
    patients, observations = patients.assign(**renumbered), observations.assign(**renumbered)
    workspace.add_cohort(
        "other", replace(draft, patients=patients, observations=observations, settings=settings)
    )
    return workspace


def test_a_threshold_gives_what_counting_does():
    sample, risk, _ = hospital(500)
    found, alert = Decision.of(sample, risk >= 0.2, 0.2), risk >= 0.2
    true, false = (alert & (sample.outcome == 1)).sum(), (alert & (sample.outcome == 0)).sum()
    assert found.alerts_per_100.value == pytest.approx(alert.sum() / 5)
    assert found.sensitivity.value == pytest.approx(recall_score(sample.outcome, alert))
    assert found.ppv.value == pytest.approx(precision_score(sample.outcome, alert))
    assert found.net_benefit.value == pytest.approx((true - false / 4) / 500)
    curve = DecisionCurve.of(sample.outcome, risk)
    assert curve.model[curve.thresholds.index(0.2)] == pytest.approx(found.net_benefit.value)
    assert Decision.of(sample, risk > 1, 0.99).ppv is None
    assert as_many_alerts(np.array([1, 2, 2, 2, 3, 3]), 3).tolist() == [False] * 4 + [True] * 2


def test_intervals_agree_with_the_bootstrap_and_count_people():
    sample, risk, _ = hospital(800)
    auroc = Estimate.auroc(sample, risk)
    ratio = Estimate.quotient(sample.outcome, risk, sample, "ratio")
    assert auroc.value == pytest.approx(roc_auc_score(sample.outcome, risk))
    assert auroc.variance == pytest.approx(sample.areas(risk)[0].var(), rel=0.2)
    assert ratio.variance == pytest.approx(sample.errors(risk)[0].var(), rel=0.2)
    again = np.tile(np.arange(800), 3)
    once, thrice = Decision.of(sample, risk > 0.2, 0.2), Decision.of(sample[again], risk[again] > 0.2, 0.2)
    assert dict(thrice.sensitivity) == pytest.approx(dict(once.sensitivity))


def test_groups_that_are_alike_are_seldom_marked():
    marked = 0
    for seed in range(60):
        sample, risk, rng = hospital(500, seed)
        unit, again = rng.choice(4, 500, p=[0.5, 0.25, 0.15, 0.1]), rng.integers(500, size=900)
        groups = Groups(sample[again], risk[again], by_unit(unit[again]))
        marked += any(each.gaps for each in groups.at(0.2))
    assert marked <= 3


def test_planted_gaps_are_marked():
    sample, risk, rng = hospital(4000)
    unit = rng.choice(4, 4000, p=[0.5, 0.24, 0.22, 0.04])
    risk[unit == 1] = rng.permutation(risk[unit == 1])
    sample.outcome[unit == 3] = 0
    gaps = {each.level: each.gaps for each in Groups(sample, risk, by_unit(unit)).at(0.2)}
    assert gaps["1"]["auroc"] == gaps["1"]["sensitivity"] == "lower"
    assert gaps["3"] == {"observed_expected": "lower"}


@pytest.mark.slow
def test_a_score_is_read_in_any_of_its_forms(workspace):
    cohort = workspace.cohort("other")
    risk = cohort.patients["vendor"].to_numpy()
    for name in ("vendor", "coded", "survival_pct", "signs"):
        score = score_in_use(cohort, name)
        assert score.probability and score.values[2:] == pytest.approx(risk[2:])
    assert np.isnan(score_in_use(cohort, "coded").values).sum() == 2
    glasgow = score_in_use(cohort, "glasgow")
    assert not glasgow.probability and roc_auc_score(cohort.outcomes, glasgow.values) > 0.65
    assert "turned round" in glasgow.assumed[1] and not score_in_use(cohort, "flag").probability
    assert score_columns(cohort)[0] == "coded" and "site" not in score_columns(cohort)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"against": "site"}, "needs numbers"),
        ({"against": "outcome"}, "no score"),
        ({"by": "patient_id"}, "no groups"),
        ({"by": "sitte"}, "Did you mean"),
        ({"threshold": 20}, "between 0 and 1"),
    ],
)
def test_a_wrong_choice_is_refused(workspace, asked, said):
    with pytest.raises(InputError, match=said):
        workspace.study("model", "other").card(**asked)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (range(70), [-1, 999]),
        (range(4), [-9, 99]),
        (np.linspace(0, 1, 30), [-1, 9]),
        (range(150), []),
        (range(-5, 15), []),
        (range(-1, 2), []),
    ],
)
def test_codes_for_a_blank_are_told_from_values(values, codes):
    assert blank_codes(np.array([*values, *codes, np.nan]), 1).tolist() == codes


def test_points_are_turned_only_beyond_chance_and_the_verdict_says_so(workspace):
    cohort = workspace.cohort("other")
    assert not any(score_in_use(cohort, name).turned for name in ("noise", "mirrored"))
    assert np.isnan(score_in_use(cohort, "points").values).sum() == 30
    sample, risk = Sample(cohort.outcomes, cohort.persons), cohort.patients["vendor"].to_numpy()
    for name in ("glasgow", "flag"):
        score = score_in_use(cohort, name)
        assert ("turned round" in Against.of(score, sample, risk, score.values).verdict) == (
            name == "glasgow"
        )


def test_risks_are_called_too_low_or_high_only_beyond_chance():
    said = [wording.miscalibration(Interval(value=at, low=at - 0.2, high=at + 0.2)) for at in (1.3, 0.7, 1.1)]
    assert "too low" in said[0] and "too high" in said[1] and not said[2]


def test_the_report_credits_the_models_data_and_says_what_was_scored(workspace):
    model, cohort = copy(workspace.model("model")), workspace.cohort("other")
    card = workspace.study("model", "other").card(against="vendor", threshold=0.3)
    assert not wording.on_this_cohort(model, cohort)
    other = {
        "credit": "Learnt from Elsewhere.",
        "outcome_label": "sepsis",
        "window": 2 * cohort.settings.window,
    }
    object.__setattr__(model, "card", model.card.model_copy(update=other))
    page = card_html(model, cohort, card.risk, card.validation, 0.3)
    assert "Learnt from Elsewhere." in page and page.count("<td>Model</td>") == 2
    assert f"only the first {cohort.settings.window:g} hours" in page and "is named &#39;sepsis&#39;" in page
    found = card.validation.at(0.3)
    assert len(wording.decision_rows(found.decision, found.paired)) == 3


def test_numbers_are_cut_into_bands_that_say_what_they_hold(workspace):
    cohort = workspace.cohort("other")
    bands = strata_by(cohort, np.arange(600), "survival_pct")
    assert len(bands) == 4 and (np.sum(list(bands.values()), axis=0) == 1).all()
    (_, first), members = next(iter(bands.items()))
    assert (members == (cohort.patients["survival_pct"] <= float(first.removeprefix("Up to ")))).all()


def test_the_screen_shows_what_is_missing_and_what_is_on_another_scale(workspace):
    cohort = workspace.cohort("other")
    found = {each.name: each for each in input_screen(workspace.model("model"), cohort)}
    assert [found[name].state for name in "ABC"] == [MISSING, FAR, READ]
    assert found["A"].training and found["A"].here is None and found["B"].here.ranks[0] > 0.95
    assert found["C"].here.ranks == pytest.approx(found["C"].training.ranks, abs=0.1)
    assert found["age"].here.median == pytest.approx(cohort.patients["age"].median(), rel=0.05)


@pytest.mark.slow
def test_the_command_gives_the_card_and_a_safe_report(workspace, command, monkeypatch, tmp_path):
    monkeypatch.setenv("TEE4EHR_HOME", str(workspace.root))
    asked = (
        "--against",
        "coded",
        "--threshold",
        "0.3",
        "--by",
        "site",
        "--report",
        str(tmp_path / "card.html"),
    )
    card, scores = command("card", "model", "other", *asked), command("evaluate", "model", "other")
    assert card["flow"][-1]["stays"] == scores["patients"] == sum(each["patients"] for each in card["groups"])
    for key in ("observed_expected", "brier"):
        assert card["risk"]["model"][key]["value"] == pytest.approx(scores[key])
    against = card["against"]
    assert against["gain"]["auroc"]["high"] < 0 < against["brier_gain"]["low"]
    assert against["verdict"].startswith("'coded' ranks risk better") and card["decision"]["threshold"] == 0.3
    page = (tmp_path / "card.html").read_text("utf-8")
    assert "Simulated patients" in page and HOSTILE not in page and "&lt;script&gt;alert(1)" in page
    assert "<td>&#39;coded&#39;</td>" not in page and page.count("<td>Model</td>") == 1
    assert "Rarely" not in page and "other-s" not in page
    assert against["patients"] == scores["patients"] - 2 and f"{against['patients']} stays" not in page
    assert len(re.findall(r"<td>site: .*?</td><td>\d+ of", page)) == 2
    with pytest.raises(InputError, match="exists"):
        workspace.study("model", "other").card().report(tmp_path / "card.html")


def test_stored_scores_without_the_brier_score_gain_it(home):
    workspace = tee4ehr.open()
    study = workspace.study("demo", "demo")
    model, cohort, scores = study.model, study.cohort, study.evaluate()
    embedded = embeddings(workspace, model, cohort)
    held_out = model.recognise(cohort).held_out[embedded.rows]
    risk, outcome = embedded.risk[held_out], cohort.outcomes[embedded.rows][held_out]
    assert scores.brier == stored_scores(workspace, model, cohort).brier
    assert scores.brier == pytest.approx(brier_score_loss(outcome, risk))
    assert scores.observed_expected == pytest.approx(outcome.sum() / risk.sum())
    assert scores.table["score"][:2].tolist() == ["observed_expected", "brier"]


def test_no_step_of_the_shared_flow_leaves_out_a_few():
    steps = [("All", 100, 0, 0), ("a", 98, 2, 2), ("b", 88, 10, 10), ("c", 70, 18, 18), ("d", 64, 6, 1)]
    shared = shared_flow([Stage(*each) for each in steps])
    assert [(each.criterion, each.stays) for each in shared] == [("All", 100), ("a; b", 88), ("c; d", 64)]


def test_a_set_that_differs_from_a_shown_one_by_a_few_is_refused():
    place = np.arange(200)
    ledger = Ledger(Sample((place % 2).astype(float), place))
    assert ledger.admit(place < 100) and ledger.admit(place < 110)
    assert not any(ledger.admit(each) for each in (place < 96, place >= 112, place < 4, place < 197))


@pytest.mark.slow
@pytest.mark.parametrize("threshold", [0.02, 0.25, 0.7])
def test_no_two_points_of_a_shared_curve_differ_by_a_few_people(workspace, threshold):
    model, cohort = workspace.model("model"), workspace.cohort("other")
    embedded = embeddings(workspace, model, cohort)
    embedded = replace(embedded, risk=cohort.patients["vendor"].to_numpy()[embedded.rows])
    validation = Validation(model, cohort, embedded, Choices(model, cohort, by="site"))
    sample, risk = validation.sample, validation.risk
    shared = shared_card(validation, performance(sample, risk, sample.areas(risk)), threshold)
    had, roc = sample.outcome.sum(), shared.model.roc
    steps = np.concatenate([np.diff(roc.y) * had, np.diff(roc.x) * (len(risk) - had)]).round()
    assert len(steps) > 10 and not np.isin(steps, [1, 2, 3, 4]).any()
    cells = pd.crosstab(risk >= threshold, sample.outcome).to_numpy()
    assert (shared.decision is None) == np.isin(cells, [1, 2, 3, 4]).any()
    true = [
        round(each.measures["sensitivity"].value * each.positives)
        for each in shared.groups
        if "sensitivity" in each.measures
    ]
    rest = ((risk >= threshold) * sample.outcome).sum() - sum(true)
    assert not true or not np.isin([*true, rest], [1, 2, 3, 4]).any()
