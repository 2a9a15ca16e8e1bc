"""Small charts of a patient's values over their neighbors' median and band."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from drift.errors import InputError
from drift.style import GREY, PURPLE, VERMILION, clipped, plain
from tee4ehr.analysis.patient.summary import with_unit
from tee4ehr.analysis.patient.trajectories import Trajectories, Trajectory
from tee4ehr.figures.margins import margins
from tee4ehr.figures.similar.parts import (
    ALL_BAND,
    KEY,
    LEGEND,
    SMALL,
    THEIR_BAND,
    THEIRS,
    Part,
    area,
    heading,
    keyed,
    sentence,
)

REFERENCE = "rgba(140, 140, 140, 0.17)"
ACROSS, ROW, TITLE, TICKS = 3, 156, 22, 32
"""Panels to a row, and the pixels of a row, of its title and of its ticks."""
MOST_MARKERS = 25


def course_figure(trajectories: Trajectories, future: bool = False, neighbor: int | None = None) -> go.Figure:
    """`future` adds the patient's own later values. `neighbor` is a position in the answer's table."""
    if neighbor is not None and not 0 <= neighbor < len(trajectories.neighbors):
        raise InputError(f"There are {len(trajectories.neighbors)} neighbors, counted from 0.")
    if trajectories.reason:
        return sentence(trajectories.reason)
    panels, hour = trajectories.panels, trajectories.hour
    across, rows = min(len(panels), ACROSS), -(-len(panels) // ACROSS)
    span, tall = _span(trajectories, future), rows * ROW
    traces: list[Part] = []
    layout: Part = {"annotations": [], "shapes": []}
    for index, panel in enumerate(panels):
        (row, column), number = divmod(index, across), str(index + 1) if index else ""
        x, y = f"x{number}", f"y{number}"
        left, top = column / across, 1 - (row * ROW + TITLE) / tall
        drawn = _course_traces(trajectories, panel, future, neighbor)
        traces += [trace | {"xaxis": x, "yaxis": y} for trace in drawn]
        layout[f"xaxis{number}"] = _time_axis(panel, span, trajectories) | {
            "domain": [left + 0.05, left + 1 / across - 0.012],
            "anchor": y,
            "matches": "x" if index else None,
        }
        layout[f"yaxis{number}"] = {
            "domain": [max(top - (ROW - TITLE - TICKS) / tall, 0), top],
            "anchor": x,
            "range": _value_range(drawn, panel.reference, span[1]),
            "tickfont": {"size": 10},
            "nticks": 5,
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        }
        unit = panel.unit + "?" * (panel.unit != panel.variable.unit)
        title = f"<b>{clipped(panel.variable.title, 34 - min(len(unit), 14))}</b> {clipped(unit, 14)}"
        whole = panel.variable.title + (f" ({panel.unit})" if panel.unit else "")
        whole += "" if unit == panel.unit else ". The unit isn't stated, and is told from the values"
        layout["annotations"].append(heading(title, left + 0.01, top) | {"hovertext": plain(whole)})
        layout["shapes"] += _course_shapes(panel, hour, x, y)
    if any(panel.reference for panel in panels):
        key = {"color": ALL_BAND, "symbol": "square", "size": 12}
        traces.append(
            {"x": [None], "y": [None], "mode": "markers", "marker": key, "name": "Adult reference range"}
        )
    size = {"height": tall + LEGEND, "margin": margins(left=4, right=4, bottom=LEGEND) | {"pad": 0}}
    return go.Figure(keyed(traces), layout | size | {"legend": KEY | {"font": SMALL}, "hovermode": "closest"})


def _course_traces(course: Trajectories, panel: Trajectory, future: bool, neighbor: int | None) -> list[Part]:
    band, words = panel.band, course.words
    value = plain(with_unit("§", panel.unit)).replace("§", "%{y:,.4~r}", 1)
    when = f"{value} at %{{x:.1f}} {words.time_unit}"

    def line(values: pd.DataFrame, name: str, colour: str, width: float, dash: str = "solid") -> Part:
        return {
            "x": values["hour"],
            "y": values["value"],
            "name": name,
            "mode": "lines+markers",
            "marker": {"size": 5 if len(values) <= MOST_MARKERS else 2, "color": colour},
            "line": {"color": colour, "width": width, "dash": dash},
            "hovertemplate": f"{name}<br>{when}<extra></extra>",
        }

    name = "Neighbors: median, middle half (n)"
    traces = [
        area(band["hour"], band["low"], band["high"], THEIR_BAND) | {"legendgroup": name},
        {
            "x": band["hour"],
            "y": band["median"],
            "customdata": band["neighbors"],
            "name": name,
            "mode": "lines",
            "line": {"color": THEIRS, "width": 1.8},
            "hovertemplate": f"Median of %{{customdata}} neighbors<br>{when}<extra></extra>",
        },
    ]
    if neighbor is not None:
        theirs = panel.theirs[panel.theirs["neighbor"] == neighbor]
        name = f"{neighbor + 1}. {clipped(course.neighbors[neighbor], 12)}"
        traces.append(line(theirs, name, PURPLE, 1.6, "dash"))
    if future and len(panel.later):
        later = pd.concat([panel.own.tail(1), panel.later]).sort_values("hour", kind="stable")
        traces.append(line(later, "Later", VERMILION, 1.4, "dot") | {"legendrank": 2})
    return [*traces, line(panel.own, f"This {words.patient}", VERMILION, 2.2) | {"legendrank": 1}]


def _course_shapes(panel: Trajectory, hour: float | None, x: str, y: str) -> list[Part]:
    shapes: list[Part] = []
    if panel.reference:
        low, high = np.clip(panel.reference, -1e9, 1e9)
        across = {"xref": f"{x} domain", "yref": y, "x0": 0, "x1": 1, "y0": low, "y1": high}
        edge = {"width": 4 if low == high else 0, "color": ALL_BAND}
        shapes.append(across | {"type": "rect", "fillcolor": REFERENCE, "line": edge, "layer": "below"})
    if hour is not None:
        upright = {"xref": x, "yref": f"{y} domain", "x0": hour, "x1": hour, "y0": 0, "y1": 1}
        shapes.append(upright | {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dot"}})
    return shapes


def _span(course: Trajectories, future: bool) -> tuple[float, float]:
    """The hours in view at first. The patient's part keeps a fair share, and a double click shows the rest."""
    own = pd.concat([panel.own["hour"] for panel in course.panels])
    hours = [own, *(panel.band["hour"][panel.band["median"].notna()] for panel in course.panels)]
    hours += [panel.later["hour"] for panel in course.panels if future]
    last = float(np.max(np.concatenate([*hours, [course.hour or 1]])))
    if course.hour is not None:
        last = min(last, course.hour + max(48, 2 * course.hour))
    first = max(float(own.to_numpy().min(initial=0)), -last / 2)
    return first - (last - first) / 40, last + (last - first) / 40


