"""How good a risk is: ROC, precision–recall and calibration, each with its 95% interval."""

from collections.abc import Iterator, Mapping

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from drift.style import BLUE, GREY, ORANGE, clipped
from tee4ehr.analysis.card import Performance
from tee4ehr.analysis.evaluation.bootstrap import Curve
from tee4ehr.analysis.paired_comparison import PairedComparison

Risks = Mapping[str, Performance | None]
"""By name: the model's, and then what it is compared with."""


def roc_figure(risks: Risks) -> go.Figure:
    figure = _canvas("False alarms (1 − specificity)", "Outcomes found (sensitivity)", (0, 1))
    for name, colour, each in _risks(risks):
        _band(figure, each.roc, name, colour)
    return figure


def precision_recall_figure(risks: Risks, rate: float) -> go.Figure:
    figure = _canvas("Outcomes found (recall)", "Alarms that are right (precision)", (rate, rate))
    for name, colour, each in _risks(risks):
        _band(figure, each.precision_recall, name, colour)
    return figure


def calibration_figure(risks: Risks) -> go.Figure:
    figure, reach = _canvas("Predicted risk", "Share with the outcome", (0, 1)), 0.0
    for name, colour, each in _risks(risks):
        if (curve := each.calibration) is None:
            continue
        bars = {
            "array": [high - y for y, high in zip(curve.y, curve.high, strict=True)],
            "arrayminus": [y - low for y, low in zip(curve.y, curve.low, strict=True)],
            "thickness": 1,
            "width": 0,
        }
        figure.add_trace(_line(curve, name, colour).update(mode="lines+markers", error_y=bars))
        reach = max(reach, *curve.x, *curve.high)
    span = (-0.02 * reach, 1.05 * reach)
    return figure.update_layout(xaxis_range=span, yaxis_range=span)


def pair_figure(compared: PairedComparison) -> go.Figure:
    """A row for everyone and for each stratum. Only a difference beyond chance has a colour."""
    rows = [compared.overall, *compared.strata]
    first, second = clipped(compared.first, 24), clipped(compared.second, 24)
    looks = {
        compared.first: (f"{first} is better", BLUE, "triangle-right"),
        compared.second: (f"{second} is better", ORANGE, "triangle-left"),
        None: ("May be chance", GREY, "circle"),
    }
    figure = go.Figure()
    for better, (name, colour, symbol) in looks.items():
        own = {place: row for place, row in enumerate(rows) if row.better == better}
        gains = [row.lead for row in own.values()]
        figure.add_scatter(
            x=[gain.value for gain in gains],
            y=list(own),
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 11},
            error_x={
                "array": [gain.high - gain.value for gain in gains],
                "arrayminus": [gain.value - gain.low for gain in gains],
                "width": 0,
            },
            hovertext=[
                f"{row.first_auroc:.3f} minus {row.second_auroc:.3f}: {row.lead.text('+.3f')}"
                for row in own.values()
            ],
            hoverinfo="text",
        )
    reach = 1.05 * max(0.01, *(max(row.lead.high, -row.lead.low) for row in rows))
    names = [f"{clipped(row.whom, 36)} ({row.positives:,} of {row.patients:,})" for row in rows]
    return figure.add_vline(0, line={"color": GREY, "dash": "dot", "width": 1}).update_layout(
        height=100 + 24 * len(rows),
        margin={"l": 0, "r": 16, "t": 30, "b": 0},
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        xaxis={
            "title": f"AUROC of {first} minus {second}",
            "range": (-reach, reach),
            "fixedrange": True,
            "zeroline": False,
        },
        yaxis={
            "tickvals": list(range(len(rows))),
            "ticktext": names,
            "range": (len(rows) - 0.5, -0.5),
            "automargin": True,
            "fixedrange": True,
            "zeroline": False,
        },
    )


def _risks(risks: Risks) -> Iterator[tuple[str, str, Performance]]:
    for (name, each), colour in reversed(list(zip(risks.items(), (BLUE, ORANGE), strict=False))):
        if each:
            yield clipped(name, 24), colour, each


def _band(figure: go.Figure, curve: Curve, name: str, colour: str) -> None:
    figure.add_scatter(
        x=curve.x + curve.x[::-1],
        y=curve.high + curve.low[::-1],
        mode="none",
        fill="toself",
        fillcolor="rgba({}, {}, {}, 0.18)".format(*hex_to_rgb(colour)),
        legendgroup=name,
        showlegend=False,
        hoverinfo="skip",
    )
    figure.add_trace(_line(curve, name, colour))


def _line(curve: Curve, name: str, colour: str) -> go.Scatter:
    return go.Scatter(
        x=curve.x,
        y=curve.y,
        customdata=list(zip(curve.low, curve.high, strict=True)),
        name=name,
        legendgroup=name,
        mode="lines",
        line_color=colour,
        hovertemplate="%{y:.0%} (%{customdata[0]:.0%} to %{customdata[1]:.0%}) at %{x:.0%}",
    )


def _canvas(across: str, up: str, ends: tuple[float, float]) -> go.Figure:
    dotted = {"color": GREY, "dash": "dot", "width": 1}
    axis = {"range": (-0.02, 1.02), "tickformat": ".0%", "fixedrange": True, "zeroline": False}
    return go.Figure(
        go.Scatter(x=(0, 1), y=ends, mode="lines", line=dotted, hoverinfo="skip", showlegend=False),
        layout={
            "height": 280,
            "margin": {"l": 0, "r": 16, "t": 30, "b": 0},
            "xaxis": axis | {"automargin": True, "title": {"text": across, "font": {"size": 12}}},
            "yaxis": axis | {"automargin": True, "title": {"text": up, "font": {"size": 12}}},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "reversed"},
        },
    )
