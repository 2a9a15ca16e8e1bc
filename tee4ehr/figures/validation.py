"""A cohort's inputs beside training's, and the decision curve."""

from collections.abc import Sequence

import plotly.graph_objects as go

from drift.style import BLUE, GREY, ORANGE, VERMILION, clipped, plain
from tee4ehr.analysis.validation.decisions import DecisionCurve
from tee4ehr.analysis.validation.inputs import CONVERTED, MISSING, READ, Input

LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}


def inputs_figure(inputs: Sequence[Input]) -> go.Figure:
    """Boxes on training's percentiles, so that all inputs share one axis. The furthest from training's lead."""
    rows = sorted((each for each in inputs if each.training), key=_shift, reverse=True)
    figure = go.Figure()
    for name, colour, offset, spreads in (
        ("Training", GREY, -0.2, [each.training for each in rows]),
        ("This cohort", BLUE, 0.2, [each.here if each.state in (READ, CONVERTED) else None for each in rows]),
        (
            "Not read",
            VERMILION,
            0.2,
            [None if each.state in (READ, CONVERTED) else each.here for each in rows],
        ),
    ):
        if not (drawn := {place: each for place, each in enumerate(spreads) if each}):
            continue
        parts = ("lowerfence", "q1", "median", "q3", "upperfence")
        ranks = {part: [each.ranks[at] for each in drawn.values()] for at, part in enumerate(parts)}
        heights = [place + offset for place in drawn]
        look = {"name": name, "legendgroup": name, "marker_color": colour, "y": heights}
        figure.add_box(orientation="h", width=0.34, line_width=1, hoverinfo="skip", **ranks, **look)
        figure.add_scatter(
            x=ranks["median"],
            mode="markers",
            marker_size=5,
            showlegend=False,
            hoverinfo="text",
            hovertext=[
                plain(f"{rows[place].name}, {name.lower()}: {each.text()}") for place, each in drawn.items()
            ],
            **look,
        )
    names = [clipped(each.name, 28) + " (missing)" * (each.state == MISSING) for each in rows]
    fixed = {"fixedrange": True, "zeroline": False, "automargin": True}
    return figure.update_layout(
        height=110 + 20 * len(rows),
        margin={"l": 0, "r": 16, "t": 30, "b": 0},
        legend=LEGEND,
        xaxis=fixed
        | {"title": "Percentile of training's values", "range": (-0.01, 1.01), "tickformat": ".0%"},
        yaxis=fixed
        | {
            "tickvals": list(range(len(rows))),
            "ticktext": names,
            "range": (len(rows) - 0.4, -0.6),
            "showgrid": False,
        },
    )


def decision_figure(curve: DecisionCurve, threshold: float, against: str = "") -> go.Figure:
    figure = go.Figure()
    for name, values, line in (
        ("Model", curve.model, {"color": BLUE}),
        (clipped(against, 24), curve.against, {"color": ORANGE}),
        ("Alert for all", curve.alert_all, {"color": GREY, "dash": "dash"}),
        ("Alert for none", [0] * len(curve.thresholds), {"color": GREY, "dash": "dot", "width": 1}),
    ):
        if values:
            hover = "%{y:.3f} at %{x:.1%}"
            figure.add_scatter(
                x=curve.thresholds, y=values, name=name, mode="lines", line=line, hovertemplate=hover
            )
    top = max(0.01, *curve.model, *curve.alert_all, *(curve.against or ()))
    fixed = {"fixedrange": True, "zeroline": False, "automargin": True}
    reach = min(max(0.5, 1.2 * threshold, 2 * top), 1)
    return figure.add_vline(threshold, line={"color": VERMILION, "width": 1}).update_layout(
        height=280,
        margin={"l": 0, "r": 16, "t": 30, "b": 0},
        legend=LEGEND,
        xaxis=fixed | {"title": "Threshold (predicted risk)", "range": (0, reach), "tickformat": ".0%"},
        yaxis=fixed | {"title": "Net benefit per stay", "range": (-0.2 * top, 1.1 * top)},
    )


def _shift(each: Input) -> float:
    if not (each.here and each.training):
        return -1
    return sum(abs(ours - theirs) for ours, theirs in zip(each.here.ranks, each.training.ranks, strict=True))
