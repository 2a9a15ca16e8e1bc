"""Removing one person from all that the workspace holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from drift.errors import InputError
from tee4ehr.analysis.erasing.erasure import AUDIT_LOG, Erasure, Step, planned
from tee4ehr.analysis.erasing.holdings import cohort_steps, own_cohorts, own_models, quoted
from tee4ehr.analysis.erasing.person import COLUMNS, IdOf, Listing, Person, person_with
from tee4ehr.analysis.erasing.uploaded_rows import plan_uploads
from tee4ehr.analysis.subgroup_store import StoredFile, stored_files
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.rewriting import write_without
from tee4ehr.cohort.splits import TRAIN, VAL
from tee4ehr.training.models import Model, replace_roster
from tee4ehr.training.models.rosters import read_roster
from tee4ehr.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Holder:
    """Some records with the cohorts on them, or a model's roster."""

    listing: Listing
    cohorts: list[Cohort]
    model: Model | None = None

    @property
    def names(self) -> list[str]:
        """Of the cohorts that its stays are, or came from."""
        return [self.model.card.cohort] if self.model else [each.name for each in self.cohorts]

    @property
    def title(self) -> str:
        return f"the model '{self.model.name}'" if self.model else f"the records of {quoted(self.names)}"


@planned
def forgetting(workspace: Workspace, cohort: str, given: str, id_of: IdOf | None = None) -> Erasure:
    """`given` is the id of a person of the cohort, or of one of their stays. Elsewhere, evidence has to show them."""
    holders, damaged = _holders(workspace)
    home, person = _start(workspace, holders, cohort, given.strip(), id_of)
    others = [each for each in holders if each is not home and len(person.namesakes(each.listing))]
    same = [each for each in others if person.is_in(each.listing, same_source=each.names[0] in home.names)]
    person = replace(
        person, rows=pd.concat([person.rows, *(person.namesakes(each.listing) for each in same)])
    )
    same += [each for each in holders if each not in (home, *same) and person.is_in(each.listing)]

    erasure = Erasure(workspace, f"Forget '{given}' of '{cohort}'", patients=sorted(person.stays))
    results = Step(
        "All stored results. Each is computed again when needed.", partial(_clear_results, workspace)
    )
    names = {name for each in (home, *same) for name in each.names}
    erasure.steps += [results, *_subgroup_steps(workspace, names, person)]
    plan_uploads(erasure, person)
    for each in (*reversed(same), home):  # The named cohort is last, so that a second run finds the person.
        rows = person.namesakes(each.listing)
        if each.model:
            _plan_roster(erasure, each.model, set(rows["patient_id"]))
        else:
            erasure.steps += _record_steps(workspace, each, Person(rows, person.simulated))
    if erasure.models:
        erasure.left.append(
            f"These models learnt from the person, or were chosen with their stays: {quoted(erasure.models)}. "
            "Train them again, or delete them, if that has to go too."
        )
    erasure.left += [
        f"The id also occurs in {each.title}, where nothing shows that it is this person's. If it is, forget it there."
        for each in others
        if each not in same
    ]
    if damaged:
        erasure.left.append(
            f"These are damaged, so they could not be searched: {quoted(damaged)}. Delete them."
        )
    erasure.left.append(AUDIT_LOG)
    return erasure


def _holders(workspace: Workspace) -> tuple[list[Holder], list[str]]:
    """Also the names of the cohorts and models that can't be opened."""
    (groups, damaged), models = own_cohorts(workspace), own_models(workspace)
    holders = [Holder(Listing.of_records(group[0]), group) for group in groups]
    for model in (each for own in models for each in (own, *own.ancestors)):
        if file := model.roster_file:
            holders.append(
                Holder(Listing.of_roster(read_roster(file, model.name), model.card.simulated), [], model)
            )
    return holders, damaged + sorted(set(workspace.own_names("model")) - {model.name for model in models})


def _start(
    workspace: Workspace, holders: list[Holder], cohort: str, given: str, id_of: IdOf | None
) -> tuple[Holder, Person]:
    """In the cohort's records or, if those are gone or were replaced, in the roster of one of its models."""
    if id_of not in (None, *COLUMNS):
        raise InputError(f"An id is of a person or of a stay, and not of '{id_of}'.")
    named = [each for each in holders if cohort in each.names]
    for holder in named:
        if person := person_with(holder.listing, given, id_of):
            return holder, person
    if not named and not workspace.owns(workspace.cohort(cohort).folder):
        raise InputError(f"The cohort '{cohort}' comes with the app, and holds none of your data.")
    raise InputError(f"No stay or person of '{cohort}' has the id '{given}'.")


