"""The map's areas, loops and profiles, and the names that subgroups get by themselves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tee4ehr.analysis.grouping import combined, complement, from_conditions, loops
from tee4ehr.analysis.grouping.areas import areas, label_spot, named_areas
from tee4ehr.analysis.grouping.clusters.features import Values
from tee4ehr.analysis.grouping.profile import profile
from tee4ehr.analysis.grouping.subgroups import Outline, Subgroup, free_name
from tee4ehr.analysis.prepare import stored_prepared
from tee4ehr.analysis.stay_means import StayMeans
from tee4ehr.figures.colouring import by_value
from tee4ehr.training.models import load_model
from tee4ehr.workspace import Workspace


@pytest.fixture(scope="module")
def results():
    demo = Workspace.demo()
    return stored_prepared(demo, load_model(demo, "demo"), demo.cohort("demo"))


@pytest.fixture(scope="module")
def means(results):
    return StayMeans.read(results.cohort, results.embeddings.rows, results.hours)


def test_islands_are_areas_and_a_label_lies_on_its_own():
    kind = np.arange(900) % 3
    places = np.random.default_rng(0).normal(size=(900, 2)) + 20 * np.eye(3)[kind, :2]
    found = areas(places)
    assert len(set(zip(found, kind, strict=True))) == len(set(found)) == 3
    spot, together = label_spot(places, kind == 1)
    assert together and np.linalg.norm(spot - (0, 20)) < 2
    assert not label_spot(places, np.arange(900) < 300)[1]


def test_an_area_is_named_after_its_planted_order_and_a_shuffled_map_has_no_names(results):
    named = {group.name: group.rows for group in named_areas(results, "tsne")}
    assert (results.cohort.patients["kind"].iloc[named["Frequent Troponin T"]] == "Cardiac").mean() > 0.9
    shuffled = np.random.default_rng(0).permutation(results.maps["tsne"])
    assert named_areas(replace(results, maps={"tsne": shuffled}), "tsne") == []


@pytest.mark.parametrize(("orders", "named"), [(4, False), (6, True)])
def test_a_lab_names_an_area_only_where_it_is_ordered_far_more_often(results, monkeypatch, orders, named):
    monkeypatch.setattr(type(results), "hours", np.full(len(results.embeddings.rows), 48.0))
    counts = np.full_like(results.embeddings.counts, 3)
    counts[areas(results.maps["tsne"]) == 0, 0] = orders
    found = named_areas(replace(results, embeddings=replace(results.embeddings, counts=counts)), "tsne")
    assert any(group.name.startswith("Frequent") for group in found) == named


def test_a_loop_comes_back_from_its_text_and_other_text_is_no_loop():
    angle, places = np.linspace(0, 6.28, 2000), np.random.default_rng(0).uniform(-40, 40, (2000, 2))
    drawn = [
        Outline("map", tuple(30 * np.cos(angle)), tuple(9 * np.sin(angle))),
        Outline("map", (0, 9, 9), (20, 20, 35)),
    ]
    text = loops.spelled(drawn)
    assert len(text) < 1200
    for before, after in zip(drawn, loops.read(text, "map"), strict=True):
        assert before.holds(places).any() and np.array_equal(before.holds(places), after.holds(places))
    assert not any(loops.read(other, "map") for other in ("", "é", "AAAA", text[:25], "_" * 54))


def test_a_profile_equals_a_plain_calculation(results, means):
    stays = results.cohort.patients.iloc[results.embeddings.rows]
    cardiac = stays["kind"] == "Cardiac"
    found = profile(
        results, Values.read(results, read=means), from_conditions(results.cohort, ["kind=Cardiac"])
    )
    (outcome,), who = found[""], {line.name: line for line in found["Who"]}
    assert (outcome.ours, outcome.theirs) == tuple(
        f"{stays['outcome'][side].mean():.1%}" for side in (cardiac, ~cardiac)
    )
    assert who["Age (years), mean"].ours == f"{stays['age'][cardiac].mean():.1f}"
    values, line = Values.read(results, read=means), found["Values, mean"][0]
    each = pd.Series(values.means[:, [one.title for one in values.variables].index(line.name)])
    ours, theirs = (each.clip(*each.quantile([0.01, 0.99]))[side.to_numpy()] for side in (cardiac, ~cardiac))
    assert float(line.ours.replace(",", "")) == pytest.approx(ours.mean(), rel=0.02)
    assert line.smd == pytest.approx(
        (ours.mean() - theirs.mean()) / np.sqrt((ours.var() + theirs.var()) / 2), rel=0.01
    )
    assert line.name == found["Orders a day"][0].name == "Troponin T"
    assert profile(results, None, Subgroup("All", results.embeddings.rows)) == {}


def test_a_labs_colour_is_the_mean_of_what_was_known_in_the_window(results, means):
    cohort, rows = results.cohort, results.embeddings.rows[:200]
    number = [each.name for each in cohort.settings.variables].index("Troponin")
    colouring, seen = (
        by_value(results, means, number),
        cohort.observations(rows).query("variable == 'Troponin'"),
    )
    known = seen[np.fmax(seen["hour"], seen["known_hour"]) <= 48].groupby("patient_id")["value"].mean()
    wanted = known.reindex(cohort.patients["patient_id"].iloc[rows]).to_numpy()
    np.testing.assert_allclose(colouring.values[:200], wanted, rtol=1e-5)
    grey = sum(level.members[:200] for level in colouring.levels)
    assert 0 < grey.sum() < 200 and np.array_equal(grey, np.isnan(wanted))
    assert "hour 48" in colouring.note


def test_a_default_name_is_never_cut_into_another_groups(results):
    cohort, rows = results.cohort, np.arange(5)
    old, women = Subgroup("Patients aged 65 and over in 2020", rows), Subgroup("Women who died", rows)
    assert combined(old, "not", women).name == "In one subgroup but not another"
    assert combined(Subgroup("A or B", rows), "and", women).name == "(A or B) and Women who died"
    assert complement(Subgroup("A" * 40, rows), results).name == "Outside one subgroup"
    assert (
        from_conditions(cohort, ["age=65..", "kind=Cardiac,Septic", "sex=Male"]).name
        == "Filtered by 3 conditions"
    )
    assert free_name("A" * 40, ["a" * 40]) == "A" * 35 + "… (2)"
    said = [from_conditions(cohort, [f"outcome={each}"]).origin for each in ("1", "0", "1..")]
    assert said == ["Died in hospital", "Not “died in hospital”", "Died in hospital"]
