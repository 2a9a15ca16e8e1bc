"""Step 2: the outcome's classes, what goes with it, who has it, the case mix, and a model of the past.

A point that gives away a count from 1 to 4 is left out, unless `small` asks for it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.subplots import make_subplots

from drift.characterization.models import Course, Method, Values, View
from drift.figures.axes import period_axis, steps
from drift.figures.outcome import wilson
from drift.findings.words import FEW
from drift.result import Result
from drift.style import BAND, BLUE, GREEN, GREY, ORANGE, SKY, VERMILION, plain

METHODS: dict[Method, str] = {
    "pearson": "Pearson correlation",
    "spearman": "Spearman correlation",
    "tree_importance": "Tree importance",
    "information_gain": "Information gain (bits)",
    "chi_square": "Chi-square per row",
    "shap": "Mean absolute SHAP",
}
MOST_ROWS, LONGEST_NAME = 20, 52
CLASS_COLOURS = {2: (BLUE, VERMILION), 3: (BLUE, ORANGE, VERMILION), 4: (BLUE, SKY, ORANGE, VERMILION)}
NEUTRAL = "rgba(140, 140, 140, 0.1)"
RISING = ((0, NEUTRAL), (1, VERMILION))
SIGNED = ((0, BLUE), (0.5, NEUTRAL), (1, VERMILION))
PERCENT = {"tickformat": ".1~%", "rangemode": "tozero"}


def class_shares(result: Result, chapter: str | None = None, *, small: bool = False) -> go.Figure:
    """P(y): each class's share of the rows with a known outcome."""
    view, figure = _view(result, chapter), go.Figure()
    totals = np.array(view.course.known)
    hidden = (totals == 0) | (_few(list(view.classes.values())).any(axis=0) & (not small))
    for (name, counts), colour in reversed(
        [*zip(view.classes.items(), CLASS_COLOURS[len(view.classes)], strict=True)]
    ):
        shares = np.where(hidden, np.nan, counts / np.maximum(totals, 1))
        texts = _shares(result, counts, totals, hidden)
        figure.add_bar(
            x=steps(result),
            y=shares,
            name=plain(name),
            marker_color=colour,
            hovertext=texts,
            hoverinfo="text",
        )
    figure.update_yaxes(PERCENT, title_text="Share of known outcomes")
    return _over_time(figure, result).update_layout(barmode="stack")


def association_heatmap(
    result: Result, method: Method = "pearson", chapter: str | None = None, *, of_chapters: bool = False
) -> go.Figure:
    """P(y|x): variables × periods, within a `chapter` if one is given. `of_chapters` has chapters as the variables."""
    assert result.characterization is not None
    links = (
        result.characterization.chapter_associations if of_chapters else _view(result, chapter).associations
    )
    rows, signed = dict([*links.get(method, {}).items()][:MOST_ROWS]), method in ("pearson", "spearman")
    texts = {name: _readings(result, values, ".3g") for name, values in rows.items()}
    return _heatmap(result, rows, texts, METHODS[method], signed=signed)


def centroid_figure(result: Result, chapter: str | None = None) -> go.Figure:
    """How far the average patient of each class has moved from that of the first period."""
    view, figure = _view(result, chapter), go.Figure()
    for (name, values), colour in zip(view.centroids.items(), CLASS_COLOURS[len(view.classes)], strict=True):
        figure.add_trace(
            _line(result, name, values, colour, _readings(result, values, ".3g", view.classes[name]))
        )
    figure.update_yaxes(
        title_text="Cosine distance from the start", rangemode="tozero", exponentformat="none"
    )
    return _over_time(figure, result)


