"""The four methods of adapting a model, in cross-validation."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from drift.style import BLUE, GREY
from tee4ehr.training.models.adaptation import TITLES, Adaptation

PANELS = {
    "auroc": ("AUROC (higher is better)", ".3f"),
    "observed_expected": ("Observed / expected (1 is right)", ".2f"),
    "log_loss": ("Log loss (lower is better)", ".3f"),
}


def methods_figure(adaptation: Adaptation) -> go.Figure:
    figure = make_subplots(1, len(PANELS), shared_yaxes=True, subplot_titles=[t for t, _ in PANELS.values()])
    kept = [each.method == adaptation.method for each in adaptation.candidates]
    names = [
        TITLES[each.method].capitalize() + " (kept)" * is_kept
        for each, is_kept in zip(adaptation.candidates, kept, strict=True)
    ]
    for column, (score, (_, pattern)) in enumerate(PANELS.items(), 1):
        values = [getattr(each, score) for each in adaptation.candidates]
        dots = go.Scatter(
            x=values,
            y=names,
            mode="markers+text",
            text=[format(value, pattern) for value in values],
            textposition="top center",
            marker={"size": 12, "color": [BLUE if is_kept else GREY for is_kept in kept]},
            hoverinfo="skip",
        )
        shown = [*values, 1] if score == "observed_expected" else values
        margin = max(0.2 * (max(shown) - min(shown)), 0.03)
        figure.add_trace(dots, 1, column)
        figure.update_xaxes(range=[min(shown) - margin, max(shown) + margin], row=1, col=column)
    figure.add_vline(1, line={"color": GREY, "dash": "dot", "width": 1}, row=1, col=2)
    figure.update_yaxes(range=[len(names) - 0.6, -0.8]).update_annotations(font_size=13)
    return figure.update_layout(showlegend=False, height=280, margin={"l": 10, "r": 10, "t": 30, "b": 30})
