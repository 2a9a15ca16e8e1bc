"""The folder that `export` writes as CSV."""

from pathlib import Path

from pydantic import ValidationError

from drift.errors import InputError
from tee4ehr.cohort import Settings

OBSERVATIONS, PATIENTS, SETTINGS = "observations.csv", "patients.csv", "settings.json"
ORDERED = "ordered"
"""In a wide table, the cell of an event without a value."""


def wide_headers(settings: Settings) -> list[str]:
    """A variable's column has its unit in square brackets, which are empty where its name could be misread."""
    own = ("patient_id", "time", "result_time")
    return [
        f"{each.name} [{each.unit}]"
        if each.unit or each.name in own or each.name.endswith("]")
        else each.name
        for each in settings.variables
    ]


def settings_beside(path: Path) -> Settings | None:
    """The settings of an exported cohort, if `path` is its table of observations."""
    if path.name != OBSERVATIONS or not path.with_name(SETTINGS).is_file():
        return None
    try:
        return Settings.model_validate_json(path.with_name(SETTINGS).read_bytes())
    except ValidationError as error:
        raise InputError(
            f"The {SETTINGS} beside '{path.name}' is damaged. Remove it to import without."
        ) from error
