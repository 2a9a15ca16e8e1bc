"""Matrices of panels: two subgroups side by side with their difference (the paper's Figure 2), and the checks."""

from collections.abc import Sequence
from textwrap import wrap
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from drift.style import DIVERGING, GREY, SEQUENTIAL, VERMILION, clipped, plain
from tee4ehr.analysis.attention import Matrices
from tee4ehr.analysis.attention.patterns import Pattern
from tee4ehr.analysis.comparison.differences import Differences
from tee4ehr.analysis.comparison.resampling import Contrast
from tee4ehr.analysis.comparison.sentences import GUIDED, NOT_REPEATED
from tee4ehr.analysis.trust import Reading
from tee4ehr.analysis.words import CLINICAL, Words
from tee4ehr.figures.margins import margins
from tee4ehr.figures.names import shortened

DOMAINS = ((0.0, 0.27), (0.29, 0.56), (0.68, 0.95))
HALVES = ((0.0, 0.4), (0.54, 0.94))
FADED = 0.25
LONGEST_TITLE, TITLE_LETTERS, LINE = 52, 17, 16
"""A title wraps to what fits above a matrix in a window of 1,024 pixels. A line's height is in pixels."""
NAMES, SLANTED_NAMES = 185, 134
"""Room for the panels' names beside and below a matrix, in pixels."""
INTERACTION = ("Attention (I): share of pairs", "{:.0%} of pairs", (SEQUENTIAL, ".0%", False))
# One pair of panels often outnumbers all others, so the colours are spent on the small counts.
SKEWED = [
    (step**2, colour)
    for step in np.linspace(0, 1, 9).tolist()
    for colour in sample_colorscale(SEQUENTIAL, [step])
]


def frequency_figure(found: Differences, words: Words = CLINICAL) -> go.Figure:
    return _comparison(found, found.frequency, SKEWED, f"pairs per {words.stay}", ".2f", words)


def interaction_figure(found: Differences, words: Words = CLINICAL, *, note: bool = True) -> go.Figure:
    """Without the `note` on how far I can be relied on, the caller has to give it."""
    figure = _comparison(found, found.interaction, SEQUENTIAL, "of pairs", ".0%", words)
    return _noted(figure, repeats=found.repeats) if note else figure


def group_figure(
    patterns: Sequence[Pattern], matrices: Matrices, words: Words = CLINICAL, *, repeats: bool = False
) -> go.Figure:
    """One group's C beside its I."""
    title = f"Frequency (C): pairs per {words.stay}"
    frequency = (matrices.frequency, title, "{:.2f} pairs", (SKEWED, "~g", False))
    figure = _two(patterns, words, frequency, (matrices.interaction, *INTERACTION))
    return _noted(figure, repeats=repeats) if np.isfinite(matrices.interaction).any() else figure


def trust_figure(
    patterns: Sequence[Pattern], reading: Reading, words: Words = CLINICAL, *, repeats: bool = False
) -> go.Figure:
    """One network's I, beside what the removal of the earlier panel does to its forecast."""
    title, interaction = "Removal check: change in the forecast", reading.measure("interaction")
    removal = (reading.measure("removal"), title, "{:+.2f} a day", (DIVERGING, "~g", True))
    figure = _two(patterns, words, (interaction, *INTERACTION), removal)
    return _noted(figure, repeats=repeats) if np.isfinite(interaction).any() else figure


def _noted(figure: go.Figure, *, repeats: bool) -> go.Figure:
    """A figure of I travels, so it says for itself how the attention came about."""
    text, font = (GUIDED, {"color": GREY}) if repeats else (f"<b>{NOT_REPEATED}</b>", {"color": VERMILION})
    place = {"xref": "paper", "x": 0, "xanchor": "left", "xshift": 6 - NAMES, "yref": "paper", "y": 1}
    figure.add_annotation(
        text=text, font=font, **place, yanchor="bottom", yshift=figure.layout.margin.t, showarrow=False
    )
    return figure.update_layout(height=figure.layout.height + 22, margin_t=figure.layout.margin.t + 22)


