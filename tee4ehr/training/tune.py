"""A search for better settings, on validation stays, that can be stopped and resumed."""

import hashlib
import json
import math
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from filelock import FileLock, Timeout

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import UNUSED
from tee4ehr.model.losses import process_loss
from tee4ehr.training.loop.run import Run, Trained
from tee4ehr.training.minimum_events import too_few
from tee4ehr.training.models.readout import passes
from tee4ehr.training.options import Options
from tee4ehr.workspace.store import FOLDERS, Workspace
from tee4ehr.workspace.workers import ALONE, Team, Workers

try:
    import optuna
    from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
    from optuna.storages.journal import JournalFileBackend, JournalStorage
    from optuna.trial import TrialState
except ModuleNotFoundError as error:
    raise InputError("Tuning needs Optuna. Install it with: pip install optuna") from error

JOURNAL = "journal.jsonl"
AUROC, NEXT_EVENT = "validation AUROC", "validation next-event loss"
RANDOM_TRIALS = 6
WORTH_SHARING = 150_000
"""Stays × epochs × trials. Less is trained in about the time that local workers need to start."""

Space = dict[str, BaseDistribution]


@dataclass(frozen=True)
class Trial:
    number: int
    """From 1. The first is the recipe as it is, and so has no settings."""
    settings: dict[str, Any]
    value: float | None
    """None where training diverged."""


@dataclass(frozen=True)
class Tuning:
    measure: str
    trials: list[Trial]
    best: Trial
    resumed: int
    """How many trials had been run before."""


def tune(
    workspace: Workspace,
    cohort: Cohort,
    name: str,
    options: Options | None = None,
    trials: int = 20,
    progress: Progress = silent,
    workers: Workers = ALONE,
) -> Tuning:
    """Runs trials until the study has `trials` of them. No model is stored, and no test stay is read."""
    if trials < 1:
        raise InputError("Ask for at least one trial.")
    workspace.check_name("study", name, force=True)
    progress(0, "Reading the stays")
    run = Run(workspace, cohort, options or Options())
    measure = AUROC if run.recipe.architecture.supervised else NEXT_EVENT
    if measure == AUROC and not run.val.judges:
        raise InputError(f"{too_few('the validation stays')} So there is nothing to tune by.")
    space = search_space(run)

    with ExitStack() as held:
        study = held.enter_context(_journal(workspace, name, "maximize" if measure == AUROC else "minimize"))
        identity, fixed = _identity(run, cohort), {}
        if study.trials and "guide_weight" not in study.user_attrs["identity"]["settings"][0]:
            # A study of 0.1.0 was unguided, and goes on so.
            del identity["settings"][0]["guide_weight"]
            fixed = {"guide_weight": 0}
        _check_same(study, identity)
        resumed, team = len(study.trials), None
        work = len(run.train) * run.recipe.epochs * (trials - resumed)
        large = work > WORTH_SHARING and trials - resumed > 1 and run.device.type == "cpu"
        if work > 0 and workers.share(large=large):
            team = held.enter_context(workers.team(workspace))
        for known, numbers in _rounds(resumed, trials):
            proposed = [_propose(study, known, space, run.options.seed + at) if at else {} for at in numbers]
            whole = [settings | fixed for settings in proposed]
            if team:
                progress(numbers.start / trials, f"Trials {numbers.start + 1} to {numbers.stop} of {trials}")
                values = team.in_order(_try_named, _named(team, run, cohort, whole))
            else:
                steps = (_of_trial(progress, at, trials) for at in numbers)
                values = map(partial(_try, run), whole, steps)
            for settings, value in zip(proposed, values, strict=True):
                # A trial is written whole, once it has ended, so a kill leaves none half run.
                study.add_trial(
                    optuna.trial.create_trial(
                        state=TrialState.FAIL if value is None else TrialState.COMPLETE,
                        value=value,
                        params=settings,
                        distributions={setting: space[setting] for setting in settings},
                    )
                )
                progress(len(study.trials) / trials, f"Finished {len(study.trials)} of {trials} trials")
        found = [Trial(trial.number + 1, trial.params, trial.value) for trial in study.trials]
        return Tuning(measure, found, found[study.best_trial.number], resumed)


def search_space(run: Run) -> Space:
    """The settings that this network uses and that the user didn't fix."""
    recipe, config, variant = run.recipe, run.recipe.architecture, run.options.chosen_variant
    frozen = bool(run.pretrained or (variant and variant.transfer))
    space: Space = {
        "learning_rate": FloatDistribution(5e-4, 1e-2, log=True),
        "batch_size": CategoricalDistribution((16, 32, 64, 128)),
        "weight_decay": FloatDistribution(1e-3, 0.5, log=True),
    }
    if config.tee and not run.pretrained:
        space["layers"] = CategoricalDistribution((1, 2, 3, 4))
        space["feed_forward"] = CategoricalDistribution((32, 64, 128))
        space["dropout"] = FloatDistribution(0, 0.3)
    if config.dam:
        space["state_width"] = CategoricalDistribution((32, 64, 128))
        space["observation_dropout"] = FloatDistribution(0, 0.7)
    if config.supervised:
        space["head_decay"] = FloatDistribution(0.05, 2, log=True)
        space["head_dropout"] = FloatDistribution(0, 0.5)
    if config.supervised and config.loss and recipe.process_weight and not frozen:
        space["process_weight"] = FloatDistribution(0.2, 5, log=True)
    return {name: choices for name, choices in space.items() if name not in run.options.settings}


