from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from tee4ehr.analysis.card import risk_card, shared_rows, side_by_side
from tee4ehr.analysis.embeddings import embeddings
from tee4ehr.analysis.evaluation.bootstrap import Interval, Sample
from tee4ehr.analysis.evaluation.strata import strata
from tee4ehr.cohort import Column
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import SETTINGS, random_draft, stored


def calibrated(stays):
    rng = np.random.default_rng(0)
    risk = rng.random(stays).round(2)
    return Sample((rng.random(stays) < risk).astype(float), np.arange(stays)), risk


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workspace = Workspace.open(tmp_path_factory.mktemp("card"))
    cohort = workspace.add_cohort("ward", random_draft(stays=400, most_rows=12))
    models = [train(workspace, cohort, f"seed{seed}", Options(epochs=1, seed=seed)) for seed in (0, 1)]
    return workspace, cohort, models, [embeddings(workspace, model, cohort) for model in models]


def test_each_resample_scores_as_scikit_learn_does_even_with_ties():
    sample, risk = calibrated(150)
    for _, weight, auroc, auprc in zip(range(5), sample.weights(), *sample.areas(risk), strict=False):
        assert auroc == pytest.approx(roc_auc_score(sample.outcome, risk, sample_weight=weight))
        assert auprc == pytest.approx(average_precision_score(sample.outcome, risk, sample_weight=weight))


def test_repeating_each_persons_stay_narrows_no_interval():
    sample, risk = calibrated(100)
    again = np.tile(np.arange(100), 5)
    np.testing.assert_allclose(sample[again].areas(risk[again]), sample.areas(risk))
    assert not sample[np.tile(np.arange(12), 50)].enough


def test_the_curves_agree_with_the_areas_and_find_a_planted_miscalibration():
    sample, risk = calibrated(2000)
    roc, precision_recall = sample.curves(risk)
    auroc, auprc = map(Interval.of, sample.areas(risk))
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(auroc.value, abs=0.005)
    assert np.mean(precision_recall.y) == pytest.approx(auprc.value, abs=0.01)
    right, halved = sample.calibration(risk), sample.calibration(risk / 2)
    assert sum(low <= x <= high for x, low, high in zip(right.x, right.low, right.high, strict=True)) >= 8
    assert sum(x < low for x, low in zip(halved.x, halved.low, strict=True)) >= 8


def test_groups_are_found_by_name_or_label(tmp_path_factory):
    draft = random_draft(stays=4)
    patients = draft.patients.drop(columns=["age", "unit"]).assign(
        stage=1, Gender=[0, 1, 1, np.nan], x=[44.9 * 12, 45 * 12, 80 * 12, np.nan], first_careunit="CCU"
    )
    settings = SETTINGS.model_copy(update={"columns": {"x": Column(label="Age", unit="months")}})
    found = strata(
        stored(replace(draft, patients=patients, settings=settings), tmp_path_factory), np.arange(4)
    )
    assert {key: np.flatnonzero(members).tolist() for key, members in found.items()} == {
        ("Sex", "0"): [0],
        ("Sex", "1"): [1, 2],
        ("Sex", "Not recorded"): [3],
        ("Age", "18 to 44"): [0],
        ("Age", "45 to 64"): [1],
        ("Age", "80 and over"): [2],
        ("Age", "Not recorded"): [3],
        ("Unit", "CCU"): [0, 1, 2, 3],
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ours", "theirs", "verdict"),
    [(3, 0, "blend outperforms"), (0, 3, "trees outperforms"), (1, 1, "neither the blend")],
)
def test_the_verdict_follows_a_planted_gap(trained, ours, theirs, verdict):
    _, cohort, (model, _), (embedded, _) = trained
    noise = np.random.default_rng(0).random(len(cohort))
    risk, baseline = ((signal * cohort.outcomes + noise) / 4 for signal in (ours, theirs))
    assert verdict in risk_card(model, cohort, replace(embedded, risk=risk, baseline=baseline)).verdict


def test_models_are_compared_on_stays_that_neither_saw(trained):
    _, cohort, models, embedded = trained
    assert (models[0].roles(cohort) == models[1].roles(cohort)).all()
    compared = side_by_side(models, cohort, embedded)
    assert compared.patients == models[0].card.stays["test"]

    backwards = replace(embedded[0], risk=1 - embedded[0].risk)
    compared = side_by_side(models[:1] * 2, cohort, [embedded[0], backwards])
    (first, second), lead = compared.entries, compared.pairs[0].overall.lead
    assert (second.gain.auroc.low, second.gain.auroc.high) == (-lead.high, -lead.low)
    assert first.gain is None
    assert second.gain.auroc.value == pytest.approx(1 - 2 * first.auroc.value)


def test_the_verdict_tells_what_else_may_give_a_lead(trained, monkeypatch):
    _, cohort, models, embedded = trained
    hours, cautions = {"seed0": 48, "seed1": 24}, {"seed0": ["Of both."], "seed1": ["Of both.", "Its own."]}
    rows = shared_rows(models, cohort)
    monkeypatch.setattr("tee4ehr.analysis.card.shared_rows", lambda *_: rows)
    monkeypatch.setattr(type(models[0]), "horizon", lambda model, _: hours[model.name])
    monkeypatch.setattr(type(models[0]), "cautions", lambda model, _: cautions[model.name])
    _, read, caution = side_by_side(models, cohort, embedded).verdict
    assert read.startswith("'seed0' reads 48 hours and 'seed1' reads 24") and caution == "'seed1': Its own."


def test_the_command_agrees_with_evaluate_and_scores_no_small_group(trained, command, monkeypatch):
    monkeypatch.setenv("TEE4EHR_HOME", str(trained[0].root))
    card, scores = command("card", "seed0", "ward", "--beside", "seed1"), command("evaluate", "seed0", "ward")
    risk = card["risk"]
    assert risk["model"]["auprc"]["value"] == pytest.approx(scores["auprc"])
    assert risk["trees"]["auroc"]["value"] == pytest.approx(scores["baseline_auroc"])
    assert sum(row["patients"] for row in risk["strata"] if row["fact"] == "Age") == scores["patients"]
    few = [min(row["positives"], row["patients"] - row["positives"]) < 10 for row in risk["strata"]]
    assert [row["auroc"] is None for row in risk["strata"]] == few and len(set(few)) == 2
    assert [entry["model"] for entry in card["side_by_side"]["entries"]] == ["seed0", "seed1"]
    (compared,), (verdict,) = card["side_by_side"]["pairs"], card["side_by_side"]["verdict"]
    assert compared["overall"]["first_auroc"] == pytest.approx(scores["auroc"]) and "'seed1'" in verdict
