"""Getting a model and a cohort ready for the pages."""

from typing import Annotated

import typer

from tee4ehr.cli.console import Json, show, working

commands = typer.Typer()

Umap = Annotated[bool, typer.Option("--umap", help="Draw the UMAP map as well as the t-SNE one.")]


@commands.command()
def prepare(model: str, cohort: str, umap: Umap = False, as_json: Json = False) -> None:
    """Compute and store the scores, embeddings, attention and maps that the app shows."""
    from tee4ehr.analysis.maps import FIRST_METHOD, METHODS
    from tee4ehr.analysis.prepare import prepare as prepare_results
    from tee4ehr.training.models import load_model
    from tee4ehr.workspace import Workspace

    with working() as progress:
        workspace = Workspace.open()
        results = prepare_results(
            workspace,
            load_model(workspace, model),
            workspace.cohort(cohort),
            progress,
            methods=METHODS if umap else [FIRST_METHOD],
        )
    stays = len(results.embeddings.rows)
    show(
        {"model": model, "cohort": cohort, "patients": stays, "maps": list(results.maps)},
        [f"{stays:,} stays of '{cohort}' are ready to explore with '{model}'. Open them with `tee4ehr app`."],
        as_json,
    )
