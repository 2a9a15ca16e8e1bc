"""How good a model is: its scores, and its card."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from typing import Any

import pandas as pd

from drift.outputs import write_text
from tee4ehr.analysis.card import RiskCard, SideBySide, description
from tee4ehr.analysis.evaluation import Scores
from tee4ehr.analysis.evaluation.bootstrap import Interval
from tee4ehr.analysis.validation import AtThreshold, Validation, wording
from tee4ehr.analysis.validation.against import Against
from tee4ehr.analysis.validation.flow import Stage, flow
from tee4ehr.analysis.validation.inputs import Input, input_screen
from tee4ehr.api.results import Drawings, StudyResult, report_path
from tee4ehr.training.minimum_events import too_few


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(StudyResult):
    """Each of the `scores` is an attribute too, such as `auroc`."""

    scores: Scores
    TITLE = "Scores"

    def __getattr__(self, name: str) -> Any:
        if name not in Scores.model_fields:
            raise AttributeError(f"There is no score '{name}'. There are: {', '.join(Scores.model_fields)}.")
        return getattr(self.scores, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *Scores.model_fields]

    @property
    def summary(self) -> list[str]:
        cohort, scores = self.study.cohort, self.scores
        known = cohort.manifest.outcome_rate is not None
        outcomes = f"; {scores.positives:,} {cohort.settings.outcome_label}" * known
        return [f"Scored {scores.patients:,} stays{outcomes}.", *[too_few("them")] * scores.too_few]

    @property
    def table(self) -> pd.DataFrame:
        """`score` and `value`, for those that apply."""
        rows = [(name, value) for name, value in self.scores if isinstance(value, float)]
        return pd.DataFrame(rows, columns=["score", "value"])

    def to_dict(self) -> dict[str, Any]:
        match = self.study.model.match(self.study.cohort)
        return self.scores.model_dump() | {
            "simulated": self.simulated,
            "match": vars(match),
            "cautions": self.cautions,
        }


@dataclass(frozen=True, eq=False, repr=False)
class ModelCard(StudyResult):
    risk: RiskCard | None
    """None where the model gives no risk, or the cohort has no outcome."""
    side_by_side: SideBySide | None
    validation: Validation | None
    """None where there are too few outcomes, too."""
    threshold: float
    TITLE = "Model card"

    @property
    def against(self) -> Against | None:
        """The model and the score in use, on the stays that have both."""
        return self.validation.against if self.validation else None

    @cached_property
    def at_threshold(self) -> AtThreshold | None:
        return self.validation.at(self.threshold) if self.validation else None

    @cached_property
    def stages(self) -> list[Stage]:
        return flow(self.study.model, self.study.cohort)

    @cached_property
    def input_screen(self) -> list[Input]:
        return input_screen(self.study.model, self.study.cohort)

    @property
    def description(self) -> list[str]:
        return description(self.study.model)

    @property
    def summary(self) -> list[str]:
        risk, label = self.risk, self.study.cohort.settings.outcome_label
        beside = self.side_by_side.verdict if self.side_by_side else ()
        if risk is None:
            return [*self.description, *beside]
        scored = f"Scored on {risk.patients:,} stays that it never saw ({risk.positives:,} {label})."
        against = [self.against.verdict, *self.against.assumed] if self.against else []
        gaps = wording.gap_sentences(self.at_threshold.groups) if self.at_threshold else []
        return [*self.description, scored, risk.verdict, *against, *gaps, *beside]

    @property
    def flow(self) -> pd.DataFrame:
        """Each criterion, with the stays that are left after it."""
        return pd.DataFrame(map(vars, self.stages))

    @property
    def inputs(self) -> pd.DataFrame:
        """How each of the model's inputs was met, and its median here and in training."""
        return pd.DataFrame(
            each.model_dump(exclude={"training", "here"})
            | {
                "training_median": each.training and each.training.median,
                "median": each.here and each.here.median,
            }
            for each in self.input_screen
        )

    @property
    def alerts(self) -> pd.DataFrame:
        """At the threshold: on all stays, and then the model and the score in use on those that have both."""
        found = self.at_threshold
        rows = {"Model": found.decision} if found else {}
        if found and found.paired:
            rows |= {"Model, on stays with both": found.paired.model, "Score in use": found.paired.score}
        return pd.DataFrame(
            {"risk": name, "threshold": each.threshold, "alerts": each.alerts}
            | _spreads(dict(each), wording.ALERTS)
            for name, each in rows.items()
        )

    @property
    def groups(self) -> pd.DataFrame:
        """Every measure by group. `gaps` has those that differ from the rest's by more than chance."""
        names = wording.ACCURACY | (wording.LEAD if self.against else {}) | wording.ALERTS
        return pd.DataFrame(
            each.model_dump(exclude={"measures"}) | _spreads(each.measures, names)
            for each in (self.at_threshold.groups if self.at_threshold else ())
        )

    @property
    def table(self) -> pd.DataFrame:
        """The model and the boosted trees, with 95% intervals."""
        return pd.DataFrame(
            {"risk": name} | _spreads(dict(each), [*wording.ACCURACY, "auprc"])
            for name, each in (self.risk.both if self.risk else {}).items()
            if each
        )

    @property
    def strata(self) -> pd.DataFrame:
        """The scores by sex, age and unit."""
        strata = self.risk.strata if self.risk else ()
        return pd.DataFrame(
            [each.model_dump(exclude={"auroc", "auprc"}) | _areas(each.auroc, each.auprc) for each in strata]
        )

    @property
    def models(self) -> pd.DataFrame:
        """The models side by side, on stays that none of them saw."""
        return pd.DataFrame(
            [
                {"model": each.model}
                | _areas(each.auroc, each.auprc)
                | _spread("auroc_gain", each.gain.auroc if each.gain else None)
                for each in (self.side_by_side.entries if self.side_by_side else ())
            ]
        )

    @property
    def differences(self) -> pd.DataFrame:
        """Each pair's difference in AUROC, overall and by stratum, and the `better` model where that exceeds chance."""
        return pd.DataFrame(
            [
                {"first": pair.first, "second": pair.second}
                | each.model_dump(exclude={"lead"})
                | _spread("first_minus_second", each.lead)
                for pair in (self.side_by_side.pairs if self.side_by_side else ())
                for each in (pair.overall, *pair.strata)
            ]
        )

    def report_html(self) -> str:
        """One page to share. It opens offline, and shows nothing of fewer than five people."""
        from tee4ehr.figures.report.card import card_html

        return card_html(self.study.model, self.study.cohort, self.risk, self.validation, self.threshold)

    def report(self, path: str | PathLike[str], *, force: bool = False) -> None:
        write_text(report_path(path, force=force), self.report_html(), force=force)

    def to_dict(self) -> dict[str, Any]:
        model, cohort = self.study.model, self.study.cohort
        found = self.at_threshold.model_dump() if self.at_threshold else {}
        return {
            "model": model.name,
            "cohort": cohort.name,
            "simulated": self.simulated,
            "description": self.description,
            "inputs": [static.name for static in model.card.inputs.statics],
            "cautions": self.cautions,
            "training": model.card.model_dump(
                include={"cohort", "stays", "history", "chosen_epoch", "recipe"}
            ),
            "match": vars(model.match(cohort)),
            "risk": self.risk and self.risk.model_dump(),
            "risk_source": model.card.risk_source if model.card.has_risk else None,
            "flow": [vars(each) for each in self.stages],
            "input_screen": [each.model_dump() for each in self.input_screen],
            "against": self.against and self.against.model_dump() | {"decision": found["paired"]},
            "decision": found.get("decision"),
            "decision_curve": self.validation and self.validation.curve.model_dump(),
            "groups": found.get("groups", []),
            "side_by_side": self.side_by_side and self.side_by_side.model_dump(),
        }

    def _shown_tables(self) -> dict[str, pd.DataFrame]:
        found, against = self.at_threshold, self.against
        return {
            "The stays": self.flow,
            "With 95% intervals": self.table,
            "Against the score in use": pd.DataFrame(
                wording.performance_rows(against.both if against else {})
            ),
            "Alerts": self.alerts,
            "By group": pd.DataFrame(wording.group_rows(found.groups if found else ())),
            "Side by side": self.models,
        }

    def _drawings(self) -> Drawings:
        from tee4ehr.figures import card, learning
        from tee4ehr.figures.validation import decision_figure, inputs_figure

        drawings: Drawings = {}
        risk, validation, against = self.risk, self.validation, self.against
        if risk and validation:
            drawings = {
                "roc": partial(card.roc_figure, risk.both),
                "precision_recall": partial(
                    card.precision_recall_figure, risk.both, risk.positives / risk.patients
                ),
                "calibration": partial(card.calibration_figure, risk.both),
                "decision": lambda: decision_figure(
                    validation.curve, self.threshold, against.title if against else ""
                ),
            }
        if against and against.gain:
            drawings["against_roc"] = partial(card.roc_figure, against.both)
            drawings["against_calibration"] = partial(card.calibration_figure, against.both)
        if self.side_by_side and self.side_by_side.pairs:
            drawings["differences"] = partial(card.pair_figure, self.side_by_side.pairs[0])
        return drawings | {
            "loss": partial(learning.loss_curves, self.study.model.card.history),
            "inputs": lambda: inputs_figure(self.input_screen),
        }


def _areas(auroc: Interval | None, auprc: Interval | None) -> dict[str, Any]:
    return _spread("auroc", auroc) | _spread("auprc", auprc)


def _spreads(measures: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {key: value for name in names for key, value in _spread(name, measures.get(name)).items()}


def _spread(name: str, interval: Interval | None) -> dict[str, Any]:
    values = (interval.value, interval.low, interval.high) if interval else (float("nan"),) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