def _clear_results(workspace: Workspace) -> None:
    """Any of them may be of an earlier import that had the person, and so may records that no cohort uses."""
    workspace.remove("derived", *workspace.own_names("derived"))
    workspace.remove("cohort")


def _record_steps(workspace: Workspace, holder: Holder, person: Person) -> list[Step]:
    """A cohort that has nobody else is deleted."""
    emptied = [
        each for each in holder.cohorts if len(each) and each.patients["patient_id"].isin(person.stays).all()
    ]
    left = [each for each in holder.cohorts if each not in emptied]
    steps = [step for each in emptied for step in cohort_steps(workspace, each.name, each, last=not left)]
    if not left:
        return steps

    def rewrite() -> None:
        for cohort in left:
            _unname_criteria(workspace, cohort, person)
        blanks = dict.fromkeys(_columns_of_ids(left[0].records.patients), person.ids)
        workspace.rewrite(left[0], partial(write_without, stays=person.stays, cells=blanks))

    rows = person.rows
    stays = ", ".join(rows["patient_id"] + rows["admitted"].dt.strftime(" (admitted %Y-%m-%d)").fillna(""))
    who = "".join(f" of the person {each}" for each in rows["person_id"].dropna().unique()[:1])
    return [*steps, Step(f"From {holder.title}, the stays{who}: {stays}.", rewrite)]


def _columns_of_ids(patients: pd.DataFrame) -> list[str]:
    """Text columns that refer to other stays or people, as a mother's id does. Superseded rows may name them too."""
    ids = pd.concat(patients[name] for name in COLUMNS.values() if name in patients)
    texts = patients.drop(columns="patient_id").select_dtypes(["str", "category", "object"])
    return [name for name in texts if (cells := texts[name].dropna()).isin(ids).sum() > len(cells) / 2]


def _unname_criteria(workspace: Workspace, cohort: Cohort, person: Person) -> None:
    """As in `patient_id=17,18`."""
    where = tuple(
        person.unnamed(text, all_are_ids=criterion.column in COLUMNS.values()) if criterion.values else text
        for text, criterion in zip(cohort.task.where, cohort.criteria, strict=True)
    )
    if where != cohort.task.where:
        workspace.add_task(cohort.name, cohort, cohort.task.model_copy(update={"where": where}), force=True)


def _plan_roster(erasure: Erasure, model: Model, stays: set[str]) -> None:
    assert model.roster_file is not None
    roster = read_roster(model.roster_file, model.name)
    theirs = roster["patient_id"].isin(stays)
    if roster["role"][theirs].isin([TRAIN, VAL]).any() and model.name not in erasure.models:
        erasure.models.append(model.name)
    write = partial(replace_roster, erasure.workspace, model, roster[~theirs])
    erasure.steps.append(Step(f"Their stays in the split of the model '{model.name}'.", write))


def _subgroup_steps(workspace: Workspace, cohorts: set[str], person: Person) -> Iterator[Step]:
    """A subgroup outlives a new import, so it may list a stay that its cohort no longer has."""
    for file in stored_files(workspace):
        before = file.record
        gone = person.stays if file.cohort in cohorts else _lost(workspace, file) & person.unmistakable_ids
        if file.cohort not in cohorts and not gone:
            continue
        kept = tuple(each for each in before.patient_ids if each not in gone)
        texts = {"name": person.unnamed(before.name), "origin": person.unnamed(before.origin)}
        if (after := before.model_copy(update=texts | {"patient_ids": kept})) != before:
            save = partial(StoredFile(file.path, after).save, workspace)
            what = f"Their ids in the subgroup '{before.name}' of '{file.cohort}'."
            yield Step(what, save if kept else file.path.unlink)


def _lost(workspace: Workspace, file: StoredFile) -> set[str]:
    try:
        return set(file.record.patient_ids) - set(workspace.cohort(file.cohort).patients["patient_id"])
    except InputError:
        return set(file.record.patient_ids)
