"""One patient's risk over the stay, and the attention between their orders."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from drift.style import GREY, SEQUENTIAL, VERMILION, clipped, plain
from tee4ehr.analysis.words import Words
from tee4ehr.figures.margins import margins

MOST_TICKS = 32


def risk_figure(course: pd.DataFrame, hour: float, words: Words) -> go.Figure:
    """Solid up to the hour, and dotted for what came next."""
    parts = (
        (course["hour"] >= hour, {"mode": "lines", "line": {"color": GREY, "dash": "dot", "width": 1.5}}),
        (course["hour"] <= hour, {"mode": "lines", "line": {"color": VERMILION, "width": 2.5}}),
        (course["hour"] == hour, {"mode": "markers", "marker": {"color": VERMILION, "size": 9}}),
    )
    label = f"%{{y:.0%}} after %{{x:.0f}} {words.time_unit}<extra></extra>"
    traces = [
        {"x": course["hour"][at], "y": course["risk"][at], "hovertemplate": label} | style
        for at, style in parts
    ]
    layout = {
        "height": 160,
        "showlegend": False,
        "margin": margins(left=34, right=6, top=4, bottom=36),
        "xaxis": {"title": {"text": words.time, "standoff": 4, "font": {"size": 11}}, "fixedrange": True},
        "yaxis": {"tickformat": ".0%", "rangemode": "tozero", "nticks": 4, "fixedrange": True},
    }
    return go.Figure(traces, layout)


def own_attention_figure(
    hours: np.ndarray, panels: list[str], weights: np.ndarray, words: Words
) -> go.Figure:
    """Rows are the later order, columns the earlier one."""
    names = [f"{hour:.1f} · {clipped(panel, 30)}" for hour, panel in zip(hours, panels, strict=True)]
    whole = [f"{plain(panel)} at {hour:.1f}" for hour, panel in zip(hours, panels, strict=True)]
    ticks = list(range(0, len(names), -(-len(names) // MOST_TICKS)))
    axis = {"tickvals": ticks, "tickfont": {"size": 10}, "showgrid": False, "zeroline": False}
    heatmap = go.Heatmap(
        z=weights,
        text=[[f"{later}<br>looks at {earlier}" for earlier in whole] for later in whole],
        colorscale=SEQUENTIAL,
        zmin=0,
        zmax=max(float(np.nanquantile(weights, 0.99)), 2),
        colorbar={"title": {"text": "Times an even share", "side": "right"}, "thickness": 12},
        hoverongaps=False,
        hovertemplate="%{text}<br>%{z:.1f} times an even share<extra></extra>",
    )
    return go.Figure(heatmap).update_layout(
        height=430,
        margin=margins(left=215, right=70, top=20, bottom=45),
        xaxis=axis
        | {
            "ticktext": [f"{hours[tick]:.1f}" for tick in ticks],
            "title": f"Earlier {words.panel} ({words.time.lower()})",
        },
        yaxis=axis
        | {
            "ticktext": [names[tick] for tick in ticks],
            "autorange": "reversed",
            "title": f"Later {words.panel}",
        },
    )