def profile_figure(
    result: Result, variable: str | None = None, chapter: str | None = None, *, small: bool = False
) -> go.Figure:
    """Who has the outcome. `variable` is a key of the view's profiles, by default its strongest number."""
    profiles, figure = _view(result, chapter).profiles, go.Figure()
    variable = variable or min(profiles, key=lambda name: profiles[name].statistic != "median", default=None)
    if variable is None:
        return _over_time(figure, result)
    profile = profiles[variable]
    for name, values, rows, colour in (
        (f"Those who {_event(result)}", profile.with_outcome, profile.with_outcome_rows, VERMILION),
        ("All with a known outcome", profile.everyone, profile.everyone_rows, GREY),
    ):
        shown, texts = np.array(values, dtype=float), _readings(result, values, ".4g", rows)
        if profile.statistic == "share":
            counts = np.nan_to_num(shown * rows).round().astype(int)
            hidden = np.isnan(shown) | _hidden(counts, rows, small)
            shown, texts = np.where(hidden, np.nan, shown), _shares(result, counts, rows, hidden)
        figure.add_trace(_line(result, name, shown, colour, texts))
    figure.update_yaxes(
        PERCENT if profile.statistic == "share" else {},
        title_text=f"{_short(variable, 36)}, {profile.statistic}",
    )
    return _over_time(figure, result)


def course_figure(result: Result, course: Course, *, small: bool = False) -> go.Figure:
    """The cases of a code or a chapter, and the share of them with the outcome."""
    figure = make_subplots(
        1, 2, subplot_titles=["Cases", plain(f"Share who {_event(result)}")], horizontal_spacing=0.1
    )
    rows = [period.rows for period in result.periods]
    hidden = _hidden(course.cases, rows, small)
    figure.add_bar(
        x=steps(result),
        y=np.where(hidden, np.nan, course.cases),
        marker_color=BLUE,
        hovertext=_shares(result, course.cases, rows, hidden),
        hoverinfo="text",
    )
    figure.add_trace(_rate(result, "Observed", course, small), row=1, col=2)
    figure.update_yaxes(title_text="Rows", col=1).update_yaxes(
        PERCENT, title_text="Rate and 95% interval", col=2
    )
    return _panels(figure, result).update_layout(showlegend=False)


def chapter_heatmap(result: Result, *, cases: bool = False, small: bool = False) -> go.Figure:
    """Chapters × periods: the outcome's rate or, with `cases`, the chapter's share of all rows."""
    assert result.characterization is not None
    rows, texts = {}, {}
    for name, view in [*result.characterization.chapters.items()][:MOST_ROWS]:
        counts = view.course.cases if cases else view.course.outcomes
        totals = [period.rows for period in result.periods] if cases else view.course.known
        hidden = _hidden(counts, totals, small)
        rows[name] = np.where(hidden, np.nan, counts / np.maximum(totals, 1))
        texts[name] = _shares(result, counts, totals, hidden)
    figure = _heatmap(result, rows, texts, "Share of all rows" if cases else f"Share who {_event(result)}")
    return figure.update_traces(colorbar_tickformat=".1~%")


def case_mix_figure(result: Result, *, small: bool = False) -> go.Figure:
    """The observed rate against the expected one, and the range that chance gives around that."""
    mix = result.case_mix
    assert mix is not None
    known = [period.known_outcomes for period in result.periods]
    counts = np.nan_to_num(np.array(mix.observed, dtype=float) * known).round().astype(int)
    hidden = _hidden(counts, known, small)
    expected, margin, observed = np.where(
        hidden, np.nan, np.array([mix.expected, mix.margin, mix.observed], dtype=float)
    )
    low, high = (expected - margin).clip(0), (expected + margin).clip(max=1)
    baseline = " to ".join(dict.fromkeys([*mix.baseline[:1], *mix.baseline[-1:]]))
    figure = go.Figure(
        [
            go.Bar(
                x=steps(result),
                base=low,
                y=high - low,
                width=1,
                marker={"color": BAND, "line_width": 0},
                name="By chance (95%)",
                hoverinfo="skip",
            ),
            _line(
                result,
                f"Expected from the case mix, at the level of {baseline}",
                expected,
                BLUE,
                _readings(result, expected, ".1%"),
            ).update(line_dash="dash"),
            _line(result, "Observed", observed, VERMILION, _shares(result, counts, known, hidden)),
        ]
    )
    figure.update_yaxes(PERCENT, title_text=_short(f"Share who {mix.event}", 40))
    return _over_time(figure, result)


