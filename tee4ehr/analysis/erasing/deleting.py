"""Deleting a cohort, a model or some columns, with all that was derived from them."""

import re
from collections.abc import Sequence
from functools import partial

from drift.errors import InputError
from drift.tables import find_column
from tee4ehr.analysis.erasing.erasure import AUDIT_LOG, Erasure, Step, planned
from tee4ehr.analysis.erasing.holdings import (
    cohort_steps,
    own_cohorts,
    own_models,
    quoted,
    result_steps,
    watch_steps,
)
from tee4ehr.analysis.subgroup_store import StoredFile, stored_files
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.rewriting import write_without
from tee4ehr.training.models import Model
from tee4ehr.training.models.rosters import changing_model
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.store import Kind

NEEDED = ("patient_id", "end_hour", "outcome")


@planned
def model_deletion(workspace: Workspace, name: str) -> Erasure:
    _check_own(workspace, "model", name)
    return Erasure(workspace, f"Delete the model '{name}'", _model_steps(workspace, name))


@planned
def cohort_deletion(workspace: Workspace, name: str, *, with_models: bool = False) -> Erasure:
    """A damaged cohort can be deleted too."""
    _check_own(workspace, "cohort", name)
    groups, unreadable = own_cohorts(workspace)
    group = _sharing_records(groups, name)
    cohort = next((each for each in group if each.name == name), None)
    trained = [model.name for model in own_models(workspace) if _trained_on(model, name, cohort)]
    erasure = Erasure(workspace, f"Delete the cohort '{name}'", models=[] if with_models else trained)
    for model in trained if with_models else ():
        erasure.steps += _model_steps(workspace, model)
    others = [each.name for each in group if each.name != name]
    erasure.steps += cohort_steps(workspace, name, cohort, last=not others)
    if others:
        erasure.left.append(f"Its records stay, since these cohorts use them: {quoted(others)}.")
    elif damaged := [each for each in unreadable if each != name]:
        erasure.left.append(
            f"Its records may stay until these damaged cohorts are deleted: {quoted(damaged)}."
        )
    if erasure.models:
        erasure.left.append(
            f"The models that were trained on it stay, each with a roster of its stays' ids, "
            f"outcomes and first values: {quoted(trained)}."
        )
    erasure.left.append(AUDIT_LOG)
    return erasure


def column_removal(workspace: Workspace, cohort: Cohort, names: Sequence[str]) -> Erasure:
    """From the records, and so from every cohort on them."""
    _check_own(workspace, "cohort", cohort.name)
    columns = [find_column(cohort.records.patients, name) for name in names]
    if needed := [name for name in columns if name in NEEDED]:
        raise InputError(f"Every cohort needs the column {quoted(needed)}.")
    groups, _ = own_cohorts(workspace)
    group = _sharing_records(groups, cohort.name)
    for each in group:
        outcome = (each.task.outcome or "").partition("=")[0].strip().casefold()
        used = {criterion.column.casefold() for criterion in each.criteria} | {outcome}
        if taken := [name for name in columns if name.casefold() in used]:
            raise InputError(f"The cohort '{each.name}' is defined by {quoted(taken)}. Delete it first.")
    steps = [step for each in group for step in result_steps(workspace, "cohort", each.name)]
    steps.append(
        Step("Their values in subgroups' names.", partial(_unquote_subgroups, workspace, group, columns))
    )
    rewrite = partial(workspace.rewrite, cohort, partial(write_without, columns=columns))
    return Erasure(workspace, "Remove columns", [*steps, Step(f"The columns {quoted(columns)}.", rewrite)])


def _model_steps(workspace: Workspace, name: str) -> list[Step]:
    def remove() -> None:
        with changing_model(workspace, name):
            workspace.remove("model", name)

    last = Step(f"The model '{name}', and the list of its stays.", remove)
    return [*result_steps(workspace, "model", name), *watch_steps(workspace, "model", name), last]


def _check_own(workspace: Workspace, kind: Kind, name: str) -> None:
    if name not in workspace.own_names(kind):
        if workspace.find(kind, name) and name in workspace.names(kind):
            raise InputError(f"The {kind} '{name}' comes with the app, and holds none of your data.")
        raise InputError(
            f"There is no {kind} called '{name}'. Yours are: {', '.join(workspace.own_names(kind)) or 'none'}."
        )


def _sharing_records(groups: list[list[Cohort]], name: str) -> list[Cohort]:
    return next((group for group in groups if name in [each.name for each in group]), [])


def _trained_on(model: Model, name: str, cohort: Cohort | None) -> bool:
    """The name alone isn't enough: other patients may have been imported under it."""
    if any(_trained_on(each, name, cohort) for each in model.ancestors):
        return True
    if cohort is None:
        return model.card.cohort == name
    return model.is_own(cohort) or (model.card.cohort == name and model.trained_on(cohort))


def _unquote_subgroups(workspace: Workspace, cohorts: list[Cohort], columns: list[str]) -> None:
    """A subgroup's origin quotes the values that it was chosen by, and may be its name too."""
    titles = [each.casefold() for name in columns for each in (name, cohorts[0].settings.column_title(name))]
    for file in stored_files(workspace):
        record = file.record
        quotes = any(
            re.search(rf"(?<!\w){re.escape(each)}(?!\w)", record.origin.casefold()) for each in titles
        )
        if quotes and file.cohort in [each.name for each in cohorts]:
            name = f"Subgroup {file.path.stem}" if record.name in record.origin else record.name
            changes = {"name": name, "origin": "Chosen by a column that was removed"}
            StoredFile(file.path, record.model_copy(update=changes)).save(workspace)
