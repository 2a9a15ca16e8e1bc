"""How a model was adapted: the four methods in cross-validation, and the one that was kept on held-out stays."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from tee4ehr.api.results import Drawings, StudyResult
from tee4ehr.training.minimum_events import too_few
from tee4ehr.training.models import Model
from tee4ehr.training.models.adaptation import TITLES, Adaptation, Candidate, Method, RiskScores


@dataclass(frozen=True, eq=False, repr=False)
class AdaptedModel(StudyResult):
    """Its `study` is of the new model."""

    TITLE = "Adaptation"

    @property
    def model(self) -> Model:
        return self.study.model

    @property
    def adaptation(self) -> Adaptation:
        assert self.model.card.adaptation is not None
        return self.model.card.adaptation

    @property
    def method(self) -> Method:
        return self.adaptation.method

    @property
    def table(self) -> pd.DataFrame:
        """The cross-validation."""
        return pd.DataFrame(
            {"method": each.method, **each.model_dump(include=set(RiskScores.model_fields))}
            | {"verdict": self._verdict(each)}
            for each in self.adaptation.candidates
        )

    @property
    def held_out(self) -> pd.DataFrame:
        """The new model beside its parent. It is empty where the held-out stays have too few outcomes."""
        found = self.adaptation.held_out
        both = {self.model.name: found.adapted, self.adaptation.parent: found.untouched} if found else {}
        rows = [{"model": name, **dict(scores)} for name, scores in both.items()]
        return pd.DataFrame(rows, columns=["model", *RiskScores.model_fields])

    @property
    def choice(self) -> str:
        found = self.adaptation
        return (
            f"Adapted '{found.parent}' as '{self.model.name}': {TITLES[found.method]} is the simplest adequate "
            f"method, by {found.folds}-fold cross-validation on {found.compared:,} stays."
        )

    @property
    def result(self) -> str:
        if (found := self.adaptation.held_out) is None:
            return too_few("the held-out stays")
        ours, theirs, (low, high) = found.adapted, found.untouched, found.auroc_gain
        scores = f"On {found.stays:,} held-out stays, AUROC is {ours.auroc:.3f}"
        ratio = f"observed/expected is {ours.observed_expected:.2f}"
        if self.method == "none":
            return f"{scores}, and {ratio}."
        gain = f"; 95% interval of the difference {low:+.3f} to {high:+.3f}" * (high > low)
        return (
            f"{scores} (untouched {theirs.auroc:.3f}{gain}), "
            f"and {ratio} (untouched {theirs.observed_expected:.2f})."
        )

    @property
    def summary(self) -> list[str]:
        left_out = (f"Left out {stays:,} stays: {why}." for why, stays in self.model.card.left_out.items())
        return [self.choice, self.result, *left_out]

    def to_dict(self) -> dict[str, Any]:
        facts = self.model.card.model_dump(include={"simulated", "stays", "left_out"})
        found = self.adaptation.model_dump(exclude={"window"})
        return {"model": self.model.name, **found, **facts, "cautions": self.cautions}

    def _verdict(self, candidate: Candidate) -> str:
        if candidate.miscalibrated:
            return f"risks too {'high' if candidate.observed_expected < 1 else 'low'}"
        if candidate.beaten_by:
            return f"worse than {candidate.beaten_by}"
        return "kept" if candidate.method == self.method else "not needed"

    def _shown_tables(self) -> dict[str, pd.DataFrame]:
        held_out = {"Held-out stays": self.held_out} if self.adaptation.held_out else {}
        return {"Cross-validation": self.table} | held_out

    def _drawings(self) -> Drawings:
        from tee4ehr.figures.adapting import methods_figure

        return {"methods": partial(methods_figure, self.adaptation)}
