"""What the explore pages read: the stored results, and the search for a stay."""

from dataclasses import replace

import numpy as np
import pytest

from drift.errors import InputError
from tee4ehr.analysis import stay_means
from tee4ehr.analysis.evaluation import stored_scores
from tee4ehr.analysis.lookup import find_stay, opening_stay
from tee4ehr.analysis.prepare import prepare, stored_prepared
from tee4ehr.training.options import Options
from tee4ehr.training.train import train
from tee4ehr.workspace import Workspace
from tests.made_up import random_draft

SHORT_STAY = 3


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("prepared"))


@pytest.fixture(scope="module")
def results(workspace):
    draft = random_draft(stays=60)
    draft.patients.loc[SHORT_STAY, "end_hour"] = 20.0
    cohort = workspace.add_cohort("made-up", draft)
    return prepare(workspace, train(workspace, cohort, "model", Options(epochs=1)), cohort, methods=["tsne"])


@pytest.mark.slow
def test_what_is_prepared_is_read_back(workspace, results):
    stored = stored_prepared(workspace, results.model, results.cohort)
    assert {method: places.shape for method, places in stored.maps.items()} == {"tsne": (59, 2)}
    np.testing.assert_array_equal(stored.maps["tsne"], results.maps["tsne"])
    assert stored_scores(workspace, results.model, results.cohort).patients == (results.roles == "test").sum()


def test_a_cohort_without_outcomes_is_prepared(workspace, results, command, monkeypatch):
    draft = random_draft(seed=1, stays=20)
    unlabelled = draft.patients.drop(index=0, columns="outcome")
    cohort = workspace.add_cohort("new", replace(draft, patients=unlabelled))
    assert stored_prepared(workspace, results.model, cohort) is None
    monkeypatch.setenv("TEE4EHR_HOME", str(workspace.root))
    assert command("prepare", "model", "new")["patients"] == 19
    assert stored_prepared(workspace, results.model, cohort) is not None
    assert stored_scores(workspace, results.model, cohort).auroc is None


def test_the_page_opens_on_a_held_out_stay(results):
    assert results.roles[opening_stay(results)] == "test"


def test_an_id_is_found_whatever_its_case_and_spaces(results):
    assert find_stay(results, " S0042 ") == 42


@pytest.mark.parametrize(
    ("text", "message"),
    [("005", "contain it: s0005, s0050"), (".*", r"the id '\.\*'\.$")],
)
def test_a_failed_search_says_why(results, text, message):
    with pytest.raises(InputError, match=message):
        find_stay(results, text)


@pytest.mark.parametrize(("batch", "cells"), [(7, 2**23), (100, 10)])
def test_stays_means_are_the_plain_ones_wherever_the_scan_is_cut(results, monkeypatch, batch, cells):
    cohort, rows, scan = results.cohort, results.embeddings.rows[::2], results.cohort.scan

    def cut(*columns):
        for whole in scan(*columns):
            yield from ([each[at : at + batch] for each in whole] for at in range(0, len(whole[0]), batch))

    monkeypatch.setattr(cohort, "scan", cut)
    monkeypatch.setattr(stay_means, "MOST_CELLS", cells)
    read, table = results.stay_means(rows), cohort.observations(rows).query("hour <= 48")
    table["value"] = table["value"].where(table["known_hour"] <= 48)
    plain = table.groupby(["variable", "patient_id"], observed=False)["value"].agg(["mean", "size"])
    for place, variable in enumerate(cohort.settings.variables):
        own = plain.loc[variable.name].reindex(cohort.patients["patient_id"].iloc[rows])
        np.testing.assert_allclose(read.means(place), own["mean"], rtol=1e-6)
        np.testing.assert_array_equal(read.recorded(place), own["size"] > 0)


def test_a_large_cohorts_means_are_stored_and_read_back(workspace, results, monkeypatch):
    monkeypatch.setattr("tee4ehr.analysis.prepare.MEANS_FROM", 0)
    prepare(workspace, results.model, results.cohort, methods=[])
    stored, rows = stored_prepared(workspace, results.model, results.cohort), results.embeddings.rows[1::3]
    assert stored.stored_means.name in workspace.results_of("cohort", results.cohort.name)
    plain = results.stay_means(rows)
    monkeypatch.setattr(stay_means.StayMeans, "read", None)
    np.testing.assert_array_equal(stored.stay_means(rows).stays, plain.stays)
    np.testing.assert_array_equal(stored.stay_means(rows).table.toarray(), plain.table.toarray())
