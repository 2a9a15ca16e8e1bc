"""A result in, Plotly figures out."""

from drift.figures.detection import feature_heatmap, timeline

__all__ = ["feature_heatmap", "timeline"]
