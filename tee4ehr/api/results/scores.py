"""How good a model is: its scores, and its card."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from tee4ehr.analysis.card import RiskCard, SideBySide, description
from tee4ehr.analysis.evaluation import Scores
from tee4ehr.analysis.evaluation.bootstrap import Interval
from tee4ehr.api.results import Drawings, StudyResult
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
    TITLE = "Model card"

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
        return [*self.description, scored, risk.verdict, *beside]

    @property
    def table(self) -> pd.DataFrame:
        """The model and the boosted trees, with 95% intervals."""
        both = {"Model": self.risk.model, "Boosted trees": self.risk.trees} if self.risk else {}
        rows = [{"risk": name} | _areas(each.auroc, each.auprc) for name, each in both.items() if each]
        return pd.DataFrame(rows)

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

    def to_dict(self) -> dict[str, Any]:
        model, cohort = self.study.model, self.study.cohort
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
            "side_by_side": self.side_by_side and self.side_by_side.model_dump(),
        }

    def _shown_tables(self) -> dict[str, pd.DataFrame]:
        return {"With 95% intervals": self.table, "By group": self.strata, "Side by side": self.models}

    def _drawings(self) -> Drawings:
        from tee4ehr.figures import card, learning

        drawings: Drawings = {}
        if self.risk and self.risk.model:
            drawings = {
                "roc": partial(card.roc_figure, self.risk),
                "precision_recall": partial(card.precision_recall_figure, self.risk),
                "calibration": partial(card.calibration_figure, self.risk),
            }
        if self.side_by_side and self.side_by_side.pairs:
            drawings["differences"] = partial(card.pair_figure, self.side_by_side.pairs[0])
        return drawings | {"loss": partial(learning.loss_curves, self.study.model.card.history)}


def _areas(auroc: Interval | None, auprc: Interval | None) -> dict[str, Any]:
    return _spread("auroc", auroc) | _spread("auprc", auprc)


def _spread(name: str, interval: Interval | None) -> dict[str, Any]:
    values = (interval.value, interval.low, interval.high) if interval else (float("nan"),) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
