"""The stays most like a patient's, why, what happened to them, and how far to trust that."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tee4ehr.analysis.embeddings import stored_embeddings
from tee4ehr.analysis.embeddings.maps import stored_maps
from tee4ehr.analysis.grouping.subgroups import Outcomes
from tee4ehr.analysis.patient.answer import Answer, interval
from tee4ehr.analysis.patient.incidence import Incidence, incidence
from tee4ehr.analysis.patient.likeness import compare_traits, likeness
from tee4ehr.analysis.patient.new_patient import place_on_map
from tee4ehr.analysis.patient.trajectories import trajectories
from tee4ehr.analysis.patient.trust import Trust, trust_of
from tee4ehr.api.keywords import Several, several
from tee4ehr.api.results import Drawings, StudyResult, standalone
from tee4ehr.training.minimum_events import too_few

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class SimilarPatients(StudyResult):
    answer: Answer
    notes: list[str]
    """Of a new patient: what was not read, and what was missing."""
    entries: pd.DataFrame
    """Of a new patient: each value that was given, and how it was read or why not."""
    against: "SimilarPatients | None" = None
    """The same search by another model."""
    TITLE = "Similar patients"

    @property
    def hour(self) -> float | None:
        return self.answer.pool.hour

    @cached_property
    def table(self) -> pd.DataFrame:
        """The neighbors, nearest first."""
        found, seen = self.answer.found, self.study.model.seen(self.study.cohort)
        return found.assign(trained_on=seen[found["row"]]).drop(columns="row").astype({"outcome": "Int64"})

    @cached_property
    def why(self) -> pd.DataFrame:
        """For each row of `table`, the orders and the values that match and that differ."""
        return likeness(self.answer.pool, self.answer.patient, self.answer.found)

    @cached_property
    def traits(self) -> pd.DataFrame:
        """The traits in which the neighbors are most like and unlike the patient, with a row for each neighbor."""
        return compare_traits(self.answer).table

    def course(self, variables: Several = None) -> pd.DataFrame:
        """By hour, the neighbors' median and quartiles of the `variables`, or of those that matter most."""
        return trajectories(self.answer, several(variables)).table

    def course_figure(
        self, variables: Several = None, *, future: bool = False, neighbor: int | None = None
    ) -> "Figure":
        """The patient's values over `course`. `future` adds their later ones, and `neighbor` a row of `table`."""
        from tee4ehr.figures.similar import course_figure

        drawn = course_figure(trajectories(self.answer, several(variables)), future, neighbor)
        return standalone(drawn, simulated=self.simulated)

    @property
    def incidence(self) -> pd.DataFrame:
        """By day, the shares that had the outcome and that left without it, of the neighbors and of everyone."""
        return self._incidence.table.assign(title=self._incidence.table["event"].map(self._incidence.titles))

    @property
    def incidence_notes(self) -> list[str]:
        """How to read `incidence`, or why it is empty."""
        return [self._incidence.reason] if self._incidence.reason else self._incidence.notes

    @cached_property
    def _incidence(self) -> Incidence:
        return incidence(self.answer)

    @cached_property
    def trust(self) -> Trust | None:
        """How such answers did on held-out stays, under the same filters. None where there are too few of those."""
        return trust_of(self.answer)

    @property
    def outcome_sentences(self) -> list[str]:
        found, label = self.answer, self.study.cohort.settings.outcome_label
        if found.found.empty:
            return ["No other stay passes the filters."]
        if not (span := interval(found.near)):
            return []
        return [
            f"{found.near.sentence(label)}, 95% interval {span[0]:.0%} to {span[1]:.0%}.",
            f"Of all in hospital then, {found.everyone.sentence(label)}.",
        ]

    @property
    def trust_sentences(self) -> list[str]:
        if self._empty:
            return ["No close match: the record is empty, so these stays say nothing about this patient."]
        if (checked := self.trust) is None:
            return ["There are too few held-out stays to check such answers on."]
        lines = [too_few("the held-out stays")] * checked.too_few
        if not checked.close_match(self.answer.found):
            lines.append("No close match: 95% of held-out patients have a nearer neighbor.")
        if checked.auroc is not None:
            lines.append(
                f"On {checked.scored.known:,} held-out stays, such answers had an AUROC of {checked.auroc:.2f}."
            )
        return lines

    @property
    def summary(self) -> list[str]:
        opening = f"The {len(self.table):,} stays most like {self.answer.patient.id}, {as_of(self.hour)}."
        return [*self.notes, opening, *self.outcome_sentences, *self.trust_sentences]

    def places(self) -> dict[str, np.ndarray] | None:
        """Where the patient would lie on each map that is drawn already."""
        study, found = self.study, self.answer
        if (mapped := stored_embeddings(study.workspace, study.model, study.cohort)) is None:
            return None
        layouts = stored_maps(study.workspace, mapped).items()
        return {
            name: place_on_map(found.pool, found.patient, mapped.rows, layout) for name, layout in layouts
        }

    def to_dict(self) -> dict[str, Any]:
        checked, patient = self.trust, self.answer.patient
        result = self._neighbors() | {
            "patient_id": patient.id,
            "simulated": self.simulated,
            "notes": self.notes,
            "entries": self.entries.to_dict("records"),
            "close_match": not self._empty and checked and checked.close_match(self.answer.found),
            "trust": checked and _trust(checked),
        }
        if patient.new and (places := self.places()) is not None:
            result["map"] = places
        return result | ({"against": self.against._neighbors()} if self.against else {})

    @property
    def _empty(self) -> bool:
        return self.answer.patient.empty(self.study.model, self.hour)

    def _neighbors(self) -> dict[str, Any]:
        return {
            "model": self.study.model.name,
            "cautions": self.cautions,
            "hour": self.hour,
            "match": self.answer.search.match,
            "neighbors": self.table.join(self.why).to_dict("records"),
            "outcomes": _outcomes(self.answer.near),
            "cohort_outcomes": _outcomes(self.answer.everyone),
        }

    def _shown_tables(self) -> dict[str, pd.DataFrame]:
        other = self.against
        return {"": self.table} | ({f"By the model '{other.study.model.name}'": other.table} if other else {})

    def _drawings(self) -> Drawings:
        from tee4ehr.figures.neighbors import neighbors_figure
        from tee4ehr.figures.similar import course_figure, incidence_figure, traits_figure

        drawings: Drawings = {
            "orders": lambda: neighbors_figure(self.answer)[0],
            "course": lambda: course_figure(trajectories(self.answer)),
            "incidence": lambda: incidence_figure(self._incidence),
            "traits": lambda: traits_figure(compare_traits(self.answer)),
        }
        return drawings if len(self.table) else {}


def as_of(hour: float | None) -> str:
    return "over the whole stay" if hour is None else f"as of hour {hour:g}"


def _outcomes(outcomes: Outcomes) -> dict[str, Any]:
    rate = outcomes.positive / outcomes.known if outcomes.known else None
    return vars(outcomes) | {"rate": rate, "interval": interval(outcomes)}


def _trust(checked: Trust) -> dict[str, Any]:
    bands = {name: _outcomes(outcomes) for name, outcomes in checked.bands.items()}
    return vars(checked) | {"scored": _outcomes(checked.scored), "bands": bands}
