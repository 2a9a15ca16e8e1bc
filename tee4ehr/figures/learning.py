"""How a model learnt, epoch by epoch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from drift.style import BLUE, GREEN, GREY, VERMILION

if TYPE_CHECKING:
    from tee4ehr.training.models import Epoch


def loss_curves(history: Sequence["Epoch"]) -> go.Figure:
    lines = {"loss": ("Training", GREY), "val_loss": ("Validation", BLUE)}
    return _curves(history, lines, "Loss (lower is better)")


def score_curves(history: Sequence["Epoch"]) -> go.Figure:
    lines = {"auroc": ("AUROC", GREEN), "auprc": ("AUPRC", VERMILION)}
    return _curves(history, lines, "Validation score").update_yaxes(range=[0, 1.02])


def _curves(history: Sequence["Epoch"], lines: dict[str, tuple[str, str]], axis: str) -> go.Figure:
    epochs = [epoch.epoch for epoch in history]
    figure = go.Figure()
    for field, (name, colour) in lines.items():
        values = [getattr(epoch, field) for epoch in history]
        figure.add_scatter(x=epochs, y=values, name=name, mode="lines+markers", line_color=colour)
    return figure.update_layout(
        height=250,
        margin={"l": 0, "r": 8, "t": 30, "b": 0},
        xaxis={"title": "Epoch (passes through the training data)", "dtick": max(1, len(epochs) // 10)},
        yaxis={"title": axis, "hoverformat": ".3f"},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        hovermode="x unified",
    )
