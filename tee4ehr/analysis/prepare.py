"""Everything that the pages show of a model on a cohort, computed once so that they only read."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.analysis.attention import Attention, attention, stored_attention
from tee4ehr.analysis.embeddings import Embeddings, embeddings, pair_sources, result_key, stored_embeddings
from tee4ehr.analysis.embeddings.hours import store_hours
from tee4ehr.analysis.embeddings.maps import FIRST_METHOD, METHODS, Maps, drawing, stored_maps
from tee4ehr.analysis.evaluation import evaluate
from tee4ehr.analysis.stay_means import StayMeans
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model
from tee4ehr.workspace import Workspace
from tee4ehr.workspace.workers import ALONE, Workers

MEANS_FROM = 10_000_000
"""Observations. Of more, each stay's means are stored, since reading them would hold up every comparison."""
EARLIER = "Reading the stays at each earlier hour"


@dataclass(frozen=True)
class Prepared:
    model: Model
    cohort: Cohort
    embeddings: Embeddings
    attention: Attention
    maps: Maps
    roles: np.ndarray
    """What each row of the cohort was to the model: "train", "val", "test" or ""."""
    stored_means: Path | None = None

    def stay_means(self, rows: np.ndarray | None = None) -> StayMeans:
        """Of the embeddings' stays, or of these ascending rows among them."""
        every = self.embeddings.rows
        places = np.arange(len(every)) if rows is None else np.searchsorted(every, rows)
        if self.stored_means:
            with suppress(FileNotFoundError):  # It was erased meanwhile.
                return StayMeans.load(self.stored_means).of(places)
        return StayMeans.read(self.cohort, every[places], self.hours[places])

    @property
    def hours(self) -> np.ndarray:
        """The hour up to which the model reads each of the embeddings' stays."""
        return self.cohort.readout_hours(self.model.horizon(self.cohort))[self.embeddings.rows]


def prepare(
    workspace: Workspace,
    model: Model,
    cohort: Cohort,
    progress: Progress = silent,
    *,
    methods: Collection[str] = METHODS,
    workers: Workers = ALONE,
    hours: bool = False,
) -> Prepared:
    """Stores the embeddings, scores, attention, the maps of `methods` and, given `hours`, the earlier hours.

    What is stored already is kept. With a second core, t-SNE is drawn beside the rest.
    """
    embedded = embeddings(workspace, model, cohort, progress=part(progress, 0.0, 0.15), workers=workers)
    progress(0.15, "Scoring")
    with suppress(InputError):  # a cohort with nothing to score can still be explored
        evaluate(workspace, model, cohort)
    attended = stored_attention(workspace, model, cohort)
    with_torch = ["tee4ehr.training.models.readout"] if hours or attended is None else []
    with drawing(workspace, embedded, methods, modules=with_torch) as drawn:
        attended = attended or attention(workspace, model, cohort, progress=part(progress, 0.2, 0.3))
        if hours:
            store_hours(workspace, model, cohort, lambda done, _: progress(0.3 + 0.3 * done, EARLIER))
        places = drawn(part(progress, 0.6 if hours else 0.3, 1.0))
    results = Prepared(model, cohort, embedded, attended, places, model.roles(cohort))
    if workspace.read_only or cohort.manifest.observations <= MEANS_FROM:
        return results
    key, sources = result_key("means", model, cohort, None), pair_sources(model, cohort)
    means = workspace.derived(key, sources, lambda folder: results.stay_means().save(folder), Path)
    return replace(results, stored_means=means)


def stored_prepared(workspace: Workspace, model: Model, cohort: Cohort) -> Prepared | None:
    """What `prepare` stored, read without importing torch or umap."""
    embedded = stored_embeddings(workspace, model, cohort)
    if embedded is None:
        return None
    places, attended = stored_maps(workspace, embedded), stored_attention(workspace, model, cohort)
    if FIRST_METHOD not in places or attended is None:
        return None
    means = workspace.find("derived", result_key("means", model, cohort, None))
    return Prepared(model, cohort, embedded, attended, places, model.roles(cohort), means)
