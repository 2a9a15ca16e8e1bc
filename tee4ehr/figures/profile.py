"""A group beside others: a bar for each measure, under its figures."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from drift.style import BLUE, GREY, ORANGE, clipped, plain
from tee4ehr.analysis.grouping.describing import smd_text
from tee4ehr.analysis.grouping.profile import Line
from tee4ehr.figures.margins import margins

ROW, HEADING = 25, 19
"""In pixels."""
REACH = 2.0
"""A larger standardised difference gets a bar of this length."""


def profile_figure(sections: Mapping[str, Sequence[Line]], letters: int = 37) -> go.Figure:
    """A line of words has room for so many `letters`."""
    figure, lines, places, y = go.Figure(), [], [], 0
    left = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "top", "borderpad": 0, "showarrow": False}
    for heading, own in sections.items():
        if heading:
            figure.add_annotation(left, y=y + 3, text=f"<b>{plain(heading)}</b>", font_size=12)
            y += HEADING
        for line in own:
            room = max(letters - len(line.ours + line.theirs) - 4, 12)
            figure.add_annotation(left, y=y, text=clipped(line.name, room), font_size=12)
            figures = f"<b>{plain(line.ours)}</b> vs {plain(line.theirs)}"
            figure.add_annotation(left | {"x": 1, "xanchor": "right"}, y=y, text=figures, font_size=12)
            lines.append(line)
            places.append(y + ROW - 5)
            y += ROW
    smd = np.nan_to_num([line.smd for line in lines]).clip(-REACH, REACH)
    figure.add_bar(
        x=smd.tolist(),
        y=places,
        orientation="h",
        width=6,
        marker_color=np.where(smd > 0, ORANGE, BLUE).tolist(),
        hovertext=[
            f"{plain(line.name)}<br>{line.stays[0]:,} vs {line.stays[1]:,} with it"
            f"<br>Standardised difference: {smd_text(line.smd)}"
            for line in lines
        ],
        hoverinfo="text",
    )
    for place in places:
        figure.add_shape(
            x0=-REACH,
            x1=REACH,
            y0=place,
            y1=place,
            type="line",
            layer="below",
            line_color=GREY,
            line_width=0.5,
        )
    ticks = {"tickvals": [-REACH / 2, 0, REACH / 2], "ticktext": ["1 SD lower", "same", "1 SD higher"]}
    return figure.update_layout(
        height=y + 24,
        margin=margins(bottom=24),
        hovermode="y",
        xaxis={
            "range": (-REACH, REACH),
            "fixedrange": True,
            "zeroline": False,
            "showgrid": False,
            "tickangle": 0,
            "tickfont_size": 11,
            **ticks,
        },
        yaxis={"range": (y, 0), "visible": False, "fixedrange": True},
    )
