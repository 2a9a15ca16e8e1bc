import numpy as np
import torch

from tee4ehr.analysis.attention import attention
from tee4ehr.analysis.patterns import commonest_patterns
from tee4ehr.cohort import Variable
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import LABS, batcher, random_draft


def test_the_matrices_equal_a_count_pair_by_pair():
    workspace = Workspace.open()
    cohort = workspace.add_cohort("made-up", random_draft(stays=60))
    model = train(workspace, cohort, "model", Options(epochs=1))
    counted, group = attention(workspace, model, cohort), np.arange(0, 60, 5)
    patterns = [pattern.variables for pattern in counted.patterns]

    pairs, strong = np.zeros((2, 10, 10))
    for stay in group:
        batch = batcher(model.card.inputs, cohort).batch(np.array([stay]), np.array([[48.0]]))
        with torch.no_grad():
            weights = model.network(batch).attention[-1][0].mean(dim=0)
        labs = [tuple(np.array(LABS)[marks.bool().numpy()]) for marks in batch.marks[0]]
        for later in range(len(labs)):
            for earlier in range(later):
                if labs[later] in patterns and labs[earlier] in patterns:
                    cell = patterns.index(labs[later]), patterns.index(labs[earlier])
                    pairs[cell] += 1
                    strong[cell] += float(weights[later, earlier] * (later + 1) > 1)

    matrices = counted.aggregate(group)
    assert 0 < strong.sum() < pairs.sum()
    assert (pairs == 0).any()
    np.testing.assert_allclose(matrices.frequency, pairs / len(group))
    np.testing.assert_allclose(matrices.interaction, strong / np.where(pairs == 0, np.nan, pairs))


def test_patterns_are_ranked_and_named_by_their_panels():
    gas = [Variable(name=name, panel="Blood gas") for name in ("pH", "PaO2", "PaCO2")]
    variables = [*gas, Variable(name="FiO2", panel="Ventilator setting")]
    marks = np.array([[1, 1, 1, 0]] * 3 + [[0, 0, 0, 1]] * 2 + [[1, 1, 0, 0]], dtype=bool)
    patterns = commonest_patterns([marks[:2], marks[2:]], variables)
    assert [(pattern.name, pattern.short, pattern.share) for pattern in patterns] == [
        ("Blood gas: pH, PaO2, PaCO2", "Blood gas", 1 / 2),
        ("Ventilator setting: FiO2", "FiO2", 1 / 3),
        ("Blood gas: pH, PaO2", "Blood gas, no PaCO2", 1 / 6),
    ]
