"""Where everything starts: cohorts come in, models are trained, and studies are opened."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pandas as pd

import drift
from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.analysis import importing
from tee4ehr.analysis.erasing import deleting
from tee4ehr.analysis.erasing.erasure import Erasure
from tee4ehr.analysis.importing.append import append_to_cohort
from tee4ehr.analysis.importing.define import define_cohort
from tee4ehr.api.frames import Table, as_files, flat
from tee4ehr.api.keywords import Processes, Several, check_names, checked, several, workers
from tee4ehr.api.results.importing import AppendResult, ImportPreview
from tee4ehr.api.results.tuning import TuningResult
from tee4ehr.cohort import Cohort
from tee4ehr.display import Display, Displayed
from tee4ehr.readers import ImportOptions, downloads
from tee4ehr.training.models import Model
from tee4ehr.training.options import Options
from tee4ehr.workspace import store

if TYPE_CHECKING:
    from tee4ehr.api.results.drift import DriftResult
    from tee4ehr.api.results.orders import OrdersResult
    from tee4ehr.api.study import Study
    from tee4ehr.api.subgroups import SubgroupList

MIRROR = "TEE4EHR_MIRROR"
Stored = TypeVar("Stored", Cohort, Model)


@dataclass(frozen=True)
class Download:
    path: Path
    source: downloads.Source
    cohort: Cohort | None
    """None for a data set that is one table, for drift."""


class Workspace(Displayed, store.Workspace):
    """A folder of cohorts, models and their results.

    A cohort or a model is given by its name, or as an object. That stands for its name, so it follows an append.
    Long work takes `progress`, a function of a fraction and a message.
    """

    def cohort(self, name: str | Cohort) -> Cohort:
        return self._current("cohort", name, Cohort)

    def model(self, name: str | Model) -> Model:
        return self._current("model", name, Model)

    def cohorts(self) -> pd.DataFrame:
        """One row per cohort. One that can't be opened has the reason under `problem`."""

        def row(name: str) -> dict[str, Any]:
            cohort = self.cohort(name)
            return {
                "stays": len(cohort),
                "observations": cohort.manifest.observations,
                "window": cohort.settings.window,
                "outcome_rate": cohort.manifest.outcome_rate,
                "simulated": cohort.settings.simulated,
            }

        return _listed(self.names("cohort"), row)

    def models(self) -> pd.DataFrame:
        """One row per model, as `cohorts` has."""

        def row(name: str) -> dict[str, Any]:
            card = self.model(name).card
            return {
                "trained_on": card.cohort,
                "training_stays": card.stays["train"],
                "kind": card.variant or card.preset,
                "simulated": card.simulated,
            }

        return _listed(self.names("model"), row)

    def import_data(
        self,
        data: Table,
        name: str,
        *,
        patients: Table | None = None,
        force: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> Cohort:
        """Stores records as a cohort. `options` are those of `tee4ehr import`, such as `window`, `map` and `visits`."""
        self.check_name("cohort", name, force=force)
        with self._source(data, patients, options) as (path, chosen):
            return importing.import_cohort(self, path, name, chosen, progress, force=force)

    def preview(
        self, data: Table, *, patients: Table | None = None, progress: Progress = silent, **options: Any
    ) -> ImportPreview:
        """What `import_data` would store. Nothing stays in the workspace."""
        with self._source(data, patients, options) as (path, chosen):
            return ImportPreview(**vars(importing.preview(self, path, chosen, progress)))

    def append(
        self,
        data: Table,
        cohort: Cohort | str,
        *,
        patients: Table | None = None,
        force: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> AppendResult:
        """Adds later records, read as the cohort's first ones were. A stay that comes again is updated."""
        stays = self.cohort(cohort)
        with self._source(data, patients, options) as (path, chosen):
            return AppendResult(**vars(append_to_cohort(self, path, stays, chosen, progress, force=force)))

    def define(
        self,
        cohort: Cohort | str,
        name: str,
        *,
        where: Several = None,
        window: float | None = None,
        outcome: str | None = None,
        outcome_label: str | None = None,
        force: bool = False,
    ) -> Cohort:
        """A cohort on another's records, with its own criteria, window and outcome. Nothing is copied."""
        return define_cohort(
            self,
            self.cohort(cohort),
            name,
            where=several(where),
            window=window,
            outcome=outcome,
            outcome_label=outcome_label,
            force=force,
        )

    def download(
        self,
        source: str,
        name: str | None = None,
        *,
        mirror: str | None = None,
        force: bool = False,
        progress: Progress = silent,
    ) -> Download:
        """Fetches and checks a public data set. `physionet2012` is then imported as a cohort."""
        found, name, mirror = downloads.find_source(source), name or source, mirror or os.environ.get(MIRROR)
        if not found.cohort:
            return Download(downloads.download(self, source, progress, mirror), found, None)
        self.check_name("cohort", name, force=force)
        path = downloads.download(self, source, part(progress, 0, 0.6), mirror)
        return Download(
            path, found, self.import_data(path, name, force=force, progress=part(progress, 0.6, 1))
        )

    def export(
        self,
        cohort: Cohort | str,
        folder: str | os.PathLike[str],
        format: str = "long",
        *,
        progress: Progress = silent,
    ) -> list[Path]:
        """Writes a cohort to a new or empty folder, as `long`, `wide` or `meds`."""
        from tee4ehr.writers import export

        return export(self.cohort(cohort), format, Path(folder).expanduser(), progress)

    def train(
        self,
        cohort: Cohort | str,
        name: str,
        *,
        force: bool = False,
        progress: Progress = silent,
        **options: Any,
    ) -> Model:
        """Trains and stores a model. `options` are those of `tee4ehr train`, such as `epochs`, `where` and `test`."""
        chosen, stays = checked(Options, options), self.cohort(cohort)
        from tee4ehr.training.train import train

        with self.scratch():  # Nothing is erased while it is held.
            return train(self, stays, name, chosen, force=force, progress=progress)

    def tune(
        self,
        cohort: Cohort | str,
        name: str,
        *,
        trials: int = 20,
        processes: Processes = None,
        scheduler: str | None = None,
        progress: Progress = silent,
        **options: Any,
    ) -> TuningResult:
        """Searches for better settings on the validation stays. A search with this name resumes."""
        chosen, stays = checked(Options, options), self.cohort(cohort)
        from tee4ehr.training.tune import tune

        with self.scratch():
            found = tune(self, stays, name, chosen, trials, progress, workers(processes, scheduler))
        return TuningResult(name, found, chosen, stays.settings.simulated)

    def deletion(self, kind: Literal["cohort", "model"], name: str, *, with_models: bool = False) -> Erasure:
        """What goes with a cohort or a model. `with_models` takes a cohort's models too. `carry_out()` deletes it."""
        if kind not in ("cohort", "model"):
            raise InputError(f"A cohort or a model can be deleted, and not a '{kind}'.")
        if kind == "model":
            return deleting.model_deletion(self, name)
        return deleting.cohort_deletion(self, name, with_models=with_models)

    def forgetting(
        self, cohort: Cohort | str, id: str | int, *, id_of: Literal["person", "stay"] | None = None
    ) -> Erasure:
        """What goes with the cohort's person who has this id, or a stay with it. `carry_out()` erases them."""
        from tee4ehr.analysis.erasing.forgetting import forgetting

        return forgetting(self, cohort if isinstance(cohort, str) else cohort.name, str(id), id_of)

    def remove_columns(self, cohort: Cohort | str, names: Several) -> None:
        """Erases patient columns from the records, for every cohort on them."""
        deleting.column_removal(self, self.cohort(cohort), several(names)).carry_out()

    def study(self, model: Model | str, cohort: Cohort | str) -> "Study":
        """A model with a cohort. A cohort of which the model can read too little is refused."""
        from tee4ehr.api.study import Study

        study = Study(self, self.model(model), self.cohort(cohort))
        study.model.match(study.cohort)
        return study

    def subgroups(self, cohort: Cohort | str) -> "SubgroupList":
        """A cohort's saved subgroups, which every model shares."""
        from tee4ehr.analysis.subgroup_store import SavedSubgroups
        from tee4ehr.api.subgroups import SubgroupList

        return SubgroupList(SavedSubgroups(self, self.cohort(cohort)))

    def orders(
        self, cohort: Cohort | str, by: str | None = None, *, progress: Progress = silent
    ) -> "OrdersResult":
        """Each test's orders per patient-day, and its repeats of normal results. It needs no model.

        `by` is a patient column of sites, units or dates, whose groups are compared for their case mix.
        """
        from tee4ehr.analysis.orders import practice
        from tee4ehr.analysis.orders.groups import groups_by
        from tee4ehr.api.results.orders import OrdersResult

        stays = self.cohort(cohort)
        return OrdersResult(stays, practice(stays, groups_by(stays, by), progress))

    def drift(
        self,
        table: Table | Cohort,
        *,
        encoding: str | None = None,
        sheet: str | None = None,
        label: str | Sequence[str] = (),
        progress: Progress = silent,
        **options: Any,
    ) -> "DriftResult":
        """What changed over time in a table, a cohort, or `nhds`. `options` are those of `tee4ehr drift`."""
        from tee4ehr.analysis.monitoring.sources import Source, cohort_source, open_source
        from tee4ehr.api.results.drift import DriftResult

        check_names(drift.Options, options)
        progress(0, "Reading the table")
        if isinstance(table, pd.DataFrame):
            source, name = Source(flat(table), {}), "the table"
        elif isinstance(table, Cohort):
            source, name = cohort_source(table), table.name
        else:
            source, name = open_source(self, os.fspath(table), encoding, sheet), Path(table).name
        chosen = source.options([label] if isinstance(label, str) else label, **options)
        result = drift.analyse(source.frame, chosen, progress=progress, skipped=source.skipped)
        return DriftResult.about(result, name, source.simulated, source.credit)

    def _heading(self) -> Display:
        return Display("The read-only demo" if self.root is None else f"Workspace in {self.root}")

    def _display(self) -> Display:
        return replace(self._heading(), tables={"Cohorts": self.cohorts(), "Models": self.models()})

    def _current(self, kind: store.Kind, given: str | Stored, opener: type[Stored]) -> Stored:
        if isinstance(given, str):
            return self.load(kind, given, opener)
        if not isinstance(given, opener):
            raise InputError(f"Give a {kind} or its name here, and not a {type(given).__name__}.")
        return self.load(kind, given.name, opener) if self.find(kind, given.name) == given.folder else given

    @contextmanager
    def _source(
        self, data: Table, patients: Table | None, options: dict[str, Any]
    ) -> Iterator[tuple[Path, ImportOptions]]:
        chosen = checked(ImportOptions, options)
        with as_files(self, data, patients) as (path, table):
            yield path, chosen.model_copy(update={"patients": table})


def _listed(names: list[str], row: Callable[[str], dict[str, Any]]) -> pd.DataFrame:
    rows = []
    for name in names:
        try:
            rows.append({"name": name} | row(name))
        except InputError as error:
            rows.append({"name": name, "problem": str(error)})
    return pd.DataFrame(rows or {"name": []})


def open(folder: str | os.PathLike[str] | None = None) -> Workspace:
    """The workspace in `folder`, else in `TEE4EHR_HOME`, else in the platform's user data folder."""
    return Workspace.open(None if folder is None else Path(folder).expanduser())
