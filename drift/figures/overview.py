"""The timeline as a Plotly figure: each track beside its sentence."""

from textwrap import wrap

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from drift.figures.axes import period_axis, steps
from drift.figures.tracks import Track, cautions, marked_spans, tracks
from drift.records.analysis import Analysis
from drift.style import BAND, GREY, clipped, plain

ROW, LINE, WORDS = 76, 17, 440
"""In pixels: a track's height, that of a line of text, and the room left of the tracks."""
LETTERS = 58


def overview(result: Analysis) -> go.Figure:
    drawn = tracks(result)
    figure = make_subplots(len(drawn), shared_xaxes=True, vertical_spacing=0.24 / len(drawn))
    for row, track in enumerate(drawn, 1):
        figure.add_traces(_traces(result, track), rows=row, cols=1)
        for start, end in marked_spans(result, track.changes):
            figure.add_vrect(start, end, row=row, col=1, fillcolor=BAND, line_width=0, layer="below")
        low, high = track.extent or (0, 1)
        ticks = [low, high] if track.extent else []
        figure.update_yaxes(
            range=[low - 0.1 * (high - low), high + 0.1 * (high - low)],
            tickvals=ticks,
            ticktext=[track.series[0].spell(tick) for tick in ticks],
            zeroline=False,
            row=row,
        )
        _write(figure, _words(track), y=0.5, yref="y domain" if row == 1 else f"y{row} domain")
    said = [line for sentence in cautions(result) for line in wrap(sentence, 2 * LETTERS)]
    if said:
        _write(figure, [plain(line) for line in said], y=0, yref="paper", yanchor="top", yshift=-32)
    below = 40 + LINE * len(said)
    return figure.update_xaxes(period_axis(result, 6), tickangle=0 if result.ordered else None).update_layout(
        height=ROW * len(drawn) + below + 8,
        margin={"l": WORDS, "r": 16, "t": 8, "b": below},
        showlegend=False,
    )


def panels(result: Analysis, height: int) -> go.Figure:
    """The tracks side by side and with whole axes, for a result that has no lane."""
    drawn = tracks(result)
    titles = [clipped(track.title, 40) for track in drawn]
    figure = make_subplots(cols=len(drawn), subplot_titles=titles, horizontal_spacing=0.1)
    for column, track in enumerate(drawn, 1):
        figure.add_traces(_traces(result, track), rows=1, cols=column)
        figure.update_traces(marker_opacity=0.5, error_y_color=track.colour, selector="bar", col=column)
        share = {"tickformat": ".1~%"} if track.series[0].interval else {}
        figure.update_yaxes(share, title_text=track.measure, rangemode="tozero", col=column)
    figure.update_xaxes(period_axis(result, 4), automargin=True).update_annotations(font_size=13)
    return figure.update_layout(height=height, margin={"l": 0, "r": 8, "t": 28, "b": 0}, showlegend=False)


def _traces(result: Analysis, track: Track) -> list[go.Bar | go.Scatter]:
    main, *others = track.series
    hover = {"hovertext": [plain(text) for text in track.readings(result)], "hoverinfo": "text"}
    given = {"x": steps(result), "y": main.values, "name": plain(track.title), "marker_color": track.colour}
    first = go.Bar(given | hover) if track.bars else go.Scatter(given | hover, mode="lines+markers")
    if main.interval:
        low, high = main.interval
        first.update(
            error_y={"array": high - main.values, "arrayminus": main.values - low, "width": 0, "thickness": 1}
        )
    look = {"mode": "markers" if track.bars else "lines", "line": {"color": GREY, "dash": "dash"}}
    return [
        first,
        *(
            go.Scatter(look, x=steps(result), y=each.values, name=each.name, hoverinfo="skip")
            for each in others
        ),
    ]


def _words(track: Track) -> list[str]:
    if track.lane is None:  # The outcome's title ends with its horizon, and has the room to wrap.
        title = "<br>".join(map(plain, wrap(track.title, LETTERS - 12, max_lines=3, placeholder=" …")))
        return [f"<b>{title}</b> ({track.measure})"]
    sentence = wrap(track.lane.text, LETTERS, max_lines=3, placeholder=" …")
    heading = f"{track.lane.group.capitalize()} · <b>{clipped(track.title, 30)}</b> ({track.measure})"
    return [heading, *map(plain, sentence)]


def _write(figure: go.Figure, lines: list[str], **place: object) -> None:
    left = {"x": 0, "xref": "paper", "xanchor": "left", "xshift": 4 - WORDS, "align": "left"}
    figure.add_annotation(left | place, text="<br>".join(lines), showarrow=False, font_size=12)
