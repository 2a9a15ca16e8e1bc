"""From a result to the report's HTML."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.io import templates
from plotly.offline import get_plotlyjs

from drift.report import panels
from drift.report.censoring import censored
from drift.report.wording import GUARANTEE, TOPICS
from drift.result import Result

PAGES = Environment(
    loader=PackageLoader("drift.report", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)


def report_html(result: Result, *, name: str = "the table", simulated: bool = False, credit: str = "") -> str:
    result = censored(result)
    sentences = zip(result.summary, result.summary_findings, strict=True)
    return PAGES.get_template("report.html.j2").render(
        name=name,
        simulated=simulated,
        credit=credit,
        result=result,
        scope=f"By {result.unit or 'period'} of {result.options.title(result.options.time)}.",
        topics=TOPICS,
        guarantee=GUARANTEE,
        sentences=[(sentence, panels.evidence(result, places)) for sentence, places in sentences],
        sections={title: list(section(result)) for title, section in panels.SECTIONS.items()},
        look=templates["plotly_white"].to_plotly_json(),
        plotly=get_plotlyjs(),
    )


def write_report(
    result: Result, path: str | Path, *, name: str = "the table", simulated: bool = False, credit: str = ""
) -> None:
    Path(path).write_text(
        report_html(result, name=name, simulated=simulated, credit=credit), encoding="utf-8"
    )
