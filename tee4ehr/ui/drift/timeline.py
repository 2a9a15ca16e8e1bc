"""The picture that the Drift page opens on. A lane is a button that opens its evidence."""

import streamlit as st

from drift.figures.monitoring import model_figure
from drift.figures.overview import panels
from drift.figures.tracks import cautions
from drift.narrative.summary import power_lines
from drift.records.statements import Lane
from drift.report.timeline import timeline_html
from drift.report.wording import GUARANTEE
from drift.result import Result
from drift.text import count
from tee4ehr.ui.common import access, address
from tee4ehr.ui.common.sharing import keep, opaque, pick
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.ui.drift.data_picker import Data
from tee4ehr.ui.drift.findings import chart, evidence

KEY, OPENED = "drift-overview", "lane"
SCRIPT = """
export default function ({data, parentElement, setTriggerValue}) {
    const root = parentElement.querySelector("div");
    // The template has escaped users' text. An unchanged picture stays, and so keeps the keyboard's focus.
    if (root.drawn !== data.html) root.innerHTML = root.drawn = data.html;
    root.onclick = event => {
        const lane = event.target.closest("button");
        if (lane) setTriggerValue("clicked", data.lanes[lane.value]);
    };
}
"""


def picture(page: Page, data: Data, result: Result) -> None:
    """A lane goes by its sentence, since step 3 may add others before it."""
    names = [opaque(lane.text, data.subject.fingerprint) for lane in result.lanes]
    draw = st.components.v2.component("drift_timeline", html="<div></div>", js=SCRIPT, isolate_styles=False)
    drawn = draw(
        key=KEY,
        data={"html": str(timeline_html(result, "button")), "lanes": names},
        on_clicked_change=lambda: None,
    )
    if not result.lanes:
        _steady(result)
    _cautions(result)
    if drawn.clicked:
        st.session_state[OPENED] = drawn.clicked
    if opened := keep(OPENED, names, None, str):
        lane = result.lanes[names.index(opened)]
        access.dialog(literal(lane.title), width="large", on_dismiss=_close)(_behind)(
            page, data, result, lane
        )


def _steady(result: Result) -> None:
    scored = result.model is not None and bool(result.model.spans)
    chart(panels(result, 190 if scored else 340), "volume")
    if scored:
        chart(model_figure(result).update_layout(height=240), "scores")


def _cautions(result: Result) -> None:
    """How large a change would have shown stands behind the line, unless none would. Other limits stay in sight."""
    behind, power = [GUARANTEE], power_lines(result)
    for sentence in cautions(result):
        if sentence in power:
            behind.append(sentence)
        else:
            st.markdown(literal(sentence))
    caveat("A change can be missed, and a finding doesn't say why.", "\n\n".join(map(literal, behind)))


def _close() -> None:
    address.forget(OPENED)
    address.forget("finding")


def _behind(page: Page, data: Data, result: Result, lane: Lane) -> None:
    place, places = lane.finding, lane.findings
    if len(places) > 1:
        st.markdown(f"**{literal(lane.text)}**")
        label = f"{count(len(places), 'finding')} behind this"
        place = pick(label, "finding", places, str, format_func=lambda place: result.findings[place].text)
    evidence(page, data, result, result.findings[place], "evidence")
