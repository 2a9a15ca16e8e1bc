"""Scores a model on stays that it never saw."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from drift.errors import InputError
from drift.options import Frozen
from drift.progress import Progress, part, silent
from drift.tables import filter_rows
from tee4ehr.analysis.embeddings import Embeddings, embeddings, pair_sources, result_key, stored_embeddings
from tee4ehr.analysis.evaluation.bootstrap import Sample
from tee4ehr.analysis.neighbors import pattern_similarity
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import TRAIN
from tee4ehr.training.minimum_events import enough
from tee4ehr.training.models import Model
from tee4ehr.workspace import Workspace

FILE = "scores.json"
PATTERN_NEIGHBORS, OUTCOME_NEIGHBORS = 10, 50
MOST_ASKED = 10_000
"""Stays whose neighbors are scored. Of more, an even sample is, since each is compared with all others."""


class Scores(Frozen):
    patients: int
    positives: int
    too_few: bool = False
    """There are outcomes, but too few for the scores that rest on them."""
    observed_expected: float | None = None
    brier: float | None = None
    calibration_slope: float | None
    auroc: float | None
    auprc: float | None
    f1: float | None
    baseline_auroc: float | None
    baseline_auprc: float | None
    next_event_auroc: float | None = None
    next_event_accuracy: float | None = None
    next_event_f1: float | None = None
    log_likelihood: float | None = None
    pattern_similarity: float | None
    neighbor_auroc: float | None
    cautions: tuple[str, ...] = ()


def evaluate(
    workspace: Workspace,
    model: Model,
    cohort: Cohort,
    where: Sequence[str] = (),
    until: float | None = None,
    progress: Progress = silent,
) -> Scores:
    def compute(folder: Path) -> None:
        rows = scored_rows(model, cohort, where, until)
        embedded = embeddings(workspace, model, cohort, until, part(progress, 0, 0.8))
        scores = _score(model, cohort, embedded, rows, until)
        (folder / FILE).write_text(scores.model_dump_json(), encoding="utf-8")

    scores = workspace.derived(_key(model, cohort, where, until), pair_sources(model, cohort), compute, _load)
    if _is_whole(scores):
        return scores
    embedded = embeddings(workspace, model, cohort, until, progress)
    return _completed(scores, cohort, embedded, scored_rows(model, cohort, where, until))


def stored_scores(workspace: Workspace, model: Model, cohort: Cohort) -> Scores | None:
    folder = workspace.find("derived", _key(model, cohort, (), None))
    scores = _load(folder) if folder else None
    if scores and not _is_whole(scores) and (embedded := stored_embeddings(workspace, model, cohort)):
        return _completed(scores, cohort, embedded, scored_rows(model, cohort))
    return scores


def _is_whole(scores: Scores) -> bool:
    """Stored scores may lack the two that follow from the stored risks alone."""
    return scores.auroc is None or scores.brier is not None


def _completed(scores: Scores, cohort: Cohort, embedded: Embeddings, rows: np.ndarray) -> Scores:
    risk, outcome = embedded.risk[np.searchsorted(embedded.rows, rows)].astype(float), cohort.outcomes[rows]
    ratio, brier = Sample(outcome, cohort.persons[rows]).errors(risk, [np.ones(len(rows))])
    return scores.model_copy(update={"observed_expected": ratio.item(), "brier": brier.item()})


def recognition_key(model: Model, cohort: Cohort) -> list[str]:
    """For the key of a result that rests on which stays are held out. On the model's own cohort, nothing."""
    if model.is_own(cohort):
        return []
    found = model.recognise(cohort)
    marks = np.packbits([found.seen, found.held_out]).tobytes()
    return [hashlib.sha256(marks + "".join(model.cautions(cohort)).encode()).hexdigest()]


def _key(model: Model, cohort: Cohort, where: Sequence[str], until: float | None) -> str:
    return result_key("scores", model, cohort, until, list(where), *recognition_key(model, cohort))


