"""Drift from the shell."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from tee4ehr.cli.console import Json, Where, number, show, working

if TYPE_CHECKING:
    from drift.result import Result

commands = typer.Typer()

HEADINGS = {
    "jensen_shannon": "JSD",
    "centroid": "Centroid",
    "pca": "PCA",
    "autoencoder": "Autoencoder",
    "classifier": "Classifier",
}


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


@commands.command("drift")
def drift(
    table: Annotated[
        str, typer.Argument(help="A CSV, Excel or Parquet file; a cohort; or nhds, or its folder.")
    ],
    time: Annotated[str | None, _option("COLUMN", "Dates, or labels that name the periods.")] = None,
    time_format: Annotated[str | None, _option("F", "How the dates are spelled, as in %d/%m/%Y.")] = None,
    period: Annotated[str | None, _option("month|quarter|year", "By default, what suits the dates.")] = None,
    outcome: Annotated[
        str | None, _option("COLUMN[=VALUE]", "An event, or without a value a number.")
    ] = None,
    where: Where = None,
    features: Annotated[str | None, _option("A,B", "Only these columns. Patterns such as lab* work.")] = None,
    ignore: Annotated[str | None, _option("A,B", "Leave these columns out.")] = None,
    categories: Annotated[str | None, _option("A,B", "Columns whose numbers are labels.")] = None,
    numbers: Annotated[str | None, _option("A,B", "Columns that are amounts, despite few values.")] = None,
    person: Annotated[str | None, _option("COLUMN", "Who a row is about, if people come back.")] = None,
    codes: Annotated[
        list[str] | None, _option("GLOB:SYSTEM", "Columns of codes: icd9, icd9-procedure, icd10 or text.")
    ] = None,
    steps: Annotated[str | None, _option("1", "The steps to run. 1 is detection.")] = None,
    reference: Annotated[
        str | None, _option("first|previous|PERIOD", "What each period is compared with.")
    ] = None,
    rule: Annotated[str | None, _option("shuffle|2sd", "Bands from shuffled rows, or mean + 2 SD.")] = None,
    seed: Annotated[int | None, _option("N", "For the shuffles.")] = None,
    as_json: Json = False,
) -> None:
    """Did a table change over time, when, and in which columns?"""
    from drift import analyse
    from tee4ehr.analysis.drift_sources import open_source
    from tee4ehr.workspace.store import Workspace

    with working() as progress:
        progress(0, "Reading the table")
        source = open_source(Workspace.open(), table)
        options = source.options(
            time=time,
            time_format=time_format,
            period=period,
            outcome=outcome,
            where=where,
            features=features,
            ignore=ignore,
            categories=categories,
            numbers=numbers,
            person=person,
            codes=codes,
            steps=steps,
            reference=reference,
            rule=rule,
            seed=seed,
        )
        result = analyse(source.frame, options, progress=progress)
    lines = [*["These patients are simulated."] * source.simulated, *result.summary, "", *_timeline(result)]
    show(result.to_dict() | {"simulated": source.simulated}, [*lines, "", *result.remarks], as_json)


def _timeline(result: "Result") -> list[str]:
    columns = {"Period": result.labels, "Rows": [f"{period.rows:,}" for period in result.periods]}
    if result.options.outcome:
        columns["Outcome"] = [
            number(period.outcome_mean, ".4g")
            if period.outcome_rate is None
            else f"{period.outcome_rate:.1%}"
            for period in result.periods
        ]
    for name, signal in (result.detection.metrics if result.detection else {}).items():
        cells = zip(signal.values, signal.above, strict=True)
        columns[f"{HEADINGS[name]} "] = [number(value, ".4f") + " *"[above] for value, above in cells]
    padded = [
        [cell.rjust(max(map(len, [title, *cells]))) for cell in (title, *cells)]
        for title, cells in columns.items()
    ]
    return [*("  ".join(row).rstrip() for row in zip(*padded, strict=True)), "* above the band"]
