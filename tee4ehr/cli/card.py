"""The model card, as text."""

from typing import TYPE_CHECKING, Annotated

import typer

from tee4ehr.cli.console import Force, Json, Report, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_study, simulated_note

if TYPE_CHECKING:
    from tee4ehr.analysis.card import Entry, SideBySide
    from tee4ehr.api.results.scores import ModelCard

commands = typer.Typer()

Beside = Annotated[
    list[str] | None, typer.Option(metavar="MODEL", help="Compare with this model, on stays that none saw.")
]
Against = Annotated[str | None, typer.Option(metavar="COLUMN", help="Compare with the score in this column.")]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="RISK", help="Alert from this risk, such as 0.2. By default, the model's."),
]
By = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Group by this column, not by sex, age and unit.")
]


@commands.command()
def card(
    model: ModelName,
    cohort: CohortName,
    against: Against = None,
    threshold: Threshold = None,
    by: By = None,
    beside: Beside = None,
    report: Report = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Describe a model, and judge its risk: against the score in use, at a threshold, and by group."""
    with working() as progress:
        from tee4ehr.api.results import report_path

        if report:
            report_path(report, force=force)
        study = open_study(model, cohort)
        found = study.card(beside, against=against, threshold=threshold, by=by, progress=progress)
        if report:
            found.report(report, force=force)
    lines = [*simulated_note(study.cohort), *found.description, *_stay_lines(found), *_risk_lines(found)]
    lines += _comparison_lines(found.side_by_side) if found.side_by_side else []
    lines += [f"\nSaved the report as {report}."] if report else []
    show(found.to_dict(), lines, as_json)


def _stay_lines(found: "ModelCard") -> list[str]:
    from tee4ehr.analysis.validation import wording

    own, inputs = found.study.model.is_native(found.study.cohort), found.input_screen
    return [
        *_table(wording.flow_rows(found.stages)),
        "",
        wording.input_summary(inputs),
        *_table([] if own else wording.input_rows(inputs)),
    ]


def _risk_lines(found: "ModelCard") -> list[str]:
    from tee4ehr.analysis.validation import wording

    if (risk := found.risk) is None:
        return []
    lines = ["", wording.observed_and_expected(risk)]
    lines += [*_table(wording.performance_rows(risk.both)), risk.verdict]
    if against := found.against:
        lines += ["", wording.among_both(against), *against.assumed]
        lines += [*_table(wording.performance_rows(against.both)), against.verdict]
    if at := found.at_threshold:
        lines += ["", f"Alerts from a risk of {wording.percent(found.threshold)}, with 95% intervals:"]
        lines += _table(wording.decision_rows(at.decision, at.paired, against.title if against else ""))
        lines += [wording.score_alerts_note(against)] if against and at.paired else []
        lines += [*_table(wording.group_rows(at.groups)), *_table(wording.group_rows(at.groups, alerts=True))]
        lines += wording.gap_sentences(at.groups)
    return lines


def _table(rows: list[dict[str, str]]) -> list[str]:
    """After an empty line, in columns. A gap is marked in ASCII, which every console can show."""
    if not rows:
        return []
    marks = str.maketrans("▲▼", "^v")
    cells = [list(rows[0]), *([cell.translate(marks) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)]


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


def _line(name: str, scores: "Entry") -> str:
    if scores.auroc is None or scores.auprc is None:
        return f"{name:<48} no score"
    return f"{name:<48} AUROC {scores.auroc.text()}  AUPRC {scores.auprc.text()}"
