"""A cohort's stays as the arrays that a watch tests."""

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.analysis.embeddings import embed_rows
from tee4ehr.analysis.monitoring.charting import FIRST_HOURS
from tee4ehr.analysis.watching.calendar import parts_of
from tee4ehr.analysis.watching.stays import Input, StayArrays
from tee4ehr.cohort import Cohort
from tee4ehr.training.inputs import as_levels
from tee4ehr.training.models import Model


def read_inputs(model: Model, cohort: Cohort) -> list[str]:
    """The keys of those whose values the model takes from this cohort."""
    aligned = model.alignment(cohort)
    variables = (cohort.settings.variables[place].name for place in np.flatnonzero(aligned.positions >= 0))
    return [
        *(Input(name).key for name in variables),
        *(Input(name, True).key for name in aligned.columns.values()),
    ]


def inputs_of(cohort: Cohort, keys: tuple[str, ...]) -> list[Input]:
    inputs = []
    for sort, _, name in (key.partition(":") for key in keys):
        levels = sort == "column" and not pd.api.types.is_numeric_dtype(cohort.patients.get(name, np.nan))
        inputs.append(Input(name, sort == "column", not levels))
    return inputs


def still_open(cohort: Cohort) -> np.ndarray:
    return cohort.patients.reindex(columns=["still_open"])["still_open"].eq(True).to_numpy()


def settled(model: Model, cohort: Cohort, elapsed: np.ndarray) -> np.ndarray:
    """Marks the stays of which the model has read all that it will."""
    hours = model.horizon(cohort)
    inside = still_open(cohort) & (cohort.patients["end_hour"].to_numpy() < (hours or np.inf))
    return ~inside & (elapsed >= (hours or FIRST_HOURS))


def stay_arrays(
    model: Model,
    cohort: Cohort,
    rows: np.ndarray,
    inputs: list[Input],
    followed: np.ndarray,
    progress: Progress = silent,
) -> StayArrays:
    """For these ascending rows. `followed` has a place for each stay of the cohort."""
    place = {each.name: at for at, each in enumerate(inputs) if not each.column}
    place_of = np.array([place.get(each.name, -1) for each in cohort.settings.variables])
    shape, until = (len(rows), len(inputs)), cohort.readout_hours(model.horizon(cohort) or FIRST_HOURS)
    charted, values, value = np.zeros(shape, np.int32), np.zeros(shape, np.int32), np.full(shape, np.nan)
    progress(0, "Reading the feed")
    for stays in cohort.blocks(rows):
        limit = until[stays.rows][stays.stay]
        read = (stays.hour <= limit) & (place_of[stays.variable] >= 0)
        cell = np.searchsorted(rows, stays.rows)[stays.stay] * len(inputs) + place_of[stays.variable]
        known = pd.Series(np.where(stays.known <= limit, stays.value, np.nan)[read])
        found = known.groupby(cell[read]).agg(["size", "count", "median"])
        for array, name in ((charted, "size"), (values, "count"), (value, "median")):
            array.flat[found.index.to_numpy()] = found[name].to_numpy()
    for at, each in enumerate(inputs):
        if each.column and each.name in cohort.patients:
            column = cohort.patients[each.name].iloc[rows]
            value[:, at] = _numbers(model, cohort, column) if not each.ordered else column.astype(float)
            charted[:, at], values[:, at] = column.notna(), ~np.isnan(value[:, at])
    shares = [
        [np.nan if told is None else told.get(each.name, 0) * (not each.column) for each in inputs]
        for told in (each.manifest.converted for each in cohort.records.parts)
    ]
    return StayArrays(
        person=cohort.persons[rows],
        risk=_risks(model, cohort, rows, part(progress, 0.2, 1)),
        outcome=cohort.outcomes[rows],
        followed=followed[rows],
        open=still_open(cohort)[rows],
        rows=charted,
        values=values,
        value=value,
        converted=np.array(shares, dtype=np.float32)[parts_of(cohort)["last"].to_numpy()[rows]],
    )


def _numbers(model: Model, cohort: Cohort, column: pd.Series) -> np.ndarray:
    """Each level's number. One that the model doesn't know is as good as blank."""
    aligned = model.alignment(cohort)
    for static in model.card.inputs.statics:
        if aligned.columns.get(static.name) == column.name:
            facts = aligned.facts(column.to_frame())[static.name]
            if static.scale:
                return pd.to_numeric(facts, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
            numbers = pd.Index(static.levels).get_indexer(as_levels(facts))
            break
    else:
        numbers = pd.factorize(column)[0]
    return np.where(numbers < 0, np.nan, numbers)


def _risks(model: Model, cohort: Cohort, rows: np.ndarray, progress: Progress) -> np.ndarray:
    """Of held-out stays alone: those that the model learnt from have risks that are too good."""
    risk = np.full(len(cohort), np.nan)
    fair = model.recognise(cohort).held_out & cohort.at_risk(model.horizon(cohort))
    try:
        model.match(cohort)
    except (
        InputError
    ):  # So much of the feed is lost that the model refuses it, which is found as unread inputs.
        return risk[rows]
    if model.card.has_risk and fair[rows].any():
        scored = embed_rows(model, cohort, rows[fair[rows]], None, progress)
        risk[scored["rows"]] = scored["risk"]
    return risk[rows]
