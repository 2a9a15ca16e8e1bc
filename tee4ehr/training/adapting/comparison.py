"""Cross-validation of the four methods."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.progress import Progress, part
from tee4ehr.training.adapting.methods import Methods
from tee4ehr.training.adapting.readouts import Readouts
from tee4ehr.training.adapting.rule import Judge
from tee4ehr.training.inputs.loader import Loader
from tee4ehr.training.models import Epoch
from tee4ehr.training.models.adaptation import METHODS, Candidate, Method


@dataclass(frozen=True)
class Comparison:
    judge: Judge
    risks: dict[Method, np.ndarray]
    """Of the judge's stays, each from a fit on the other folds."""
    fine_tuned: Readouts
    """Likewise. They calibrate the network that is fine-tuned on all folds."""
    history: tuple[Epoch, ...]
    """Of fine-tuning: the mean of the folds."""

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return self.judge.candidates(self.risks)


def cross_validate(methods: Methods, untouched: Readouts, progress: Progress) -> Comparison:
    local, cohort = methods.local, methods.local.cohort
    folds = local.folds(methods.seed)
    rows = np.sort(np.concatenate(folds))
    risks = {method: np.full(len(cohort), np.nan) for method in METHODS}
    tuned, epochs = [], []
    for index, fold in enumerate(folds):
        others, judged = np.setdiff1d(rows, fold), local.judged(fold)
        own, step = part(progress, index / len(folds), (index + 1) / len(folds)), f"Fold {index + 1}"

        watched = methods.loader(fold)
        risk, history = methods.fine_tuned(
            methods.loader(others), watched, saying(part(own, 0, 0.3), f"{step} of {len(folds)}: fine-tuning")
        )
        tuned.append(Readouts.of(risk, watched))
        epochs += history

        retraining = saying(part(own, 0.3, 1), f"{step} of {len(folds)}: retraining")
        fresh = methods.retrained(others, retraining, guided=False)
        read = Readouts.of(fresh.risk, Loader(fresh.card.inputs, cohort, judged), (1,))
        risks["retrained"][judged] = read.risks(fresh.card.calibration, judged)

    fine_tuned = Readouts.join(tuned)
    uncalibrated: dict[Method, Readouts] = {"recalibrated": untouched, "fine-tuned": fine_tuned}
    for fold in folds:
        judged = local.judged(fold)
        risks["none"][judged] = untouched.risks(methods.parent.card.calibration, judged)
        for method, read in uncalibrated.items():
            risks[method][judged] = read.risks(read[~np.isin(read.rows, fold)].calibration(), judged)
    judged = local.judged(rows)
    return Comparison(
        Judge(cohort.outcomes[judged], cohort.persons[judged]),
        {method: risk[judged] for method, risk in risks.items()},
        fine_tuned,
        _mean_history(epochs),
    )


def saying(progress: Progress, message: str) -> Progress:
    return lambda fraction, _: progress(fraction, message)


def _mean_history(epochs: list[Epoch]) -> tuple[Epoch, ...]:
    """A score that some fold lacks is None."""
    means = pd.DataFrame(map(dict, epochs), dtype=float).groupby("epoch").mean(skipna=False).reset_index()
    rows = means.astype(object).where(means.notna(), None).to_dict("records")
    return tuple(map(Epoch.model_validate, rows))
