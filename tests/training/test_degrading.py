"""Degraded stays against the same records degraded by hand, and a model that is told what a hospital lacks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import tee4ehr
from tee4ehr.cohort import Draft, Variable
from tee4ehr.training.inputs import Inputs
from tee4ehr.training.inputs.degrading import Degrader, Hospitals
from tee4ehr.training.models.readout import in_row_order, model_passes
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import LABS, SETTINGS, batcher, random_draft, stored

CUFF, LINE = "Non-invasive systolic blood pressure", "Invasive systolic blood pressure"
PRESSURES = tuple(Variable(name=name, unit="mmHg", event=False) for name in (CUFF, LINE))


def without(draft, variables, columns=()):
    settings = draft.settings.model_copy(
        update={
            "variables": tuple(each for each in draft.settings.variables if each.name not in variables),
            "columns": {name: each for name, each in draft.settings.columns.items() if name not in columns},
        }
    )
    rows = draft.observations[~draft.observations["variable"].isin(variables)]
    return Draft(draft.patients.drop(columns=list(columns)), rows, settings)


@pytest.mark.parametrize("step", [0, 1, 4])
def test_a_degraded_stay_is_what_that_hospital_would_have_recorded(step, tmp_path_factory):
    draft, rng = random_draft(step, stays=40, most_rows=150), np.random.default_rng(step)
    rows = draft.observations.drop(columns="known_hour")
    rows["hour"] += rng.random(len(rows)).round(2)
    pulse = rows["variable"] == "pulse"
    rows.loc[pulse, "variable"] = rng.choice([CUFF, LINE], pulse.sum())
    rows.loc[pulse, "value"] = 120 + 10 * rows["value"].clip(-1, 1).round(1)
    settings = SETTINGS.model_copy(update={"variables": (*SETTINGS.variables[:-1], *PRESSURES), "window": 46})
    draft = Draft(draft.patients, rows.drop_duplicates(["patient_id", "hour", "variable"]), settings)
    cohort = stored(draft, tmp_path_factory)
    inputs = Inputs.fit(cohort, np.arange(40)).model_copy(update={"reads_lacking": True})
    degrader = Degrader(inputs)
    assert [group.tolist() for group in degrader.siblings] == [[5, 6]]
    hospital = np.isin(inputs.variables, ["B", LINE]), [True, False], [0, 1, 2, 3, 4, 5, 5]
    found = degrader(
        batcher(inputs, cohort).stays,
        Hospitals(*(np.tile(row, (40, 1)) for row in hospital), np.full(40, step)),
    )

    rows = draft.observations.query("hour <= 46").replace({"variable": {LINE: CUFF}})
    if step:
        steps = np.where(rows["variable"] == CUFF, step, 1)
        rows = rows.assign(hour=np.minimum(np.ceil(rows["hour"] / steps) * steps, 46))
        rows = rows.groupby(["patient_id", "hour", "variable"], as_index=False)["value"].median()
    by_hand = stored(without(replace(draft, observations=rows), ["B", LINE], ["age"]), tmp_path_factory)
    expected = batcher(inputs, by_hand).stays
    for name in vars(expected).keys() - {"variable", "value"}:
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), err_msg=name)
    own, other = (
        np.lexsort((each.value, each.variable, each.moment, np.arange(40).repeat(each.observations)))
        for each in (found, expected)
    )
    assert np.array_equal(found.variable[own], expected.variable[other])
    # The median of two scores is near the score of the two values' median.
    np.testing.assert_allclose(found.value[own], expected.value[other], atol=0.5 if step else 1e-4)
    assert np.nanmedian(abs(found.value[own] - expected.value[other])) < 1e-4


@pytest.mark.slow
def test_a_lab_that_a_hospital_lacks_does_not_read_as_never_ordered(tmp_path):
    """Lab A is ordered for the half of stays that are at high risk, and nothing else tells."""
    rng, count = np.random.default_rng(0), 570
    ids, sick = np.array([f"s{stay:04}" for stay in range(count)]), np.arange(count) % 2 == 0
    stays = pd.DataFrame({"patient_id": ids, "end_hour": 60.0, "age": 50, "unit": "medical"})
    stays["outcome"] = rng.random(count) < np.where(sick, 0.6, 0.02)
    rows = pd.concat(
        pd.DataFrame(
            {"patient_id": ids[sick] if name == "A" else ids, "hour": 1.0, "variable": name, "value": 1.0}
        )
        for name in [*LABS, "pulse"]
    )
    workspace, draft = Workspace(tmp_path), Draft(stays, rows, SETTINGS)
    home, away = workspace.add_cohort("home", draft), workspace.add_cohort("away", without(draft, ["A"]))
    quick = {
        "tee": False,
        "loss": None,
        "baseline": False,
        "learning_rate": 0.01,
        "batch_size": 25,
        "head_decay": 0.1,
    }
    model = train(workspace, home, "model", Options(preset="portable", epochs=20, settings=quick))

    def mean_risk(cohort, chosen):
        read = model_passes(model, cohort, np.flatnonzero(chosen))
        return in_row_order((rows, model.risk(batch, output)) for rows, batch, output in read)[1].mean()

    # Untold, it would give these stays the same risk in both. So few steps go only part of the way to 0.3.
    assert 2 * mean_risk(home, ~sick) < mean_risk(away, ~sick) < 0.4 < mean_risk(home, sick)
    assert "not recorded at this hospital: A." in model.match(away).sentences[0]


def test_the_shipped_model_takes_a_cohort_with_half_its_labs_and_no_vitals(home):
    labs = {"Creatinine": 1, "BUN": 20, "Na": 139, "K": 4, "HCO3": 24, "Glucose": 120, "Mg": 2, "HCT": 32}
    labs |= {"WBC": 10, "Platelets": 200, "Lactate": 2, "Albumin": 3, "Bilirubin": 1}
    rng = np.random.default_rng(0)
    rows = [
        (stay, hour, name, usual * rng.uniform(0.95, 1.05))
        for stay in range(30)
        for hour in (1, 30)
        for name, usual in labs.items()
    ]
    table = pd.DataFrame(rows, columns=["patient_id", "hour", "variable", "value"])
    opened = tee4ehr.open()
    assert len(opened.study("physionet2012", opened.import_data(table, "labs")).embeddings()) == 30
