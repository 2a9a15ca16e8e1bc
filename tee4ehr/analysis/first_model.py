"""The model that a cohort gets when nobody chooses anything."""

from itertools import count

from tee4ehr.analysis.words import SEQUENCES, words_for
from tee4ehr.cohort import Cohort
from tee4ehr.training.minimum_events import enough
from tee4ehr.training.options import Options
from tee4ehr.workspace import Workspace

LONGEST_STEM = 56
"""Leaves room for a number in a name."""


def usual_options(cohort: Cohort) -> Options:
    """It learns from the events alone where the outcomes are too few to learn from."""
    judged = enough(cohort.outcomes[cohort.eligible], cohort.persons[cohort.eligible])
    return Options(
        preset="sequences" if words_for(cohort) == SEQUENCES else "default",
        self_supervised=not judged and cohort.manifest.events > 0,
    )


def first_model_name(workspace: Workspace, cohort: Cohort) -> str:
    """The cohort's own, or that with the first number that no model has."""
    taken = {name.casefold() for name in workspace.names("model")}
    if cohort.name.casefold() not in taken:
        return cohort.name
    numbered = (f"{cohort.name[:LONGEST_STEM]}-{number}" for number in count(2))
    return next(name for name in numbered if name.casefold() not in taken)
