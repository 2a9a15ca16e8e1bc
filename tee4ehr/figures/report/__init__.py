"""A comparison as one HTML file to share. It opens offline, and holds no patient's row and no count from 1 to 4."""

from tee4ehr.figures.report.page import comparison_html

__all__ = ["comparison_html"]
