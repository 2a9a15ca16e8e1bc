"""Made-up counts that are as awkward as real ones: skewed, and alike within a person."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tee4ehr.analysis.attention import Attention
from tee4ehr.analysis.attention.patterns import Pattern
from tee4ehr.analysis.comparison import bundles, resampling
from tee4ehr.analysis.comparison.differences import differences, stays_behind
from tee4ehr.analysis.comparison.measures import cell_measures
from tee4ehr.analysis.comparison.sentences import headline
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.words import CLINICAL

PATTERNS = [Pattern(variables=(name,), short=name, name=name, share=0.3) for name in "ABC"]


class People(SimpleNamespace):
    def __len__(self):
        return len(self.persons)


def made_up(rng, people=120, most_stays=4, boost=1):
    persons = np.repeat(np.arange(people), rng.integers(1, most_stays + 1, people))
    pairs = rng.poisson(
        rng.lognormal(0, 1.2, (people, 9))[persons] * np.broadcast_to(boost, (people, 9))[persons]
    )
    return counted(pairs, rng.binomial(pairs, rng.beta(1, 1, (people, 9))[persons])), People(persons=persons)


def counted(pairs, strong):
    row, cell = np.nonzero(pairs)
    table = pd.DataFrame({"row": row, "cell": cell, "pairs": pairs[row, cell], "strong": strong[row, cell]})
    return Attention(PATTERNS, pd.DataFrame({"row": range(len(pairs)), "events": 1, "covered": 1}), table)


def between(attention, cohort, first, second, seed=0):
    groups = (Subgroup(name, np.flatnonzero(mask)) for name, mask in (("One", first), ("Two", second)))
    return differences(attention, cohort, *groups, seed=seed, repeats=True)


@pytest.mark.parametrize("kind", ["halves of people", "halves of stays", "a sixth", "overlapping"])
@pytest.mark.slow
def test_random_groups_show_a_difference_in_at_most_one_run_in_twenty(kind):
    rng, alarms = np.random.default_rng(0), 0
    for seed in range(100):
        attention, cohort = made_up(rng)
        lot = rng.random(len(cohort)) if kind == "halves of stays" else rng.random(120)[cohort.persons]
        low, high = {"a sixth": (1 / 6, 1 / 6), "overlapping": (0.7, 0.3)}.get(kind, (0.5, 0.5))
        found = between(attention, cohort, lot < low, lot >= high, seed)
        assert found.findings.tested >= 9
        alarms += bool(found.findings.ranked)
    assert alarms <= 5


def test_a_planted_difference_is_marked_and_told_earlier_panel_first():
    boost = np.ones((600, 9))
    boost[:300, 1 * 3 + 2] = 4
    attention, cohort = made_up(np.random.default_rng(1), 600, boost=boost)
    first = cohort.persons < 300
    found = between(attention, cohort, first, ~first)
    assert np.argwhere(found.frequency.marked).tolist() == [[1, 2]]
    assert found.clearest == (1, 2)
    assert headline(found.findings, found.names, CLINICAL)[0].startswith("Higher in “One”: C followed by B (")
    slow = attention.aggregate(np.flatnonzero(first))
    np.testing.assert_allclose(found.frequency.value[0], slow.frequency)
    np.testing.assert_allclose(found.interaction.value[0], slow.interaction)
    assert between(attention, cohort, first, first | ~first).frequency.marked[1, 2]
    assert not between(attention, cohort, first, first).findings.ranked


def test_copies_of_a_persons_stay_add_no_certainty():
    pairs = np.random.default_rng(2).poisson(3, (100, 9))
    found = [
        between(
            counted(pairs[persons], pairs[persons] // 2), People(persons=persons), persons < 50, persons >= 50
        )
        for persons in (np.arange(100), np.arange(100).repeat(5))
    ]
    np.testing.assert_allclose(found[0].frequency.low, found[1].frequency.low, atol=1e-6)
    np.testing.assert_array_equal(found[0].people, found[1].people)
    width = (found[0].frequency.high - found[0].frequency.low)[0].mean()
    assert width == pytest.approx(2 * 1.96 * np.sqrt(3 / 50), rel=0.15)


def test_a_few_heavy_patients_make_no_finding_and_can_be_looked_up():
    pairs = np.zeros((100, 9), dtype=int)
    pairs[:4, 5] = [500, 900, 700, 600]
    attention, rows = counted(pairs, pairs), np.arange(100)
    cohort = People(persons=rows, outcomes=rows % 2, patients=pd.DataFrame({"patient_id": rows.astype(str)}))
    found = between(attention, cohort, rows < 50, rows >= 50)
    assert found.few.all() and not found.findings.tested
    assert stays_behind(attention, cohort, (1, 2), rows[1:])["patient_id"].tolist() == ["1", "2", "3"]


@pytest.fixture
def bundled(monkeypatch):
    """A few hundred people are bundled as very many would be, and some of a large side never trade."""
    for name, value in {"MOST_PEOPLE": 100, "DRAWN": 150, "FEWEST_TRADED": 20, "MOST_TRADED": 60}.items():
        monkeypatch.setattr(bundles, name, value)


@pytest.mark.parametrize("kind", ["stays", "a tenth"])
@pytest.mark.slow
def test_the_permutations_of_bundles_are_exact_by_themselves(kind, bundled, monkeypatch):
    monkeypatch.setattr(resampling, "_bonferroni", lambda *_: 0)
    monkeypatch.setattr(resampling, "BOOTSTRAPS", 2)
    monkeypatch.setattr(resampling, "PERMUTATIONS", 39)
    rng, smallest = np.random.default_rng(0), []
    for seed in range(100):
        attention, cohort = made_up(rng, 600)
        lot = rng.random(len(cohort)) if kind == "stays" else rng.random(600)[cohort.persons]
        first = lot < (0.1 if kind == "a tenth" else 0.5)
        members, rows = np.stack([first, ~first]), np.arange(len(cohort))
        cells = cell_measures(attention, rows, repeats=True)
        sums = [each.top for each in cells], [each.bottom for each in cells]
        found = resampling.contrast(*sums, members, cohort.persons, np.ones(18, bool), np.full(18, 50), seed)
        smallest.append(found.p_adjusted.min())
    assert np.mean(np.array(smallest) <= 0.1) <= 0.17
    assert 0.4 < np.mean(smallest) < 0.62


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_bundles_give_the_figures_and_findings_of_people_whichever_group_is_first(share, request):
    rng = np.random.default_rng(3)
    persons = np.repeat(np.arange(900), rng.integers(1, 4, 900))
    first, pairs = rng.random(len(persons)) < share, rng.poisson(2, (len(persons), 9))
    pairs[first, 5] += 1
    asked = counted(pairs, rng.binomial(pairs, 0.5)), People(persons=persons)
    plain = between(*asked, first, ~first).frequency
    request.getfixturevalue("bundled")
    found, swapped = between(*asked, first, ~first).frequency, between(*asked, ~first, first).frequency
    np.testing.assert_allclose(found.value, plain.value, atol=1e-6)
    assert np.argwhere(found.marked).tolist() == np.argwhere(plain.marked).tolist() == [[1, 2]]
    assert (found.high - found.low).mean() == pytest.approx((plain.high - plain.low).mean(), rel=0.1)
    np.testing.assert_allclose(found.p_adjusted, swapped.p_adjusted)
    np.testing.assert_allclose(found.low[2], -swapped.high[2], atol=1e-6)
