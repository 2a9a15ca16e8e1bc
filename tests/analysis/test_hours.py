"""Every hour from one pass is what a pass for that hour alone gives."""

from dataclasses import replace

import numpy as np
import pytest

from tee4ehr.analysis import embeddings
from tee4ehr.analysis.embeddings import embed_rows, hours, model_rows
from tee4ehr.analysis.patient.pool import pool_at, stored_pool
from tee4ehr.api.study import Study
from tee4ehr.training.inputs.summaries import summarise, summarise_hours
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.ui.similar_patients.earlier_hours import EarlierHours
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft


@pytest.mark.parametrize("scale", [1, 5000])
def test_summaries_of_many_hours_are_those_of_each(scale):
    rng, size = np.random.default_rng(scale), 300
    stay, variable = np.sort(rng.integers(5, size=size)), rng.integers(7, size=size)
    hour = scale * rng.integers(-6, 50, size) / 2
    hour = hour[np.lexsort([hour, stay])]
    value = np.where(rng.random(size) < 0.3, np.nan, rng.normal(size=size)).astype(np.float32)
    asked = scale * np.arange(1.0, 22, 2)
    together = summarise_hours(stay, hour, variable, value, asked, 6, 8)
    for place, until in enumerate(asked):
        alone = summarise(stay, hour, variable, value, np.full(6, until), 8)
        np.testing.assert_allclose(together[:, place], alone, atol=1e-6)


@pytest.fixture(scope="module", params=[48.0, None])
def stored(request, tmp_path_factory):
    """Stays end and reach the outcome at all hours, and the risk has the trees in it."""
    draft, rng = random_draft(stays=90), np.random.default_rng(0)
    end = np.where(rng.random(90) < 0.3, rng.integers(2, 48, 90), 60.0)
    reached = np.where((draft.patients["outcome"] == 1) & (rng.random(90) < 0.3), np.floor(end / 2), np.nan)
    draft = replace(
        draft,
        patients=draft.patients.assign(end_hour=end, outcome_hour=reached),
        settings=draft.settings.model_copy(update={"window": request.param}),
    )
    workspace = Workspace(tmp_path_factory.mktemp("hours"))
    cohort = workspace.add_cohort("ward", draft)
    model = train(workspace, cohort, "model", Options(epochs=1, settings={"tree_weight": 0.5}))
    hours.store_hours(workspace, model, cohort)
    return workspace, model, cohort


@pytest.mark.slow
def test_a_stored_hour_is_the_one_hour_pass(stored):
    workspace, model, cohort = stored
    ends = cohort.patients["end_hour"]
    for hour in (0, 1, 12, 47, ends[ends < 48].max()):
        found = stored_pool(workspace, model, cohort, hour).embeddings
        alone = embed_rows(model, cohort, model_rows(cohort, hour), hour, lambda *_: None)
        for name, values in alone.items():
            rounding = np.abs(values).max() / hours.STEPS / 2 if name == "vectors" else 0
            np.testing.assert_allclose(getattr(found, name), values, atol=rounding + 1e-5, strict=True)


@pytest.mark.slow
def test_other_hours_are_still_read_and_stored_ones_go_with_their_sources(stored, monkeypatch):
    workspace, model, cohort = stored
    assert stored_pool(workspace, model, cohort, 12.5) is None
    assert pool_at(workspace, model, cohort, 12.5, store=False).hour == 12.5
    monkeypatch.setattr(embeddings, "embed_rows", None)
    assert pool_at(workspace, model, cohort, 12).hour == 12
    for kind, name in (("model", "model"), ("cohort", "ward")):
        assert hours.hours_key(model, cohort) in workspace.results_of(kind, name)

    size = hours.stored_hours(workspace, model, cohort).table.nbytes
    for limit, fits in ((size, True), (size - 1, False)):
        monkeypatch.setattr(hours, "MOST_BYTES", limit)
        assert hours.can_keep(model, cohort) == fits


@pytest.mark.slow
def test_a_page_makes_the_hours_that_were_not_stored_once(stored, tmp_path, monkeypatch):
    workspace, model, cohort = stored
    study, earlier = Study(Workspace(tmp_path), model, cohort), EarlierHours()
    assert earlier.pool(study, 12, lambda *_: None).hour == 12
    earlier.reading.join()
    monkeypatch.setattr(embeddings, "embed_rows", None)
    found = earlier.pool(study, 30, lambda *_: None).embeddings
    np.testing.assert_array_equal(found.vectors, stored_pool(workspace, model, cohort, 30).embeddings.vectors)
    assert not any(tmp_path.iterdir())
