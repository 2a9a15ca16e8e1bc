import numpy as np
import pytest

from tee4ehr.analysis.evaluation import evaluate, ten_neighbor_similarity
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace


def test_pattern_similarity_leaves_out_the_patient_and_stays_without_labs():
    rng = np.random.default_rng(0)
    vectors, counts, outcome = rng.normal(size=(60, 3)), rng.poisson(0.6, (60, 4)), np.arange(60) % 2
    with_labs = [stay for stay in range(60) if counts[stay].any()]
    unit = {stay: counts[stay] / np.linalg.norm(counts[stay]) for stay in with_labs}
    cosines = [
        unit[stay] @ unit[other]
        for stay in with_labs
        if outcome[stay]
        for other in sorted(with_labs, key=lambda other: np.linalg.norm(vectors[other] - vectors[stay]))[1:11]
    ]
    assert len(with_labs) < 60
    assert ten_neighbor_similarity(vectors, counts, outcome) == pytest.approx(np.mean(cosines))


def test_three_epochs_on_physionet_2012_pass_the_papers_figures(p12_home, real_data):
    workspace, cohort = Workspace.open(), Workspace.open(p12_home).cohort("p12")
    split = {"splits": real_data / "physionet2012" / "raindrop_splits.csv", "split": "split1"}
    model = train(workspace, cohort, "p12", Options(**split, epochs=3, settings={"baseline": False}))
    scores = evaluate(workspace, model, cohort)
    assert scores.auroc >= 0.862
    assert scores.auprc >= 0.537
    assert scores.pattern_similarity >= 0.929
    assert scores.neighbor_auroc >= 0.85
