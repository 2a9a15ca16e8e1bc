"""From the records to the stays that are scored."""

from dataclasses import dataclass

import numpy as np

from drift.prepared.headcount import person_numbers
from tee4ehr.cohort import Cohort
from tee4ehr.training.models import Model
from tee4ehr.training.models.wording import kept_conditions


@dataclass(frozen=True)
class Stage:
    criterion: str
    stays: int
    """How many are left after it."""
    left_out: int
    people_left_out: int


def flow(model: Model, cohort: Cohort, *, shared: bool = False) -> list[Stage]:
    """If it is to be `shared`, the cohort's criteria quote no id or rare value."""
    records, hour = cohort.records.patients, model.horizon(cohort)
    persons = person_numbers(records["person_id"]) if "person_id" in records else np.arange(len(records))
    texts = (
        kept_conditions(cohort, cohort.task.where) if shared else [step.criterion for step in cohort.flow[1:]]
    )
    criteria = [(text, each.met(records)) for text, each in zip(texts, cohort.criteria, strict=True)]
    within = {}
    if hour is not None:
        within[f"At risk at hour {hour:g}"] = cohort.at_risk(hour)
    if cohort.manifest.outcome_rate is not None:
        within["With a known outcome"] = ~np.isnan(cohort.outcomes)
    within["Held out, or new to the model"] = model.recognise(cohort).held_out
    for text, met in within.items():
        criteria.append((text, np.zeros(len(records), dtype=bool)))
        criteria[-1][1][cohort.record_rows[met]] = True

    left, stages = np.ones(len(records), dtype=bool), [Stage(cohort.flow[0].criterion, len(records), 0, 0)]
    for text, met in criteria:
        gone, left = left & ~met, left & met
        stages.append(Stage(text, int(left.sum()), int(gone.sum()), len(np.unique(persons[gone]))))
    return stages