def _two(
    patterns: Sequence[Pattern], words: Words, *halves: tuple[np.ndarray, str, str, tuple[object, str, bool]]
) -> go.Figure:
    """Each half is a matrix, its title, a cell's label and its colour scale. An empty one is left out."""
    figure, shown = _frame(patterns, words, row_height=26), 0
    for matrix, title, text, scale in halves:
        if np.isfinite(matrix).any():
            colours = "coloraxis2" if shown else "coloraxis"
            readings = [[f"<b>{text.format(value)}</b>" for value in row] for row in matrix]
            _matrix(figure, shown, HALVES[shown], title, patterns, matrix, colours, readings)
            figure.layout[colours] = _scale(matrix, HALVES[shown][1], *scale)
            shown += 1
    return figure


def _comparison(
    found: Differences, measure: Contrast, colours: object, unit: str, pattern: str, words: Words
) -> go.Figure:
    # A count of nearly none is a finding if the other side has many. A share of nearly none is not.
    first, second = found.few
    faded = [first, second, first & second if measure is found.frequency else first | second]
    names = [*shortened(found.names, LONGEST_TITLE), "First minus second"]
    wrapped = [[name] if len(name) <= TITLE_LETTERS + 1 else wrap(name, TITLE_LETTERS) for name in names]
    titles = [" <br>".join(map(plain, lines)) for lines in wrapped]

    def reading(panel: int, later: int, earlier: int) -> str:
        value, low, high = (
            each[panel, later, earlier] for each in (measure.value, measure.low, measure.high)
        )
        sides = found.people[:, later, earlier] if panel == 2 else [found.people[panel, later, earlier]]
        people = (
            "" if min(sides) < 0 else f"<br>From {' and '.join(f'{n:,}' for n in sides)} {words.patient}s"
        )
        sure = "<br>Stands out after correction for all cells" * bool(
            panel == 2 and measure.marked[later, earlier]
        )
        return f"<b>{value:{pattern}} {unit}</b> (95%: {low:{pattern}} to {high:{pattern}}){people}{sure}"

    figure = _frame(found.patterns, words, title_lines=max(map(len, wrapped)))
    cells = range(len(found.patterns))
    for panel, matrix in enumerate(measure.value):
        readings = [[reading(panel, later, earlier) for earlier in cells] for later in cells]
        scale = "coloraxis2" if panel == 2 else "coloraxis"
        _matrix(
            figure,
            panel,
            DOMAINS[panel],
            titles[panel],
            found.patterns,
            matrix,
            scale,
            readings,
            faded[panel],
        )
    dot = {"size": 5, "color": "#1B2733", "line": {"color": "white", "width": 0.7}}
    _marks(figure, "x3", measure.marked, name="marked", marker=dot, hoverinfo="skip")
    solid, ticks = np.where(faded, np.nan, measure.value), pattern if "%" in pattern else "~g"
    solid = solid if np.isfinite(solid).any() else measure.value
    return figure.update_layout(
        coloraxis=_scale(solid[:2], DOMAINS[1][1], colours, ticks, False),
        coloraxis2=_scale(solid[2], DOMAINS[2][1], DIVERGING, ticks, True),
    )


def _frame(
    patterns: Sequence[Pattern], words: Words, row_height: int = 23, title_lines: int = 1
) -> go.Figure:
    top = 6 + LINE * title_lines
    figure = go.Figure(
        layout={
            "height": top + SLANTED_NAMES + row_height * max(len(patterns), 6),
            "margin": margins(left=NAMES, right=20, top=top, bottom=SLANTED_NAMES),
            "showlegend": False,
            "hovermode": "closest",
            "yaxis": _axis(patterns, 27) | {"range": (len(patterns) + 0.5, 0.5)},
        }
    )
    corner = {"xref": "paper", "x": 0, "xanchor": "right", "yref": "paper", "showarrow": False}
    figure.add_annotation(text=f"Later {words.panel} ↓ ", y=1, yanchor="bottom", **corner)
    earlier = f"Earlier {words.panel} →"
    return figure.add_annotation(text=earlier, y=0, yanchor="top", xshift=-70, yshift=-12, **corner)


