from dataclasses import replace

import numpy as np
import pytest

from tee4ehr.analysis.grouping.subgroups import suggested_pair
from tee4ehr.analysis.highlights import ordering_highlight, risk_highlight
from tee4ehr.analysis.prepare import stored_prepared
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace


@pytest.fixture(scope="module")
def results():
    demo = Workspace.demo()
    return stored_prepared(demo, load_model(demo, "demo"), demo.cohort("demo"))


def with_risk(results, risk):
    return replace(results, embeddings=replace(results.embeddings, risk=risk))


def test_risk_counts_only_stays_that_the_model_never_saw(results):
    rows = results.embeddings.rows
    held_out, outcomes = results.roles[rows] == "test", results.cohort.outcomes[rows]
    fifth, deaths = held_out.sum() // 5, int(outcomes[held_out].sum())
    right_if_held_out = risk_highlight(with_risk(results, np.where(held_out, outcomes, 1 - outcomes)))
    assert f"{min(deaths, fifth)} and 0 of {fifth} unseen" in right_if_held_out.text


def test_a_model_without_risk_gives_no_risk_highlight(results):
    assert risk_highlight(with_risk(results, np.full_like(results.embeddings.risk, np.nan))) is None


def test_ordering_names_a_planted_sequence_earlier_panel_first(results):
    patterns, pairs = results.attention.patterns, results.attention.pairs.copy()
    later, earlier = 1, 4
    planted = (pairs["cell"] == later * len(patterns) + earlier) & pairs["row"].isin(
        suggested_pair(results.embeddings)[0].rows
    )
    pairs.loc[planted, "pairs"] += 100_000
    found = ordering_highlight(replace(results, attention=replace(results.attention, pairs=pairs)))
    assert found.headline.endswith(f": {patterns[earlier].short}, then {patterns[later].short}")
    assert found.cell == (later, earlier)
