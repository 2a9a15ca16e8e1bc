"""Drift from the shell."""

from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated, Any

import typer

import tee4ehr
from drift.errors import InputError, Option
from tee4ehr.cli.console import Force, Json, Report, Where, number, show, working
from tee4ehr.cli.names import CohortName, ModelName, open_study, simulated_note

if TYPE_CHECKING:
    from drift.result import Result
    from tee4ehr.api.results.drift import DriftResult

commands = typer.Typer()

WIDTH = 100
NEW_FINDING = 3
HEADINGS = {
    "jensen_shannon": "JSD",
    "centroid": "Centroid",
    "pca": "PCA",
    "autoencoder": "Autoencoder",
    "classifier": "Classifier",
}


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


Order = Annotated[
    str | None,
    _option("A,B|ascending|none", "The labels' order in time. Without a certain one, they are groups."),
]


@commands.command("drift")
def drift(
    table: Annotated[
        str, typer.Argument(help="A CSV, Excel or Parquet file; a cohort; or nhds, or its folder.")
    ],
    time: Annotated[
        str | None, _option("COLUMN", "Dates, day numbers, or labels of periods or groups.")
    ] = None,
    time_format: Annotated[
        str | None,
        _option("F", "How the dates are spelled, as in %d/%m/%Y; or hours, days or weeks since a start."),
    ] = None,
    period: Annotated[str | None, _option("month|quarter|year", "By default, what suits the dates.")] = None,
    order: Order = None,
    outcome: Annotated[
        str | None, _option("COLUMN[=VALUE]", "An event, or without a value a number.")
    ] = None,
    outcome_label: Annotated[str | None, _option("WORDS", "Completes 'those who …', as 'died' does.")] = None,
    where: Where = None,
    features: Annotated[str | None, _option("A,B", "Only these columns. Patterns such as lab* work.")] = None,
    ignore: Annotated[str | None, _option("A,B", "Leave these columns out.")] = None,
    categories: Annotated[str | None, _option("A,B", "Columns whose numbers are labels.")] = None,
    numbers: Annotated[str | None, _option("A,B", "Columns that are amounts, despite few values.")] = None,
    person: Annotated[str | None, _option("COLUMN", "Who a row is about, if people come back.")] = None,
    still_open: Annotated[str | None, _option("COLUMN", "Yes for a stay that hasn't ended yet.")] = None,
    follow_up: Annotated[
        str | None, _option("COLUMN", "The time to the outcome or to the last contact, or that date.")
    ] = None,
    horizon: Annotated[
        float | None, _option("N", "Count the outcome only within this follow-up time. By default, chosen.")
    ] = None,
    label: Annotated[
        list[str] | None,
        _option("COLUMN[:VALUE]=WORDS", "What to call a column, a value or a code. Repeatable."),
    ] = None,
    codes: Annotated[
        list[str] | None,
        _option(
            "GLOB:SYSTEM",
            "Codes in icd9, icd10, icd (both), icd9-procedure, icd-procedure or text.",
        ),
    ] = None,
    adjust: Annotated[
        str | None, _option("A,B", "The case mix. By default, what is recognised as known at admission.")
    ] = None,
    steps: Annotated[
        str | None, _option("1,2,3", "1 is detection, 2 characterization and 3 semantics. By default, all.")
    ] = None,
    reference: Annotated[
        str | None, _option("first|previous|PERIOD", "What each period is compared with.")
    ] = None,
    rule: Annotated[str | None, _option("shuffle|2sd", "Bands from shuffled rows, or mean + 2 SD.")] = None,
    seed: Annotated[int | None, _option("N", "For the shuffles.")] = None,
    encoding: Annotated[
        str | None, _option("E", "The text's encoding, such as cp1250. By default, detected.")
    ] = None,
    sheet: Annotated[str | None, _option("NAME", "The workbook's sheet, where they differ.")] = None,
    report: Report = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """What changed in a table over time, when, by how much, and what went with it?"""
    with working() as progress:
        _check_report(report, force, table)
        result = tee4ehr.open().drift(
            table,
            progress=progress,
            time=time,
            time_format=time_format,
            period=period,
            order=order,
            outcome=outcome,
            outcome_label=outcome_label,
            where=where,
            features=features,
            ignore=ignore,
            categories=categories,
            numbers=numbers,
            person=person,
            still_open=still_open,
            follow_up=follow_up,
            horizon=horizon,
            label=label or (),
            codes=codes,
            adjust=adjust,
            steps=steps,
            reference=reference,
            rule=rule,
            seed=seed,
            encoding=encoding,
            sheet=sheet,
        )
        if report is not None:
            progress(1, "Writing the report")
            result.report(report, force=force)
    _print(result, report, as_json)


@commands.command()
def monitor(
    model: ModelName,
    cohort: CohortName,
    by: Annotated[
        str | None, _option("COLUMN", "A patient column: a date, or a site. By default, the admission date.")
    ] = None,
    period: Annotated[str | None, _option("month|quarter|year", "By default, what suits the dates.")] = None,
    order: Order = None,
    watch: Annotated[
        bool,
        typer.Option(
            "--watch",
            help="Compare appended stays with a fixed baseline, by month. Exit status 3 for a new finding.",
        ),
    ] = False,
    baseline: Annotated[
        str | None,
        _option("FROM..TO", "A watch's baseline, such as 2023-01..2023-12. By default, the first import."),
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Start the watch anew, with a new baseline.")
    ] = False,
    report: Report = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Is a model still right for later patients, or for another site's? And if not, what changed?"""
    if watch:
        with working() as progress:
            for name, given in (("by", by), ("order", order), ("report", report)):
                if given is not None:
                    raise InputError(Option(name), " doesn't go with ", Option("watch"), ".")
            workspace = tee4ehr.open()
            # `open_study` would refuse a feed that is broken badly enough, and that is a finding here.
            study = tee4ehr.Study(workspace, workspace.model(model), workspace.cohort(cohort))
            watched = study.watch(period, baseline=baseline, restart=restart, progress=progress)
            told = watched.to_dict()
        lines = [*simulated_note(study.cohort), *told["cautions"], *told["summary"]]
        show(told, [fill(line, WIDTH, subsequent_indent="  ") for line in lines], as_json)
        raise typer.Exit(NEW_FINDING if watched.new else 0)
    with working() as progress:
        if baseline is not None or restart:
            raise InputError(Option("restart" if restart else "baseline"), " needs ", Option("watch"), ".")
        _check_report(report, force)
        result = open_study(model, cohort).monitor(by, period, order=order, progress=progress)
        if report is not None:
            result.report(report, force=force)
    _print(result, report, as_json)


def _print(result: "DriftResult", report: Path | None, as_json: bool) -> None:
    verdicts: dict[str, str] = {**result.all_verdicts}
    if not result.ordered:
        verdicts = {
            name: "differs" if verdict == "changed" else verdict for name, verdict in verdicts.items()
        }
    blocks = [
        ["These patients are simulated."] * result.simulated,
        [f"{name.capitalize():12}{verdict}" for name, verdict in verdicts.items()],
        [fill(sentence, WIDTH, initial_indent="- ", subsequent_indent="  ") for sentence in result.summary],
        _scores(result),
        _timeline(result),
        [fill(remark, WIDTH, subsequent_indent="  ") for remark in result.remarks],
        [f"Findings: {len(result.findings):,}. --json and --report list them."] * bool(result.findings),
        [f"The report is in {report}."] * (report is not None),
    ]
    text = "\n\n".join("\n".join(block) for block in blocks if block)
    show(result.to_dict(), [text], as_json)


def _check_report(path: Path | None, force: bool, source: str | None = None) -> None:
    from tee4ehr.api.results import report_path

    if path is not None:
        report_path(path, force=force, source=source)


def _timeline(result: "Result") -> list[str]:
    columns = {
        result.noun.capitalize(): result.labels,
        "Rows": [f"{period.rows:,}" for period in result.periods],
    }
    if any(period.open_rows for period in result.periods):
        columns["Still open"] = [f"{period.open_rows:,}" for period in result.periods]
    if result.options.outcome:
        columns["Outcome"] = [
            number(period.outcome_mean, ".4g")
            if period.outcome_rate is None
            else f"{period.outcome_rate:.1%}"
            for period in result.periods
        ]
    if any(period.expected_rate is not None for period in result.periods):
        columns["Expected"] = [number(period.expected_rate, ".1%") for period in result.periods]
    for name, signal in (result.detection.metrics if result.detection else {}).items():
        cells = zip(signal.values, signal.above, strict=True)
        columns[f"{HEADINGS[name]} "] = [number(value, ".4f") + " *"[above] for value, above in cells]
    rows = _aligned(columns)
    return [*rows, "* above the no-drift band"] if result.detection else rows


def _scores(result: "Result") -> list[str]:
    if not (spans := result.model.spans if result.model else ()):
        return []
    intervals = (span.auroc_interval for span in spans)
    return _aligned(
        {
            result.noun.capitalize(): [result.span_label(span) for span in spans],
            "Held out": [f"{span.rows:,}" for span in spans],
            "AUROC": [number(span.auroc) for span in spans],
            "95% interval": [f"{ends[0]:.3f} to {ends[1]:.3f}" if ends else "–" for ends in intervals],
            "Predicted": [number(span.predicted, ".1%") for span in spans],
            "Observed": [f"{span.observed:.1%} ({span.outcomes:,})" for span in spans],
        }
    )


def _aligned(columns: dict[str, list[str]]) -> list[str]:
    padded = [
        [cell.rjust(max(map(len, [title, *cells]))) for cell in (title, *cells)]
        for title, cells in columns.items()
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]
