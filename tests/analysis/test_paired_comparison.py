import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tee4ehr.analysis.evaluation.bootstrap import Sample
from tee4ehr.analysis.paired_comparison import compare_pairs, in_words


def hospital(stays, rng):
    unit = np.arange(stays) % 8
    sample = Sample((rng.random(stays) < 0.3).astype(float), np.arange(stays))
    return sample, {("Unit", str(each)): unit == each for each in range(8)}, unit


def test_a_planted_lead_is_found_where_it_lies_and_for_the_right_model():
    rng = np.random.default_rng(0)
    sample, strata, unit = hospital(4000, rng)
    old, new = (
        signal * sample.outcome + rng.normal(size=4000)
        for signal in (1 + 2 * (unit == 2), 1 + 2 * (unit == 5))
    )
    (found,) = compare_pairs([("old", old), ("new", new)], sample, strata)
    assert {each.level: each.better for each in found.strata if each.better} == {"2": "old", "5": "new"}
    assert found.overall.first_auroc == pytest.approx(roc_auc_score(sample.outcome, old))
    assert "can't be told apart" in in_words(found) and "'new' is better for Unit: 5. In 6 other" in in_words(
        found
    )

    (found,) = compare_pairs([("old", old), ("new", new + sample.outcome)], sample, strata)
    assert in_words(found).startswith(
        f"'new' ranks risk better than 'old' overall (AUROC {found.overall.second_auroc:.3f}"
    )


def test_equal_models_seldom_get_a_winner_in_any_group():
    rng, winners = np.random.default_rng(0), 0
    for _ in range(100):
        sample, strata, _ = hospital(600, rng)
        (found,) = compare_pairs(
            [(name, sample.outcome + rng.normal(size=600)) for name in "ab"], sample, strata
        )
        winners += any(each.better for each in (found.overall, *found.strata))
    assert winners <= 9  # Without the correction, about 35.


def test_the_interval_is_the_bootstraps_and_repeated_stays_do_not_narrow_it():
    rng = np.random.default_rng(0)
    sample, *_ = hospital(500, rng)
    risks = {name: sample.outcome + rng.normal(size=500) for name in "ab"}
    again = np.tile(np.arange(500), 4)
    once = compare_pairs(list(risks.items()), sample, {})[0].overall.lead
    repeated = compare_pairs([(name, risk[again]) for name, risk in risks.items()], sample[again], {})[
        0
    ].overall.lead
    draws = sample.areas(risks["a"])[0] - sample.areas(risks["b"])[0]
    assert once.high - once.value == pytest.approx(1.96 * draws[1:].std(), rel=0.1)
    assert repeated.model_dump() == pytest.approx(once.model_dump())
    assert compare_pairs([("a", risks["a"]), ("b", risks["a"])], sample, {})[0].overall.better is None
