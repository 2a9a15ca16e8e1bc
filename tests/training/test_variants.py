from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from drift.errors import InputError
from tee4ehr.analysis.attention import attention
from tee4ehr.analysis.embeddings import embeddings
from tee4ehr.analysis.evaluation import evaluate
from tee4ehr.cohort import Variable
from tee4ehr.training.options import Options
from tee4ehr.training.recipes import VARIANTS
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft

QUICK = {"epochs": 1, "settings": {"baseline": False}}


@pytest.fixture
def workspace():
    return Workspace.open()


@pytest.fixture
def cohort(workspace):
    return workspace.add_cohort("made-up", random_draft(stays=210, most_rows=20))


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_each_variant_trains_under_the_papers_name_and_has_its_parts(workspace, cohort, variant):
    model = train(workspace, cohort, "model", Options(variant=variant.title, **QUICK))
    scores = evaluate(workspace, model, cohort)
    assert model.card.variant == variant.title
    assert (model.network.encoder is not None, model.network.deep_attention is not None) == (
        variant.tee,
        variant.dam,
    )
    assert scores.auroc is not None
    assert (scores.next_event_auroc is not None) == bool(variant.loss and not variant.transfer)
    matrices = attention(workspace, model, cohort).aggregate(np.arange(100))
    assert matrices.frequency.any()
    assert np.isnan(matrices.interaction).all() != variant.tee


@pytest.mark.slow
def test_the_probe_learns_the_outcome_and_teaches_the_embedding_nothing(workspace, tmp_path):
    draft, splits = random_draft(stays=400), tmp_path / "roles.csv"
    roles = ["train", "train", "val", "test"] * 100
    pd.DataFrame({"id": draft.patients["patient_id"], "role": roles}).to_csv(splits, index=False)
    early = draft.observations.query("hour <= 48")
    orders = pd.crosstab(early["patient_id"], early["variable"]).reindex(draft.patients["patient_id"])
    results = []
    for name, outcome in (("known", (orders["A"] > orders["B"]).to_numpy()), ("unknown", np.nan)):
        cohort = workspace.add_cohort(name, replace(draft, patients=draft.patients.assign(outcome=outcome)))
        options = Options(splits=splits, self_supervised=name == "known", settings={"batch_size": 16})
        model = train(workspace, cohort, name, options)
        results.append((embeddings(workspace, model, cohort), evaluate(workspace, model, cohort)))
    (probed, probed_scores), (blind, blind_scores) = results
    np.testing.assert_array_equal(probed.vectors, blind.vectors)
    assert probed_scores.auroc > 0.7
    assert np.isnan(blind.risk).all()
    assert (blind_scores.auroc, blind_scores.log_likelihood) == (None, probed_scores.log_likelihood)


def test_a_transferred_tee_stays_as_it_was_pretrained(workspace, cohort):
    source = train(workspace, cohort, "source", Options(variant="tee+dam-ae", self_supervised=True, **QUICK))
    given = train(workspace, cohort, "given", Options(pretrained="source", epochs=2))
    own = train(workspace, cohort, "own", Options(variant="tee-ae+dam", **QUICK))
    for model in (given, own):
        torch.testing.assert_close(
            model.network.encoder.state_dict(), source.network.encoder.state_dict(), rtol=0, atol=0
        )
    with pytest.raises(InputError, match="Pretrain on the same split"):
        train(workspace, cohort, "leaky", Options(pretrained="source", test=("unit=surgical",)))


@pytest.mark.slow
def test_best_blends_the_risk_and_keeps_the_first_networks_embedding(workspace, cohort):
    one, best = (
        embeddings(workspace, train(workspace, cohort, options.preset, options), cohort)
        for options in (Options(epochs=2, settings={"tree_weight": 0}), Options(preset="best", epochs=2))
    )
    np.testing.assert_array_equal(one.vectors, best.vectors)
    np.testing.assert_array_equal(one.baseline, best.baseline)
    assert np.corrcoef(best.risk, best.baseline)[0, 1] > np.corrcoef(one.risk, one.baseline)[0, 1]


def test_another_cohort_is_read_by_name_and_unit_or_refused(workspace):
    def add(name, names, units=("",) * 6):
        draft = random_draft(stays=100)
        old = draft.settings.variables
        variables = [
            Variable(name=n, unit=u, event=v.event) for n, u, v in zip(names, units, old, strict=True)
        ]
        renamed = draft.observations.replace(
            {"variable": {v.name: n for v, n in zip(old, names, strict=True)}}
        )
        settings = draft.settings.model_copy(update={"variables": tuple(reversed(variables))})
        return workspace.add_cohort(name, replace(draft, observations=renamed, settings=settings))

    home = add("home", [*"ABCDE", "pulse"], ["mmol/L"] * 6)
    model = train(workspace, home, "model", Options(**QUICK))
    risks = [embeddings(workspace, model, each).risk for each in (home, add("lower", [*"abcde", "PULSE"]))]
    np.testing.assert_allclose(*risks, atol=1e-6)

    match = model.match(add("other", [*"ABCDX", "pulse"], ["mg/dL", *["MMOL/L"] * 5]))
    assert (set(match.missing), match.new, match.other_unit) == ({"A", "E"}, ["X"], ["A"])
    with pytest.raises(InputError, match="only 20% of the variables"):
        embeddings(workspace, model, add("alien", [*"AWXYZ", "pulse"]))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--variant", "gru"], "tee+dam-ae"),
        (["--loss", "PP(MC)"], "Use pp-ml"),
        (["--set", "depth=3"], "no setting 'depth'"),
        (["--set", "mask_shift=-1"], "mask_shift"),
        (["--epochs", 0], "epochs"),
        (["--device", "abacus"], "no device 'abacus'"),
    ],
)
def test_a_wrong_choice_is_named(cohort, refusal, words, message):
    assert message in refusal("train", "made-up", "--name", "model", *words)


def test_the_command_passes_its_choices_on(cohort, command):
    words = [
        "--preset",
        "paper",
        "--loss",
        "ae",
        "--set",
        "time-encoding=sum",
        "--device",
        "auto",
        "--epochs",
        1,
    ]
    config = command("train", "made-up", "--name", "model", *words)["recipe"]["architecture"]
    assert (config["dam"], config["layers"], config["loss"], config["time_encoding"]) == (
        "paper",
        4,
        "ae",
        "sum",
    )