def _time_axis(panel: Trajectory, span: tuple[float, float], course: Trajectories) -> Part:
    """Under each hour stands the number of neighbors that the median rests on."""
    width, band = span[1] - span[0], panel.band
    step = next((each for each in (1, 2, 3, 6, 12, 24) if width / each <= 4.5), 24 * np.ceil(width / 108))
    ticks = np.arange(0, max(band["hour"].max(), span[1]) + 1e-9, step)
    counts = band["neighbors"].to_numpy()[np.searchsorted(band["hour"], ticks, side="right") - 1]
    counts = np.where(ticks <= band["hour"].max(), counts, 0)
    unit = " h" if course.words.time_unit == "hours" else ""
    texts = [f"{tick:g}{unit}<br><i>n={count}</i>" for tick, count in zip(ticks, counts, strict=True)]
    axis = {"tickvals": ticks, "ticktext": texts, "tickfont": {"size": 10}, "tickangle": 0, "range": span}
    return axis | {"showgrid": False, "zeroline": False, "showline": True, "linecolor": ALL_BAND}


def _value_range(
    traces: list[Part], reference: tuple[float, float] | None, last: float
) -> list[float] | None:
    """All that is in view, and the nearer limit of the reference range."""
    x, y = (np.concatenate([np.asarray(trace[axis], dtype=float) for trace in traces]) for axis in "xy")
    if not len(values := y[np.isfinite(y) & (x <= last)]):
        return None
    low, high = values.min(), values.max()
    if reference:
        low, high = min(low, reference[1]), max(high, reference[0])
    room = (high - low) / 10 or abs(high) / 10 or 1
    return [low - room, high + room]