def split_figure(result: Result, *, small: bool = False) -> go.Figure:
    """Each change from the period before, split into the case mix and the rest."""
    mix = result.case_mix
    assert mix is not None
    periods = {period.label: period for period in result.periods}
    known = np.array([period.known_outcomes for period in result.periods])
    counts = np.nan_to_num(np.array(mix.observed, dtype=float) * known).round()
    hidden = dict(zip(periods, _hidden(counts, known, small), strict=True))
    splits = [split for split in mix.splits if not (hidden[split.start] or hidden[split.end])]
    common = {"x": [periods[split.end].step for split in splits], "hoverinfo": "text"}
    common["hovertext"] = [
        f"{plain(s.start)} to {plain(s.end)}: {s.before:.1%} to {s.after:.1%}<br>"
        f"Case mix {100 * s.case_mix:+.1f} points, the rest {100 * s.rest:+.1f}"
        for s in splits
    ]
    figure = go.Figure()
    figure.add_bar(y=[100 * s.case_mix for s in splits], name="Case mix", marker_color=BLUE, **common)
    figure.add_bar(y=[100 * s.rest for s in splits], name="The rest", marker_color=ORANGE, **common)
    marker = {"color": GREEN, "symbol": "diamond", "size": 9, "line": {"color": "white", "width": 1}}
    figure.add_scatter(
        y=[100 * (s.after - s.before) for s in splits],
        name="Whole change",
        mode="markers",
        marker=marker,
        **common,
    )
    figure.update_yaxes(title_text="Change (percentage points)")
    return _over_time(figure, result).update_layout(barmode="relative")


def performance_figure(result: Result, *, small: bool = False) -> go.Figure:
    """A model of the shaded periods: how well it ranks patients, and the rate that it predicts."""
    scores = result.performance
    assert scores is not None
    figure = make_subplots(
        1, 2, subplot_titles=["Ranking of patients", "Predicted and observed"], horizontal_spacing=0.1
    )
    auroc = _line(result, "AUROC", scores.auroc, GREEN, _readings(result, scores.auroc, ".2f"))
    figure.add_trace(
        auroc.update(error_y={"array": scores.auroc_margin, "width": 0, "thickness": 1}, showlegend=False)
    )
    counts = np.nan_to_num(np.array(scores.observed, dtype=float) * scores.rows).round().astype(int)
    hidden = _hidden(counts, scores.rows, small)
    observed, predicted = np.where(hidden, np.nan, np.array([scores.observed, scores.predicted], dtype=float))
    for trace in (
        _line(result, "Predicted", predicted, BLUE, _readings(result, predicted, ".1%")).update(
            line_dash="dash"
        ),
        _line(result, "Observed", observed, VERMILION, _shares(result, counts, scores.rows, hidden)),
    ):
        figure.add_trace(trace, row=1, col=2)
    end = result.periods[result.labels.index(scores.trained_until)].step + 0.5
    for column in (1, 2):
        figure.add_vrect(
            -0.6,
            end,
            col=column,
            row=1,
            fillcolor=BAND,
            line_width=0,
            layer="below",
            name="Training periods",
            showlegend=column == 1,
        )
    figure.update_yaxes(title_text="AUROC and 95% interval", col=1)
    figure.update_yaxes(PERCENT, title_text="Share with the outcome", col=2)
    return _panels(figure, result)


def _view(result: Result, chapter: str | None) -> View:
    assert result.characterization is not None
    return result.characterization.chapters[chapter] if chapter else result.characterization.overall


def _event(result: Result) -> str:
    assert result.characterization is not None
    return result.characterization.event


def _few(counts: ArrayLike) -> np.ndarray:
    return (np.asarray(counts) > 0) & (np.asarray(counts) < FEW)


