"""What the timeline draws: the volume, the outcome, and a series for each lane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from drift.narrative.words import counted
from drift.prepared import MIN_PERIOD_ROWS
from drift.records import details
from drift.records.analysis import Analysis
from drift.records.findings import Evidence, Finding
from drift.records.statements import Lane
from drift.statistics.intervals import wilson
from drift.statistics.rounding import rounded
from drift.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION

COLOURS = {"patients": BLUE, "recording": ORANGE, "outcome": VERMILION, "predictors": PURPLE, "model": GREEN}
"""Of the groups of lanes, in their order."""
FEWEST = 10
"""Rows behind a point. A share of those with the outcome can rest on few, however large its period."""


def _percent(share: float) -> str:
    return f"{rounded(float(f'{100 * share:.2g}') if share < 0.99 else 100 * share)}%"


@dataclass(frozen=True)
class Series:
    """A value in each period, or NaN."""

    name: str
    values: np.ndarray
    texts: Sequence[str]
    spell: Callable[[float], str] = rounded
    interval: tuple[np.ndarray, np.ndarray] | None = None

    def only(self, shown: np.ndarray) -> "Series":
        shown = shown & ~np.isnan(self.values)
        texts = [text if show else "" for text, show in zip(self.texts, shown, strict=True)]
        return replace(self, values=np.where(shown, self.values, np.nan), texts=texts)


@dataclass(frozen=True)
class Track:
    title: str
    series: tuple[Series, ...]
    """The main one, and perhaps a second on the same scale to compare it with."""
    colour: str
    bars: bool
    lane: Lane | None = None
    changes: tuple[int, ...] = ()
    """The places of the periods to mark."""

    @property
    def measure(self) -> str:
        return "; dashed: ".join(each.name for each in self.series)

    @property
    def extent(self) -> tuple[float, float] | None:
        """Bars start at zero, and so does a line that comes near it. The intervals of the points fit in."""
        ends = [end[~np.isnan(each.values)] for each in self.series for end in each.interval or ()]
        values = np.concatenate([*(each.values for each in self.series), *ends])
        if np.isnan(values).all():
            return None
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        near_zero = low <= high / 2 or low == high or (self.lane is None and self.series[0].interval)
        if self.bars or near_zero:
            low, high = min(low, 0), max(high, 0)
        return low, high if high > low else low + 1

    def readings(self, result: Analysis) -> list[str]:
        """What each period's point says when it is pointed at."""
        main, *others = self.series
        return [
            f"{label}: {main.texts[place] or 'too few rows'}"
            + "".join(f"; {each.name}: {each.texts[place]}" for each in others if each.texts[place])
            for place, label in enumerate(map(result.period_name, result.labels))
        ]


def tracks(result: Analysis) -> list[Track]:
    """From the top down. A period with too few rows has its volume, and no other figure."""
    rows = np.array([period.rows for period in result.periods], dtype=float)
    volume = Series(f"per {result.unit or result.noun}", rows, _rows(rows))
    found = [Track("Rows", (volume.only(rows > 0),), GREY, bars=True)]

    def track(title: str, series: Sequence[Series], group: str, lane: Lane | None = None) -> Track:
        shown = tuple(each.only(rows >= MIN_PERIOD_ROWS) for each in series)
        return Track(
            title, shown, COLOURS[group], not result.ordered, lane, _marked(result, lane) if lane else ()
        )

    if result.options.outcome:
        title = "Outcome: " * (not result.options.outcome_label) + result.outcome_title
        found.append(track(title, [_outcome(result)], "outcome"))
    return found + [
        track(lane.title, _behind(result, result.findings[lane.finding]), group, lane)
        for group in COLOURS
        for lane in result.lanes
        if lane.group == group
    ]


def marked_spans(result: Analysis, places: Sequence[int]) -> list[tuple[float, float]]:
    """Where on the axis each run of marked periods begins and ends."""
    marked = np.unique(np.array(places, dtype=int))
    runs = np.split(marked, np.flatnonzero(np.diff(marked) > 1) + 1) if places else []
    return [(result.periods[run[0]].step - 0.5, result.periods[run[-1]].step + 0.5) for run in runs]


