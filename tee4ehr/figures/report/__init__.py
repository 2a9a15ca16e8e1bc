"""A comparison or a model card as one HTML file to share, which shows nothing of fewer than five people."""

from tee4ehr.figures.report.page import comparison_html

__all__ = ["comparison_html"]
