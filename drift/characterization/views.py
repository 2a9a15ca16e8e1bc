"""The descriptive part of step 2."""

from drift.characterization.models import Characterization
from drift.options import Options
from drift.prepared import Table
from drift.progress import Progress, silent


def characterize(table: Table, options: Options, progress: Progress = silent) -> Characterization | None:
    """None without an outcome that varies."""
    return None
