"""What a run of a watch says."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from drift.errors import InputError
from tee4ehr.analysis.cautions import report_cautions
from tee4ehr.analysis.watching import sentences
from tee4ehr.analysis.watching.records import Action, Baseline, Finding, Look
from tee4ehr.analysis.watching.running import Run
from tee4ehr.api.results import Drawings, StudyResult
from tee4ehr.figures.watch import history_figure

OF_A_LOOK = [name for name in Look.model_fields if name not in ("number", "content")]


@dataclass(frozen=True, eq=False, repr=False)
class WatchResult(StudyResult):
    run: Run
    TITLE = "Watch"

    @property
    def cautions(self) -> list[str]:
        """As in a report, since a script's output is passed on."""
        try:
            return list(report_cautions(self.study.model, self.study.cohort))
        except InputError:
            return ["The model can read too little of this cohort to give a risk."]

    @property
    def findings(self) -> list[Finding]:
        """The open ones, and those that this run resolved. The feed's come first."""
        return self.run.findings

    @property
    def new(self) -> list[Finding]:
        return [each for each in self.findings if each.status == "new"]

    @property
    def action(self) -> Action:
        return sentences.advice(self.run.watch)[0]

    @property
    def reason(self) -> str:
        return sentences.advice(self.run.watch)[1]

    @property
    def baseline(self) -> Baseline:
        return self.run.watch.baseline

    @property
    def summary(self) -> list[str]:
        """It ends with the action."""
        run = self.run
        return [
            *["The model or the cohort was replaced, so the watch starts anew."] * run.replaced,
            sentences.baseline_sentence(self.baseline),
            *["There are too few new stays for another look."] * (not (run.looked or run.started)),
            *sentences.limits(run.watch),
            *(f"{each.status.capitalize()}: {sentences.sentence(each)}" for each in self.findings),
            f"Action: {self.action}. {self.reason}",
        ]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each look so far."""
        return pd.DataFrame(self._looks(), columns=OF_A_LOOK).set_index("label")

    def to_dict(self) -> dict[str, Any]:
        watch = self.run.watch
        return {
            "action": self.action,
            "reason": self.reason,
            "findings": [each.model_dump() | {"text": sentences.sentence(each)} for each in self.findings],
            "baseline": self.baseline.model_dump(),
            "period": watch.plan.period,
            "looks": self._looks(),
            "detectable_odds_ratio": watch.detectable,
            "summary": self.summary,
            "simulated": self.simulated,
            "cautions": self.cautions,
        }

    def _looks(self) -> list[dict[str, Any]]:
        return [each.model_dump(include=set(OF_A_LOOK)) for each in self.run.watch.memory.looks]

    def _drawings(self) -> Drawings:
        return {"history": lambda: history_figure(self.run.watch)} if self.run.watch.memory.looks else {}
