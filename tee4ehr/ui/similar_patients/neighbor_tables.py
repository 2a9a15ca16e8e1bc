"""The neighbors as a table: in words for the page, and in figures for the download."""

import pandas as pd

from drift.text import capitalised
from tee4ehr.analysis.demographics import demographics
from tee4ehr.analysis.patient.answer import Answer
from tee4ehr.analysis.patient.pool import MATCHES
from tee4ehr.analysis.patient.summary import amount
from tee4ehr.analysis.words import ROLES, likeness, two_places, words_for
from tee4ehr.ui.common import audit
from tee4ehr.ui.similar_patients.wording import has_outcomes, outcome_text


def note_shown(*answers: Answer) -> None:
    audit.note("shown as neighbors", [name for each in answers for name in each.found["patient_id"]])


def alike_in(found: Answer) -> str:
    match, pool = found.search.match, found.pool
    return likeness(pool.model, pool.cohort) if match == "both" else MATCHES[match].lower()


def listed(found: Answer) -> pd.DataFrame:
    """Who they were, and what happened to them."""
    cohort, near = found.pool.cohort, found.found
    words, table = words_for(cohort), pd.DataFrame({"No.": range(1, len(near) + 1)})
    table[words.patient.capitalize()] = near["patient_id"]
    for fact, name in demographics(cohort).items():
        unit = cohort.settings.columns[name].unit if name in cohort.settings.columns else ""
        title = capitalised(cohort.settings.column_title(name) if fact == "unit" else fact)
        table[title + f" ({unit})" * bool(unit)] = [_fact(each) for each in near[fact]]
    if has_outcomes(cohort):
        table[capitalised(cohort.settings.outcome_label)] = list(
            map(outcome_text, near["outcome"], near["outcome_hour"])
        )
    table[f"Record ends ({words.time_unit})"] = [f"{each:.0f}" for each in near["end_hour"]]
    if found.pool.model.card.has_risk:
        table["Predicted risk"] = [f"{each:.0%}" for each in near["risk"]]
    return table


def compared(found: Answer) -> pd.DataFrame:
    """Also how near each is, and what it was to the model."""
    pool, near = found.pool, found.found
    table = listed(found).assign(Distance=near["distance"].map(two_places))
    table["Pattern similarity"] = near["pattern_similarity"].map(two_places)
    table["For the model"] = [ROLES[each] for each in pool.model.roles(pool.cohort)[near["row"]]]
    return table


def figures(found: Answer) -> pd.DataFrame:
    pool, near = found.pool, found.found
    about = {"model": pool.model.name, "as_of_hour": pool.hour, "simulated": pool.cohort.settings.simulated}
    return near.assign(split=pool.model.roles(pool.cohort)[near["row"]], **about).drop(columns="row")


def _fact(value: object) -> str:
    return "–" if pd.isna(value) else amount(value) if isinstance(value, float) else str(value)