def cautions(result: Analysis) -> list[str]:
    """What no lane tells: where the case mix misleads, what couldn't be judged, and how much could be seen.

    The first sentence on the outcome's rate is its lane's. A later one says what the case mix makes of it.
    """
    told = list(zip(result.summary, result.summary_findings, strict=True))
    if result.lanes and result.statements and result.statements[0].kind == "overview":
        del told[0]
    misleading = [split.text for split in result.case_mix.disagreements[:1]] if result.case_mix else []
    rates = {place for place, finding in enumerate(result.findings) if finding.kind == "outcome_rate"}
    adjusted = [sentence for sentence, places in told if places and rates.issuperset(places)][1:]
    others = [sentence for sentence, places in told if not places]
    return list(dict.fromkeys([*(adjusted or misleading), *others]))


def _marked(result: Analysis, lane: Lane) -> tuple[int, ...]:
    """A change that took time is marked from its first period to its last."""
    if not result.ordered or not lane.changes or result.findings[lane.finding].shape == "recurring":
        return lane.changes
    return tuple(range(min(lane.changes), max(lane.changes) + 1))


def _rows(rows: np.ndarray) -> list[str]:
    return [f"{count:,.0f} rows" for count in rows]


def _outcome(result: Analysis) -> Series:
    known = [period.known_outcomes for period in result.periods]
    if any(period.outcome_mean is not None for period in result.periods):
        means = _numbers("mean", [period.outcome_mean for period in result.periods])
        return means.only(np.greater_equal(known, FEWEST))
    share = _shares("share, with 95% interval", [period.outcomes or 0 for period in result.periods], known)
    return replace(share, interval=wilson(share.values, np.maximum(known, 1)))


def _behind(result: Analysis, finding: Finding) -> list[Series]:
    if finding.evidence:
        return _evidence(finding, finding.evidence)
    if finding.kind == "performance" and result.model and result.model.spans:
        return _model(result, calibration=finding.level == "calibration")
    if finding.kind == "performance" and result.performance:
        return [_numbers("AUROC", result.performance.auroc)]
    links = result.characterization.overall.associations if result.characterization else {}
    if link := links.get("pearson", {}).get(result.options.title(finding.feature or "")):
        return [_numbers("correlation with the outcome", link)]
    pooled = np.full(len(result.periods), np.nan)
    for side, value in zip(result.sides(finding), (finding.before, finding.after), strict=True):
        pooled[list(side)] = value
    return [_numbers("odds ratio, pooled on each side", pooled)]


def _evidence(finding: Finding, evidence: Evidence) -> list[Series]:
    detail, counts, totals = finding.detail, evidence.counts, evidence.totals
    if isinstance(detail, details.ShareChange) and detail.medians and evidence.medians:
        return [_numbers("median", evidence.medians).only(np.greater_equal(totals, FEWEST))]
    if evidence.successors:
        return [_shares("old", counts, totals), _shares("new", evidence.successors, totals)]
    if isinstance(detail, details.AdjustedRate):
        expected = _numbers("expected", evidence.fitted, _percent)
        return [_shares("observed", counts, totals), expected.only(np.greater_equal(totals, FEWEST))]
    return [_shares("share of rows" if finding.kind == "missingness" else "share", counts, totals)]


def _model(result: Analysis, *, calibration: bool) -> list[Series]:
    """Periods that were joined for a score each show that score."""
    assert result.model is not None
    auroc, predicted, observed = np.full((3, len(result.periods)), np.nan)
    for span in result.model.spans:
        places = slice(span.first, span.last + 1)
        auroc[places], predicted[places], observed[places] = span.auroc, span.predicted, span.observed
    if calibration:
        return [_numbers("observed", observed, _percent), _numbers("predicted", predicted, _percent)]
    return [_numbers("AUROC", auroc)]


def _shares(name: str, counts: Sequence[int], totals: Sequence[int]) -> Series:
    texts = [counted(details.Share.of(*pair)) for pair in zip(counts, totals, strict=True)]
    shares = Series(name, np.divide(counts, np.maximum(totals, 1)), texts, _percent)
    return shares.only(np.greater_equal(totals, FEWEST))


def _numbers(
    name: str, values: Sequence[float | None] | np.ndarray, spell: Callable[[float], str] = rounded
) -> Series:
    numbers = np.array(values, dtype=float)
    return Series(name, numbers, ["" if np.isnan(each) else spell(each) for each in numbers], spell)
