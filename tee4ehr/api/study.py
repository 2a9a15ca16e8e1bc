"""A model with a cohort, and the questions that can be put to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from drift.errors import InputError, Option
from drift.progress import Progress, part, silent
from drift.tables import filter_rows
from tee4ehr.analysis import monitoring
from tee4ehr.analysis.attention import USUAL, Attention, View, attention
from tee4ehr.analysis.card import risk_card, side_by_side
from tee4ehr.analysis.cautions import report_cautions
from tee4ehr.analysis.comparison import compare
from tee4ehr.analysis.embeddings import embeddings
from tee4ehr.analysis.embeddings.maps import FIRST_METHOD, METHODS, stored_maps
from tee4ehr.analysis.evaluation import evaluate
from tee4ehr.analysis.grouping import Group, find_pair
from tee4ehr.analysis.grouping.clusters import check_choices, suggested_clusters
from tee4ehr.analysis.links import find_links
from tee4ehr.analysis.monitoring.cohort_table import groupings, time_column
from tee4ehr.analysis.neighbors import Search
from tee4ehr.analysis.patient.answer import answer, rival_answer
from tee4ehr.analysis.patient.new_patient import read_new_patient
from tee4ehr.analysis.patient.new_patient.account import Account
from tee4ehr.analysis.patient.pool import Match, Pool, pool_at
from tee4ehr.analysis.patient.record import Patient
from tee4ehr.analysis.prepare import Prepared, prepare, stored_prepared
from tee4ehr.analysis.trust import stored_doubt, trust
from tee4ehr.analysis.validation import Choices, Validation
from tee4ehr.analysis.watching.running import watch
from tee4ehr.analysis.words import mismatches
from tee4ehr.api.frames import Table, as_files
from tee4ehr.api.keywords import Processes, Several, checked, several, stay_id, workers
from tee4ehr.api.results.adapting import AdaptedModel
from tee4ehr.api.results.attention import AttentionCheck, GroupAttention
from tee4ehr.api.results.comparison import GroupComparison
from tee4ehr.api.results.drift import DriftResult
from tee4ehr.api.results.links import GroupLinks
from tee4ehr.api.results.patient_map import PatientMap
from tee4ehr.api.results.scores import Evaluation, ModelCard
from tee4ehr.api.results.similar import SimilarPatients
from tee4ehr.api.results.watch import WatchResult
from tee4ehr.api.subgroups import SubgroupList
from tee4ehr.cohort import Cohort
from tee4ehr.display import Display, Displayed
from tee4ehr.training.models import Model
from tee4ehr.training.options import Options

if TYPE_CHECKING:
    from tee4ehr.api.results.patient import PatientSummary
    from tee4ehr.api.workspace import Workspace

Models: TypeAlias = Model | str | Sequence[Model | str] | None


@dataclass(eq=False, repr=False)
class Study(Displayed):
    """What takes long is stored in the workspace, so a second call only reads it."""

    workspace: "Workspace"
    model: Model
    cohort: Cohort
    _stored: Prepared | None = field(default=None, init=False)
    _counted: tuple[View, Attention] | None = field(default=None, init=False)

    @property
    def cautions(self) -> list[str]:
        """What weakens the model's scores here, and where the cohort differs from its own."""
        return mismatches(self.model, self.cohort)

    def evaluate(
        self, where: Several = None, until: float | None = None, *, progress: Progress = silent
    ) -> Evaluation:
        """The model's scores on stays that it never saw, each read up to the hour `until`."""
        return Evaluation(
            self, evaluate(self.workspace, self.model, self.cohort, several(where), until, progress)
        )

    def card(
        self,
        beside: Models = None,
        *,
        against: str | None = None,
        threshold: float | None = None,
        by: str | None = None,
        progress: Progress = silent,
    ) -> ModelCard:
        """What the model is, and whether it holds here: its stays, its inputs, and its risk with intervals.

        `against` is the patient column of a score in use, `threshold` the risk that raises an alert, and `by` the
        column that makes the groups. Other models can be scored `beside` it.
        """
        choices = Choices(self.model, self.cohort, against, threshold, by)
        models = [self.model, *self._models(beside)]
        embedded = [embeddings(self.workspace, each, self.cohort, progress=progress) for each in models]
        compared = side_by_side(models, self.cohort, embedded) if len(models) > 1 else None
        risk = risk_card(self.model, self.cohort, embedded[0])
        validation = (
            Validation(self.model, self.cohort, embedded[0], choices) if risk and risk.model else None
        )
        return ModelCard(self, risk, compared, validation, choices.threshold)

    def adapt(
        self,
        name: str,
        *,
        where: Several = None,
        test: Several = None,
        seed: int = 0,
        force: bool = False,
        progress: Progress = silent,
    ) -> AdaptedModel:
        """Stores the simplest adequate of four models: this one untouched, recalibrated, fine-tuned or retrained.

        `where` and `test` choose the stays and those to hold out, as in `train`.
        """
        options = checked(Options, {"where": several(where), "test": several(test), "seed": seed})
        from tee4ehr.training.adapting import adapt  # loads torch

        with self.workspace.scratch():  # Nothing is erased while it is held.
            model = adapt(
                self.workspace, self.model, self.cohort, name, options, force=force, progress=progress
            )
        return AdaptedModel(Study(self.workspace, model, self.cohort))

    def embeddings(
        self,
        until: float | None = None,
        *,
        processes: Processes = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> pd.DataFrame:
        """`patient_id`, `risk`, `z0`, `z1`, …, with each stay read up to the hour `until`. `attrs` has the cautions."""
        team = workers(processes, scheduler)
        table = embeddings(self.workspace, self.model, self.cohort, until, progress, team).table(self.cohort)
        table.attrs["cautions"] = self.cautions
        return table

    def similar(
        self,
        patient: Table | int,
        hour: float | None = None,
        k: int = 10,
        *,
        match: Match = "both",
        same: Several = None,
        where: Several = None,
        against: Model | str | None = None,
        patients: Table | None = None,
        patient_id: str | int | None = None,
        progress: Progress = silent,
    ) -> SimilarPatients:
        """The `k` stays most like a patient's at an hour.

        `patient` is a stay's id, or a new patient's observations as a file or a DataFrame. Then `patients` has
        their facts, and `patient_id` picks one stay of several. Neighbors share the columns in `same` with the
        patient, and meet the conditions in `where`. `against` repeats the search with another model.
        """
        search = Search(k, match, several(same), several(where))
        other = None if against is None else self._by(against)
        asked, notes, entries = self._patient(patient, patients, patient_id)
        found = answer(self.pool(asked.hour(self.model, hour), progress=progress), asked, search)
        if other is None:
            return SimilarPatients(self, found, notes, entries)
        theirs = rival_answer(found, other.pool(found.pool.hour, progress=progress))
        return SimilarPatients(self, found, notes, entries, SimilarPatients(other, theirs, notes, entries))

    def patient(
        self,
        patient: Table | int,
        hour: float | None = None,
        *,
        patients: Table | None = None,
        patient_id: str | int | None = None,
    ) -> "PatientSummary":
        """Facts, latest values, the risk and what moved it, and the next labs. `patient` is as in `similar`."""
        from tee4ehr.api.results.patient import PatientSummary  # loads torch

        asked, notes, entries = self._patient(patient, patients, patient_id)
        return PatientSummary(self, asked, asked.hour(self.model, hour), notes, entries)

    def attention(
        self, where: Several = None, until: float | None = None, *, progress: Progress = silent, **view: Any
    ) -> GroupAttention:
        """How often panels follow each other in a group, and how much that counts for the model.

        `view` takes `epsilon`, `layer`, `head`, `patterns` and `unit`.
        """
        chosen, rows = checked(View, view), np.flatnonzero(filter_rows(self.cohort.described, several(where)))
        counted = self.attention_counts(chosen, until, progress=progress)
        return GroupAttention(self, counted, rows, counted.aggregate(rows), chosen)

    def compare(
        self, first: Group, second: Group | None = None, *, progress: Progress = silent, **view: Any
    ) -> GroupComparison:
        """How two groups differ. Each is a condition, a list of them, or a subgroup's name.

        Without a second, it is everyone else. `view` is as in `attention`.
        """
        chosen, saved = checked(View, view), self.subgroups().saved
        chosen.check(self.model)
        results = self._results(part(progress, 0, 0.6))
        groups = find_pair(results, saved, first, second)
        counted = (
            results.attention
            if chosen == USUAL
            else self.attention_counts(chosen, progress=part(progress, 0.6, 0.8))
        )
        compared = compare(results, *groups, counted, chosen, part(progress, 0.8, 1))
        doubt = stored_doubt(self.workspace, self.model, self.cohort) if compared.differences.repeats else ""
        notes = [*compared.notes(), *filter(None, [doubt]), *saved.problems()]
        return GroupComparison(self, results, compared, notes)

    def links(
        self,
        first: Group | None = None,
        second: Group | None = None,
        *,
        where: Several = None,
        until: float | None = None,
        progress: Progress = silent,
        **view: Any,
    ) -> GroupLinks:
        """Which panel brings on which, and how soon: in all stays, or in two groups as `compare` takes them.

        It comes from the records of the stays that meet `where`, up to the hour `until` or else also beyond the
        cohort's window. The panels are those of `attention` with this `view`.
        """
        chosen, met = checked(View, view), np.flatnonzero(filter_rows(self.cohort.described, several(where)))
        if first is None and second is not None:
            raise InputError("Give ", Option("first"), " too, or no group at all.")
        counted = self.attention_counts(chosen, until, progress=part(progress, 0, 0.2))
        rows = np.intersect1d(met, counted.stays["row"])
        groups = [(" and ".join(several(where)) or "Everyone", rows)]
        if first is not None:
            pair = find_pair(self._results(part(progress, 0.2, 0.3)), self.subgroups().saved, first, second)
            groups = [(group.name, np.intersect1d(group.rows, rows)) for group in pair]
        found = find_links(self.model, self.cohort, counted.patterns, groups, until, part(progress, 0.3, 1))
        return GroupLinks(self, found)

    def check_attention(
        self, against: Models = None, *, another_seed: bool = False, progress: Progress = silent
    ) -> AttentionCheck:
        """Compares the attention with other training runs' and an untrained model's, and with removing a panel."""
        others = self._models(against)
        found = trust(self.workspace, self.model, self.cohort, others, progress, another_seed=another_seed)
        return AttentionCheck(self, found)

    def subgroups(self) -> SubgroupList:
        """The cohort's saved subgroups."""
        return self.workspace.subgroups(self.cohort)

    def clusters(
        self, by: Match = "both", k: int | None = None, *, save: bool = False, progress: Progress = silent
    ) -> pd.DataFrame:
        """Clusters by `ordering`, `physiology` or `both`, each with its values, outcome, `stability` and `verdict`.

        `save` keeps them as subgroups. `attrs` has `by`, a `summary` and the `notes`.
        """
        check_choices(by, k)
        found = suggested_clusters(self._results(part(progress, 0, 0.5)), by, k, part(progress, 0.5, 1))
        table = found.table()
        if save:
            table["name"] = [self.subgroups().saved.find_or_add(each.group).name for each in found.clusters]
        table.attrs = {"by": found.by, "summary": found.summary(), "notes": found.notes()}
        return table

    def map(self, method: str = FIRST_METHOD, *, progress: Progress = silent) -> PatientMap:
        """The stays in two dimensions, by `tsne` or `umap`."""
        if method not in METHODS:
            raise InputError(f"There is no layout '{method}'. Choose {' or '.join(METHODS)}.")
        return PatientMap(
            self, prepare(self.workspace, self.model, self.cohort, progress, methods=[method]), method
        )

    def monitor(
        self,
        by: str | None = None,
        period: str | None = None,
        *,
        order: str | list[str] | None = None,
        progress: Progress = silent,
    ) -> DriftResult:
        """Whether the model is still right for later patients, or for another site's, and what changed.

        `by` is a patient column: a date, or a site. Without it, the date of admission.
        Labels are groups, unless their order in time is certain or `order` gives it.
        """
        cohort, settings = self.cohort, self.cohort.settings
        if by is None and time_column(cohort) is None:
            offered = f", such as {' or '.join(names[:3])}" if (names := groupings(cohort)) else ""
            raise InputError(
                f"'{cohort.name}' has no admission dates. Name a patient column with ",
                Option("by"),
                f"{offered}.",
            )
        result = monitoring.monitor(self.workspace, self.model, cohort, by, period, progress, order)
        result = result.model_copy(update={"report_cautions": report_cautions(self.model, cohort)})
        return DriftResult.about(result, cohort.name, settings.simulated, settings.credit, *self.cautions)

    def watch(
        self,
        period: str | None = None,
        *,
        baseline: str | None = None,
        restart: bool = False,
        progress: Progress = silent,
    ) -> WatchResult:
        """Compares the stays that were appended with a fixed baseline, and remembers what it has said.

        The first run settles the `period` and the `baseline`, a span such as `2023-01..2023-12`.
        `restart` settles them anew.
        """
        run = watch(
            self.workspace,
            self.model,
            self.cohort,
            period,
            baseline=baseline,
            restart=restart,
            progress=progress,
        )
        return WatchResult(replace(self, cohort=self.workspace.cohort(self.cohort.name)), run)

    def prepare(
        self,
        *,
        umap: bool = False,
        processes: Processes = None,
        scheduler: str | None = None,
        progress: Progress = silent,
    ) -> Prepared:
        """Computes and stores the scores, embeddings, attention, maps and earlier hours that the pages show."""
        methods, team = METHODS if umap else [FIRST_METHOD], workers(processes, scheduler)
        return prepare(
            self.workspace, self.model, self.cohort, progress, methods=methods, workers=team, hours=True
        )

    def prepared(self) -> Prepared | None:
        """What `prepare` has stored, if it has run. Nothing is computed."""
        found = self._stored = self._stored or stored_prepared(self.workspace, self.model, self.cohort)
        # A map can be added after the rest was read.
        return found and replace(found, maps=found.maps | stored_maps(self.workspace, found.embeddings))

    def pool(self, hour: float | None, *, store: bool = True, progress: Progress = silent) -> Pool:
        """The stays that neighbors are drawn from: all that were in hospital at the hour, cut there."""
        return pool_at(self.workspace, self.model, self.cohort, hour, progress, store=store)

    def attention_counts(
        self, view: View = USUAL, until: float | None = None, *, progress: Progress = silent
    ) -> Attention:
        """Each stay's pairs of panels. The latest are remembered, since a read-only workspace can't store them."""
        if until is None and (latest := self._counted) and latest[0] == view:
            return latest[1]
        counted = attention(self.workspace, self.model, self.cohort, until, progress, view)
        if until is None:
            self._counted = view, counted
        return counted

    def _results(self, progress: Progress) -> Prepared:
        return self.prepared() or prepare(self.workspace, self.model, self.cohort, progress, methods=[])

    def _models(self, given: Models) -> list[Model]:
        listed = [given] if isinstance(given, Model | str) else given or []
        return [self._by(each).model for each in listed]

    def _by(self, model: Model | str) -> "Study":
        other = Study(self.workspace, self.workspace.model(model), self.cohort)
        other.model.match(self.cohort)
        return other

    def _patient(
        self, patient: Table | int, facts: Table | None, patient_id: str | int | None
    ) -> tuple[Patient, list[str], pd.DataFrame]:
        """A text is a stay's id or, where the cohort has none such, a file."""
        if isinstance(patient, str) and not (self.cohort.patients["patient_id"] == patient).any():
            patient = (
                Path(patient) if Path(patient).suffix and Path(patient).expanduser().exists() else patient
            )
        if not isinstance(patient, PathLike | pd.DataFrame):
            own = Patient.of(self.cohort, stay_id(patient))
            if facts is not None or patient_id is not None:
                raise InputError(
                    Option("patients"), " and ", Option("patient_id"), " are for a new patient only."
                )
            return own, [], Account().table
        chosen = None if patient_id is None else stay_id(patient_id)
        with as_files(self.workspace, patient, facts) as (path, table), self.workspace.scratch() as scratch:
            new = read_new_patient(self.cohort, path, chosen, table, scratch)
        return new.patient, new.notes + new.cautions(self.model), new.account.table

    def _display(self) -> Display:
        title = f"Study of the model '{self.model.name}' on '{self.cohort.name}', {len(self.cohort):,} stays"
        return Display(title, self.cautions, simulated=self.cohort.settings.simulated)
