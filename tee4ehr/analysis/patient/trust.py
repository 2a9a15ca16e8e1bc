"""How well neighbors' outcomes foretold those of patients that the model never saw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.progress import Progress, silent
from drift.statistics.auroc import Auroc, auroc
from tee4ehr.analysis.grouping.subgroups import Outcomes
from tee4ehr.analysis.neighbors import Search
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.pool import Match, Pool
from tee4ehr.analysis.patient.record import observed
from tee4ehr.training.minimum_events import enough

FEWEST_HELD_OUT, MOST_HELD_OUT = 20, 3000
CLOSE_SHARE = 0.95
MOST_DISTANCES = 2**23
"""That are held at once."""
BLOCK = 128
"""Stays that are searched for together. More would leave the processor's cache."""
BANDS = {"None": 0, "Up to 10%": 0.1, "Over 10 to 20%": 0.2, "Over 20 to 40%": 0.4, "Over 40%": 1}
"""Shares of the neighbors that had the outcome, by the top of each band."""


@dataclass(frozen=True)
class Trust:
    held_out: int
    scored: Outcomes
    too_few: bool
    """There are outcomes, but too few for a score."""
    auroc: float | None
    """Of the share of neighbors with the outcome."""
    auroc_interval: tuple[float, float] | None
    model_auroc: float | None
    """Of the model's own risk, on the same patients."""
    bands: dict[str, Outcomes]
    far: float
    """95% of the held-out patients have a neighbor within this distance, under the same filters."""

    def close_match(self, found: pd.DataFrame) -> bool:
        return bool(len(found) and found["distance"].iloc[0] <= self.far)


def trust(pool: Pool, k: int = 10, match: Match = "both", progress: Progress = silent) -> Trust | None:
    """Repeats the search, without filters, for held-out stays. None where there are too few of them."""
    return _check(pool, Search(k, match), True, progress)


def trust_of(found: Answer, progress: Progress = silent) -> Trust | None:
    """As `trust`, under the answer's filters: each held-out stay shares `same` with its own neighbors."""
    return _check(found.pool, found.search, in_ranges(found), progress)


def in_ranges(found: Answer) -> bool:
    """Whether the patient meets the conditions that the neighbors must. That is all the check takes from them."""
    patient = found.patient
    return bool(found.search.in_ranges(found.pool.cohort, patient.cohort.patients.iloc[[patient.row]])[0])


def _check(pool: Pool, search: Search, inside: bool, progress: Progress) -> Trust | None:
    cohort = pool.cohort
    strata, allowed = search.strata(cohort)[pool.rows], search.in_ranges(cohort, cohort.patients)[pool.rows]
    asked = ~pool.model.seen(cohort)[pool.rows] & np.isin(strata, strata[allowed & (strata >= 0)])
    # A stay outside a range lies farther from those within it, so each side has its own usual distance.
    if (beside := asked & (allowed == inside)).sum() >= FEWEST_HELD_OUT:
        asked = beside
    held_out = np.flatnonzero(asked)
    if len(held_out) > MOST_HELD_OUT:
        held_out = np.random.default_rng(0).choice(held_out, MOST_HELD_OUT, replace=False)
    if len(held_out) < FEWEST_HELD_OUT:
        return None
    nearest, rate = _search(pool, held_out, search, strata, np.flatnonzero(allowed), progress)
    nearest = nearest[np.isfinite(nearest) & ~_empty(pool, held_out)]
    if len(nearest) < FEWEST_HELD_OUT:
        return None
    outcome = pool.cohort.outcomes[pool.rows[held_out]]
    known = ~np.isnan(outcome + rate)
    stays, outcome, rate = held_out[known], outcome[known], rate[known]
    rows, band, risk = pool.rows[stays], _band(rate), pool.embeddings.risk[stays]
    judged = enough(outcome, pool.cohort.persons[rows])
    score = Auroc.of(outcome, rate) if judged else None
    return Trust(
        held_out=len(held_out),
        scored=Outcomes.among(pool.cohort, rows),
        too_few=pool.cohort.manifest.outcome_rate is not None and not judged,
        auroc=score and score.value,
        auroc_interval=score and score.interval,
        model_auroc=auroc(outcome, risk) if judged and np.isfinite(risk).all() else None,
        bands={name: Outcomes.among(pool.cohort, rows[band == place]) for place, name in enumerate(BANDS)},
        far=float(np.quantile(nearest, CLOSE_SHARE, method="higher")),
    )


def band_of(near: Outcomes) -> str | None:
    return list(BANDS)[int(_band(np.array(near.positive / near.known)))] if near.known else None


def _band(rate: np.ndarray) -> np.ndarray:
    return np.searchsorted(list(BANDS.values()), rate)


def _empty(pool: Pool, stays: np.ndarray) -> np.ndarray:
    """Marks those with an empty record. They get no match, and would all seem close to each other."""
    rows, aligned = pool.rows[stays], pool.model.alignment(pool.cohort)
    blocks = pool.cohort.blocks(rows[~pool.embeddings.counts[stays].any(axis=1)])
    return np.isin(
        rows, [row for block in blocks for row in block.rows[~observed(block, aligned, pool.hour)]]
    )


def _search(
    pool: Pool, stays: np.ndarray, search: Search, strata: np.ndarray, allowed: np.ndarray, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """For each of the stays, the distance to its nearest neighbor and the outcome rate of its nearest k.

    Neighbors are of the stay's stratum, and among the `allowed` places of the pool. Without any, both are NaN.
    """
    vectors, persons = pool.embeddings.vectors[:, pool.half(search.match)], pool.cohort.persons[pool.rows]
    others, outcomes = vectors[allowed], pool.cohort.outcomes[pool.rows[allowed]]
    squares, k = np.vecdot(others, others), min(search.k, len(others))
    persons = persons.astype(np.int32)
    whose = persons[allowed]
    nearest: list[np.ndarray] = []
    rates: list[np.ndarray] = []
    size = int(np.clip(MOST_DISTANCES // len(others), 1, BLOCK))
    for block in np.split(stays, range(size, len(stays), size)):
        progress(len(rates) * size / len(stays), "Checking on held-out patients")
        squared = -2 * vectors[block] @ others.T
        squared += squares  # (block, n), less each row's own square
        squared[persons[block, None] == whose] = np.inf
        if search.same:
            squared[strata[block, None] != strata[allowed]] = np.inf
        chosen = np.argpartition(squared, k - 1, axis=1)[:, :k]
        barred = np.isinf(np.take_along_axis(squared, chosen, axis=1))
        theirs = np.where(barred, np.nan, outcomes[chosen])
        distance = np.linalg.norm(others[squared.argmin(axis=1)] - vectors[block], axis=1)
        nearest.append(np.where(barred.all(axis=1), np.nan, distance))
        with np.errstate(invalid="ignore"):
            rates.append((theirs == 1).sum(axis=1) / np.isfinite(theirs).sum(axis=1))
    return np.concatenate(nearest), np.concatenate(rates)
