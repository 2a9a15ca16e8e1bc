"""What every reader is given, and what it offers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from drift.progress import Progress, part
from tee4ehr.cohort import Draft, Records, Settings
from tee4ehr.readers.options import ImportOptions


@dataclass(frozen=True)
class Reading:
    path: Path
    options: ImportOptions
    progress: Progress
    scratch: Path | None
    """An empty folder for what doesn't fit in memory. It must last until the draft is stored."""
    stored: Records | None
    """The records that the files are appended to."""
    as_written: bool = False
    """Whether tables are read only as far as `assembly.written`, as a new patient's are."""

    def between(self, start: float, end: float) -> "Reading":
        """For a step that fills this share of the progress."""
        return replace(self, progress=part(self.progress, start, end))


@dataclass(frozen=True)
class Reader:
    name: str
    looks_like: str
    takes: frozenset[str]
    """The options that apply to the format."""
    recognises: Callable[[Path], bool]
    read: Callable[[Reading], Draft]
    stay_times: Callable[[Settings, pd.DataFrame], pd.DataFrame | None] = lambda settings, patients: None
    """For a format whose stays outlast their records: from the stored patient table, each stay's true `end_hour`
    and the imported outcome's `outcome_hour`, to the day. None for another format's cohort."""
