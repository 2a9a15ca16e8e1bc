"""How do these two groups differ? All that the page, the command and the report say about it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from drift.errors import InputError
from drift.prepared.headcount import people_in, people_per_level
from drift.progress import Progress, silent
from tee4ehr.analysis.attention import NO_EVENTS, USUAL, Attention, View
from tee4ehr.analysis.comparison.differences import Differences, differences, either
from tee4ehr.analysis.comparison.findings import Findings
from tee4ehr.analysis.comparison.measures import stay_measures
from tee4ehr.analysis.comparison.sentences import (
    GUIDED,
    NOT_REPEATED,
    headline,
    hours_covered,
    sentence,
    verdict,
)
from tee4ehr.analysis.grouping.describing import ordering_rates, outcome_rates, table_one
from tee4ehr.analysis.grouping.subgroups import Subgroup, doubt_notes
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import Words, words_for
from tee4ehr.cohort import Cohort
from tee4ehr.workspace.threads import in_background

DESCRIPTIVE = (
    "A group that was picked on the map, by risk or by its orders differs from others by construction, "
    "so these differences are descriptive."
)
FINDINGS = (
    *("sentence", "kind", "subject", "level", "statistic", "first", "second", "unit"),
    *("effect", "effect_low", "effect_high", "p_adjusted", "family", "leads", "separates"),
)


@dataclass(frozen=True)
class Comparison:
    groups: tuple[Subgroup, Subgroup]
    """Without the stays that the model doesn't read."""
    left_out: tuple[int, int]
    view: View
    words: Words
    differences: Differences
    table_one: pd.DataFrame
    outcomes: pd.DataFrame
    ordering: pd.DataFrame
    people_left_out: tuple[int, int]
    people_in_both: int
    pattern_people: np.ndarray
    until: float
    """The hour up to which stays are read. Infinite, where they are read whole."""

    @property
    def names(self) -> tuple[str, str]:
        return self.differences.names

    @property
    def descriptive(self) -> bool:
        return any(group.descriptive for group in self.groups)

    @property
    def has_attention(self) -> bool:
        return bool(np.isfinite(self.differences.interaction.value).any())

    @property
    def found(self) -> Findings:
        return self.differences.findings

    def verdict(self) -> str:
        return verdict(self.found, descriptive=self.descriptive)

    def headline(self) -> list[str]:
        """The largest differences, in up to two lines. They are the same whichever group comes first."""
        return headline(self.found, self.names, self.words)

    def findings_table(self) -> pd.DataFrame:
        """Every measure that differs by more than chance, the largest first."""
        leading = set(map(id, self.found.leading()))
        rows = [
            (
                sentence(each, self.names, self.words),
                *(each.kind, each.subject, each.level, each.statistic, *each.figures, each.unit),
                *(each.effect, each.low, each.high, each.p_adjusted),
                *(each.family, id(each) in leading, each.separates),
            )
            for each in self.found.ranked
        ]
        return pd.DataFrame(rows, columns=FINDINGS).astype({"leads": bool})

    def attention_note(self) -> str:
        return GUIDED if self.differences.repeats else NOT_REPEATED

    def hours_note(self) -> str:
        return hours_covered(self.until, self.words)

    def notes(self) -> list[str]:
        untested = self.has_attention and not self.differences.repeats
        cautions = [DESCRIPTIVE] * self.descriptive + self.group_notes() + [NOT_REPEATED] * untested
        return [self.hours_note(), *cautions]

    def group_notes(self, fewest: int = 0) -> list[str]:
        """Counts that rest on fewer people than `fewest` are put in words."""
        stays, both = f"{self.words.stay}s", self.groups[0].overlap(self.groups[1])
        of_few = f"the {stays} of fewer than {fewest} people"
        notes = doubt_notes(self.groups)
        if both:
            some = f"{both:,} of the {stays}" if self.people_in_both >= fewest else of_few
            notes.append(f"The groups overlap: {some} count on both sides.")
        for name, count, people in zip(self.names, self.left_out, self.people_left_out, strict=True):
            if count:
                some = f"{count:,} of its {stays}" if people >= fewest else of_few
                notes.append(f"Left out of {name}: {some}, which the model doesn't read.")
        return notes


def compare(
    results: Prepared,
    first: Subgroup,
    second: Subgroup,
    counted: Attention | None = None,
    view: View = USUAL,
    progress: Progress = silent,
) -> Comparison:
    """For another `view` than the usual one, pass what `attention` has `counted` with it."""
    if not results.attention.patterns:
        raise InputError(NO_EVENTS)
    cohort = results.cohort
    ours, theirs = (group.within(results.embeddings.rows) for group in (first, second))
    others = stay_measures(results, either(ours, theirs))
    described = in_background(
        lambda: (
            table_one(cohort, ours, theirs),
            outcome_rates(cohort, ours, theirs),
            ordering_rates(results, ours, theirs),
            pattern_people(counted or results.attention, cohort),
        )
    )
    found = differences(
        counted or results.attention,
        cohort,
        ours,
        theirs,
        progress=progress,
        repeats=view.repeats(results.model),
        others=others,
    )
    traits, outcomes, ordering, having_patterns = described()
    unread = [
        cohort.persons[group.rows[~np.isin(group.rows, results.embeddings.rows)]] for group in (first, second)
    ]
    return Comparison(
        (ours, theirs),
        (len(first) - len(ours), len(second) - len(theirs)),
        view,
        words_for(cohort),
        found,
        traits,
        outcomes,
        ordering,
        (people_in(unread[0]), people_in(unread[1])),
        people_in(cohort.persons[ours.rows[np.isin(ours.rows, theirs.rows)]]),
        having_patterns,
        min(
            np.inf if hour is None else hour
            for hour in (results.model.horizon(cohort), cohort.settings.window)
        ),
    )


def pattern_people(counted: Attention, cohort: Cohort) -> np.ndarray:
    """The people of the cohort who have each pattern in some pair."""
    size = len(counted.patterns)
    of_cell = np.array(np.divmod(np.arange(size * size), size), dtype=np.int32)
    both = of_cell.take(counted.pairs["cell"].to_numpy(), axis=1)
    return people_per_level(both, cohort.persons.take(counted.pairs["row"]), size)
