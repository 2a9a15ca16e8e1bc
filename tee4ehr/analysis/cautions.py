"""A study's cautions for a report: one general line for each kind, which names no variable and quotes no count."""

from tee4ehr.cohort import Cohort
from tee4ehr.cohort.cautions import in_general
from tee4ehr.training.models import Model


def report_cautions(model: Model, cohort: Cohort) -> tuple[str, ...]:
    card, aligned, found = model.card, model.alignment(cohort), model.recognise(cohort)
    other_label = card.outcome_label != cohort.settings.outcome_label
    kinds: dict[str, object] = {}
    if not model.is_native(cohort):
        match = model.match(cohort)
        kinds = {
            "Some of the model's variables are missing from this cohort, and taken as never measured.": match.missing,
            "Some variables are new to the model, and are not read.": match.new,
            "Some of the model's patient columns are missing, and taken as blank.": match.missing_columns,
            "Some variables or columns were matched under another name.": match.renamed,
        }
    kinds |= {
        "Some values were converted to the model's unit.": aligned.converted,
        "Some variables are in another unit than the model's, so their values are not read.": aligned.other_unit,
        "Some variables lie far from the values that the model learnt, and are not read.": aligned.far,
        "Some patient columns are on another scale than the model learnt, and taken as blank.": aligned.far_columns,
        "Some patient columns have levels that the model doesn't know.": aligned.unknown_levels,
        "It is not sure which of these stays the model learnt from, so its scores may mislead.": found.cautions,
        "The model's risk is for another outcome than this cohort's.": card.has_risk and found.other_outcome,
        "The model's outcome has another name than this cohort's. Its risks hold only if the two are the same.": (
            card.has_risk and other_label and not found.other_outcome
        ),
    }
    inherited = (line for line in card.cautions if line not in cohort.cautions)
    lines = [
        *(line for line, applies in kinds.items() if applies),
        *map(in_general, cohort.cautions),
        *(f"Where the model was trained: {in_general(line)}" for line in inherited),
    ]
    return tuple(dict.fromkeys(lines))
