"""The timeline as HTML and SVG, for the page, the report and a notebook. It needs no script, and its text wraps."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from markupsafe import Markup

from drift.figures.axes import MOST_GROUPS, period_axis
from drift.figures.tracks import COLOURS, Series, Track, cautions, marked_spans, tracks
from drift.records.analysis import Analysis, Period
from drift.report.frame import templates_of
from drift.report.wording import GROUP_VERDICTS, TOPICS, VERDICTS

MOST_TICKS = 7


class Point(NamedTuple):
    """In percent of the track's width and height, from its top left."""

    place: int
    x: float
    y: float


class Canvas:
    """Where a track's values lie."""

    def __init__(self, result: Analysis, track: Track) -> None:
        self.result, self.track = result, track
        self.width = 100 / (result.periods[-1].step + 1)
        """Of one period."""
        extent: tuple[float, float] = track.extent or (0.0, 1.0)
        self.low, self.high = extent

    def x(self, step: float) -> float:
        return round((step + 0.5) * self.width, 2)

    def y(self, value: float) -> float:
        return round(float(np.clip(86 - 72 * (value - self.low) / (self.high - self.low), 0, 100)), 1)

    def points(self, series: Series) -> list[Point]:
        return [
            Point(place, self.x(period.step), self.y(value))
            for place, (period, value) in enumerate(zip(self.result.periods, series.values, strict=True))
            if not np.isnan(value)
        ]

    def segments(self, series: Series) -> Iterator[tuple[Point, Point]]:
        """No line crosses a period that isn't drawn."""
        periods = self.result.periods
        for start, end in pairwise(self.points(series)):
            if periods[end.place].step - periods[start.place].step == 1:
                yield start, end

    @property
    def marks(self) -> list[tuple[float, float]]:
        return [(self.x(start), self.x(end)) for start, end in marked_spans(self.result, self.track.changes)]


def timeline_html(
    result: Analysis,
    opens: Literal["button", "fold"] | None = None,
    evidence: Callable[[int], Markup] | None = None,
) -> Markup:
    """A lane is a button that holds its place in `result.lanes`, a fold over its `evidence`, or neither.

    With buttons it is for the page, which gives the cautions itself, and its own picture where there is no lane.
    """
    canvases = [Canvas(result, track) for track in tracks(result)]
    page = templates_of("drift.report").get_template("timeline.html.j2")
    return Markup(
        page.render(
            result=result,
            canvases=canvases,
            ticks=_ticks(result),
            verdicts=result.all_verdicts,
            cautions=cautions(result),
            topics=TOPICS,
            words=VERDICTS if result.ordered else GROUP_VERDICTS,
            colours=COLOURS,
            opens=opens,
            evidence=evidence,
        )
    )


def _ticks(result: Analysis) -> list[Period]:
    """Of very many groups, those that differ are named."""
    named = period_axis(result, MOST_TICKS)["tickvals"]
    if not result.ordered and len(result.periods) > MOST_GROUPS:
        named = [result.periods[place].step for lane in result.lanes for place in lane.changes]
    return [period for period in result.periods if period.step in named and period.rows]
