"""Searching for better training settings."""

import shlex
from dataclasses import asdict
from typing import Annotated

import typer

from tee4ehr.cli.console import Json, Processes, Scheduler, Where, number, show, working
from tee4ehr.cli.models import (
    Device,
    Epochs,
    Loss,
    Preset,
    SelfSupervised,
    Set,
    Split,
    Splits,
    Variant,
    settings,
)
from tee4ehr.cli.names import CohortName, simulated_note

commands = typer.Typer()


@commands.command()
def tune(
    cohort: CohortName,
    name: Annotated[
        str, typer.Option(metavar="STUDY", help="What to call the study. An existing one resumes.")
    ],
    trials: Annotated[int, typer.Option(help="Trials in all, with those already run.")] = 20,
    splits: Splits = None,
    split: Split = None,
    where: Where = None,
    epochs: Epochs = None,
    seed: int = 0,
    preset: Preset = "default",
    variant: Variant = None,
    loss: Loss = None,
    self_supervised: SelfSupervised = False,
    pretrained: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Take this model's TEE, frozen.")
    ] = None,
    assignments: Set = None,
    device: Device = "cpu",
    processes: Processes = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Search for better settings on the validation stays, and print the command that trains with them."""
    with working() as progress:
        from tee4ehr.training.flags import flags
        from tee4ehr.training.options import Options
        from tee4ehr.training.tune import tune
        from tee4ehr.workspace import Workspace
        from tee4ehr.workspace.workers import Workers

        workspace = Workspace.open()
        options = Options(
            preset=preset,
            variant=variant,
            loss=loss,
            self_supervised=self_supervised,
            pretrained=pretrained,
            epochs=epochs,
            settings=settings(assignments),
            seed=seed,
            splits=splits and splits.resolve(),
            split=split,
            where=tuple(where or ()),
            device=device,
        )
        stays = workspace.cohort(cohort)
        study = tune(workspace, stays, name, options, trials, progress, Workers(processes, scheduler))
    best = options.model_copy(update={"settings": options.settings | study.best.settings})
    command = shlex.join(["tee4ehr", "train", cohort, "--name", name, *flags(best)])
    diverged = sum(trial.value is None for trial in study.trials)
    lines = [
        *simulated_note(stays),
        f"Trials in '{name}': {len(study.trials)} ({study.resumed} run earlier, {diverged} diverged).",
        f"The best is trial {study.best.number}, with a {study.measure} of {number(study.best.value)}; "
        f"trial 1, with no setting changed, has {number(study.trials[0].value)}.",
        "The best of many trials flatters itself, so judge the model by `tee4ehr evaluate`. Train it with:",
        command,
    ]
    facts = {"study": name, "simulated": stays.settings.simulated, "command": command}
    show(facts | asdict(study), lines, as_json)
