"""Getting a cohort out."""

from pathlib import Path
from typing import Annotated

import typer

from tee4ehr.cli.console import Json, show, working

commands = typer.Typer()


@commands.command("export")
def export_cohort(
    cohort: Annotated[str, typer.Argument(help="The cohort's name.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder.")],
    form: Annotated[
        str, typer.Option("--format", metavar="long|wide|meds", help="How to write it.")
    ] = "long",
    as_json: Json = False,
) -> None:
    """Write a cohort's observations and patients to a folder that `import` reads back."""
    from tee4ehr.workspace.store import Workspace
    from tee4ehr.writers import export

    with working() as progress:
        found = Workspace.open().cohort(cohort)
        files = export(found, form, out, progress)
    counts = found.manifest.model_dump(include={"patients", "observations", "events"})
    result = {"cohort": cohort, "format": form, "files": [str(file) for file in files], **counts}
    show(
        result, [f"Wrote {len(found):,} stays and {counts['observations']:,} observations to {out}."], as_json
    )
