"""Getting data in."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drift.progress import Progress, part
from tee4ehr.cli.console import Force, Json, show, working

if TYPE_CHECKING:
    from tee4ehr.cohort import Cohort
    from tee4ehr.workspace.store import Workspace

commands = typer.Typer()


@commands.command("download")
def download_source(
    source: Annotated[str, typer.Argument(metavar="{physionet2012,nhds}", help="The public data set.")],
    name: Annotated[
        str | None, typer.Option(metavar="COHORT", help="What to call the cohort, if not physionet2012.")
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", envvar="TEE4EHR_MIRROR", help="A web folder with copies of the files."),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Download a public data set and check it. physionet2012 is then imported as a cohort."""
    from tee4ehr.readers.downloads import download, find_source
    from tee4ehr.workspace.store import Workspace

    workspace, name, cohort = Workspace.open(), name or source, None
    with working() as progress:
        found = find_source(source)
        if found.cohort:
            workspace.check_name("cohort", name, force=force)
            path = download(workspace, source, part(progress, 0, 0.6), mirror)
            cohort = _import(workspace, path, name, force, part(progress, 0.6, 1))
        else:
            path = download(workspace, source, progress, mirror)
    result = {"source": source, "path": str(path), "notice": found.notice, "credit": found.credit}
    lines = [f"Saved as {path}", found.notice, found.credit]
    if cohort is not None:
        result, lines = result | _counts(cohort), lines + _summary(cohort)
    show(result, lines, as_json)


@commands.command("import")
def import_cohort(
    path: Annotated[
        Path,
        typer.Argument(
            help="PhysioNet 2012 or 2019, event sequences in EasyTPP's JSON, "
            "or a table with the columns patient_id, time, variable and value."
        ),
    ],
    name: Annotated[str, typer.Option(metavar="COHORT", help="What to call the cohort.")],
    patients: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="For a long table: patient_id, outcome and facts known at admission."
        ),
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="landmark|published",
            help="For PhysioNet 2019: predict at hour 12 (the default), or at each record's end, as published.",
        ),
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Import patient records as a cohort. The format is recognised from the path."""
    from tee4ehr.workspace.store import Workspace

    with working() as progress:
        cohort = _import(Workspace.open(), path, name, force, progress, protocol, patients)
    show(_counts(cohort), _summary(cohort), as_json)


def _import(
    workspace: "Workspace",
    path: Path,
    name: str,
    force: bool,
    progress: Progress,
    protocol: str | None = None,
    patients: Path | None = None,
) -> "Cohort":
    from tee4ehr.readers import ImportOptions, read

    workspace.check_name("cohort", name, force=force)
    draft = read(path, part(progress, 0, 0.6), ImportOptions.of(protocol=protocol, patients=patients))
    progress(0.6, "Storing the cohort")
    return workspace.add_cohort(name, draft, force=force)


def _counts(cohort: "Cohort") -> dict[str, Any]:
    keys = {"patients", "observations", "events", "outcome_rate", "dropped"}
    return {"cohort": cohort.name, **cohort.manifest.model_dump(include=keys)}


def _summary(cohort: "Cohort") -> list[str]:
    manifest, outcomes = cohort.manifest, cohort.patients["outcome"]
    lines = [
        f"The cohort '{cohort.name}' has {manifest.patients:,} stays, "
        f"{manifest.observations:,} observations and {manifest.events:,} events."
    ]
    if known := outcomes.count():
        lines.append(
            f"{outcomes.sum():,.0f} of {known:,} ({outcomes.mean():.1%}) {cohort.settings.outcome_label}."
        )
    if not cohort.eligible.all():
        at_risk = outcomes[cohort.eligible]
        line = f"Models take the {len(at_risk):,} stays still at risk at hour {cohort.settings.window:g}"
        if at_risk.count():
            line += f", of which {at_risk.sum():,.0f} ({at_risk.mean():.1%}) later {cohort.settings.outcome_label}"
        lines.append(f"{line}.")
    if known < len(cohort):
        lines.append(f"No outcome was found for {len(cohort) - known:,} stays.")
    if manifest.dropped:
        lines += ["Rows left out:", *(f"{rows:>9,}  {reason}" for reason, rows in manifest.dropped.items())]
    return lines
