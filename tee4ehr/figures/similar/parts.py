"""What the three figures share."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from drift.style import plain
from tee4ehr.figures.margins import margins

Part = dict[str, Any]

# Fills are translucent, so that the theme's own ground and text show through in light and dark.
THEIRS, THEIR_BAND, ALL_BAND = "#1B87C9", "rgba(27, 135, 201, 0.28)", "rgba(140, 140, 140, 0.25)"
LEGEND = 28
"""Its height in pixels."""
SMALL = {"size": 11}
KEY = {
    "orientation": "h",
    "x": 0,
    "xref": "container",
    "y": 0,
    "yref": "container",
    "yanchor": "bottom",
    "bgcolor": "rgba(0, 0, 0, 0)",
}


def area(x: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> Part:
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


def keyed(traces: list[Part]) -> list[Part]:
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


def heading(text: str, x: float, y: float) -> Part:
    place = {"xref": "paper", "yref": "paper", "x": x, "y": y, "xanchor": "left", "yanchor": "bottom"}
    return place | {"text": text, "showarrow": False, "font": {"size": 12}}


def sentence(text: str) -> go.Figure:
    """Stands in the place of a figure that can't be drawn."""
    note = heading(plain(text), 0, 0.5) | {"yanchor": "middle"}
    hidden = {"visible": False}
    return go.Figure(
        layout={"annotations": [note], "height": 60, "margin": margins(), "xaxis": hidden, "yaxis": hidden}
    )