def _rounds(done: int, trials: int) -> Iterator[tuple[int, range]]:
    """The trials that may run at once, each time with how many earlier ones they are proposed from.

    Rounds don't depend on the workers or on where a study was stopped, and so neither do its trials.
    """
    start = 0
    while start < trials:
        end = start + max(RANDOM_TRIALS, start // 2)
        if numbers := range(max(start, done), min(end, trials)):
            yield start, numbers
        start = end


def _propose(study: optuna.Study, known: int, space: Space, seed: int) -> dict[str, Any]:
    sampler = optuna.samplers.TPESampler(
        seed=seed % 2**32, n_startup_trials=RANDOM_TRIALS, multivariate=False
    )
    scratch = optuna.create_study(direction=study.direction, sampler=sampler)
    scratch.add_trials(study.trials[:known])
    proposed = scratch.ask(space).params.items()
    return {name: float(f"{value:.2g}") if isinstance(value, float) else value for name, value in proposed}


def _named(team: Team, run: Run, cohort: Cohort, proposed: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The trials as tasks. Workers see only the workspace, so a file of splits is copied there."""
    options = run.options
    if options.splits:
        copy = shutil.copy(options.splits, team.folder / f"splits-{options.splits.name}")
        options = options.model_copy(update={"splits": copy})
    shared = {"cohort": cohort.name, "options": options.model_dump_json()}
    shared["identity"] = json.dumps(_identity(run, cohort))
    return [shared | {"settings": settings} for settings in proposed]


def _try_named(workspace: Workspace, folder: Path, settings: dict[str, Any], **shared: str) -> float | None:
    return _try(_prepared(workspace, **shared), settings, silent)


@lru_cache(maxsize=1)
def _prepared(workspace: Workspace, cohort: str, options: str, identity: str) -> Run:
    stays = workspace.cohort(cohort)
    run = Run(workspace, stays, Options.model_validate_json(options))
    if json.dumps(_identity(run, stays)) != identity:
        raise InputError(
            "A worker finds other data or settings than the study's. Check that it runs this version."
        )
    return run


def _try(run: Run, settings: dict[str, Any], progress: Progress) -> float | None:
    try:
        return _measure(run, run.network(run.recipe.changed(settings), run.options.seed, progress))
    except InputError:
        if not settings:
            raise
        return None


@torch.no_grad()
def _measure(run: Run, trained: Trained) -> float | None:
    """Not the validation loss, which a trial could lower just by giving a term less weight."""
    network = trained.network
    if network.config.supervised or network.process is None:
        return trained.history[trained.chosen_epoch - 1].auroc
    total = sum(
        process_loss(network.process, output, batch).item() * len(rows)
        for rows, batch, output in passes(network, run.val.shards())
    )
    return total / len(run.val) if math.isfinite(total) else None


def _of_trial(progress: Progress, done: int, trials: int) -> Progress:
    step = part(progress, done / trials, (done + 1) / trials)
    return lambda fraction, message: step(fraction, f"Trial {done + 1} of {trials}. {message}")


def _identity(run: Run, cohort: Cohort) -> dict[str, Any]:
    """All that a trial's value depends on, but the device.

    A split counts by its content, not its path: by the roles of the stays that last the window.
    """
    variant, recipe = run.options.chosen_variant, run.recipe
    # A trial is the network's alone, so who chooses the trees' weight doesn't matter.
    settings = recipe.model_dump(mode="json") | {"tree_weight": recipe.tree_weight or 0.0}
    if not recipe.degraded:
        del settings["degraded"]
    return {
        "data": cohort.fingerprint,
        "split": hashlib.sha256(",".join(np.where(cohort.eligible, run.roles, UNUSED)).encode()).hexdigest(),
        "seed": run.options.seed,
        "variant": variant and variant.title,
        "pretrained model": run.pretrained and run.pretrained.fingerprint,
        "settings": [settings, sorted(run.options.settings)],
    }


def _check_same(study: optuna.Study, identity: dict[str, Any]) -> None:
    if not study.trials:
        study.set_user_attr("identity", identity)
    before = study.user_attrs["identity"]
    if changed := [what for what, value in identity.items() if before.get(what) != value]:
        raise InputError(
            f"The study '{study.study_name}' began otherwise, so its trials can't be compared with new ones. "
            f"What differs: {', '.join(changed)}. Resume it as it began, or choose another name."
        )


@contextmanager
def _journal(
    workspace: Workspace, name: str, direction: Literal["minimize", "maximize"]
) -> Iterator[optuna.Study]:
    folder = workspace.folder(FOLDERS["study"]) / name
    folder.mkdir(mode=0o700, exist_ok=True)
    # The system frees this lock at a kill. Optuna's own would stay, and hold up the next run.
    lock: Any = FileLock(folder / "lock", blocking=False)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        with lock:
            with (folder / JOURNAL).open("a+b") as file:
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)  # a kill can leave half a line
            try:
                storage = JournalStorage(JournalFileBackend(str(folder / JOURNAL), lock))
            except (ValueError, KeyError) as error:
                raise InputError(f"The study '{name}' is damaged. Choose another name.") from error
            study = optuna.create_study(
                storage=storage, study_name=name, direction=direction, load_if_exists=True
            )
            if not study.trials and study.direction.name.lower() != direction:
                optuna.delete_study(study_name=name, storage=storage)
                study = optuna.create_study(storage=storage, study_name=name, direction=direction)
            yield study
    except Timeout as error:
        raise InputError(f"The study '{name}' is running already.") from error
