"""Which stays and people of a cohort a model knows, however they were exported since it was trained."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.tables import Filter, filter_rows
from tee4ehr.cohort import Cohort
from tee4ehr.cohort.splits import SHORT, TEST, TRAIN, UNUSED, VAL
from tee4ehr.training.recognition import digests, traits
from tee4ehr.training.recognition.evidence import Verdict, judge, shared_by_chance, without_trends
from tee4ehr.training.recognition.roster import find_ids, plain_ids
from tee4ehr.training.recognition.traits import ADMISSION, STAY, TIMES, VALUES

if TYPE_CHECKING:
    from tee4ehr.training.models import ModelMetadata

LEAST_BY_VALUES, LEAST_BY_FACTS = 0.5, 0.25
"""The share of the same stays that these traits would single out, at the very least."""
INCIDENTAL = 0.05
"""A share of either cohort's ids."""
CORRECTIONS = 0.1
"""The share of the outcomes that may change before it is another outcome."""
RENAMED_AMONG = 100
VARIED = 60
"""Distinct values, with which a renamed variable would surely be found."""
FEWEST_DISTINCT = 8
UNNAMED = "(not kept)"
"""In a model's conditions, stands for ids and for values that few people have. No new stay has it."""


@dataclass(frozen=True)
class Recognition:
    """The arrays have a place for each stay of the cohort."""

    roles: np.ndarray
    """Its part in the model's split, if it had one."""
    seen: np.ndarray
    """The model was trained or chosen on this person, or may have been."""
    new: np.ndarray
    """It wasn't in the model's cohort."""
    held_out: np.ndarray
    """It is scored: a test stay or a new one, and not seen."""
    cautions: tuple[str, ...] = ()
    other_outcome: bool = False
    """The model's own stays have another outcome here."""

    def inheriting(self, ancestor: "Recognition") -> "Recognition":
        """For a model that was adapted from another: what that one has seen, it has seen."""
        return replace(
            self,
            roles=np.where(self.new | ancestor.seen & ~self.seen, ancestor.roles, self.roles),
            seen=self.seen | ancestor.seen,
            new=self.new & ancestor.new,
            held_out=self.held_out & ~ancestor.seen,
            cautions=tuple(dict.fromkeys([*self.cautions, *ancestor.cautions])),
        )


def recognise(
    card: "ModelMetadata", roster: pd.DataFrame | None, cohort: Cohort, *, own: bool
) -> Recognition:
    if roster is None:
        return _without_roster(cohort, own)
    places, cautions = find_ids(roster["patient_id"], cohort.patients["patient_id"]), []
    stays = Verdict.SAME if own else _judge_stays(card, roster, cohort, places)
    if stays == Verdict.OTHER:
        places = np.where(_unchanged(roster, cohort, places), places, -1)
    known = places >= 0
    roles = np.append(roster["role"].to_numpy(dtype=object), UNUSED)[places]
    learnt = (roles == TRAIN) | (roles == VAL)
    if stays in (Verdict.SOME, Verdict.UNKNOWN) and learnt.any():
        cautions.append(_doubt(learnt, "stays"))

    if not own and "person_id" in roster and "person_id" in cohort.patients:
        returning, people = _returning(roster, cohort, places, stays)
        if people != Verdict.SAME and (returning & ~learnt).any():
            cautions.append(_doubt(returning & ~learnt, "people"))
        learnt |= returning
    seen = np.isin(cohort.persons, cohort.persons[learnt])
    if not own and _renumbered(roster, cohort, np.flatnonzero(~known & ~seen)):
        cautions.append(
            "Some of these stays have exactly the results of stays that the model learnt from, under other ids. "
            "If the ids were changed, these scores flatter the model: export the stays with their first ids."
        )

    # Format 1 lists only the stays with a role, so those that a split left out look new.
    listed_all = "outcome" in roster or not set(card.left_out) - {SHORT}
    new = ~known & (not own and (listed_all or not (roles == TEST).any()))
    grown = 2 * (roles == TRAIN).sum() > card.stays[TRAIN]
    fitting = new & _meet(cohort, (*card.where, *card.test)) if grown else new
    held_out = ((roles == TEST) | fitting if (roles == TEST).any() or own else roles == UNUSED) & ~seen
    if card.format_version == 1 and SHORT in card.left_out and (roles == TEST).any():
        held_out = _with_short_stays(card, cohort, roles, seen, held_out)
    changed = stays == Verdict.SAME and _outcome_changed(roster, cohort, places)
    return Recognition(roles, seen, new, held_out, tuple(cautions), changed)


