"""A watch's history: a lane for each finding, above the scores of each look."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from drift.style import BLUE, GREEN, GREY, ORANGE, VERMILION, clipped, plain
from tee4ehr.analysis.watching.records import BROKEN, Watch
from tee4ehr.analysis.watching.sentences import title

MOST_LANES = 10
SCORES = {
    "risk": ("Mean risk", ".0%"),
    "alerts": ("Stays with an alert", ".0%"),
    "observed_expected": ("Observed over expected", ".2f"),
    "auroc": ("AUROC", ".2f"),
}
LANES = {
    "calibration:more": "More outcomes than expected",
    "calibration:fewer": "Fewer outcomes than expected",
}


def history_figure(watch: Watch) -> go.Figure:
    looks, findings = watch.memory.looks, watch.memory.findings[:MOST_LANES]
    labels = [plain(each.label) for each in looks]
    scores = [name for name in SCORES if any(getattr(each, name) is not None for each in looks)]
    heights = [30 + 24 * (len(findings) + 1), *[110] * len(scores)]
    more = len(watch.memory.findings) - len(findings)
    titles = [
        "Findings" + f" ({more:,} more are listed below)" * bool(more),
        *(SCORES[name][0] for name in scores),
    ]
    figure = make_subplots(
        len(heights),
        shared_xaxes=True,
        row_heights=heights,
        subplot_titles=titles,
        vertical_spacing=36 / sum(heights) / 1.5,
    )

    def lane(place: int, where: list[str], colour: str, symbol: str, text: str) -> None:
        marker = {"color": colour, "size": 14, "symbol": symbol}
        hover = f"%{{x}}: {plain(text)}<extra></extra>"
        figure.add_scatter(
            x=where, y=[place] * len(where), mode="markers", marker=marker, hovertemplate=hover
        )

    lane(0, [plain(each.label) for each in looks if not each.findings], GREEN, "circle", "nothing found")
    names = ["Nothing found"]
    for place, finding in enumerate(findings, 1):
        grave = finding.kind in (*BROKEN, "calibration", "ranking")
        where = [plain(each.label) for each in looks if finding.id in each.findings]
        lane(place, where, VERMILION if grave else ORANGE, "square" if grave else "diamond", title(finding))
        name = f"{finding.subject}: {finding.kind}" if finding.subject else finding.kind.capitalize()
        names.append(clipped(LANES.get(finding.id, name), 32))
    figure.update_yaxes(
        tickvals=list(range(len(names))),
        ticktext=names,
        range=[len(names) - 0.4, -0.6],
        zeroline=False,
        row=1,
    )
    for row, name in enumerate(scores, 2):
        figure.add_scatter(
            x=labels,
            y=[getattr(each, name) for each in looks],
            mode="lines+markers",
            line_color=BLUE,
            hovertemplate=f"%{{x}}: %{{y:{SCORES[name][1]}}}<extra></extra>",
            row=row,
            col=1,
        )
        if (level := getattr(watch.baseline, name)) is not None:
            line = {"color": GREY, "dash": "dash", "width": 1}
            figure.add_scatter(
                x=labels,
                y=[level] * len(labels),
                mode="lines" if len(labels) > 1 else "markers",
                line=line,
                name="Baseline",
                showlegend=not any(each.showlegend for each in figure.data),
                hoverinfo="skip",
                row=row,
                col=1,
            )
        figure.update_yaxes(tickformat=SCORES[name][1], nticks=4, row=row)
    figure.update_traces(showlegend=False, selector=lambda trace: trace.name != "Baseline")
    figure.update_xaxes(
        type="category", categoryorder="array", categoryarray=labels, range=[-0.5, len(labels) - 0.5]
    )
    figure.update_yaxes(automargin=True).update_annotations(x=0, xanchor="left", font_size=13)
    legend = {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"}
    return figure.update_layout(
        height=sum(heights) + 90, margin={"t": 30, "b": 40, "l": 10, "r": 10}, legend=legend
    )
