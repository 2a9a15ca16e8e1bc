"""A patient's orders above those of their nearest stays."""

import numpy as np
import plotly.graph_objects as go

from drift.text import capitalised
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.rasters import Raster, rasters
from tee4ehr.analysis.words import ROLES, two_places, words_for, yes_or_no
from tee4ehr.cohort import Cohort
from tee4ehr.figures.rasters import raster_figure

SIDE_BY_SIDE = 5


def neighbors_figure(found: Answer, start: int = 0, future: bool = True) -> tuple[go.Figure, list[Raster]]:
    """The figure of the neighbors from rank `start` on, and what it draws.

    Without `future`, the patient's own outcome and later orders are left out.
    """
    cohort, patient, hour = found.pool.cohort, found.patient, found.pool.hour
    shown, roles = found.found.iloc[start : start + SIDE_BY_SIDE], found.pool.model.roles(cohort)
    words = words_for(cohort)
    own = (
        ("", np.nan)
        if patient.new
        else (roles[patient.row], cohort.outcomes[patient.row] if future else None)
    )
    headings = [_heading(cohort, patient.id, f"This {words.patient}", *own)] + [
        _heading(
            cohort,
            f"{rank}. {other['patient_id']}",
            f"Pattern similarity {two_places(other['pattern_similarity'])}",
            roles[other["row"]],
            other["outcome"],
        )
        for rank, other in enumerate(shown.to_dict("records"), start + 1)
    ]
    drawn = rasters(patient, cohort, shown["row"].tolist(), hour)
    if not future and hour is not None:
        past = drawn[0].hour <= hour
        drawn[0] = Raster(drawn[0].hour[past], drawn[0].marks[past], drawn[0].shared[past])
    last = max([patient.last_hour, *shown["end_hour"]]) if hour is None else hour
    return raster_figure(drawn, headings, cohort.labs, last, words), drawn


def _heading(cohort: Cohort, name: str, similarity: str, role: str, outcome: float | None) -> list[str]:
    label = capitalised(cohort.settings.outcome_label)
    ended = [
        f"{label if len(label) <= 19 else 'Outcome'}: {'hidden' if outcome is None else yes_or_no(outcome)}"
    ]
    return [name, *ended * (cohort.manifest.outcome_rate is not None), similarity, ROLES[role]]
