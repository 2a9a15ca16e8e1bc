"""The model card, as text."""

from typing import TYPE_CHECKING, Annotated

import typer

from tee4ehr.cli.console import Json, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_study, simulated_note

if TYPE_CHECKING:
    from tee4ehr.analysis.card import Entry, Performance, RiskCard, SideBySide, Stratum

commands = typer.Typer()

Beside = Annotated[
    list[str] | None, typer.Option(metavar="MODEL", help="Compare with this model, on stays that none saw.")
]


@commands.command()
def card(model: ModelName, cohort: CohortName, beside: Beside = None, as_json: Json = False) -> None:
    """Describe a model, and judge its risk: intervals, the trees, and results by sex, age and unit."""
    with working() as progress:
        study = open_study(model, cohort)
        found = study.card(beside, progress=progress)
    lines = [*simulated_note(study.cohort), *found.description]
    lines += _risk_lines(found.risk, study.cohort.settings.outcome_label) if found.risk else []
    lines += _comparison_lines(found.side_by_side) if found.side_by_side else []
    show(found.to_dict(), lines, as_json)


def _risk_lines(risk: "RiskCard", label: str) -> list[str]:
    both = {"Model": risk.model, "Boosted trees": risk.trees}
    return [
        "",
        f"On {risk.patients:,} stays that it never saw ({risk.positives:,} {label}), with 95% intervals:",
        *(_line(name, scores) for name, scores in both.items() if scores),
        risk.verdict,
        *(
            _line(f"{row.fact}: {row.level} ({row.positives:,} of {row.patients:,})", row)
            for row in risk.strata
        ),
    ]


def _comparison_lines(compared: "SideBySide") -> list[str]:
    return [
        "",
        *(
            said
            for entry in compared.entries[1:]
            for line in entry.cautions
            if (said := f"'{entry.model}': {line}") not in compared.verdict
        ),
        f"On {compared.patients:,} stays that none of these models saw:",
        *(
            _line(entry.model, entry)
            + (f"  AUROC minus the first's {entry.gain.auroc.text('+.3f')}" if entry.gain else "")
            for entry in compared.entries
        ),
        *compared.verdict,
    ]


def _line(name: str, scores: "Performance | Stratum | Entry") -> str:
    if scores.auroc is None or scores.auprc is None:
        return f"{name:<48} no score"
    return f"{name:<48} AUROC {scores.auroc.text()}  AUPRC {scores.auprc.text()}"
