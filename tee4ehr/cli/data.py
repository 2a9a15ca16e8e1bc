"""Downloading public data."""

from typing import Annotated

import typer

from drift.progress import part
from tee4ehr.cli.console import Force, Json, show, working
from tee4ehr.cli.importing import imported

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
    from tee4ehr.analysis.importing import import_cohort
    from tee4ehr.readers.downloads import download, find_source
    from tee4ehr.workspace.store import Workspace

    workspace, name, cohort = Workspace.open(), name or source, None
    with working() as progress:
        found = find_source(source)
        if found.cohort:
            workspace.check_name("cohort", name, force=force)
            path = download(workspace, source, part(progress, 0, 0.6), mirror)
            cohort = import_cohort(workspace, path, name, progress=part(progress, 0.6, 1), force=force)
        else:
            path = download(workspace, source, progress, mirror)
    result = {"source": source, "path": str(path), "notice": found.notice, "credit": found.credit}
    lines = [f"Saved as {path}", found.notice, found.credit]
    if cohort is not None:
        counts, summary = imported(cohort)
        result, lines = result | counts, lines + summary
    show(result, lines, as_json)
