from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tee4ehr.analysis.attention.patterns import Pattern
from tee4ehr.analysis.comparison.differences import Differences
from tee4ehr.analysis.comparison.resampling import Contrast
from tee4ehr.analysis.grouping.subgroups import Outline, Subgroup
from tee4ehr.analysis.patient.rasters import Raster
from tee4ehr.cohort import Variable
from tee4ehr.figures.attention import frequency_figure, interaction_figure
from tee4ehr.figures.colouring import by_column, by_outcome, by_risk, by_subgroup
from tee4ehr.figures.patient_map import Dots, locator, patient_map
from tee4ehr.figures.rasters import MOST_LABS, raster_figure, shown_labs

ROWS = np.arange(12) * 3
NOTES = np.array(["Trained on", *[""] * 11], dtype=object)
DOTS = Dots(
    np.column_stack([ROWS, -ROWS]).astype(float), ROWS, np.array([f"<i>{row}" for row in ROWS]), NOTES
)
PATTERNS = [Pattern(variables=(name,), short=name, name=name, share=0.5) for name in ("<i>pH", "Na")]


def contrast(first, second, p=((1, 1), (0.01, 1))):
    value = np.array([first, second, np.subtract(first, second)], dtype=float)
    return Contrast(value, value - 1, value + 1, np.array(p))


FOUND = Differences(
    PATTERNS,
    ("<i>A", "B"),
    (20, 50),
    np.array([[[20, 0], [15, 3]], [[30, 30], [45, 4]]]),
    contrast([[4, 0], [1, 70]], [[1, 3], [9, 2]]),
    contrast([[0.5, np.nan], [1, 0]], [[0.2, 1], [0.4, 0.1]]),
    repeats=True,
)
COLUMNS = {
    "numbers": [*range(11), np.nan],
    "few numbers": [1.0, 2.0, np.nan] * 4,
    "many words": [*"abcdefghij", "<i>", None],
    "flags": pd.array([True, False, None] * 4),
    "dates": [*pd.date_range("2020", periods=11, freq="YS"), pd.NaT],
    "blank": [None] * 12,
}


@pytest.mark.parametrize(
    "colouring",
    [
        by_outcome(np.array([0, 1, np.nan] * 4), "died"),
        by_risk(np.linspace(0, 1, 12)),
        by_subgroup(ROWS, []),
        by_subgroup(ROWS, [Subgroup("<i>", ROWS[:4])]),
        *(by_column(pd.Series(values), f"<i>{name}") for name, values in COLUMNS.items()),
    ],
    ids=lambda colouring: colouring.title,
)
def test_every_stay_is_one_dot_that_carries_its_row(colouring):
    figure = patient_map(DOTS, colouring, [Subgroup("<i>", ROWS, Outline("map", (0, 1, 2), (0, 2, 0)))])
    assert sorted(row for trace in figure.data for row in trace.customdata) == ROWS.tolist()
    assert np.array_equal(figure.data[0].x, figure.data[0].customdata)
    assert "<i>" not in str(figure.to_dict())


def test_the_legend_counts_each_outcome():
    figure = patient_map(DOTS, by_outcome(np.array([1, np.nan] + [0] * 10), "died"))
    assert [trace.name for trace in figure.data[1:]] == ["Not recorded (1)", "No (10)", "Yes (1)"]
    assert (figure.layout.legend.itemclick, figure.layout.legend.itemdoubleclick) == (False, False)


def painted(figure):
    """Each dot's colour, where the scale has a step of its own for it."""
    marker = figure.data[0].marker
    stops, colours = zip(*marker.colorscale, strict=True)
    return np.array(colours)[
        np.searchsorted(stops, (marker.color - marker.cmin) / (marker.cmax - marker.cmin))
    ]


def line_of(count):
    rows, blank = np.arange(count), np.full(count, "", dtype=object)
    return Dots(np.column_stack([rows, rows]), rows, blank, blank)


def test_the_dots_on_top_are_a_fair_sample_in_their_legends_colours():
    sex = pd.Series(["F"] * 920 + ["M"] * 1080)
    figure, again = (patient_map(line_of(2000), by_column(sex, "Sex")) for _ in range(2))
    dots, women, men = figure.data
    assert np.array_equal(dots.customdata, again.data[0].customdata)
    assert (sex[dots.customdata[-400:]] == "F").mean() == pytest.approx(0.46, abs=0.07)
    wanted = sex[dots.customdata].map({"F": women.marker.color, "M": men.marker.color})
    assert painted(figure).tolist() == wanted.tolist()