def _matrix(
    figure: go.Figure,
    panel: int,
    domain: tuple[float, float],
    title: str,
    patterns: Sequence[Pattern],
    matrix: np.ndarray,
    colours: str,
    readings: list[list[str]],
    faded: np.ndarray | None = None,
) -> None:
    """Heatmaps report no clicks, so an unseen mark on each cell carries its label and its number."""
    axis, numbers = f"x{panel + 1}" if panel else "x", list(range(1, len(patterns) + 1))
    faded = np.zeros(matrix.shape, dtype=bool) if faded is None else faded
    grid = {"x": numbers, "y": numbers, "xaxis": axis, "coloraxis": colours, "xgap": 1, "ygap": 1}
    for name, hidden, opacity in (("solid", faded, 1), ("faded", ~faded, FADED)):
        z = np.ma.masked_invalid(np.where(hidden, np.nan, matrix)).tolist()
        figure.add_heatmap(z=z, name=name, opacity=opacity, hoverinfo="skip", **grid)
    cross = {"symbol": "x-thin", "size": 5, "line": {"color": GREY, "width": 1}}
    _marks(figure, axis, np.isnan(matrix), name="empty", marker=cross, hoverinfo="skip")
    known, names = np.isfinite(matrix), [clipped(pattern.name, 70) for pattern in patterns]
    _marks(
        figure,
        axis,
        known,
        name="cells",
        marker={"symbol": "square", "size": 18, "color": "rgba(0, 0, 0, 0)"},
        customdata=np.flatnonzero(known).tolist(),
        text=[f"{readings[m][n]}<br>Earlier: {names[n]}<br>Later: {names[m]}" for m, n in np.argwhere(known)],
        hovertemplate="%{text}<extra></extra>",
        hoverlabel={"bgcolor": "#1B2733", "font": {"color": "white"}},
    )
    place = {"xref": f"{axis} domain", "x": 0.5, "yref": "paper", "y": 1, "yanchor": "bottom"}
    figure.add_annotation(text=f"<b>{title}</b>", **place, showarrow=False)
    figure.layout[f"xaxis{panel + 1}"] = _axis(patterns, 20) | {
        "domain": domain,
        "range": (0.5, len(patterns) + 0.5),
        "anchor": "y",
        "tickangle": -70,
        "tickfont": {"size": 11 if len(patterns) <= 12 else 8},
    }


def _marks(figure: go.Figure, axis: str, cells: np.ndarray, **style: Any) -> None:
    later, earlier = (np.array(np.nonzero(cells)) + 1).tolist()
    steady = {"marker": {"opacity": 1}}
    figure.add_scatter(x=earlier, y=later, xaxis=axis, mode="markers", unselected=steady, **style)


def _scale(values: np.ndarray, x: float, colours: object, ticks: str, centred: bool) -> dict[str, object]:
    reach = float(np.nanmax(np.abs(values), initial=0)) or 1.0
    bar = {"thickness": 10, "tickformat": ticks, "xpad": 4, "ypad": 4, "x": x}
    return {"colorscale": colours, "cmin": -reach * centred, "cmax": reach, "colorbar": bar}


def _axis(patterns: Sequence[Pattern], width: int) -> dict[str, object]:
    """The numbers lead to the key."""
    names = shortened([pattern.short for pattern in patterns], width)
    numbers = list(range(1, len(patterns) + 1))
    return {
        "tickvals": numbers,
        "ticktext": [f"{plain(names[number - 1])} <b>{number}</b>" for number in numbers],
        "tickfont": {"size": 12 if len(patterns) <= 12 else 9},
        "ticks": "",
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": False,
    }
