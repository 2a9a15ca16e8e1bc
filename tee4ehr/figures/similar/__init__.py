"""A patient beside their neighbors: the course of their values, what happened next, and why they are alike."""

from tee4ehr.figures.similar.course import course_figure
from tee4ehr.figures.similar.incidence import incidence_figure
from tee4ehr.figures.similar.traits import traits_figure

__all__ = ["course_figure", "incidence_figure", "traits_figure"]
