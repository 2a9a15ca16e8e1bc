"""A patient beside their neighbors: the course of their values, what happened next, and why they are alike."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from drift.errors import InputError
from drift.style import GREY, PURPLE, VERMILION, clipped, plain
from drift.text import capitalised
from tee4ehr.analysis.patient.incidence import EVERYONE, NEIGHBORS, Incidence
from tee4ehr.analysis.patient.likeness import LEVEL, ORDERING, Trait, Traits
from tee4ehr.analysis.patient.summary import with_unit
from tee4ehr.analysis.patient.trajectories import Trajectories, Trajectory
from tee4ehr.analysis.words import yes_or_no
from tee4ehr.figures.margins import margins

Part = dict[str, Any]

# Fills are translucent, so that the theme's own ground and text show through in light and dark.
THEIRS, THEIR_BAND = "#1B87C9", "rgba(27, 135, 201, 0.28)"
REFERENCE, ALL_BAND = "rgba(140, 140, 140, 0.17)", "rgba(140, 140, 140, 0.25)"
BELOW, USUAL, ABOVE = "rgba(27, 135, 201, 0.7)", "rgba(140, 140, 140, 0.1)", "rgba(213, 94, 0, 0.7)"
ACROSS, ROW, TITLE, TICKS, LEGEND = 3, 156, 22, 32, 28
"""Panels to a row, and the pixels of a row, of its title and its ticks, and of the legend."""
MOST_MARKERS = 25
SMALL = {"size": 11}
KEY = {"orientation": "h", "x": 0, "xref": "container", "y": 0, "yref": "container", "yanchor": "bottom"}


def course_figure(trajectories: Trajectories, future: bool = False, neighbor: int | None = None) -> go.Figure:
    """`future` adds the patient's own later values. `neighbor` is a position in the answer's table."""
    if neighbor is not None and not 0 <= neighbor < len(trajectories.neighbors):
        raise InputError(f"There are {len(trajectories.neighbors)} neighbors, counted from 0.")
    if trajectories.reason:
        return _sentence(trajectories.reason)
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
        layout["annotations"].append(_heading(title, left + 0.01, top) | {"hovertext": plain(whole)})
        layout["shapes"] += _course_shapes(panel, hour, x, y)
    if any(panel.reference for panel in panels):
        key = {"color": ALL_BAND, "symbol": "square", "size": 12}
        traces.append({"x": [None], "y": [None], "mode": "markers", "marker": key, "name": "Reference range"})
    size = {"height": tall + LEGEND, "margin": margins(left=4, right=4, bottom=LEGEND)}
    return go.Figure(
        _keyed(traces), layout | size | {"legend": KEY | {"font": SMALL}, "hovermode": "closest"}
    )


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
        _area(band["hour"], band["low"], band["high"], THEIR_BAND) | {"legendgroup": name},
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
        shapes.append(
            across | {"type": "rect", "fillcolor": REFERENCE, "line": {"width": 0}, "layer": "below"}
        )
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
    texts = [
        f'{tick:g}{unit}<br><span style="color:{THEIRS}">n={count}</span>'
        for tick, count in zip(ticks, counts, strict=True)
    ]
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


def incidence_figure(incidence: Incidence) -> go.Figure:
    """A panel for each of the competing events, on one scale."""
    if incidence.reason:
        return _sentence(incidence.reason)
    table, across = incidence.table, len(incidence.titles)
    traces: list[Part] = []
    layout: Part = {"annotations": []}
    for index, (event, title) in enumerate(incidence.titles.items()):
        number = str(index + 1) if index else ""
        for group, name, line, fill in (
            (EVERYONE, "Everyone there then", {"color": GREY, "dash": "dash", "width": 2}, ALL_BAND),
            (NEIGHBORS, "Neighbors", {"color": THEIRS, "width": 2.5}, THEIR_BAND),
        ):
            curve = table[(table["event"] == event) & (table["group"] == group)]
            name = f"{name} ({curve['stays'].iloc[0]:,}), 95% interval"
            steps = curve.loc[curve.index.repeat(2)]
            area = _area(steps["day"][1:], steps["low"][:-1], steps["high"][:-1], fill)
            drawn = {
                "x": curve["day"],
                "y": curve["share"],
                "customdata": curve[["low", "high", "events", "stays", "remaining"]],
                "name": name,
                "mode": "lines",
                "line": line | {"shape": "hv"},
                "legendrank": 1 if group == NEIGHBORS else 2,
                "hovertemplate": "%{y:.0%} (%{customdata[0]:.0%} to %{customdata[1]:.0%}) by day %{x:.1f}<br>"
                "%{customdata[2]:,} of %{customdata[3]:,}; %{customdata[4]:,} still followed<extra></extra>",
            }
            traces += [
                each | {"xaxis": f"x{number}", "yaxis": f"y{number}"}
                for each in (area | {"legendgroup": name}, drawn)
            ]
        left = index / across
        layout[f"xaxis{number}"] = {
            "domain": [left + 0.06, left + 1 / across - 0.015],
            "anchor": f"y{number}",
            "range": [0, table["day"].max()],
            "title": {"text": f"Days after hour {incidence.hour:g}", "standoff": 4, "font": SMALL},
            "tickfont": {"size": 10},
            "showgrid": False,
            "fixedrange": True,
        }
        share = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.25, "tickfont": {"size": 10}}
        layout[f"yaxis{number}"] = share | {"anchor": f"x{number}", "fixedrange": True, "zeroline": False}
        heading = _heading(f"<b>{clipped(title, 44)}</b>", left + 0.01, 1.02)
        layout["annotations"].append(heading | {"hovertext": plain(title)})
    size = {"height": 260, "margin": margins(left=4, right=4, top=26, bottom=38 + LEGEND)}
    return go.Figure(_keyed(traces), layout | size | {"legend": KEY | {"font": SMALL}, "hovermode": "x"})


def traits_figure(traits: Traits) -> go.Figure:
    """The patient's row on top. A cell's colour says how unusual its figure is, so a shared trait is a stripe."""
    if traits.reason:
        return _sentence(traits.reason)
    ids = [
        f"This {traits.words.patient}",
        *(f"{rank}. {each}" for rank, each in enumerate(traits.neighbors, 1)),
    ]
    rows = np.append(-0.25, np.arange(1, len(ids)))
    columns: list[tuple[str, str, list[str], list[str], np.ndarray]] = []
    places: list[float] = []
    annotations, start = [], 0.0
    for title, chosen in (("Alike", traits.alike), ("Different", traits.different)):
        if chosen:
            annotations.append(_heading(f"<b>{title}</b>", start - 0.5, 1) | {"xref": "x", "yshift": 44})
            places += [start + index for index in range(len(chosen))]
            columns += [_trait_column(trait) for trait in chosen]
            start += len(chosen) + 0.25
    if np.isfinite(traits.outcomes).any():
        said, label = ["", *map(yes_or_no, traits.outcomes)], capitalised(traits.outcome_label)
        texts = ["● yes" if each == "yes" else each for each in said]
        places.append(start)
        columns.append((_wrapped(label, 3), label, texts, said, np.full(len(ids), np.nan)))

    width = 11 if len(columns) > 7 else 14
    cells = [
        (place, row, clipped(text, width), f"{plain(who)}<br>{plain(name)}: {plain(whole)}", score)
        for place, (_, name, texts, wholes, scores) in zip(places, columns, strict=True)
        for row, who, text, whole, score in zip(rows, ids, texts, wholes, scores, strict=True)
        if whole
    ]
    x, y, texts, hovers, _ = zip(*cells, strict=True)
    bold = [
        f"<b>{text}</b>" if row < 0 or text == "● yes" else text for text, row in zip(texts, y, strict=True)
    ]
    labels = {"x": x, "y": y, "text": bold, "hovertext": hovers, "hoverinfo": "text", "mode": "text"}
    scale = {
        "colorscale": [[0, BELOW], [0.5, USUAL], [1, ABOVE]],
        "zmin": -2.5,
        "zmax": 2.5,
        "showscale": False,
    }
    edges = [-0.75, 0.25, *np.arange(0.5, len(ids))]
    tiles = [
        scale
        | {
            "type": "heatmap",
            "x": [place - 0.5, place + 0.5],
            "y": edges,
            "xgap": 2,
            "ygap": 2,
            "hoverinfo": "skip",
        }
        | {"z": np.insert(scores, 1, np.nan)[:, None]}
        for place, (*_, scores) in zip(places, columns, strict=True)
        if np.isfinite(scores).any()
    ]
    keys = [("Lower than most", BELOW), ("Usual", ALL_BAND), ("Higher than most", ABOVE)]
    legend = [
        {
            "x": [None],
            "y": [None],
            "name": name,
            "mode": "markers",
            "marker": {"color": colour, "symbol": "square", "size": 12},
        }
        for name, colour in keys
    ]
    axis = {"showgrid": False, "zeroline": False, "fixedrange": True, "tickfont": {"size": 10}}
    layout = {
        "height": 66 + 22 * len(ids) + 6 + LEGEND,
        "margin": margins(left=92, right=4, top=66, bottom=LEGEND),
        "annotations": annotations,
        "legend": KEY | {"font": SMALL, "itemclick": False, "itemdoubleclick": False},
        "hovermode": "closest",
        "xaxis": axis
        | {"side": "top", "tickangle": 0, "range": [-0.5, places[-1] + 0.5]}
        | {"tickvals": places, "ticktext": [column[0] for column in columns]},
        "yaxis": axis
        | {"range": [len(ids) - 0.5, -0.75], "tickvals": rows}
        | {"ticktext": [f"<b>{ids[0]}</b>", *(clipped(each, 14) for each in ids[1:])]},
    }
    return go.Figure([*tiles, labels | {"textfont": {"size": 10}, "showlegend": False}, *legend], layout)


def _trait_column(trait: Trait) -> tuple[str, str, list[str], list[str], np.ndarray]:
    """Its heading and whole name, each cell's text and whole text, and their colours."""
    texts = [trait.text(position) for position in range(len(trait.values))]
    unit = "ordered" if trait.kind == ORDERING else trait.unit
    heading = _wrapped(trait.name, 2 if unit else 3) + f"<br><i>{clipped(unit, 11)}</i>" * bool(unit)
    wholes = [with_unit(text, unit) if text else "not known" for text in texts]
    scores = np.where(trait.scores == 0, 0, np.nan) if trait.kind == LEVEL else trait.scores
    return heading, trait.name, [text or "–" for text in texts], wholes, scores


