"""At most ten plain sentences. They say what changed together, and never why."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from drift.characterization.event import as_event
from drift.characterization.findings import OutcomeFindings
from drift.findings.measuring import RANGE
from drift.findings.words import FEW, counted, listed, sentence, when, without_unit
from drift.findings.writing import is_of_writing
from drift.monitoring.findings import bias
from drift.monitoring.models import ModelCheck
from drift.monitoring.scores import FEWEST_IN_A_SPAN
from drift.options import Options
from drift.prepared import MIN_PERIOD_ROWS, Codes, Table
from drift.prepared.dependence import classes, shared_information
from drift.result import Finding, Verdicts

FEWEST_LINES, MOST_LINES = 5, 10
NAMED, NAMED_TURNS, NAMED_COLUMNS = 3, 5, 6
ALONG_WITH_OUTCOME = 4
"""How much more a change weighs when the outcome changed with it."""
SAME = 0.9
"""Columns that share this much information are told once in a sentence."""
SAMPLE = 4000
CLAUSE = re.compile(
    r"(?P<subject>.+) (?P<verb>(rose|fell)( \w+ly)?) from (?P<start>.+?) to (?P<end>.+?) (?P<time>(in|between) .+)"
)
SUBJECTS = {
    "patients": "the patients",
    "recording": "the recording",
    "outcome": "the outcome",
    "predictors": "what predicts the outcome",
}
UNCHANGED = {
    "patients": "No column's values moved by more than chance",
    "recording": "No column became more or less complete, and no code was replaced, beyond what chance gives",
    "outcome": "The outcome varied between the periods no more than chance allows",
    "predictors": "There is no evidence that any column's link with the outcome changed",
}


class Line(NamedTuple):
    text: str
    findings: tuple[int, ...] = ()
    """The places of the findings behind it, those that it names first."""


class Story(NamedTuple):
    weight: float
    start: int
    line: Line


@dataclass(frozen=True)
class Summary:
    table: Table
    options: Options
    findings: Sequence[Finding]
    """Strongest first."""
    verdicts: Verdicts
    outcome: OutcomeFindings
    model: ModelCheck | None
    _same: dict[tuple[str | None, str | None], bool] = field(default_factory=dict)

    def lines(self) -> list[Line]:
        """Each subject gets its largest story, and the weightiest of the other stories fill the rest."""
        if (self.table.per_period(self.table.independent) >= MIN_PERIOD_ROWS).sum() < 2:
            return [
                Line(f"Nothing could be compared: that takes two periods of {MIN_PERIOD_ROWS} rows or more."),
                *self._open(),
                *self._model(),
            ]
        if not self.findings and "no evidence" not in dict(self.verdicts).values():
            return [
                Line("Nothing could be compared: no column has enough values that differ."),
                *self._open(),
                *self._model(),
            ]
        opening = [self._overview(), *self._open(), *self._model(), *self._outcome(), *self._case_mix()]
        patients = self._where(lambda f: f.topic == "patients")
        seasons = self._where(lambda f: f.topic in ("patients", "recording"), seasonal=True)
        links = self._where(lambda f: f.kind == "predictor", seasonal=None)
        turnover = self._where(lambda f: f.kind in ("new_code", "vanished_code"))
        recording = self._where(
            lambda f: f.kind in ("missingness", "distribution") and f.topic == "recording"
        )
        written = [place for place in recording if is_of_writing(self.findings[place])]
        recording = [place for place in recording if place not in written]
        turnover += [place for place in recording if self._is_of_coding(place)]
        recording.sort(key=self._is_routine)
        measured = self._measured()
        told = {*turnover, *(place for story in measured for place in story.line.findings)}
        outputs = self._where(lambda f: self.table.is_output(f.feature), seasonal=None)
        subjects = [
            self._by_period(patients, "the patients changed", self._crude(seasonal=False)[: NAMED + 1]),
            self._across(seasons, "There are seasons", 2),
            self._profile(),
            self._across(links, "The predictors changed", 2),
            measured,
            self._written(written),
            self._by_period([place for place in recording if place not in told], "the recording changed"),
            self._codes(
                self._where(lambda f: f.kind == "recoding"),
                "Codes were replaced, which is no clinical change",
                NAMED + 1,
            ),
            self._codes(sorted(turnover), "Some codes came or went", NAMED),
            self._outputs(outputs),
        ]
        others = sorted((story for stories in subjects for story in stories[1:]), reverse=True)
        extra = others[: max(0, MOST_LINES - len(opening) - sum(map(bool, subjects)))]
        lines = opening + [
            story.line
            for stories in subjects
            for story in sorted(stories, key=lambda story: story.start)
            if story is stories[0] or story in extra
        ]
        falls = self._where(lambda f: f.kind == "performance" and not self.model, seasonal=None)
        lines += [story.line for story in self._across(falls, "An older model does worse", 1)]
        steady = [
            Line(sentence(UNCHANGED[topic])) for topic, verdict in self.verdicts if verdict == "no evidence"
        ]
        return lines[:MOST_LINES] + steady[: max(0, FEWEST_LINES - len(lines))]

    def _overview(self) -> Line:
        labels = self.table.periods.labels
        changed, steady, unclear = (
            [SUBJECTS[topic] for topic, verdict in self.verdicts if verdict == wanted]
            for wanted in ("changed", "no evidence", "too few data")
        )
        clauses = [f"{listed(changed)} changed"] if changed else []
        clauses += [f"there is no evidence of a change in {listed(steady, 'or')}"] if steady else []
        clauses += [f"there are too few data to judge {listed(unclear, 'or')}"] if unclear else []
        return Line(f"From {labels[0]} to {labels[-1]} ({len(self.table):,} rows), {'; '.join(clauses)}.")

    def _open(self) -> Iterator[Line]:
        table = self.table
        if periods := table.labels_with(table.still_open):
            left_out = table.labels_with(table.still_open & table.unsettled) if table.outcome else []
            where = "there" if left_out == periods else f"in {_some(left_out)}" if left_out else ""
            untested = f", so the outcome {where} isn't final, and is not compared" * bool(where)
            yield Line(f"Some stays of {_some(periods)} were still open{untested}.")

    def _written(self, places: list[int]) -> list[Story]:
        if not places:
            return []
        text = f"numbers were written down differently: {'; '.join(map(self._dated, places[:NAMED]))}"
        return [Story(self._weight(places), -1, Line(sentence(text), tuple(places)))]

    def _outputs(self, places: list[int]) -> list[Story]:
        if not places:
            return []
        text = f"The model sees these stays differently: {self._dated(places[0])}."
        return [Story(self._weight(places), -1, Line(text, tuple(places)))]

    def _model(self) -> Iterator[Line]:
        if self.model is None:
            return
        overall, falls = self.model.overall, self._where(lambda f: f.kind == "performance")
        if falls:
            yield Line(sentence("; ".join(map(self._dated, falls))), tuple(falls))
        elif overall.auroc is None:
            yield Line(
                "There are too few outcomes among the held-out rows to judge the model: a score needs "
                f"{FEWEST_IN_A_SPAN} with the outcome and {FEWEST_IN_A_SPAN} without."
            )
        else:
            rest = "no evidence" if self.model.verdict == "no evidence" else "too few data to tell"
            yield Line(
                f"On held-out rows the model's AUROC is {overall.auroc:.2f}, and it predicts "
                f"{overall.predicted:.1%} where {counted(overall.outcomes, overall.rows)} "
                f"{self.options.outcome_label or 'had the outcome'}; there "
                f"{'is' if rest == 'no evidence' else 'are'} {rest} that either changed."
                + (f" Its risks are too {side} overall." if (side := bias(overall)) else "")
            )

    def _measured(self) -> list[Story]:
        """Where many tests came into use or went out of it at once, they get a sentence of their own."""
        by_period, stories = defaultdict(list), []
        for place in self._where(lambda f: f.kind == "missingness" and f.feature in self.table.measurements):
            by_period[self._start(place)].append(place)
        for start, group in by_period.items():
            if len(group) < NAMED:
                continue
            titles = defaultdict(list)
            for finding in map(self.findings.__getitem__, group):
                side = "fewer" if (finding.after or 0) > (finding.before or 0) else "more"
                titles[side].append(without_unit(self.options.title(finding.feature or "")))
            clauses = [f"{side} stays had {_some(names)}" for side, names in titles.items()]
            text = f"in {self.findings[group[0]].period}, what was recorded changed: {'; '.join(clauses)}"
            stories.append(Story(self._weight(group), start, Line(sentence(text), tuple(group))))
        return sorted(stories, reverse=True)

    def _is_routine(self, place: int) -> bool:
        """Ordering habits differ in dozens of ways, and would bury a column's blanks or a change of unit."""
        finding = self.findings[place]
        return self.table.is_charted(finding.feature) and not finding.text.endswith(RANGE)

    def _is_of_coding(self, place: int) -> bool:
        finding = self.findings[place]
        return finding.kind == "distribution" and not self.table.is_charted(finding.feature)

    def _outcome(self) -> Iterator[Line]:
        """Its largest changes in order, each after the first without its subject."""
        crude = self._crude(seasonal=None)
        named = sorted(crude[:NAMED_TURNS], key=self._start)
        if named:
            clauses = _without_repeats([self._dated(place) for place in named])
            yield Line(sentence(listed(clauses, "and then", comma=True)), _first(named, crude))

    def _crude(self, seasonal: bool | None) -> list[int]:
        return self._where(lambda f: f.kind == "outcome_rate" and f not in self.outcome.findings, seasonal)

    def _case_mix(self) -> Iterator[Line]:
        adjusted = self._where(
            lambda f: f.kind == "outcome_rate" and f in self.outcome.findings, seasonal=None
        )
        crude = self._where(lambda f: f.kind == "outcome_rate", seasonal=None)
        if self.outcome.summary and crude:
            yield Line(self.outcome.summary[0], _first(adjusted, crude))
        elif adjusted:
            also = "it changed for similar patients too: " if len(crude) > len(adjusted) else ""
            yield Line(sentence(also + self._dated(adjusted[0])), tuple(adjusted))
        elif crude and self.outcome.case_mix:
            text = "Once the case mix is allowed for, there is no evidence that the outcome changed."
            yield Line(text, tuple(crude))

    def _by_period(self, places: list[int], what: str, outcomes: Sequence[int] = ()) -> list[Story]:
        """Weightiest first: the long trends, what went with each change of the outcome, and each other period."""
        lead = (
            len(self.table.periods.labels) // 12
        )  # how much earlier than the outcome's change a trend may start
        long, along, alone = [], defaultdict(list), defaultdict(list)
        for place in places:
            start = self._start(place)
            met = [other for other in outcomes if self._start(other) <= start <= self._end(other)]
            met += [
                other
                for other in outcomes
                if start < self._start(other) <= min(start + lead, self._end(place))
            ]
            if self._is_long(place):
                long.append(place)
            elif met:
                along[met[0]].append(place)
            else:
                alone[start].append(place)
        stories = self._across(long, f"Over the long run, {what}")
        stories += [
            self._along(self.findings[other], self._start(other), group, what)
            for other, group in along.items()
        ]
        stories += [self._alone(start, group, what) for start, group in alone.items()]
        return sorted(stories, reverse=True)

    def _along(self, outcome: Finding, start: int, group: list[int], what: str) -> Story:
        named = self._distinct(group, NAMED)
        clauses = [
            finding.brief
            if (finding.period, finding.until) == (outcome.period, outcome.until)
            else self._dated(place)
            for place, finding in zip(named, map(self.findings.__getitem__, named), strict=True)
        ]
        moved = "rose" if " rose " in outcome.brief else "fell"
        text = f"{when(outcome.period, outcome.until)}, while the outcome {moved}, {what}"
        line = Line(sentence(f"{text}: {self._joined(clauses, group, named)}"), _first(named, group))
        return Story(self._weight(group) * ALONG_WITH_OUTCOME, start, line)

    def _alone(self, start: int, group: list[int], what: str) -> Story:
        named = self._distinct(group, NAMED)
        told = [self.findings[place] for place in named]
        period, ends = told[0].period, {finding.until for finding in told}
        clauses = [f.brief + (f" by {f.until}" if f.until and len(ends) > 1 else "") for f in told]
        if len(alike := self._alike_blanks(group)) > 1:
            named, ends, clauses = alike, {told[0].until}, [self._blanks(alike)]
        time = when(period, told[0].until) if len(ends) == 1 else f"from {period}"
        sudden = ends == {None} and len(self.table.periods.labels) > 2
        text = f"{time}, {what}{' suddenly' * sudden}: {self._joined(clauses, group, named)}"
        return Story(self._weight(group), start, Line(sentence(text), _first(named, group)))

    def _alike_blanks(self, group: list[int]) -> list[int]:
        """The columns whose blanks changed just as the first one's did, as when a form gains questions."""
        lead = self.findings[group[0]]
        return [
            place
            for place in group
            if (finding := self.findings[place]).kind == "missingness"
            and finding.feature not in self.table.measurements
            and lead.kind == "missingness"
            and finding.until == lead.until
            and np.allclose(
                [finding.before or 0, finding.after or 0], [lead.before or 0, lead.after or 0], atol=0.07
            )
        ][:NAMED_COLUMNS]

    def _blanks(self, alike: list[int]) -> str:
        titles = [self.options.title(self.findings[place].feature or "") for place in alike]
        brief = self.findings[alike[0]].brief.removeprefix(f"blanks in {titles[0]}")
        return f"blanks in {listed(titles)}{re.sub(r'from (?=[0-9])', 'from about ', brief)}"

    def _profile(self) -> list[Story]:
        """Who has the outcome: the course of the two features that changed most."""
        places = self._where(lambda f: f.kind == "outcome_profile", seasonal=None)
        moves = self._where(lambda f: f.kind == "semantic", seasonal=None)
        if not places or not (event := as_event(self.table.outcome, self.options)):
            return self._across(moves, "What goes with the outcome changed", 2)
        leaders, named = self._distinct(places, 2), []
        for leader in leaders:
            course = [place for place in places if self._subject(place) == self._subject(leader)]
            named += sorted(course[: NAMED_TURNS // len(leaders)], key=self._start)
        among = f"among those who {event.name}"
        clauses = _without_repeats([self._dated(place).replace(f" {among}", "") for place in named])
        text = f"{among}, {self._joined(clauses, places, named)}"
        return [Story(0, 0, Line(sentence(text), _first(named, places + moves)))]

    def _across(self, places: list[int], opening: str, most: int = NAMED) -> list[Story]:
        """One story for changes of any date."""
        if not (named := self._distinct(places, most)):
            return []
        text = f"{opening}: {self._joined(list(map(self._dated, named)), places, named)}"
        return [Story(self._weight(places), -1, Line(sentence(text), _first(named, places)))]

    def _codes(self, places: list[int], opening: str, most: int) -> list[Story]:
        """The largest, by date. A column that was renumbered is named once."""
        if not places:
            return []
        lists = {feature.name for feature in self.table.features if isinstance(feature, Codes)}
        columns = self._distinct(
            [place for place in places if self.findings[place].feature not in lists], most
        )
        named = [place for place in places if place in columns or self.findings[place].feature in lists][
            :most
        ]
        by_period = defaultdict(list)
        for place in sorted(named, key=self._start):
            by_period[self.findings[place].period].append(self.findings[place].brief)
        text = "; ".join(f"in {period}, {listed(briefs, comma=True)}" for period, briefs in by_period.items())
        more = f" ({len(places)} changes in all)" if len(places) >= max(FEW, len(named) + 1) else ""
        return [Story(0, 0, Line(sentence(f"{opening}{more}: {text}"), _first(named, places)))]

    def _joined(self, clauses: list[str], group: Sequence[int], named: Sequence[int]) -> str:
        columns, told = ({self.findings[place].feature for place in each} for each in (group, named))
        ordered = dict.fromkeys(self.findings[place].feature for place in group)
        rest = [self.options.title(name) for name in ordered if name and name in columns - told]
        if len(rest) > 2:
            rest[1:] = ["other columns"]
        clauses = [clauses[0], *(re.sub("^the share with (?!no )", "", clause) for clause in clauses[1:])]
        return "; ".join(clauses) + (f" ({listed(rest)} changed too)" if rest else "")

    def _distinct(self, places: Iterable[int], most: int) -> list[int]:
        """The strongest findings that don't repeat each other."""
        named: list[int] = []
        for place in places:
            if len(named) < most and not any(self._repeats(place, other) for other in named):
                named.append(place)
        return named

    def _repeats(self, place: int, other: int) -> bool:
        first, second = self.findings[place], self.findings[other]
        pair = first.feature, second.feature
        if pair not in self._same:
            features = [feature for feature in self.table.features if feature.name in pair]
            every = len(self.table) // SAMPLE + 1
            columns = [classes(feature)[::every] for feature in features if not isinstance(feature, Codes)]
            self._same[pair] = len(columns) == 2 and shared_information(*columns) >= SAME
        return first.feature == second.feature or self._same[pair]

    def _where(self, test: Callable[[Finding], bool], seasonal: bool | None = False) -> list[int]:
        return [
            place
            for place, finding in enumerate(self.findings)
            if test(finding) and seasonal in (None, finding.shape == "recurring")
        ]

    def _weight(self, places: Sequence[int]) -> float:
        """Summed h², in which each column counts once."""
        strongest = {
            self.findings[place].feature: self.findings[place].strength for place in reversed(places)
        }
        return float(np.square(list(strongest.values())).sum())

    def _subject(self, place: int) -> tuple[str | None, str | None]:
        return self.findings[place].feature, self.findings[place].level

    def _is_long(self, place: int) -> bool:
        return self._end(place) - self._start(place) >= max(NAMED, len(self.table.periods.labels) / 3)

    def _end(self, place: int) -> int:
        until = self.findings[place].until
        return self.table.periods.labels.index(until) if until else self._start(place)

    def _start(self, place: int) -> int:
        labels = self.table.periods.labels
        return labels.index(self.findings[place].period or labels[0])

    def _dated(self, place: int) -> str:
        finding = self.findings[place]
        if finding.shape == "recurring":
            return finding.brief
        period, until = finding.period, finding.until
        return f"{finding.brief} {f'between {period} and {until}' if until else f'in {period}'}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - NAMED_COLUMNS
    return listed([*names[:NAMED_COLUMNS], f"{more} more"] if more > 1 else names)


def _first(named: Iterable[int], others: Iterable[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys([*named, *others]))


def _without_repeats(clauses: list[str]) -> list[str]:
    """A clause loses the subject of the one before, and its starting point if that is where that one ended."""
    shortened = clauses[:1]
    for earlier, clause in pairwise(clauses):
        before, now = CLAUSE.fullmatch(earlier), CLAUSE.fullmatch(clause)
        if before and now and before["subject"] == now["subject"]:
            start = "" if before["end"] == now["start"] else f" from {now['start']}"
            clause = f"{now['verb']}{start} to {now['end']} {now['time']}"
        shortened.append(clause)
    return shortened