def _without_roster(cohort: Cohort, own: bool) -> Recognition:
    seen = np.full(len(cohort), own)
    caution = "The model came without the list of its stays, so it can't tell them from others. " + (
        "This is its own cohort, so all count as seen." if own else "All of these count as new to it."
    )
    return Recognition(np.full(len(cohort), UNUSED, dtype=object), seen, ~seen, ~seen, (caution,))


def _doubt(stays: np.ndarray, whose: str) -> str:
    return (
        f"{stays.sum():,} stays have the ids of {whose} that the model learnt from, and it can't be told whether "
        "they are the same. They count as seen, and aren't scored. If they are another hospital's, give them "
        "other ids."
    )


def _judge_stays(card: "ModelMetadata", roster: pd.DataFrame, cohort: Cohort, places: np.ndarray) -> Verdict:
    """Of the ids that the cohort shares with the roster."""
    shared = np.flatnonzero(places >= 0)
    if not len(shared):
        return Verdict.UNKNOWN
    rows = traits.sample(shared)
    grown = digests.grown_from(cohort, rows, roster["digest"].to_numpy()[places[rows]])
    if grown.mean() >= 0.5:
        return Verdict.SAME
    if "outcome" in roster:
        return _judge_by_traits(roster, cohort, rows, places[rows])
    if grown.any():
        return Verdict.SAME if grown.mean() > INCIDENTAL else Verdict.SOME
    if len(shared) < INCIDENTAL * min(len(roster), len(cohort)) and shared_by_chance(
        roster["patient_id"], cohort.patients["patient_id"]
    ):
        return Verdict.OTHER
    trained = shared[roster["role"].to_numpy()[places[shared]] == TRAIN]
    return digests.judge_by_scales(card.inputs, cohort, trained, card.stays[TRAIN], card.window or np.inf)


def _judge_by_traits(roster: pd.DataFrame, cohort: Cohort, rows: np.ndarray, places: np.ndarray) -> Verdict:
    """Results decide where they can. Hospitals may chart at the same hours, so times count last."""
    names = list(dict.fromkeys([*_variables(roster), *traits.commonest(cohort, rows, RENAMED_AMONG)]))
    observed = traits.observed_traits(cohort, rows, names)
    theirs, ours = _of_kind(roster, VALUES), _of_kind(observed, VALUES)
    values = judge(theirs, places, ours, LEAST_BY_VALUES)
    varied = all((each.nunique() >= VARIED).any() for each in (theirs.iloc[places], ours))
    if values == Verdict.UNKNOWN and varied and ours.reindex(columns=theirs.columns).isna().all(axis=None):
        values = Verdict.OTHER  # no variable has a stored one's name, or ranks the stays as one does
    if values == Verdict.SAME:
        return values
    listed = without_trends(_of_kind(roster, ADMISSION, STAY))
    facts = judge(listed, places, traits.listed_traits(cohort, rows), LEAST_BY_FACTS)
    if values == Verdict.OTHER:
        return Verdict.SOME if facts in (Verdict.SAME, Verdict.SOME) else values
    times = judge(_of_kind(roster, TIMES), places, _of_kind(observed, TIMES), LEAST_BY_FACTS)
    return next(verdict for verdict in Verdict if verdict in (values, facts, times))


def _unchanged(roster: pd.DataFrame, cohort: Cohort, places: np.ndarray) -> np.ndarray:
    """Marks the stays that are exactly as they were. An empty stay is like any other with its id."""
    stored = roster["digest"].to_numpy()[places]
    same = (places >= 0) & (stored == cohort.digests)
    rows = np.flatnonzero(same)
    same[rows] = digests.grown_from(cohort, rows, stored[rows])
    return same