def _wrapped(text: str, lines: int) -> str:
    parts = textwrap.wrap(text, 11, break_long_words=False) or [""]
    return "<br>".join(
        clipped(each, 12) for each in [*parts[: lines - 1], " ".join(parts[lines - 1 :])] if each
    )


def _area(x: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> Part:
    """One outline for each stretch in which the limits are known."""
    table = np.column_stack([x, low, high])
    known = np.flatnonzero(np.isfinite(table[:, 1]))
    outline = [
        part
        for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
        for part in (table[run][:, [0, 1]], table[run[::-1]][:, [0, 2]], np.full((1, 2), np.nan))
    ]
    across, up = np.concatenate(outline).T
    shape = {"fill": "toself", "fillcolor": colour, "mode": "lines", "line": {"width": 0}}
    return shape | {"x": across, "y": up, "hoverinfo": "skip"}


def _keyed(traces: list[Part]) -> list[Part]:
    """Each name stands once in the legend, for all panels."""
    first = {trace.get("name"): trace for trace in reversed(traces) if len(trace["x"])}
    return [
        {
            "legendgroup": trace.get("name"),
            "showlegend": "name" in trace and first.get(trace["name"]) is trace,
        }
        | trace
        for trace in traces
    ]


def _heading(text: str, x: float, y: float) -> Part:
    place = {"xref": "paper", "yref": "paper", "x": x, "y": y, "xanchor": "left", "yanchor": "bottom"}
    return place | {"text": text, "showarrow": False, "font": {"size": 12}}


def _sentence(text: str) -> go.Figure:
    """Stands in the place of a figure that can't be drawn."""
    note = _heading(plain(text), 0, 0.5) | {"yanchor": "middle"}
    hidden = {"visible": False}
    return go.Figure(
        layout={"annotations": [note], "height": 60, "margin": margins(), "xaxis": hidden, "yaxis": hidden}
    )
