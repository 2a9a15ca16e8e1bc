"""What the user's workspace holds, and the steps that remove a cohort of it."""

import shutil
from contextlib import suppress
from functools import partial

from drift.errors import InputError
from tee4ehr.analysis import subgroup_store
from tee4ehr.analysis.erasing.erasure import Step
from tee4ehr.analysis.watching.store import remove_watches, watch_files
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model, load_model
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.store import Kind


def own_cohorts(workspace: Workspace) -> tuple[list[list[Cohort]], list[str]]:
    """The user's cohorts, grouped by their records, and the names of those that can't be opened."""
    groups: dict[object, list[Cohort]] = {}
    damaged = []
    for name in workspace.own_names("cohort"):
        try:
            cohort = workspace.cohort(name)
        except InputError:
            damaged.append(name)
        else:
            groups.setdefault(cohort.records.parts[0].folder, []).append(cohort)
    return list(groups.values()), damaged


def own_models(workspace: Workspace) -> list[Model]:
    """Those that open."""
    models = []
    for name in workspace.own_names("model"):
        with suppress(InputError):
            models.append(load_model(workspace, name))
    return models


def cohort_steps(workspace: Workspace, name: str, cohort: Cohort | None, *, last: bool) -> list[Step]:
    steps = [*result_steps(workspace, "cohort", name), *watch_steps(workspace, "cohort", name)]
    if searches := _searches(workspace, cohort) if cohort else []:
        what = f"The searches for settings on it: {quoted(searches)}."
        steps.append(Step(what, partial(workspace.remove, "study", *searches)))
    folder = workspace.folder(subgroup_store.FOLDER) / name
    if folder.exists():
        what = f"The saved subgroups of '{name}': {len(list(folder.glob('*.json'))):,}."
        steps.append(Step(what, partial(shutil.rmtree, folder)))
    size = f" of {len(cohort.records):,} stays" if cohort else ""
    what = f"The cohort '{name}'" + (f", and its records{size}." if last else ".")
    return [*steps, Step(what, partial(workspace.remove, "cohort", name))]


def result_steps(workspace: Workspace, kind: Kind, name: str) -> list[Step]:
    def remove() -> None:
        workspace.remove("derived", *workspace.results_of(kind, name))

    return [Step(f"The stored results of '{name}': risks, maps, attention, scores and drift.", remove)]


def watch_steps(workspace: Workspace, kind: Kind, name: str) -> list[Step]:
    step = Step(
        f"The watches on '{name}', with their history.", partial(remove_watches, workspace, kind, name)
    )
    return [step] if watch_files(workspace, kind, name) else []


def _searches(workspace: Workspace, cohort: Cohort) -> list[str]:
    """A search's journal holds the fingerprint of its cohort."""
    return [
        name
        for name in workspace.own_names("study")
        for file in (workspace.folder("studies") / name).glob("*.jsonl")
        if cohort.fingerprint.encode() in file.read_bytes()
    ]


def quoted(names: list[str]) -> str:
    return ", ".join(f"'{name}'" for name in names)
