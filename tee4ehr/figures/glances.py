"""Home's small versions of the matrices and the timeline."""

from collections.abc import Sequence
from textwrap import wrap

import numpy as np
import plotly.graph_objects as go

from drift.figures.axes import period_axis, steps
from drift.figures.tracks import marked_spans, tracks
from drift.result import Result
from drift.style import BAND, VERMILION, clipped, plain
from tee4ehr.analysis.attention.patterns import Cell
from tee4ehr.analysis.grouping.subgroups import Subgroup
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.words import words_for
from tee4ehr.figures.attention import SKEWED
from tee4ehr.figures.margins import margins
from tee4ehr.figures.names import shortened

HEIGHT, MOST_TRACKS = 190, 3


def matrices_glance(results: Prepared, groups: Sequence[Subgroup], cell: Cell) -> go.Figure:
    """The frequency C of two groups on one scale, with a frame round one cell."""
    names = shortened([pattern.short for pattern in results.attention.patterns], 16)
    figure, numbers, (later, earlier) = go.Figure(), list(range(1, len(names) + 1)), cell
    bare = {"showgrid": False, "zeroline": False, "tickfont_size": 10}
    for axis, domain, group in zip(("", "2"), ((0, 0.48), (0.52, 1)), groups, strict=True):
        matrix = results.attention.aggregate(group.rows).frequency
        figure.add_heatmap(
            z=matrix.tolist(), x=numbers, y=numbers, xaxis=f"x{axis}", coloraxis="coloraxis", xgap=1, ygap=1
        )
        figure.layout[f"xaxis{axis}"] = {"domain": domain, "anchor": "y", "visible": False}
        frame = {"x0": earlier + 0.5, "x1": earlier + 1.5, "y0": later + 0.5, "y1": later + 1.5}
        figure.add_shape(frame, xref=f"x{axis}", line={"color": VERMILION, "width": 2})
        above = {"xref": f"x{axis} domain", "x": 0.5, "yref": "paper", "y": 1, "yanchor": "bottom"}
        figure.add_annotation(
            above, text="<br>".join(map(plain, wrap(group.name, 13))), font_size=11, showarrow=False
        )
    below = {"xref": "paper", "x": 0.5, "yref": "paper", "y": 0, "yanchor": "top", "showarrow": False}
    figure.add_annotation(below, text=f"Earlier {words_for(results.cohort).panel} →", font_size=10)
    return figure.update_layout(
        height=HEIGHT,
        margin=margins(left=92, right=36, top=32, bottom=18),
        yaxis=bare | {"tickvals": numbers, "ticktext": list(map(plain, names)), "autorange": "reversed"},
        coloraxis={
            "colorscale": SKEWED,
            "cmin": 0,
            "colorbar": {"thickness": 8, "xpad": 2, "tickfont_size": 10},
        },
    )


def timeline_glance(result: Result) -> go.Figure:
    """The tracks of the main changes or, without any, of the volume and the outcome."""
    drawn = tracks(result)
    changed = [track for lane in result.lanes for track in drawn if track.lane is lane]
    shown, figure = [*changed, *(track for track in drawn[::-1] if not track.lane)][:MOST_TRACKS], go.Figure()
    for number, track in enumerate(shown):
        axis, top, main = str(number + 1) * bool(number), 1 - number / len(shown), track.series[0]
        given = {
            "x": steps(result),
            "y": np.asarray(main.values),
            "yaxis": f"y{axis}",
            "marker_color": track.colour,
        }
        figure.add_trace(
            go.Bar(given) if track.bars else go.Scatter(given, mode="lines+markers", marker_size=3)
        )
        low, high = track.extent or (0, 1)
        figure.layout[f"yaxis{axis}"] = {
            "domain": (max(top - 1 / len(shown), 0), top - 0.11),
            "range": (low - 0.15 * (high - low), high + 0.15 * (high - low)),
            "tickvals": [low, high],
            "ticktext": [main.spell(low), main.spell(high)],
            "tickfont_size": 10,
            "zeroline": False,
        }
        for start, end in marked_spans(result, track.changes):
            span = {"x0": start, "x1": end, "y0": 0, "y1": 1, "yref": f"y{axis} domain"}
            figure.add_shape(span, fillcolor=BAND, line_width=0, layer="below")
        above = {"xref": "paper", "x": 0, "xanchor": "left", "yref": "paper", "y": top, "yanchor": "top"}
        title = f"<b>{clipped(track.title, 26)}</b> ({clipped(main.name, 26)})"
        figure.add_annotation(above, text=title, font_size=11, showarrow=False)
    along = period_axis(result, 4) | {"anchor": "free", "position": 0, "tickfont_size": 11}
    return figure.update_layout(
        height=HEIGHT, margin=margins(left=40, bottom=22), showlegend=False, xaxis=along
    )