def scored_rows(
    model: Model, cohort: Cohort, where: Sequence[str] = (), until: float | None = None
) -> np.ndarray:
    """The model's test stays and any that are new to it; given `where`, all that it never saw.

    They are at risk at the hour. Where the cohort has outcomes, only stays with one are scored.
    """
    found = model.recognise(cohort)
    chosen = filter_rows(cohort.described, list(where)) & ~found.seen if where else found.held_out
    chosen = chosen & cohort.at_risk(model.horizon(cohort, until))
    if not np.isnan(cohort.outcomes).all():
        chosen &= ~np.isnan(cohort.outcomes)
    if not chosen.any():
        nothing = "There is nothing to score: no chosen stay is both new to the model and has an outcome."
        raise InputError(" ".join([nothing, *found.cautions]))
    return np.flatnonzero(chosen)


def _score(
    model: Model, cohort: Cohort, embedded: Embeddings, rows: np.ndarray, until: float | None
) -> Scores:
    from tee4ehr.analysis.evaluation.next_events import next_event_scores
    from tee4ehr.training import metrics

    labelled = rows[~np.isnan(cohort.outcomes[rows])]
    too_few = len(labelled) > 0 and not enough(cohort.outcomes[rows], cohort.persons[rows])
    judged = labelled[:0] if too_few else labelled
    scored, outcome = np.searchsorted(embedded.rows, judged), cohort.outcomes[judged]
    risk, baseline = embedded.risk[scored], embedded.baseline[scored]
    asked = _even_sample(len(scored))
    neighbor_risk = _neighbor_risk(model, cohort, embedded, scored[asked])
    scores = Scores(
        patients=len(rows),
        positives=int(cohort.outcomes[labelled].sum()),
        too_few=too_few,
        auroc=metrics.auroc(outcome, risk),
        auprc=metrics.auprc(outcome, risk),
        f1=metrics.f1(outcome, risk, model.card.threshold),
        calibration_slope=metrics.calibration_slope(outcome, risk),
        baseline_auroc=metrics.auroc(outcome, baseline),
        baseline_auprc=metrics.auprc(outcome, baseline),
        pattern_similarity=ten_neighbor_similarity(
            embedded.vectors[scored], embedded.counts[scored], outcome
        ),
        neighbor_auroc=None if neighbor_risk is None else metrics.auroc(outcome[asked], neighbor_risk),
        cautions=tuple(model.cautions(cohort)),
        **next_event_scores(model, cohort, rows, until),
    )
    return scores if _is_whole(scores) else _completed(scores, cohort, embedded, rows)


def ten_neighbor_similarity(vectors: np.ndarray, counts: np.ndarray, outcome: np.ndarray) -> float | None:
    """10nn-ps: the mean pattern similarity of each stay with the outcome to its ten nearest other stays."""
    from sklearn.neighbors import NearestNeighbors

    has_labs = counts.any(axis=1)
    vectors, counts, positive = vectors[has_labs], counts[has_labs], outcome[has_labs] == 1
    if len(vectors) <= PATTERN_NEIGHBORS or not positive.any():
        return None
    asked = np.flatnonzero(positive)[_even_sample(positive.sum())]
    search = NearestNeighbors(n_neighbors=PATTERN_NEIGHBORS + 1).fit(vectors)
    nearest = search.kneighbors(vectors[asked], return_distance=False)
    others = np.argsort(nearest == asked[:, None], axis=1, kind="stable")[:, :PATTERN_NEIGHBORS]
    return float(
        pattern_similarity(counts[asked, None], counts[np.take_along_axis(nearest, others, 1)]).mean()
    )


def _even_sample(stays: int) -> slice:
    return slice(None, None, 1 + (stays - 1) // MOST_ASKED if stays else 1)


def _neighbor_risk(
    model: Model, cohort: Cohort, embedded: Embeddings, scored: np.ndarray
) -> np.ndarray | None:
    """The outcome rate of each scored stay's nearest training stays."""
    from sklearn.neighbors import KNeighborsRegressor

    outcome = cohort.outcomes[embedded.rows]
    known = (model.roles(cohort)[embedded.rows] == TRAIN) & ~np.isnan(outcome)
    if known.sum() <= OUTCOME_NEIGHBORS or not len(scored):
        return None
    rates = KNeighborsRegressor(OUTCOME_NEIGHBORS).fit(embedded.vectors[known], outcome[known])
    return rates.predict(embedded.vectors[scored])


def _load(folder: Path) -> Scores:
    return Scores.model_validate_json((folder / FILE).read_bytes())
