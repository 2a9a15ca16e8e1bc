"""The earlier hours of results that were stored without them, as the demo's are. They are kept in memory alone."""

from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock, Thread, main_thread

import streamlit as st

from drift.errors import InputError
from drift.progress import Progress
from tee4ehr.analysis.embeddings.hours import Hours, can_keep, early_hours, hours_key, read_hours
from tee4ehr.analysis.patient.pool import Pool, stored_pool
from tee4ehr.api.study import Study


@dataclass(eq=False)
class EarlierHours:
    hours: Hours | None = None
    reading: Thread | None = None
    lock: Lock = field(default_factory=Lock)

    def pool(self, study: Study, asked: float | None, progress: Progress) -> Pool:
        """The first hour that isn't stored is read alone, which is quickest, and then all in the background."""
        model, cohort, hour = study.model, study.cohort, study.model.horizon(study.cohort, asked)
        if found := stored_pool(study.workspace, model, cohort, hour):
            return found
        if embedded := self.hours and self.hours.at(hour):
            return Pool(model, cohort, hour, embedded)
        found = study.pool(hour, store=False, progress=progress)
        with self.lock:
            if (
                self.reading is None
                and hour in early_hours(model, cohort).tolist()
                and can_keep(model, cohort)
            ):
                self.reading = Thread(target=self._read, args=(study,), daemon=False)
                self.reading.start()
        return found

    def _read(self, study: Study) -> None:
        """If it fails, each hour is still read alone, and that says what is wrong."""
        with suppress(CancelledError, InputError, OSError):
            self.hours = read_hours(study.model, study.cohort, _until_the_server_stops)


def earlier_hours(study: Study) -> EarlierHours:
    return _held(hours_key(study.model, study.cohort), study.model.folder, study.cohort.folder)


@st.cache_resource(max_entries=2, show_spinner=False)
def _held(*identity: object) -> EarlierHours:
    return EarlierHours()


def _until_the_server_stops(fraction: float, message: str) -> None:
    if not main_thread().is_alive():
        raise CancelledError
