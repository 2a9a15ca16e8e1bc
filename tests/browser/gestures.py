"""What a user does with the mouse on the explore pages, and what the charts then hold."""

import numpy as np

SERIES = """(chart, name) => chart._fullData.map(
    trace => Array.from(trace[name] ?? [], value => value?.length ? Array.from(value) : value)
)"""
PIXELS = """chart => {
    const {xaxis, yaxis} = chart._fullLayout, corner = chart.getBoundingClientRect();
    return chart._fullData.flatMap(trace => Array.from(trace.customdata, (row, i) => [
        row,
        corner.x + xaxis._offset + xaxis.l2p(trace.x[i]),
        corner.y + yaxis._offset + yaxis.l2p(trace.y[i]),
    ]));
}"""
CELL = """(chart, [x, y]) => {
    const {xaxis, yaxis} = chart._fullLayout, corner = chart.getBoundingClientRect();
    return [corner.x + xaxis._offset + xaxis.l2p(x), corner.y + yaxis._offset + yaxis.l2p(y)];
}"""


def chart(page, key):
    found = page.locator(f".st-key-{key} .js-plotly-plot")
    found.locator(".main-svg").first.wait_for()
    return found


def series(page, key, name):
    """One attribute of every trace, as drawn."""
    return chart(page, key).evaluate(SERIES, name)


def dots(page, key):
    """Each dot's row of the cohort, and its place on the screen."""
    table = np.array(chart(page, key).evaluate(PIXELS))
    return table[:, 0].astype(int), table[:, 1:]


def loop(centre, radius=60):
    angle = np.linspace(0, 2 * np.pi, 9)
    return centre + radius * np.column_stack([np.cos(angle), np.sin(angle)])


def trace_loop(page, corners):
    """Leaves the button down: the lasso closes with `page.mouse.up()`."""
    page.mouse.move(*corners[0])
    page.mouse.down()
    for corner in corners[1:]:
        page.mouse.move(*corner)


def point_at(page, key, place):
    """Plotly takes a click on a dot only once it shows that dot's label."""
    page.mouse.move(*place)
    label = chart(page, key).locator(".hovertext")
    label.wait_for()
    return label.text_content()


def open_list(page, label):
    page.get_by_role("combobox", name=label).click()


def option(page, name):
    return page.get_by_role("option", name=name, exact=True)


def sidebar_link(page, name):
    return page.get_by_test_id("stSidebar").get_by_role("link", name=name)


def click_cell(page, key, later, earlier):
    """A cell of the first matrix, by the numbers on its axes."""
    chart(page, key).scroll_into_view_if_needed()
    point_at(page, key, chart(page, key).evaluate(CELL, [earlier, later]))
    page.mouse.down()
    page.mouse.up()