def test_no_two_of_many_subgroups_look_alike_and_their_labels_keep_apart():
    groups = [Subgroup(f"Group {n}", np.array([n, 99])) for n in range(30)]
    figure = patient_map(line_of(100), by_subgroup(np.arange(100), groups), groups[:8])
    looks = {trace.name: (trace.marker.color, trace.marker.symbol) for trace in figure.data[1:]}
    assert len(set(looks.values())) == 31
    dots = figure.data[0]
    for text, *look in zip(dots.text, painted(figure), dots.marker.symbol, strict=True):
        assert tuple(look) == looks.get(f"{text.removeprefix('Subgroup: ')} (2)", looks["Everyone else (69)"])
    heights = sorted(
        each.y / 99 * (figure.layout.height - figure.layout.margin.b) - each.ay
        for each in figure.layout.annotations
    )
    assert len(heights) == 8 and np.diff(heights).min() >= 20


def test_long_group_names_wrap_whole_above_their_matrices():
    names = ("Admitted to the medical unit before 2020", "Admitted to the medical unit after 2020")
    titles = [
        each.text[3:-4] for each in frequency_figure(replace(FOUND, names=names)).layout.annotations[2:4]
    ]
    assert tuple(title.replace("<br>", "") for title in titles) == names
    assert max(len(line) for title in titles for line in title.split(" <br>")) <= 17


def test_the_locator_marks_the_patient_and_the_neighbors():
    marked = {trace.name: trace.customdata.tolist() for trace in locator(DOTS, 6, [9, 3]).data}
    assert (marked["This patient"], marked["Neighbors"]) == ([6], [3, 9])


def test_two_subgroups_share_a_scale_that_faded_cells_do_not_stretch():
    figure = frequency_figure(FOUND)
    first, second, difference = figure.select_traces({"name": "solid"})
    assert first.coloraxis == second.coloraxis != difference.coloraxis
    assert (figure.layout.coloraxis.cmin, figure.layout.coloraxis.cmax) == (0, 9)
    assert (figure.layout.coloraxis2.cmin, figure.layout.coloraxis2.cmax) == (-8, 8)
    np.testing.assert_array_equal(difference.z, [[3, -3], [-8, None]])
    assert [each.z[1][1] for each in figure.select_traces({"name": "faded"})] == [70, 2, 68]
    assert [(each.x, each.y) for each in figure.select_traces({"name": "marked"})] == [((1,), (2,))]
    label = list(figure.select_traces({"name": "cells"}))[1].text[2]
    assert label.endswith("(95%: 8.00 to 10.00)<br>From 45 patients<br>Earlier: &lt;i&gt;pH<br>Later: Na")
    assert "<i>" not in str(figure.to_dict())


def test_a_cell_without_pairs_is_crossed_out_and_not_zero():
    figure = interaction_figure(FOUND)
    assert [each.z[0][1] for each in figure.select_traces({"name": "solid"})] == [None, 1, None]
    crosses = [list(zip(each.x, each.y, strict=True)) for each in figure.select_traces({"name": "empty"})]
    assert crosses == [[(2, 1)], [], [(2, 1)]]


def test_without_webgl_a_large_map_is_thinned_and_keeps_its_colours():
    rows, many = np.arange(12_000), line_of(12_000)
    assert patient_map(many, by_risk(rows / 12_000)).data[0].type == "scattergl"
    trace, _ = patient_map(replace(many, webgl=False), by_risk(rows / 12_000)).data
    assert (trace.type, len(trace.x)) == ("scatter", 4000)
    np.testing.assert_allclose(
        trace.marker.color, np.interp(trace.customdata, (120, 11_880), (0, 1)), atol=1e-3
    )


def test_a_raster_puts_each_lab_at_its_hour_and_sets_the_shared_ones_apart():
    labs = [Variable(name=name) for name in ("<i>pH", "Never", "Na")]
    own = Raster(np.array([2.0, 30.0]), np.array([[1, 0, 1], [0, 0, 1]], bool), np.array([True, False]))
    empty = Raster(np.zeros(0), np.zeros((0, 3), bool), np.zeros(0, bool))
    figure = raster_figure([own, empty], [["<i>1"], ["2"]], labs, 48)
    names = figure.layout.yaxis.ticktext
    assert [[(x, names[y]) for x, y in zip(each.x, each.y, strict=True)] for each in figure.data] == [
        [(30, "Na")],
        [(2, "&lt;i&gt;pH"), (2, "Na")],
        [],
        [],
    ]
    assert figure.data[1].name.startswith("Shared")
    assert "<i>" not in str(figure.to_dict())


def test_of_very_many_labs_the_commonest_are_shown():
    labs = [Variable(name=str(lab)) for lab in range(MOST_LABS + 5)]
    raster = Raster(np.arange(len(labs)), np.tri(len(labs), dtype=bool).T, np.zeros(len(labs), bool))
    assert shown_labs([raster], labs) == list(range(5, len(labs)))