def _hidden(counts: Any, totals: Any, small: bool) -> np.ndarray:
    return np.equal(totals, 0) | ((_few(counts) | _few(np.subtract(totals, counts))) & (not small))


def _shares(result: Result, counts: Any, totals: Any, hidden: np.ndarray) -> list[str]:
    return [
        "" if hide else f"{plain(label)}: {count:,} of {total:,} ({count / total:.1%})"
        for label, count, total, hide in zip(result.labels, counts, totals, hidden, strict=True)
    ]


def _readings(result: Result, values: Values | np.ndarray, style: str, rows: Sequence[int] = ()) -> list[str]:
    return [
        ""
        if np.isnan(value)
        else f"{plain(label)}: {value:{style}}" + (f" ({rows[place]:,} rows)" if rows else "")
        for place, (label, value) in enumerate(zip(result.labels, np.array(values, dtype=float), strict=True))
    ]


def _line(
    result: Result, name: str, values: Values | np.ndarray, colour: str, texts: list[str]
) -> go.Scatter:
    return go.Scatter(
        x=steps(result),
        y=values,
        name=plain(name),
        mode="lines+markers",
        line_color=colour,
        marker_size=5,
        hovertext=texts,
        hoverinfo="text",
    )


def _rate(result: Result, name: str, course: Course, small: bool) -> go.Scatter:
    hidden, totals = _hidden(course.outcomes, course.known, small), np.maximum(course.known, 1)
    rate = np.where(hidden, np.nan, course.outcomes / totals)
    low, high = wilson(rate, totals)
    trace = _line(result, name, rate, VERMILION, _shares(result, course.outcomes, course.known, hidden))
    return trace.update(error_y={"array": high - rate, "arrayminus": rate - low, "width": 0, "thickness": 1})


def _heatmap(
    result: Result, rows: dict[str, Any], texts: dict[str, list[str]], unit: str, *, signed: bool = False
) -> go.Figure:
    shape = (len(rows), result.periods[-1].step + 1)
    heat, hover = np.full(shape, np.nan), np.full(shape, "", dtype=object)
    for row, (name, values) in enumerate(rows.items()):
        heat[row, steps(result)] = np.array(values, dtype=float)
        hover[row, steps(result)] = [text and f"<b>{plain(name)}</b><br>{text}" for text in texts[name]]
    top = float(np.nanmax(np.abs(heat), initial=1e-6))
    heatmap = go.Heatmap(
        z=heat,
        zmin=-top if signed else 0,
        zmax=top,
        colorscale=SIGNED if signed else RISING,
        colorbar={"title": {"text": _short(unit, 40), "side": "right"}, "thickness": 12, "outlinewidth": 0},
        text=hover.tolist(),
        hoverinfo="text",
        hoverongaps=False,
        xgap=int(shape[1] < 50),
        ygap=1,
    )
    names = {"tickvals": list(range(len(rows))), "ticktext": [_short(name, LONGEST_NAME) for name in rows]}
    figure = go.Figure(heatmap).update_yaxes(names, autorange="reversed", showgrid=False, zeroline=False)
    return _over_time(figure, result, ticks=5).update_layout(height=max(200, 50 + 22 * len(rows)))


def _short(name: str, width: int) -> str:
    return plain(name if len(name) <= width else f"{name[: width - 1]}…")


def _panels(figure: go.Figure, result: Result) -> go.Figure:
    figure.update_annotations(font_size=13)
    return _over_time(figure, result, ticks=4).update_layout(margin_t=28)


def _over_time(figure: go.Figure, result: Result, ticks: int = 8) -> go.Figure:
    figure.update_xaxes(period_axis(result, ticks), tickangle=0, automargin=True)
    figure.update_yaxes(title_font_size=12, automargin=True)
    return figure.update_layout(
        height=320,
        margin={"l": 0, "r": 8, "t": 8, "b": 0},
        legend={"orientation": "h", "x": 0.5, "xanchor": "center", "y": -0.12, "yanchor": "top"},
    )
