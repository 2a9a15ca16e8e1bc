"""The arguments that name things in the workspace."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tee4ehr.cohort import Cohort
    from tee4ehr.training.models import Model
    from tee4ehr.workspace import Workspace

ModelName = Annotated[str, typer.Argument(metavar="MODEL", help="A model in the workspace.")]
CohortName = Annotated[str, typer.Argument(metavar="COHORT", help="A cohort in the workspace.")]


def open_pair(model: str, cohort: str) -> tuple["Workspace", "Model", "Cohort"]:
    """Also says, on standard error, what the model can't read of the cohort."""
    from tee4ehr.training.models import load_model
    from tee4ehr.workspace import Workspace

    workspace = Workspace.open()
    trained, stays = load_model(workspace, model), workspace.cohort(cohort)
    for sentence in trained.match(stays).sentences:
        print(sentence, file=sys.stderr)
    return workspace, trained, stays


def simulated_note(cohort: "Cohort") -> list[str]:
    return ["These patients are simulated."] if cohort.settings.simulated else []
