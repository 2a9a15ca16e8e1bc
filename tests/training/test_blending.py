"""Which of the network, the trees and their blend gives the risk."""

from dataclasses import replace

import numpy as np
import pytest

from tee4ehr.training.models.blending import choose_tree_weight
from tee4ehr.training.models.readout import model_batches
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import SETTINGS, random_draft


def chosen(stays, network_noise, tree_noise, seed=0):
    rng = np.random.default_rng(seed)
    outcome = (np.arange(stays) % 8 == 0).astype(float)
    shared = 1.5 * outcome + rng.normal(size=stays)
    network, trees = (shared + rng.normal(0, noise, stays) for noise in (network_noise, tree_noise))
    return choose_tree_weight(network, trees, outcome)


def test_a_clearly_better_part_gives_the_risk_alone():
    assert [chosen(3000, *noise) for noise in ((0.1, 2), (0.5, 0.5), (2, 0.1))] == [0, 0.5, 1]


def test_few_outcomes_mostly_leave_equals_blended():
    assert np.mean([chosen(100, 0.5, 0.5, seed) == 0.5 for seed in range(60)]) > 0.7


@pytest.mark.parametrize(
    ("options", "weight"),
    [
        (Options(), None),
        (Options(preset="portable"), None),
        (Options(preset="paper"), 0),
        (Options(variant="tee+dam"), 0),
        (Options(self_supervised=True), 0),
        (Options(preset="best"), 0.5),
        (Options(settings={"tree_weight": 0.2}), 0.2),
    ],
)
def test_only_the_usual_presets_leave_the_choice_to_validation(options, weight):
    assert options.recipe().tree_weight == weight


@pytest.mark.slow
def test_without_a_window_the_trees_count_only_at_a_records_end(tmp_path):
    workspace = Workspace(tmp_path)
    draft = replace(random_draft(stays=150), settings=SETTINGS.model_copy(update={"window": None}))
    cohort = workspace.add_cohort("ward", draft)
    model = train(workspace, cohort, "model", Options(epochs=1))
    assert (
        model.card.risk_source
        == "a blend of the network and the boosted trees, as chosen on validation stays"
    )
    for until, share in ((30, 0), (None, 0.5)):
        _, batch = next(model_batches(model, cohort, np.arange(20), until))
        output = model.network(batch)
        expected = (1 - share) * output.logit.detach().numpy() + share * model.risk.baseline(batch)
        np.testing.assert_allclose(model.risk.log_odds(batch, output), expected, atol=1e-6)