def _returning(
    roster: pd.DataFrame, cohort: Cohort, places: np.ndarray, stays: Verdict
) -> tuple[np.ndarray, Verdict]:
    """Marks the stays of people that the model learnt from, by their ids, and says how sure that is."""
    theirs, ours = plain_ids(roster["person_id"]), plain_ids(cohort.patients["person_id"])
    learnt = theirs[roster["role"].isin([TRAIN, VAL])].dropna()
    returning = pd.Index(learnt.unique()).get_indexer(ours) >= 0
    if not returning.any():
        return returning, Verdict.OTHER
    known = np.flatnonzero((places >= 0) & ours.notna().to_numpy())
    if stays == Verdict.SAME and len(known):
        kept_their_ids = (ours.to_numpy()[known] == theirs.to_numpy()[places[known]]).mean() >= 0.5
        return returning & kept_their_ids, stays

    people = roster.index[theirs.notna() & ~theirs.duplicated(keep="last")]
    place = pd.Index(theirs[people]).get_indexer(ours)
    rows = traits.sample(np.flatnonzero((place >= 0) & ~ours.duplicated().to_numpy()))
    stored = without_trends(_of_kind(roster.loc[people], ADMISSION))
    verdict = judge(
        stored, place[rows], _of_kind(traits.listed_traits(cohort, rows), ADMISSION), LEAST_BY_FACTS
    )
    if stays == Verdict.OTHER:
        verdict = stays if verdict == Verdict.UNKNOWN else verdict
    elif not shared_by_chance(theirs.dropna(), ours.dropna()):
        verdict = Verdict.UNKNOWN if verdict == Verdict.OTHER else Verdict.SAME
    return returning & (verdict != Verdict.OTHER), verdict


def _renumbered(roster: pd.DataFrame, cohort: Cohort, rows: np.ndarray) -> bool:
    """Whether a sample of these stays repeats the results of some that the model learnt from."""
    if not len(rows) or not _variables(roster):
        return False
    ours = _of_kind(traits.observed_traits(cohort, traits.sample(rows), _variables(roster)), VALUES)
    ours = ours.dropna(axis=1, how="all")
    ours = ours[ours.nunique(axis=1) >= min(FEWEST_DISTINCT, max(ours.shape[1] - 1, FEWEST_DISTINCT // 2))]
    if ours.empty:
        return False
    theirs = roster.loc[roster["role"].isin([TRAIN, VAL]), ours.columns]
    stored, current = (
        pd.util.hash_pandas_object(each.fillna(np.inf), index=False) for each in (theirs, ours)
    )
    return bool(current.isin(stored).mean() > INCIDENTAL)


def _with_short_stays(
    card: "ModelMetadata", cohort: Cohort, roles: np.ndarray, seen: np.ndarray, held_out: np.ndarray
) -> np.ndarray:
    """Format 1 gave no role to stays that ended inside the window. As many are held out as of the others."""
    lasts, chosen = cohort.at_risk(card.window), _meet(cohort, card.where)
    if not (lasts & chosen).any():
        return held_out
    tested = np.isin(cohort.persons, cohort.persons[held_out & lasts])
    alone = ~np.isin(cohort.persons, cohort.persons[lasts])
    draws = np.random.default_rng(0).random(cohort.persons.max() + 1)[cohort.persons]
    drawn = alone & (draws < held_out[lasts & chosen].mean())
    return np.where(lasts | (roles != UNUSED), held_out, (tested | drawn) & chosen & ~seen)


def _meet(cohort: Cohort, conditions: tuple[str, ...]) -> np.ndarray:
    """The model's own conditions hold for the stays that its cohort has gained too."""
    with suppress(InputError):  # A re-export may lack the column.
        met = filter_rows(cohort.patients, [each for each in conditions if not each.endswith(UNNAMED)])
        for each in conditions:
            if each.endswith(UNNAMED):
                met &= Filter.parse(cohort.patients, each).met(cohort.patients)
        return met
    return np.ones(len(cohort), dtype=bool)


def _outcome_changed(roster: pd.DataFrame, cohort: Cohort, places: np.ndarray) -> bool:
    if "outcome" not in roster:
        return False
    then, now = roster["outcome"].to_numpy()[places[places >= 0]], cohort.outcomes[places >= 0]
    both = then + now
    return bool((both == 1).sum() > CORRECTIONS * min((both >= 1).sum(), (both <= 1).sum()))


def _of_kind(table: pd.DataFrame, *kinds: str) -> pd.DataFrame:
    return table[[name for name in table if name.startswith(kinds)]]


def _variables(roster: pd.DataFrame) -> list[str]:
    return [name.removeprefix(TIMES) for name in _of_kind(roster, TIMES)]
