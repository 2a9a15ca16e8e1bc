"""What happened to the neighbors, and to everyone, day by day."""

import plotly.graph_objects as go

from drift.style import GREY, clipped, plain
from tee4ehr.analysis.patient.incidence import EVERYONE, NEIGHBORS, Incidence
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


def incidence_figure(incidence: Incidence) -> go.Figure:
    """A panel for each of the competing events, on one scale."""
    if incidence.reason:
        return sentence(incidence.reason)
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
            band = area(steps["day"][1:], steps["low"][:-1], steps["high"][:-1], fill)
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
                for each in (band | {"legendgroup": name}, drawn)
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
        above = heading(f"<b>{clipped(title, 44)}</b>", left + 0.01, 1.02)
        layout["annotations"].append(above | {"hovertext": plain(title)})
    size = {"height": 260, "margin": margins(left=4, right=4, top=26, bottom=38 + LEGEND) | {"pad": 0}}
    return go.Figure(keyed(traces), layout | size | {"legend": KEY | {"font": SMALL}, "hovermode": "x"})
