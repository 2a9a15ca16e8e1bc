"""Two subgroups' matrices side by side on one scale, and their difference (the paper's Figure 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from drift.style import DIVERGING, GREY, SEQUENTIAL
from tee4ehr.analysis.attention import Matrices
from tee4ehr.analysis.patterns import Pattern
from tee4ehr.analysis.words import CLINICAL, Words
from tee4ehr.figures.labels import clipped, margins

DOMAINS = ((0.0, 0.27), (0.29, 0.56), (0.68, 0.95))
# One pair of panels often outnumbers all others, so the colours are spent on the small counts.
SKEWED = [
    (step**2, colour)
    for step in np.linspace(0, 1, 9).tolist()
    for colour in sample_colorscale(SEQUENTIAL, [step])
]


@dataclass(frozen=True)
class Side:
    name: str
    matrices: Matrices

    @property
    def pairs(self) -> np.ndarray:
        return np.rint(self.matrices.frequency * self.matrices.patients)


def frequency_figure(
    patterns: Sequence[Pattern], first: Side, second: Side, words: Words = CLINICAL
) -> go.Figure:
    values = (first.matrices.frequency, second.matrices.frequency)
    return _comparison(
        patterns, (first, second), values, SKEWED, f"%{{z:.2f}} pairs per {words.stay}", "~g", words
    )


def interaction_figure(
    patterns: Sequence[Pattern], first: Side, second: Side, words: Words = CLINICAL
) -> go.Figure:
    values = (first.matrices.interaction, second.matrices.interaction)
    return _comparison(patterns, (first, second), values, SEQUENTIAL, "%{z:.0%} of pairs", ".0%", words)


def _comparison(
    patterns: Sequence[Pattern],
    sides: tuple[Side, Side],
    values: tuple[np.ndarray, np.ndarray],
    colours: object,
    reading: str,
    tick_format: str,
    words: Words,
) -> go.Figure:
    difference = values[0] - values[1]
    numbers = list(range(1, len(patterns) + 1))
    names = [clipped(pattern.name, 70) for pattern in patterns]
    first, second = (side.pairs for side in sides)
    counts = [
        [[f"{count:,.0f} pairs" for count in row] for row in first],
        [[f"{count:,.0f} pairs" for count in row] for row in second],
        [
            [f"{a:,.0f} and {b:,.0f} pairs" for a, b in zip(*rows, strict=True)]
            for rows in zip(first, second, strict=True)
        ],
    ]
    titles = [clipped(sides[0].name, 26), clipped(sides[1].name, 26), "First minus second"]

    figure = go.Figure()
    for panel, matrix in enumerate((*values, difference)):
        axis = f"x{panel + 1}" if panel else "x"
        cells = [
            [
                f"Later: {later}<br>Earlier: {earlier}<br>{count}"
                for earlier, count in zip(names, row, strict=True)
            ]
            for later, row in zip(names, counts[panel], strict=True)
        ]
        figure.add_heatmap(
            z=np.ma.masked_invalid(matrix).tolist(),
            x=numbers,
            y=numbers,
            text=cells,
            hovertemplate=f"<b>{reading}</b><br>%{{text}}<extra></extra>",
            hoverongaps=False,
            xaxis=axis,
            coloraxis="coloraxis2" if panel == 2 else "coloraxis",
            xgap=1,
            ygap=1,
        )
        later, earlier = np.nonzero(np.isnan(matrix))
        cross = {"symbol": "x-thin", "size": 5, "line": {"color": GREY, "width": 1}}
        figure.add_scatter(
            x=earlier + 1, y=later + 1, xaxis=axis, mode="markers", marker=cross, hoverinfo="skip"
        )
        figure.add_annotation(
            text=f"<b>{titles[panel]}</b>",
            **{"xref": f"{axis} domain", "x": 0.5, "yref": "paper", "y": 1, "yanchor": "bottom"},
            showarrow=False,
        )
        figure.layout[f"xaxis{panel + 1}"] = _axis(f"Earlier {words.panel}", numbers, numbers) | {
            "domain": DOMAINS[panel],
            "range": (0.5, len(patterns) + 0.5),
            "anchor": "y",
            "tickangle": 0,
        }

    labels = [f"{clipped(pattern.short, 26)} · <b>{number}</b>" for number, pattern in enumerate(patterns, 1)]
    corner = {"xref": "paper", "x": 0, "xanchor": "right", "yref": "paper", "y": 1, "yanchor": "bottom"}
    figure.add_annotation(text=f"Later {words.panel} ", **corner, showarrow=False)
    bar = {"thickness": 10, "tickformat": tick_format, "xpad": 4, "ypad": 4}
    reach = _largest(np.abs(difference))
    return figure.update_layout(
        height=235,
        margin=margins(left=150, right=20, top=22, bottom=42),
        showlegend=False,
        yaxis=_axis("", numbers, labels) | {"range": (len(patterns) + 0.5, 0.5)},
        coloraxis={
            "colorscale": colours,
            "cmin": 0,
            "cmax": _largest(np.stack(values)),
            "colorbar": bar | {"x": DOMAINS[1][1]},
        },
        coloraxis2={
            "colorscale": DIVERGING,
            "cmin": -reach,
            "cmax": reach,
            "colorbar": bar | {"x": DOMAINS[2][1]},
        },
    )


def _axis(title: str, ticks: Sequence[int], labels: Sequence[object]) -> dict[str, object]:
    return {
        "title": {"text": title, "standoff": 6, "font": {"size": 12}},
        "tickvals": ticks,
        "ticktext": labels,
        "tickfont": {"size": 11},
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": False,
    }


def _largest(values: np.ndarray) -> float:
    return float(np.nanmax(values, initial=0)) or 1.0
