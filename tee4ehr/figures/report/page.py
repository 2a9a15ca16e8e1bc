"""From a comparison to the report's HTML."""

import json

from jinja2 import PackageLoader
from plotly.io import templates
from plotly.offline import get_plotlyjs

from drift.report.page import PAGES
from drift.small import FEW
from tee4ehr.analysis.comparison import Comparison
from tee4ehr.analysis.describing import outcome_sentence, readable
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.analysis.trust import Trust
from tee4ehr.figures.attention import frequency_figure, interaction_figure
from tee4ehr.figures.ordering import ordering_figure
from tee4ehr.figures.report.censoring import censored

TEMPLATES = PAGES.overlay(loader=PackageLoader("tee4ehr.figures.report", "."))


def comparison_html(results: Prepared, comparison: Comparison, checked: Trust | None = None) -> str:
    comparison, settings = censored(comparison), results.cohort.settings
    found, words = comparison.differences, comparison.words
    figures = {
        "frequency": frequency_figure(found, words),
        "interaction": interaction_figure(found, words),
        "ordering": ordering_figure(comparison),
    }
    outcomes = [outcome_sentence(row, settings.outcome_label) for _, row in comparison.outcomes.iterrows()]
    return TEMPLATES.get_template("comparison.html.j2").render(
        comparison=comparison,
        groups=list(zip(comparison.groups, outcomes, strict=True)),
        notes=comparison.notes(fewest=FEW),
        sentences=found.sentences(5, words),
        table=readable(comparison.table_one, comparison.names).astype(object).fillna("–"),
        drawings={
            name: json.loads(figure.update_layout(template="none").to_json())
            for name, figure in figures.items()
        },
        checks=checked.sentences() if checked else [],
        has_attention=results.model.card.recipe.architecture.tee,
        cohort=results.cohort.name,
        model=results.model.name,
        simulated=settings.simulated,
        credit=settings.credit,
        look=templates["plotly_white"].to_plotly_json(),
        plotly=get_plotlyjs(),
    )
