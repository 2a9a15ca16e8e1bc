"""The count-based test: did a token's share among the outcomes change? No embedding is involved."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy
from scipy.stats import hypergeom

from drift import budget
from drift.prepared import MIN_PERIOD_ROWS, Table
from drift.prepared.table import indicators
from drift.semantics.corpus import Corpus

ENOUGH = 10
"""Outcomes that must carry a token, and lack it, before anything is said about it."""
OUT_OF_USE = 0.05


@dataclass(frozen=True)
class Counts:
    carrying: np.ndarray  # (tokens, periods)
    """Outcomes with the token."""
    totals: np.ndarray  # (tokens, periods)
    """Outcomes for which its feature is recorded, so that a change in blanks moves nothing."""
    eligible: np.ndarray  # (tokens,)
    """It has a vector and enough outcomes, and was in use throughout."""
    p_adjusted: np.ndarray  # (tokens,)


def count(corpus: Corpus, table: Table, event: np.ndarray, families: int) -> Counts:
    """Fisher's test of each token's most unusual stretch of periods, with Bonferroni over all of both."""
    tested = table.per_period() >= MIN_PERIOD_ROWS
    carrying, totals = _tally(corpus, table, event & tested[table.periods.of_row])
    hits, size = carrying.sum(axis=1), totals.sum(axis=1)
    eligible = (hits >= ENOUGH) & (size - hits >= ENOUGH) & (corpus.members.sum(axis=1) > 0)
    amounts = np.array([token.kind == "bin" for token in corpus.tokens])
    rows, recorded = _tally(corpus, table, np.ones(len(table), dtype=bool))
    eligible[eligible] = amounts[eligible] | ~_comes_or_goes(rows[eligible], recorded[eligible])

    p_adjusted, periods = np.ones(len(eligible)), int(tested.sum())
    if periods > 1 and eligible.any():
        inside, of = _strongest_stretch(carrying[eligible][:, tested], totals[eligible][:, tested])
        tests = families * int(eligible.sum()) * periods * (periods - 1) // 2
        p = fisher(inside, of, hits[eligible] - inside, size[eligible] - of)
        p_adjusted[eligible] = [budget.adjusted(each, tests, budget.SEMANTIC) for each in p]
    return Counts(carrying, totals, eligible, p_adjusted)


def fisher(hits: np.ndarray, size: np.ndarray, other_hits: np.ndarray, other_size: np.ndarray) -> np.ndarray:
    """Twice the smaller tail."""
    law = hypergeom(np.maximum(size + other_size, 1), hits + other_hits, size)
    return np.minimum(1, 2 * np.minimum(law.cdf(hits), law.sf(hits - 1)))


def _tally(corpus: Corpus, table: Table, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(marked)
    in_period = indicators(rows, table.periods.of_row[rows], (len(table), len(table.periods.labels)))
    recorded = {feature.name: table.per_period(marked & ~feature.blank) for feature in corpus.features}
    totals = np.array([recorded[token.feature] for token in corpus.tokens])
    return (corpus.carried.T @ in_period).toarray().astype(int), totals.astype(int)


def _comes_or_goes(rows: np.ndarray, recorded: np.ndarray) -> np.ndarray:
    """A new or retired code changes its share among the outcomes without any change in meaning."""
    early, early_total = np.cumsum(rows, axis=1), np.cumsum(recorded, axis=1)
    late, late_total = early[:, -1:] - early, early_total[:, -1:] - early_total
    found = np.zeros(len(rows), dtype=bool)
    for seen, total, other, other_total in (
        (early, early_total, late, late_total),
        (late, late_total, early, early_total),
    ):
        expected = total * other / np.maximum(other_total, 1)
        found |= ((expected >= ENOUGH) & (seen <= OUT_OF_USE * expected)).any(axis=1)
    return found


def _strongest_stretch(carrying: np.ndarray, totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each token's count and total in the stretch that differs most from the rest, by likelihood.

    A stretch that holds the first period is the rest of one that doesn't, or is left out.
    """
    tokens = np.arange(len(carrying))
    hits, size = carrying.sum(axis=1, keepdims=True), totals.sum(axis=1, keepdims=True)
    best = np.full((3, len(tokens)), -np.inf)
    for start in range(1, carrying.shape[1]):
        inside, of = np.cumsum(carrying[:, start:], axis=1), np.cumsum(totals[:, start:], axis=1)
        fit = _likelihood(inside, of) + _likelihood(hits - inside, size - of)
        found = np.stack([fit, inside, of])[:, tokens, fit.argmax(axis=1)]
        best = np.where(found[0] > best[0], found, best)
    return best[1].astype(int), best[2].astype(int)


def _likelihood(hits: np.ndarray, size: np.ndarray) -> np.ndarray:
    share = hits / np.maximum(size, 1)
    return xlogy(hits, share) + xlogy(size - hits, 1 - share)
