"""A card's records as rows of text, the same for the page, the command and the report."""

from collections.abc import Mapping, Sequence

from drift.text import count
from tee4ehr.analysis.card import Performance, RiskCard
from tee4ehr.analysis.evaluation.bootstrap import Interval
from tee4ehr.analysis.validation.against import Against, PairedDecision
from tee4ehr.analysis.validation.decisions import Decision
from tee4ehr.analysis.validation.flow import Stage
from tee4ehr.analysis.validation.groups import Group
from tee4ehr.analysis.validation.inputs import CONVERTED, MISSING, READ, Input
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model

Rows = list[dict[str, str]]

BLANK = "–"
ACCURACY = {
    "observed_expected": ("Observed/expected", ".2f"),
    "brier": ("Brier score", ".3f"),
    "auroc": ("AUROC", ".3f"),
}
ALERTS = {
    "alerts_per_100": ("Alerts per 100 stays", ".1f"),
    "sensitivity": ("Sensitivity", ".0%"),
    "ppv": ("PPV", ".0%"),
    "net_benefit": ("Net benefit", ".3f"),
}
LEAD = {"lead": ("AUROC minus the score's", "+.3f")}
MARKS = {"higher": " ▲", "lower": " ▼"}
GAPS = "▲ and ▼ mark a group that differs from the rest by more than chance, with one correction for all of them."
SPREADS = (
    "Boxes span the quartiles and whiskers the middle 80%; the table has the median and quartiles. "
    "They are of all values in the hours that the model reads, on a sample of the stays."
)
USUAL = "The slider starts at the threshold with the best F1 on the model's validation stays."
NET_BENEFIT = "Net benefit is true alerts per stay, less the false ones weighted by the threshold's odds."


def on_this_cohort(model: Model, cohort: Cohort) -> list[str]:
    """Where what was scored differs from the model's description."""
    card, hours, label, said = model.card, model.horizon(cohort), cohort.settings.outcome_label, []
    if hours is not None and hours != card.window:
        said.append(f"This cohort gives only the first {hours:g} hours, so the model was scored on those.")
        if card.tree_weight and card.window:
            said.append(
                "The trees know only the end of its window, so here the risk rests more on the network."
            )
    if card.has_risk and cohort.manifest.outcome_rate is not None and label != card.outcome_label:
        said.append(f"The model's outcome is named '{card.outcome_label}', and this cohort's '{label}'.")
    return said


def flow_rows(stages: Sequence[Stage]) -> Rows:
    return [
        {
            "Step": each.criterion,
            "Left out": f"{each.left_out:,}" if place else "",
            "Stays": f"{each.stays:,}",
        }
        for place, each in enumerate(stages)
    ]


def input_summary(inputs: Sequence[Input]) -> str:
    read, converted, missing = (
        sum(each.state == state for each in inputs) for state in (READ, CONVERTED, MISSING)
    )
    return (
        f"Of the model's {count(len(inputs), 'input')}, {read + converted} are read ({converted} converted), "
        f"{missing} missing, and {len(inputs) - read - converted - missing} on another scale."
    )


def input_rows(inputs: Sequence[Input]) -> Rows:
    """Distributions are the median and the quartiles."""
    return [
        {
            "Input": each.name + f" ({each.unit})" * bool(each.unit),
            "Concept": each.concept,
            "In this cohort": each.source + f" ({each.source_unit})" * bool(each.source_unit),
            "State": each.state,
            "Stays with it": f"{each.share:.0%}" if each.people else BLANK,
            "Training": each.training.text() if each.training else BLANK,
            "Here": each.here.text() if each.here else BLANK,
        }
        for each in inputs
    ]


def performance_rows(risks: Mapping[str, Performance | None]) -> Rows:
    return [
        {"Risk from": name} | _cells(dict(each), ACCURACY | {"auprc": ("AUPRC", ".3f")})
        for name, each in risks.items()
        if each
    ]


def decision_rows(decision: Decision | None, paired: PairedDecision | None = None, title: str = "") -> Rows:
    rows = [{"Alerts from": "The model"} | _cells(dict(decision), ALERTS)] if decision else []
    if paired:
        signed = {name: (label, f"+{pattern}") for name, (label, pattern) in ALERTS.items()}
        if paired.model != decision:
            rows.append({"Alerts from": "The model, on stays with both"} | _cells(dict(paired.model), ALERTS))
        rows += [
            {"Alerts from": f"'{title}'"} | _cells(dict(paired.score), ALERTS),
            {"Alerts from": "The model minus the score (% as points)"} | _cells(paired.gain, signed),
        ]
    return rows


def threshold_rows(decisions: Sequence[Decision]) -> Rows:
    return [{"Threshold": percent(each.threshold)} | _cells(dict(each), ALERTS) for each in decisions]


def percent(risk: float) -> str:
    return f"{100 * risk:.4g}%"


def observed_and_expected(risk: RiskCard) -> str:
    stays, positives, expected = risk.patients, risk.positives, risk.expected
    ratio = risk.model.observed_expected if risk.model else None
    return (
        f"Of {count(stays, 'stay')} that the model never saw, {positives:,} ({positives / stays:.1%}) had the outcome, "
        f"where it expected {expected:,.0f} ({expected / stays:.1%}).{miscalibration(ratio)}"
    )


def miscalibration(ratio: Interval | None) -> str:
    if ratio is None or ratio.low <= 1 <= ratio.high:
        return ""
    return (
        f" Its risks are too {'low' if ratio.low > 1 else 'high'}: observed/expected is {ratio.text('.2f')}."
    )


def among_both(against: Against) -> str:
    return f"On the {count(against.patients, 'stay')} with both, {against.positives:,} with the outcome."


def score_alerts_note(against: Against) -> str:
    how = (
        "the same threshold"
        if against.probability
        else "the cut-off that raises the nearest number of alerts"
    )
    return f"'{against.title}' alerts at {how}."


def group_rows(groups: Sequence[Group], *, alerts: bool = False) -> Rows:
    """The measures that no threshold changes, or else those of the `alerts`."""
    shown = ALERTS if alerts else ACCURACY | (LEAD if any("lead" in each.measures for each in groups) else {})
    return [
        {"Group": f"{each.fact}: {each.level}"}
        | ({} if alerts else {"Outcomes": f"{each.positives:,} of {each.patients:,}"})
        | _cells(each.measures, shown, each.gaps)
        for each in groups
    ]


def gap_sentences(groups: Sequence[Group]) -> list[str]:
    titles = ACCURACY | LEAD | ALERTS
    said = [
        f"{each.fact}: {each.level} differs from the rest. "
        + " ".join(f"{titles[name][0]}: {way}." for name, way in each.gaps.items())
        for each in groups
        if each.gaps
    ]
    if not groups:
        return ["No patient column gives sex, age or unit. Choose one to make groups."]
    if not any(each.measures for each in groups):
        return ["No group is large enough to be judged."]
    return said or ["No gap between these groups exceeds chance, which doesn't show that there is none."]


def _cells(
    measures: Mapping[str, Interval | None],
    titles: Mapping[str, tuple[str, str]],
    gaps: Mapping[str, str] | None = None,
) -> dict[str, str]:
    return {
        title: value.text(pattern) + MARKS.get((gaps or {}).get(name, ""), "")
        if (value := measures.get(name))
        else BLANK
        for name, (title, pattern) in titles.items()
    }
