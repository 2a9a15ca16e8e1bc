"""From a model card to the report's HTML."""

from typing import Any

from drift.errors import InputError
from drift.prepared.headcount import people_in
from drift.report.frame import render
from drift.small_counts import FEW
from tee4ehr.analysis.card import RiskCard, description
from tee4ehr.analysis.cautions import report_cautions
from tee4ehr.analysis.evaluation import scored_rows
from tee4ehr.analysis.validation import Validation, wording
from tee4ehr.analysis.validation.flow import flow
from tee4ehr.analysis.validation.inputs import input_screen
from tee4ehr.cohort import Cohort
from tee4ehr.figures.card import calibration_figure, roc_figure
from tee4ehr.figures.report.card_suppression import shared_card, shared_flow, shared_inputs
from tee4ehr.figures.validation import decision_figure, inputs_figure
from tee4ehr.training.models import Model


def card_html(
    model: Model, cohort: Cohort, risk: RiskCard | None, validation: Validation | None, threshold: float
) -> str:
    if people_in(cohort.persons[scored_rows(model, cohort)]) < FEW:
        raise InputError(f"A report needs the stays of at least {FEW} people that the model never saw.")
    inputs, settings = shared_inputs(input_screen(model, cohort)), cohort.settings
    credit = model.card.credit
    return render(
        "tee4ehr.figures.report",
        "card.html.j2",
        model=model.name,
        cohort=cohort.name,
        description=[*description(model, exact=False), *wording.on_this_cohort(model, cohort)],
        outcome=settings.outcome_label,
        flow=wording.flow_rows(shared_flow(flow(model, cohort, shared=True))),
        input_summary=wording.input_summary(inputs),
        inputs=wording.input_rows(inputs),
        inputs_figure=inputs_figure(inputs),
        verdict=risk.verdict
        if risk
        else "There is no risk to judge: the model gives none, or no outcome is known.",
        scores=risk and validation and _scores(risk, validation, threshold),
        wording=wording,
        cautions=report_cautions(model, cohort),
        simulated=settings.simulated,
        credit=credit if settings.credit in credit else f"{settings.credit} {credit}".strip(),
    )


def _scores(risk: RiskCard, validation: Validation, threshold: float) -> dict[str, Any] | None:
    if risk.model is None:
        return None
    shared, against = shared_card(validation, risk.model, threshold), validation.against
    banded, title = {"Model": shared.model}, against.title if against else ""
    return {
        "lead": wording.observed_and_expected(risk),
        "table": wording.performance_rows(risk.both),
        "calibration": calibration_figure(banded),
        "roc": roc_figure(banded),
        "against": against
        and {
            "title": title,
            "among": wording.among_both(against) if against.gain and shared.counts_both else "",
            "verdict": against.verdict,
            "assumed": against.assumed,
            "table": wording.performance_rows(against.both) if shared.counts_both else [],
        },
        "threshold": wording.percent(threshold),
        "decision": wording.decision_rows(shared.decision, shared.paired, title),
        "alerts_note": wording.score_alerts_note(against) if against and shared.paired else "",
        "decision_curve": decision_figure(shared.curve, threshold) if len(shared.decisions) > 1 else None,
        "decisions": wording.threshold_rows(shared.decisions),
        "groups": wording.group_rows(shared.groups),
        "group_alerts": wording.group_rows(shared.groups, alerts=True) if shared.decision else [],
        "gaps": wording.gap_sentences(shared.groups) if shared.groups else [],
        "groups_left_out": shared.groups_left_out,
    }
