"""The part of the Attention page that says what brings on what, and a cell's lag curves."""

import streamlit as st

from tee4ehr.analysis.attention.patterns import Cell
from tee4ehr.analysis.comparison import Comparison
from tee4ehr.analysis.links import Links, sentences
from tee4ehr.analysis.prepare import Prepared
from tee4ehr.figures.links import curve_figure, graph_figure
from tee4ehr.ui.common.selections import Selections
from tee4ehr.ui.common.sharing import csv_button, toolbar
from tee4ehr.ui.common.shell import Page
from tee4ehr.ui.common.tasks import with_progress
from tee4ehr.ui.common.text import caveat, literal
from tee4ehr.workspace import content_key


def links_of(page: Page, results: Prepared, compared: Comparison) -> Links | None:
    """None while they are being sought, behind a progress bar."""
    study, view = page.study, compared.view
    groups = [(group.name, group.rows.tolist()) for group in compared.groups]
    return with_progress(
        "links",
        content_key("links", results.embeddings.key, view.patterns, view.unit, groups),
        "Looking for links in the records",
        lambda progress: study.links(*compared.groups, progress=progress, **dict(view)).links,
    )


def show_links(page: Page, results: Prepared, picked: Selections, compared: Comparison) -> None:
    if (links := links_of(page, results, compared)) is None:
        return
    st.markdown(f"**{literal(sentences.verdict(links))}**")
    size, named = len(links.patterns), links.cells
    if named:
        st.plotly_chart(graph_figure(links), key="links", config=toolbar("links"))
    cells = named + [cell for number in range(size * size) if (cell := divmod(number, size)) not in named]
    titles = {
        str(later * size + earlier): compared.differences.title((later, earlier)) for later, earlier in cells
    }
    # Other groups have another strongest link, so a choice holds only beside the same one.
    key = f"lag-{next(iter(titles))}"
    chosen = picked.choose("Lag curves of", key, titles, next(iter(titles)), spell=str)
    show_cell(links, divmod(int(chosen), size), "lag-curves")
    csv_button(links.table(cells), "links", label="Download all cells")


def show_cell(links: Links, cell: Cell, key: str) -> None:
    st.markdown(literal(sentences.cell_sentence(links, cell)))
    if len(curve := links.curve(cell)):
        st.plotly_chart(curve_figure(links, cell), key=key, config=toolbar("lag-curves"))
        csv_button(curve, key, label="Download the curves")
    for note in sentences.notes(links):
        st.caption(literal(note))
    caveat("From the records: what tends to follow what, not why.", sentences.method(links))
