"""Whether a model holds on a cohort: against the score in use, at a threshold, and by group."""

from copy import copy
from functools import cached_property

import numpy as np

from drift.errors import InputError, Option
from drift.options import Frozen
from drift.tables.columns import find_column
from tee4ehr.analysis.embeddings import Embeddings
from tee4ehr.analysis.evaluation import scored_rows
from tee4ehr.analysis.evaluation.bootstrap import Sample
from tee4ehr.analysis.evaluation.strata import strata, strata_by
from tee4ehr.analysis.validation.against import Against, PairedDecision, score_alerts
from tee4ehr.analysis.validation.decisions import Decision, DecisionCurve
from tee4ehr.analysis.validation.groups import Group, Groups
from tee4ehr.analysis.validation.score_in_use import ScoreInUse, score_in_use
from tee4ehr.cohort import Cohort, Column
from tee4ehr.training.models import Model

NO_GROUPS = ("patient_id", "person_id", "outcome", "outcome_hour")


class Choices:
    """What a user asks of a card. It is checked before any long work."""

    def __init__(
        self,
        model: Model,
        cohort: Cohort,
        against: str | None = None,
        threshold: float | None = None,
        by: str | None = None,
    ) -> None:
        if (against, threshold, by) != (None, None, None) and not can_validate(model, cohort):
            raise InputError(
                "A score, a threshold or groups need a model with a risk and a cohort with outcomes."
            )
        if threshold is not None and not 0 < threshold < 1:
            raise InputError("Give ", Option("threshold"), " as a risk between 0 and 1, such as 0.2 for 20%.")
        self.threshold = usual_threshold(model) if threshold is None else float(threshold)
        self.score: ScoreInUse | None = None if against is None else score_in_use(cohort, against)
        self.by = None if by is None else find_column(cohort.described, by)
        if self.by is not None and self.by not in group_columns(cohort):
            raise InputError(f"'{self.by}' is an id, a list of codes or the outcome, so it makes no groups.")


class AtThreshold(Frozen):
    decision: Decision
    paired: PairedDecision | None
    """On the stays that have the score in use too."""
    groups: list[Group]


class Validation:
    """Of stays with enough outcomes. It keeps what no threshold changes, so that `at` answers at once."""

    def __init__(self, model: Model, cohort: Cohort, embedded: Embeddings, choices: Choices) -> None:
        rows = scored_rows(model, cohort)
        self.cohort, self.rows = cohort, rows
        self.sample = Sample(cohort.outcomes[rows], cohort.persons[rows])
        self.risk = embedded.risk[np.searchsorted(embedded.rows, rows)].astype(float)
        self.score = choices.score
        self.theirs = self.score.values[rows] if self.score else np.full(len(rows), np.nan)
        self.both = ~np.isnan(self.theirs)
        self.strata = strata(cohort, rows) if choices.by is None else strata_by(cohort, rows, choices.by)
        self._groups = Groups(self.sample, self.risk, self.strata, self.theirs)

    @cached_property
    def against(self) -> Against | None:
        if self.score is None:
            return None
        both = self.both
        return Against.of(self.score, self.sample[both], self.risk[both], self.theirs[both])

    @cached_property
    def curve(self) -> DecisionCurve:
        """With a score in use that is a probability, on the stays that have both."""
        if self.against and self.against.gain and self.against.probability:
            return DecisionCurve.of(
                self.sample.outcome[self.both], self.risk[self.both], self.theirs[self.both]
            )
        return DecisionCurve.of(self.sample.outcome, self.risk)

    def by(self, column: str) -> "Validation":
        """With other groups, and what else has been worked out."""
        other = copy(self)
        other.strata = strata_by(self.cohort, self.rows, column)
        other._groups = Groups(self.sample, self.risk, other.strata, self.theirs)
        return other

    def alerts_of_both(self, threshold: float) -> tuple[np.ndarray, np.ndarray] | None:
        """The model's and the score's, among the stays that have both."""
        if not (self.against and self.against.gain):
            return None
        ours, probability = self.risk[self.both] >= threshold, self.against.probability
        return ours, score_alerts(self.theirs[self.both], ours, threshold, probability=probability)

    def at(self, threshold: float) -> AtThreshold:
        alerts = self.alerts_of_both(threshold)
        return AtThreshold(
            decision=Decision.of(self.sample, self.risk >= threshold, threshold),
            paired=PairedDecision.of(self.sample[self.both], *alerts, threshold) if alerts else None,
            groups=self._groups.at(threshold),
        )


def can_validate(model: Model, cohort: Cohort) -> bool:
    return model.card.has_risk and cohort.manifest.outcome_rate is not None


def usual_threshold(model: Model) -> float:
    """The one with the best F1 on the model's validation stays."""
    return min(max(round(model.card.threshold, 3), 0.001), 0.999)


def group_columns(cohort: Cohort) -> list[str]:
    columns = {str(name): cohort.settings.columns.get(str(name), Column()) for name in cohort.described}
    return [
        name
        for name, each in columns.items()
        if not (name in NO_GROUPS or each.tells_outcome or each.listed or each.identifies)
    ]
